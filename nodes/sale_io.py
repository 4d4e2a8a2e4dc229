"""The inputs and files that the sales nodes share."""

from collections.abc import Mapping, Sequence
from itertools import count
from pathlib import Path, PureWindowsPath

import folder_paths
from comfy_api.latest import io

from ..metrics.folders import list_files
from ..support.errors import SheenError
from .outputs import output_location

CATEGORY = "Sheen/Sales"


def number_input(
    config: type, limits: Mapping[str, tuple[float, float]], name: str, step: float, tooltip: str, rare: bool = False
) -> io.Float.Input:
    low, high = limits[name]
    return io.Float.Input(
        name, default=getattr(config, name), min=low, max=high, step=step, optional=True, advanced=rare, tooltip=tooltip
    )


def input_path(name: str) -> Path:
    """A file or folder inside the host's input folder, which is all that a prompt may read."""
    folder, typed = Path(folder_paths.get_input_directory()), PureWindowsPath(name.strip().strip('"'))
    parts = typed.parts[1:] if typed.parts[:1] == ("input",) else typed.parts
    path = folder.joinpath(*parts)
    if typed.anchor or not folder_paths.is_within_directory(str(folder), str(path)):
        raise SheenError(f"{name} is outside ComfyUI's input folder. Put it there and give its name.")
    if not path.exists():
        raise SheenError(f"There is no {name} in ComfyUI's input folder.")
    return path


def input_pictures(name: str) -> list[Path]:
    """The one file, or a folder's pictures, none of which may be a link that leads outside."""
    folder = folder_paths.get_input_directory()
    return [input_path(f"input/{file.relative_to(folder)}") for file in list_files(input_path(name))]


def stamps(paths: Sequence[Path]) -> list[tuple[str, int, int]]:
    """For `fingerprint_inputs`: changes when a file does."""
    return [(str(path), (status := path.stat()).st_size, status.st_mtime_ns) for path in paths]


def unused_stem(prefix: str, suffixes: Sequence[str]) -> Path:
    """A numbered name in the output folder that replaces no file with any of these endings."""
    folder, name = output_location(prefix)
    stems = (f"{name}_{number:05}" for number in count(1))
    return folder / next(stem for stem in stems if not any((folder / f"{stem}{end}").exists() for end in suffixes))
