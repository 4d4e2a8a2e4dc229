"""Pictures in a labelled grid."""

import textwrap
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw

from ..imaging.filters import from_bytes, to_bytes
from ..imaging.geometry import fit_square
from ..imaging.types import Picture
from .figure import ACCENT
from .fonts import label_font

_GAP = 12
_FONT_SIZE = 15
_LINE = 20
_MOST_LINES = 4


@dataclass(frozen=True)
class Cell:
    picture: Picture | None = None
    caption: str = ""
    marked: bool = False


def draw_sheet(rows: Sequence[Sequence[Cell]], side: int = 256) -> Picture:
    """Each cell's picture in a square of `side`, with its caption below."""
    captions = [[_wrap(cell.caption, side) for cell in row] for row in rows]
    heights = [side + _GAP + _LINE * max(map(len, row)) for row in captions]
    sheet = Image.new("RGB", (max(map(len, rows)) * (side + _GAP) + _GAP, sum(heights) + _GAP), "white")
    draw, font = ImageDraw.Draw(sheet), label_font(_FONT_SIZE, "".join(cell.caption for row in rows for cell in row))
    for index, row in enumerate(rows):
        top = _GAP + sum(heights[:index])
        for column, (cell, lines) in enumerate(zip(row, captions[index], strict=True)):
            left, ink = _GAP + column * (side + _GAP), ACCENT if cell.marked else "#222222"
            if cell.picture is not None:
                pixels = to_bytes(fit_square(cell.picture, side))
                sheet.paste(Image.fromarray(pixels), (left, top))
                border = 3 if cell.marked else 1
                frame = (left - border, top - border, left + side + border - 1, top + side + border - 1)
                draw.rectangle(frame, outline=ink if cell.marked else "#dddddd", width=border)
            for number, line in enumerate(lines):
                draw.text((left, top + side + 5 + number * _LINE), line, ink, font)
    return from_bytes(np.asarray(sheet))


def draw_grid(cells: Sequence[Cell], columns: int, side: int) -> Picture:
    return draw_sheet([cells[start : start + columns] for start in range(0, len(cells), columns)], side)


def _wrap(caption: str, width: int) -> list[str]:
    is_wide = any(unicodedata.east_asian_width(letter) == "W" for letter in caption)
    columns = int(width / ((1 if is_wide else 0.56) * _FONT_SIZE))
    return [line for part in caption.splitlines() for line in textwrap.wrap(part, columns)][:_MOST_LINES]
