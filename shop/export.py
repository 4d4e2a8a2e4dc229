"""The files of one job."""

import re
from collections.abc import Sequence
from pathlib import Path

from ..embroidery.machine.formats import FORMATS, encode
from ..embroidery.machine.pattern import Pattern
from ..embroidery.machine.svg import to_svg
from ..embroidery.stitches.plan import Plan
from ..imaging.types import Picture
from ..support.errors import SheenError
from ..support.files import atomic_write
from ..support.tables import table_bytes
from . import proof, worksheet
from .check import Sewability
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


def machine_files(pattern: Pattern, name: str, kinds: Sequence[str] = KINDS, title: str = "") -> dict[str, bytes]:
    """By their endings: those of `kinds`, and always the thread list, since no machine format names real threads."""
    contents = [to_svg(pattern, title or name) if kind == "svg" else encode(pattern, kind, name) for kind in kinds]
    return dict(zip(endings(kinds), [*contents, table_bytes(_thread_rows(pattern))], strict=True))


def make_sheets(
    pattern: Pattern,
    drawing: Picture,
    check: Sewability | None,
    shown: tuple[Picture | None, Picture | None],
    config: proof.ProofConfig,
    quote: QuoteConfig,
) -> dict[str, bytes]:
    """The proof, with a preview and a mock-up `shown`, and for stitches planned here the operator's sheet."""
    sheets = {proof.ENDING: proof.make_proof(pattern, *shown, config, quote, drawing)}
    if check and isinstance(pattern, Plan):
        sheets[worksheet.ENDING] = worksheet.make_worksheet(pattern, check, drawing, config, quote)
    return sheets


def save_files(stem: Path, files: dict[str, bytes]) -> list[Path]:
    paths = [Path(f"{stem}{ending}") for ending in files]
    for path, content in zip(paths, files.values(), strict=True):
        with atomic_write(path) as scratch:
            scratch.write_bytes(content)
    return paths


def _thread_rows(pattern: Pattern) -> list[Sequence[object]]:
    return [("order", "brand", "code", "name", "hex", "stitches", "metres")] + [
        (number, *block.thread.describe().values(), block.stitches, QuoteConfig().metres(block))
        for number, block in enumerate(pattern.blocks, 1)
    ]
