"""Files that nodes write to the host's output folder."""

import re
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path

import folder_paths

from ..support.errors import SheenError

_reported: set[Path] = set()
_vanished: list[Path] = []


def output_location(prefix: str) -> tuple[Path, str]:
    """The folder and file name that a prefix such as `loras/fox` stands for, always inside the output folder."""
    prefix = " ".join(re.sub(r"%date:([^%]*)%", _date, prefix).split())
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


def _date(found: re.Match) -> str:
    """As the front end writes it for Save Image, and for no other node."""
    now = datetime.now()
    parts = {"y": now.year, "M": now.month, "d": now.day, "h": now.hour, "m": now.minute, "s": now.second}
    return re.sub(
        "yyyy|yy|MM?|dd?|hh?|mm?|ss?",
        lambda own: f"{parts[own[0][0]]:0{len(own[0])}}"[-max(len(own[0]), 2) :],
        found[1],
    )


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
