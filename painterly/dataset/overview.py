"""A look at a finished shard."""

from collections import defaultdict
from pathlib import Path

from ...imaging.files import read_picture
from ...imaging.types import Picture
from ...plots.sheet import Cell, draw_sheet
from ..folder import Record, read_shard
from ..prompts import GLOSS_WORDS


def draw_overview(shard: Path, side: int = 192) -> Picture:
    """A row for each medium, from the roughest render to the smoothest."""
    media: dict[str, dict[float, list[Record]]] = defaultdict(lambda: defaultdict(list))
    for record in read_shard(shard):
        media[record.extra["medium"]][record.extra["roughness"]].append(record)
    rows = []
    for number, paintings in enumerate(media.values()):
        chosen = [colors[(1 + 16 * number) % len(colors)] for colors in reversed(paintings.values())]
        rows.append([Cell(read_picture(shard / record.file_name)[0], _label(record)) for record in chosen])
    return draw_sheet(rows, side)


def _label(record: Record) -> str:
    return f"{GLOSS_WORDS[record.extra['gloss'] - 1]}, {record.extra['medium']}"
