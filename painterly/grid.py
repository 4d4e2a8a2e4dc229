"""One subject in several glosses and media."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ..imaging.types import Picture
from ..plots.sheet import Cell, draw_sheet
from ..support.errors import SheenError
from .prompts import GLOSS_WORDS, MEDIA, GlossPromptConfig

_CELL_SIDES = (192, 320)  # wide enough for a label, and small enough that the labels read at a glance


@dataclass(frozen=True)
class GridConfig:
    glosses: str = "matte, semi-glossy, glossy"
    media: str = "all"
    color: str = GlossPromptConfig.color
    template: str = GlossPromptConfig.template


def grid_cells(config: GridConfig = GridConfig()) -> list[GlossPromptConfig]:
    """Row by row, a gloss to a row. Charcoal is gray, the only colour that it was trained in."""
    return [
        GlossPromptConfig(gloss, "gray" if medium == "charcoal" else config.color, medium, config.template)
        for gloss in _choose(config.glosses, GLOSS_WORDS, "gloss")
        for medium in _choose(config.media, MEDIA, "medium")
    ]


def grid_sheet(paintings: Sequence[Picture], cells: Sequence[GlossPromptConfig]) -> Picture:
    if len(paintings) != len(cells):
        raise SheenError(f"Got {len(paintings)} paintings for a grid of {len(cells)}. Paint one from each prompt.")
    rows: dict[str, list[Cell]] = {}
    for painting, cell in zip(paintings, cells, strict=True):
        rows.setdefault(cell.gloss, []).append(Cell(painting, f"{cell.gloss}\n{cell.color} {cell.medium}".strip()))
    return draw_sheet(list(rows.values()), min(max(max(paintings[0].shape), _CELL_SIDES[0]), _CELL_SIDES[1]))


def _choose(text: str, names: Sequence[str], what: str) -> list[str]:
    """Names or numbers from 1, between commas, or `all`."""
    known = {_plain(name): [name] for name in names} | {str(n): [name] for n, name in enumerate(names, 1)}
    known["all"] = list(names)
    words = [word.strip() for word in re.split(r"[,;\n]|(?<=\d)\s+(?=\d)", text) if word.strip()]
    for word in words or [""]:
        if _plain(word) not in known:
            raise SheenError(f"There is no {what} {word!r}. List any of {', '.join(names)}, or write all.")
    return list(dict.fromkeys(name for word in words for name in known[_plain(word)]))


def _plain(word: str) -> str:
    return re.sub(r"[\s_-]", "", word.lower()).replace("colour", "color")
