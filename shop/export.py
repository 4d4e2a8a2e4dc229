"""The files of one job."""

import re
from collections.abc import Sequence
from pathlib import Path

from ..embroidery.machine.formats import FORMATS, encode
from ..embroidery.machine.pattern import Pattern
from ..embroidery.machine.svg import to_svg
from ..support.errors import SheenError
from ..support.files import atomic_write
from ..support.tables import write_table
from .quote import QuoteConfig

KINDS = (*FORMATS, "svg")
ALL_KINDS = ",".join(KINDS)


def parse_kinds(text: str) -> list[str]:
    kinds = list(dict.fromkeys(re.findall(r"[^\s,;.]+", text.lower())))
    if not kinds or not set(kinds) <= set(KINDS):
        raise SheenError(f"The formats are {text!r}. Give one or more of {', '.join(KINDS)}.")
    return kinds


def endings(kinds: Sequence[str] = KINDS) -> list[str]:
    return [*(f".{kind}" for kind in kinds), "_threads.csv"]


def export(pattern: Pattern, stem: Path, kinds: Sequence[str] = KINDS, title: str = "") -> list[Path]:
    """Write the files of `kinds`, and always the thread list, since no machine format names the real threads."""
    contents = [
        to_svg(pattern, title or stem.name) if kind == "svg" else encode(pattern, kind, stem.name) for kind in kinds
    ]
    *paths, thread_list = (Path(f"{stem}{ending}") for ending in endings(kinds))
    for path, content in zip(paths, contents, strict=True):
        write_bytes(path, content)
    write_table(thread_list, _thread_rows(pattern))
    return [*paths, thread_list]


def write_bytes(path: Path, content: bytes) -> Path:
    with atomic_write(path) as scratch:
        scratch.write_bytes(content)
    return path


def _thread_rows(pattern: Pattern) -> list[Sequence[object]]:
    return [("order", "brand", "code", "name", "hex", "stitches", "metres")] + [
        (number, *block.thread.describe().values(), block.stitches, QuoteConfig().metres(block))
        for number, block in enumerate(pattern.blocks, 1)
    ]
