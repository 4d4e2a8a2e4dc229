"""The files of one job."""

import io
import re
import zipfile
from collections.abc import Sequence

from ..embroidery.machine.formats import FORMATS, encode
from ..embroidery.machine.pattern import Pattern
from ..embroidery.machine.svg import to_svg
from ..embroidery.stitches.plan import Plan
from ..imaging.types import Picture
from ..support.errors import SheenError
from ..support.tables import table_bytes
from . import proof, worksheet
from .check import Sewability
from .quote import QuoteConfig

KINDS = (*FORMATS, "svg")
USUAL_KINDS = "dst,pes,jef,exp,svg"
THREAD_LIST, DRAWING, STYLE, PREVIEW, CHECK, MOCKUP, ZIP = (
    "_threads.csv",
    *(f"_{name}.png" for name in ("stitches", "style", "preview", "check", "mockup")),
    ".zip",
)
MACHINE_ENDINGS = [*(f".{kind}" for kind in KINDS), THREAD_LIST]
ENDINGS = [*MACHINE_ENDINGS, DRAWING, PREVIEW, STYLE, CHECK, MOCKUP, proof.ENDING, worksheet.ENDING, ZIP]
"""Of every file that a job may have."""


def parse_kinds(text: str) -> list[str]:
    kinds = list(dict.fromkeys(re.findall(r"[^\s,;.]+", text.lower())))
    if not kinds or not set(kinds) <= set(KINDS):
        raise SheenError(f"The formats are {text!r}. Give one or more of {', '.join(KINDS)}.")
    return kinds


def machine_files(pattern: Pattern, name: str, kinds: Sequence[str], title: str = "") -> dict[str, bytes]:
    """By their endings: those of `kinds`, and always the thread list, since no machine format names real threads."""
    files = {
        f".{kind}": to_svg(pattern, title or name) if kind == "svg" else encode(pattern, kind, name) for kind in kinds
    }
    return files | {THREAD_LIST: table_bytes(_thread_rows(pattern))}


def make_sheets(
    pattern: Pattern,
    name: str,
    drawing: Picture,
    check: Sewability | None,
    shown: tuple[Picture | None, Picture | None],
    config: proof.ProofConfig,
    quote: QuoteConfig,
) -> dict[str, bytes]:
    """The proof, with a preview and a mock-up `shown`, and for stitches planned here the operator's sheet."""
    sheets = {proof.ENDING: proof.make_proof(pattern, *shown, config, quote, drawing, name)}
    if check and isinstance(pattern, Plan):
        sheets[worksheet.ENDING] = worksheet.make_worksheet(pattern, check, drawing, config, quote, name)
    return sheets


def zipped(name: str, files: dict[str, bytes]) -> bytes:
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for ending, file in files.items():
            archive.writestr(f"{name}{ending}", file)
    return content.getvalue()


def _thread_rows(pattern: Pattern) -> list[Sequence[object]]:
    return [("order", "brand", "code", "name", "hex", "stitches", "metres")] + [
        (number, *block.thread.describe().values(), block.stitches, QuoteConfig().metres(block))
        for number, block in enumerate(pattern.blocks, 1)
    ]
