"""The media that can be painted in: the synthetic five, or a folder of scans."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ...imaging.files import read_picture
from ...imaging.masks import composite
from ...support.errors import SheenError
from ..prompts import MEDIA
from ..studio.stage import PAINTED
from .exemplar import SYNTHETIC, Exemplar, painted_for, synthetic_exemplar
from .scans import Scan, align

_PICTURES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".webp", ".bmp")
_NAMED_ROUGHNESS = re.compile(r"(?<![\d.])(?:0[.,]?)?(00?|24|47|70?)$")


@dataclass(frozen=True)
class Medium:
    name: str
    artist: str = SYNTHETIC
    files: Mapping[float, Path] | None = None
    """By roughness; None for a synthetic medium."""

    def exemplar(self, roughness: float, side: int) -> Exemplar:
        if self.files is None:
            return synthetic_exemplar(self.name, roughness, side)
        return read_scan(self.files[self.sphere_for(roughness)]).exemplar(side)

    def sphere_for(self, roughness: float) -> float:
        """Code can draw a sphere for every roughness, where an artist paints four."""
        return roughness if self.files is None else painted_for(roughness, tuple(self.files))


SYNTHETIC_MEDIA = tuple(map(Medium, MEDIA))


def find_media(source: Path) -> tuple[Medium, ...]:
    """One picture, or each folder of pictures at or below `source`. The folder above a medium's names its artist."""
    if source.is_file():
        return (_medium(source.stem, "scans", [source]),)
    folders = defaultdict(list)
    for path in visible_files(source, _PICTURES):
        folders[path.parent].append(path)
    return tuple(
        _medium(folder.resolve().name, "/".join(folder.relative_to(source).parts[:-1]) or "scans", paths)
        for folder, paths in folders.items()
    )


def visible_files(folder: Path, suffixes: tuple[str, ...]) -> list[Path]:
    """At any depth, in the same order on every system."""
    if not folder.is_dir():
        raise SheenError(f"There is no folder {folder}.")
    names = (path.relative_to(folder).parts for path in folder.rglob("*") if path.suffix.lower() in suffixes)
    paths = [folder.joinpath(*parts) for parts in sorted(names) if not any(part[0] == "." for part in parts)]
    if not (paths := [path for path in paths if not path.is_dir()]):
        raise SheenError(f"{folder} holds no file that ends in {', '.join(suffixes)}.")
    return paths


def read_scan(path: Path) -> Scan:
    picture, transparency = read_picture(path)
    named = _NAMED_ROUGHNESS.search(path.stem)
    roughness = float(f"0.{named[1]}") if named else None
    try:
        return align(picture if transparency is None else composite(picture, 1 - transparency), roughness)
    except SheenError as error:
        raise SheenError(f"Cannot use {path}: {error}.") from error


def _medium(name: str, artist: str, paths: list[Path]) -> Medium:
    files: dict[float, Path] = {}
    for path in paths:
        if (other := files.setdefault(read_scan(path).roughness, path)) != path:
            raise SheenError(
                f"{other} and {path} count as the same sphere. Give each medium a folder of its own, and end the "
                f"names of freehand spheres in their roughness: {', '.join(f'{value:g}' for value in PAINTED)}."
            )
    return Medium(" ".join(re.split(r"[\s_-]+", name.lower())).strip(), artist, files)
