"""A table as a picture."""

from collections.abc import Collection, Sequence
from itertools import accumulate, chain

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ..imaging.filters import from_bytes
from ..imaging.types import Picture
from .figure import ACCENT
from .fonts import label_font

_MARGIN = 28
_GAP = 28
_ROW = 34
_NOTE_LINE = 21
_WIDEST_CELL = 420
_NARROWEST = 560
_INK, _FAINT, _RULE, _BAND = "#222222", "#666666", "#dddddd", "#f3f3f3"


def draw_table(
    rows: Sequence[Sequence[str]],
    title: str = "",
    notes: Sequence[str] = (),
    marked: Collection[tuple[int, int]] = (),
    shaded: Collection[int] = (),
    text_columns: int = 1,
) -> Picture:
    """Draw `rows`, of which the first is the header. Overlong cells lose their middle.

    `marked` cells, as (row, column), stand out in colour and `shaded` rows get a band. The first `text_columns` are
    aligned left and the rest right. `notes` are wrapped below.
    """
    text = "".join([title, *notes, *chain.from_iterable(rows)])
    font, small, large = (label_font(size, text) for size in (17, 14, 21))
    cells = [[_shorten(cell, font, _WIDEST_CELL) for cell in row] for row in rows]
    edges = _column_edges(cells, font)
    width = edges[-1] - _GAP
    lines = [line for note in notes for line in _wrap(note, small, width)]
    top = _MARGIN + (44 if title else 0)
    bottom = top + _ROW * len(rows)
    image = Image.new("RGB", (width + 2 * _MARGIN, bottom + _NOTE_LINE * len(lines) + 14 + _MARGIN), "white")
    draw = ImageDraw.Draw(image)
    draw.text((_MARGIN, _MARGIN), _shorten(title, large, width), _INK, large)
    for number, row in enumerate(cells):
        y = top + number * _ROW
        box = (_MARGIN - 8, y + 1, _MARGIN + width + 8, y + _ROW)
        draw.rectangle(box, _BAND if number in shaded else "white")
        draw.line((box[0], box[3], *box[2:]), _INK if number in (0, len(rows) - 1) else _RULE)
        for column, cell in enumerate(row):
            x, anchor = (edges[column], "lm") if column < text_columns else (edges[column + 1] - _GAP, "rm")
            draw.text((_MARGIN + x, y + _ROW / 2), cell, ACCENT if (number, column) in marked else _INK, font, anchor)
    for number, line in enumerate(lines):
        draw.text((_MARGIN, bottom + 14 + number * _NOTE_LINE), line, _FAINT, small)
    return from_bytes(np.asarray(image))


def _column_edges(rows: Sequence[Sequence[str]], font: ImageFont.FreeTypeFont) -> list[int]:
    """Where each column starts. A narrow table is spread out, to leave its notes room."""
    columns = range(max(map(len, rows)))
    widths = [max(round(font.getlength(row[n])) for row in rows if n < len(row)) + _GAP for n in columns]
    spare = max(0, _NARROWEST - sum(widths)) // len(widths)
    return [0, *accumulate(width + spare for width in widths)]


def _shorten(text: str, font: ImageFont.FreeTypeFont, width: int) -> str:
    """File names differ at their ends, so the middle goes."""
    text = " ".join(text.split())
    shown, kept = text, min(len(text), width // 3) // 2
    while kept > 1 and (len(shown) > width or font.getlength(shown) > width):
        kept -= 1
        shown = f"{text[:kept]}…{text[-kept:]}"
    return shown


def _wrap(text: str, font: ImageFont.FreeTypeFont, width: int) -> list[str]:
    lines: list[str] = []
    for word in text.split():
        if lines and font.getlength(f"{lines[-1]} {word}") <= width:
            lines[-1] += f" {word}"
        else:
            lines.append(_shorten(word, font, width))
    return lines
