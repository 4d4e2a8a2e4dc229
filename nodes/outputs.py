"""Files that nodes write to the host's output folder."""

from collections.abc import Iterable
from pathlib import Path

import folder_paths

from ..support.errors import SheenError

_reported: set[Path] = set()
_vanished: list[Path] = []


def output_location(prefix: str) -> tuple[Path, str]:
    """The folder and file name that a prefix such as `loras/fox` stands for, always inside the output folder."""
    try:
        folder, name, *_ = folder_paths.get_save_image_path(prefix, folder_paths.get_output_directory())
    except OSError as error:
        raise SheenError(f"Cannot save as {prefix!r}: {error.strerror or error}.") from error
    except Exception as error:  # the host refuses with a bare Exception
        raise SheenError(f"Cannot save as {prefix!r}: the name must stay inside the output folder.") from error
    # /view refuses names with two dots in a row, and Windows those with these characters.
    if name in ("", ".") or ".." in name or name.endswith(".") or set(prefix) & set('<>:"|?*'):
        raise SheenError(f'Cannot save as {prefix!r}: give a name without ".." and without any of < > : " | ? *.')
    return Path(folder), name


def report_files(paths: Iterable[Path]) -> list[dict[str, str]]:
    """Entries for a node's `ui={"files": ...}`, which clients read from /history and fetch from /view."""
    entries = []
    for path in paths:
        subfolder = path.parent.relative_to(folder_paths.get_output_directory())
        entries.append({"filename": path.name, "subfolder": "/".join(subfolder.parts), "type": "output"})
        _reported.add(path)
    return entries


def files_fingerprint() -> int:
    """For `fingerprint_inputs`: changes once a reported file is gone, so the cache never reports a dead link."""
    gone = [path for path in _reported if not path.exists()]
    _reported.difference_update(gone)
    _vanished.extend(gone)
    return len(_vanished)
