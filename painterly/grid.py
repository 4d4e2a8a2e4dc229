"""One subject in several glosses and media."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ..support.errors import SheenError
from .prompts import GLOSS_WORDS, MEDIA, GlossPromptConfig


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


def grid_labels(cells: Sequence[GlossPromptConfig]) -> tuple[list[str], int]:
    """A caption for each cell, and the number of columns."""
    captions = [" ".join(filter(None, (cell.gloss, cell.color, cell.medium))) for cell in cells]
    return captions, len({cell.medium for cell in cells})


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
