"""Every design in every reference's style, as labelled pages."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from ..embroidery.artwork.reader import read_artwork
from ..imaging.filters import from_bytes
from ..imaging.geometry import shrink
from ..imaging.types import Mask, Picture
from ..plots.fonts import label_font
from ..plots.sheet import Cell, draw_sheet
from ..preview.render import PreviewConfig, sew_artwork
from ..preview.surface import Material
from ..support.errors import SheenError
from ..support.settings import check_limits

LIMITS = {"cell_size": (96, 1024)}
MAX_PAIRS = 400
HELP = {"title": "The heading of each page.", "cell_size": "The side of each picture in pixels."}
_PAGE_ROWS, _PAGE_COLUMNS = 8, 6
_BANNER = 64


@dataclass(frozen=True)
class CatalogueConfig:
    title: str = ""
    cell_size: int = 320

    def __post_init__(self) -> None:
        check_limits(self, LIMITS)


def check_pair_count(references: int, designs: int) -> None:
    if references * designs > MAX_PAIRS:
        raise SheenError(f"{references} references × {designs} designs is more than {MAX_PAIRS} previews. Split them.")


def name_of(file: Path) -> str:
    return file.stem.replace("_", " ")


def previews_of(design: Picture, transparency: Mask | None, materials: Sequence[Material], side: int) -> list[Picture]:
    """The design, which is read only once, and then its preview in each material."""
    artwork, config = read_artwork(design, transparency), PreviewConfig(size=side)
    return [shrink(artwork.original(), side), *(sew_artwork(own, artwork, config)[1].picture for own in materials)]


def draw_catalogue(
    previews: Sequence[Picture],
    references: Sequence[Picture],
    designs: Sequence[Picture],
    reference_names: Sequence[str] = (),
    design_names: Sequence[str] = (),
    config: CatalogueConfig = CatalogueConfig(),
) -> list[Picture]:
    """Pages with a column for each reference and a row for each design.

    `previews` go through all designs for the first reference, then for the next. `references` and `designs` are
    each given once, or once for each preview.
    """
    if len(previews) == len(references) == len(designs):
        rows = _designs_per_reference(references, designs)
        references, designs = references[::rows], designs[:rows]
    if len(previews) != len(references) * len(designs):
        raise SheenError(
            f"{len(references)} references × {len(designs)} designs need {len(references) * len(designs)} previews, "
            f"and there are {len(previews)}."
        )
    check_pair_count(len(references), len(designs))
    styles, names = _names(reference_names, "Style", references), _names(design_names, "Design", designs)
    grid = [[Cell(), *map(Cell, references, styles)]]
    for row, (design, name) in enumerate(zip(designs, names, strict=True)):
        captions = (f"{name} · {style}" for style in styles)
        grid.append([Cell(design, name), *map(Cell, previews[row :: len(designs)], captions)])
    starts = list(product(range(1, len(styles) + 1, _PAGE_COLUMNS), range(1, len(grid), _PAGE_ROWS)))
    pages = []
    for number, (left, top) in enumerate(starts, 1):
        cells = [[row[0], *row[left : left + _PAGE_COLUMNS]] for row in (grid[0], *grid[top : top + _PAGE_ROWS])]
        title = " ".join(config.title.split()) + f" ({number} of {len(starts)})" * (len(starts) > 1)
        pages.append(_titled(draw_sheet(cells, config.cell_size), title.strip()))
    return pages


def _designs_per_reference(references: Sequence[Picture], designs: Sequence[Picture]) -> int:
    """The length of the runs in which one reference meets every design."""
    count = len(designs)
    for rows in (n for n in range(count, 0, -1) if count % n == 0):
        pairs = ((references[n], references[n - n % rows], designs[n], designs[n % rows]) for n in range(count))
        if all(np.array_equal(a, b) and np.array_equal(c, d) for a, b, c, d in pairs):
            return rows
    raise SheenError(
        f"The {count} previews do not pair every reference with every design. Make them through Catalogue Pairs."
    )


def _names(given: Sequence[str], kind: str, pictures: Sequence[Picture]) -> Sequence[str]:
    if given and len(given) != len(pictures):
        raise SheenError(f"There are {len(given)} names for {len(pictures)} {kind.lower()}s. Give one line for each.")
    return given or [f"{kind} {number}" for number in range(1, len(pictures) + 1)]


def _titled(sheet: Picture, title: str) -> Picture:
    if not title:
        return sheet
    banner, title = Image.new("RGB", (sheet.shape[1], _BANNER), "white"), title[:200]
    size = np.clip(30 * (sheet.shape[1] - 24) / max(label_font(30, title).getlength(title), 1), 10, 30)
    ImageDraw.Draw(banner).text((12, _BANNER / 2 + 4), title, "#222222", label_font(int(size), title), "lm")
    return np.vstack([from_bytes(np.asarray(banner)), sheet])
