"""Files that nodes read. Whoever can queue a prompt gets the host's input and output folders, and nothing else."""

import os
from collections.abc import Callable, Collection, Iterable
from pathlib import Path, PureWindowsPath
from typing import Any

import folder_paths

from ..imaging.files import PICTURE_SUFFIXES
from ..metrics.folders import list_files
from ..support.digest import digest
from ..support.errors import SheenError


def upload_button(label: str, suffixes: Iterable[str], several: bool = False, folder: str = "") -> dict[str, Any]:
    """An input's `extra_dict`, for web/js/upload.js. With `folder`, the input names a folder, by default that one."""
    return {"sheen_upload": {"label": label, "suffixes": sorted(suffixes), "several": several, "folder": folder}}


def input_path(name: str) -> Path:
    """The file or folder of this name in the input folder. A name may also start with input/ or output/."""
    text, roots = name.strip().strip('"'), _roots()
    typed = PureWindowsPath(text)  # which takes either slash
    first, *rest = typed.parts or [""]
    if first.lower() in roots:
        path = Path(roots[first.lower()], *rest)
    else:
        path = Path(text) if typed.anchor else Path(roots["input"], *typed.parts)
    path = Path(os.path.normpath(path))
    if not _permitted(path).exists():
        place = "output" if first.lower() == "output" else "input"
        raise SheenError(f"There is no {text} in ComfyUI's {place} folder.")
    return path


def input_pictures(name: str, suffixes: Collection[str] = PICTURE_SUFFIXES) -> list[Path]:
    """The one file, or a folder's pictures, none of which may be a link that leads outside."""
    return [_permitted(file) for file in list_files(input_path(name), suffixes)]


def input_tree(name: str) -> Path:
    """A file, or a folder that will be read with its subfolders, in which no link leads outside."""
    path = input_path(name)
    for item in path.rglob("*"):
        _permitted(item)
    return path


def input_fingerprint(find: Callable[..., Iterable[Path]], *texts: str | None) -> str | float:
    """For `fingerprint_inputs`: changes when a file that `find` gives for one of `texts` does."""
    unknown = float("nan")  # unequal to itself, so the node runs, and says what is wrong
    if None in texts:  # wired, so not known yet
        return unknown
    try:
        files = [file for text in texts if text and text.strip() for file in find(text)]
        return digest([(str(file), (status := file.stat()).st_size, status.st_mtime_ns) for file in files])
    except (SheenError, OSError):
        return unknown


def file_fingerprint(name: str | None) -> str | float:
    return input_fingerprint(lambda text: [input_path(text)], name)


def _roots() -> dict[str, str]:
    return {"input": folder_paths.get_input_directory(), "output": folder_paths.get_output_directory()}


def _permitted(path: Path) -> Path:
    if not any(folder_paths.is_within_directory(root, str(path)) for root in _roots().values()):
        raise SheenError(f"{path.name} is outside ComfyUI's input and output folders. Upload it, or copy it there.")
    return path
