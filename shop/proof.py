"""The one-page proof that a customer signs."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

from ..embroidery.machine.pattern import Pattern
from ..imaging.types import Picture
from ..plots.figure import ACCENT
from ..preview.drawing import HELP as DRAWING_HELP
from ..preview.drawing import MARGIN_MM, DrawingConfig, draw_pattern
from ..support.errors import SheenError
from .page import FAINT, INK, Page
from .quote import DRAFT, QuoteConfig, summarise

ENDING = "_proof.pdf"
PAPERS = {
    "A4": ((210, 297), (297, 420), (420, 594), (594, 841), (841, 1189)),
    "Letter": ((215.9, 279.4), (279.4, 431.8), (431.8, 558.8), (558.8, 863.6), (863.6, 1117.6)),
}
HELP = {
    "title": "The name of the job.",
    "customer": "Who the proof is for.",
    "placement": "Where the embroidery goes, such as left chest.",
    "shop": "Your shop's name.",
    "paper": "A4 or Letter. A design too large for it gets a larger sheet, so that it stays at 1:1.",
    "cloth": DRAWING_HELP["cloth"],
    "note": "Printed above the signature, such as Sewability Check's warnings.",
}

_EDGE, _GAP, _ROW = 12.0, 6.0, 5.4
_TOP, _FOOT = 35.0, 32.0
_SIDE = 72.0  # the narrowest that the column of previews may be
_FACTS = 9
_NOTE_LETTERS = 110
_USUAL_QUOTE = QuoteConfig()


@dataclass(frozen=True)
class ProofConfig:
    title: str = "Your design"
    customer: str = ""
    placement: str = ""
    shop: str = ""
    paper: str = "A4"
    cloth: str = DrawingConfig.cloth
    note: str = ""

    def __post_init__(self) -> None:
        if self.paper.title() not in PAPERS:
            raise SheenError(f"The paper is {self.paper!r}. Give {' or '.join(PAPERS)}.")
        DrawingConfig(cloth=self.cloth)


def make_proof(
    pattern: Pattern,
    preview: Picture | None = None,
    mockup: Picture | None = None,
    config: ProofConfig = ProofConfig(),
    quote: QuoteConfig = _USUAL_QUOTE,
    drawing: Picture | None = None,
) -> bytes:
    """A PDF with the stitches at 1:1 beside the other pictures. Giving the `drawing` saves making it again."""
    pictures = [(caption, item) for caption, item in (("Preview", preview), ("Mock-up", mockup)) if item is not None]
    width, height = (side + 2 * MARGIN_MM for side in pattern.size)
    note = textwrap.wrap(f"{pattern.note} {config.note}".strip(), _NOTE_LETTERS, max_lines=6, placeholder="…")
    tables = _ROW * (max(_FACTS, len(pattern.blocks)) + 2 + len(note))
    needed = max(width, 60) + (_GAP + _SIDE) * bool(pictures) + 2 * _EDGE, _TOP + height + _GAP + tables + _FOOT
    page = Page(*_sheet(config.paper, *needed), config.title)
    bottom = page.height - _FOOT - tables - _GAP
    _heading(page, config)
    page.text(_EDGE, _TOP - 2, "Stitches at actual size", 60, 8, FAINT)
    if drawing is None:
        drawing = draw_pattern(pattern, DrawingConfig(cloth=config.cloth)).picture
    page.picture(drawing, _EDGE, _TOP, width, height)
    used = max(_TOP + height, _previews(page, pictures, _EDGE + max(width, 60) + _GAP, bottom))
    half = (page.width - 2 * _EDGE - _GAP) / 2
    _facts(page, _describe(pattern, config, quote), used + _GAP + _ROW, half)
    _threads(page, pattern, quote, _EDGE + half + _GAP, used + _GAP + _ROW, half)
    for number, line in enumerate(note, -len(note)):
        page.text(_EDGE, page.height - _FOOT + (number + 0.5) * _ROW, line, page.width - 2 * _EDGE, colour=ACCENT)
    _approval(page)
    return page.finish()


def _sheet(paper: str, width: float, height: float) -> tuple[float, float]:
    sheets = (sheet for upright in PAPERS[paper.title()] for sheet in (upright, upright[::-1]))
    return next((sheet for sheet in sheets if sheet[0] >= width and sheet[1] >= height), (max(width, 210), height))


def _heading(page: Page, config: ProofConfig) -> None:
    room = page.width - 2 * _EDGE
    page.text(_EDGE, 18, config.title, 0.66 * room, 17, bold=True)
    page.text(page.width - _EDGE, 18, config.shop, -0.32 * room, 11)
    page.text(_EDGE, 24, "Embroidery proof" + f" for {config.customer}" * bool(config.customer), room, 10, FAINT)
    page.line(_EDGE, 27, room)


def _previews(page: Page, pictures: Sequence[tuple[str, Picture]], left: float, bottom: float) -> float:
    """Stack the pictures at one width, and say where they end."""
    if not pictures:
        return _TOP
    aspects = [picture.shape[0] / picture.shape[1] for _, picture in pictures]
    room = page.width - _EDGE - left
    width, top = min(room, (bottom - _TOP - 7 * (len(pictures) - 1)) / sum(aspects)), _TOP
    for (caption, picture), aspect in zip(pictures, aspects, strict=True):
        page.text(left, top - 2, caption, room, 8, FAINT)
        page.picture(picture, left, top, width, width * aspect)
        top += width * aspect + 7
    return top - 7


def _describe(pattern: Pattern, config: ProofConfig, quote: QuoteConfig) -> dict[str, str]:
    summary, changes = summarise(pattern, quote), len(pattern.blocks) - 1
    setup = f", with {quote.money(quote.setup_fee)} set-up" * bool(quote.setup_fee)
    return {
        "Size": summary["size"],
        "Placement": config.placement,
        "Hoop": pattern.hoop,
        "Stitches": f"{pattern.stitches:,}",
        "Trims": f"{pattern.trims}, with {changes} colour change{'s' * (changes != 1)}"
        if changes
        else str(pattern.trims),
        "Sewing time": f"about {max(1, round(summary['minutes']))} min a piece",
        "As a patch": f"{summary['patch_size_in']:g} in mean side, {summary['coverage']:.0%} stitched",
        "Price": f"{quote.money(quote.unit_price(pattern))} a piece",
        f"Total for {quote.quantity:,}": quote.money(quote.total(pattern)) + setup,
    }


def _facts(page: Page, facts: dict[str, str], top: float, room: float) -> None:
    page.text(_EDGE, top, "Order", room, 10, bold=True)
    page.line(_EDGE, top + 1.6, room)
    for row, (name, value) in enumerate((item for item in facts.items() if item[1]), 1):
        page.text(_EDGE, top + 1 + row * _ROW, name, 24, colour=FAINT)
        page.text(_EDGE + 26, top + 1 + row * _ROW, value, room - 26, bold=name.startswith("Total"))


def _threads(page: Page, pattern: Pattern, quote: QuoteConfig, left: float, top: float, room: float) -> None:
    page.text(left, top, "Threads in order", room - 30, 10, bold=True)
    page.text(left + room - 15, top, "stitches", -15, 8, FAINT)
    page.text(left + room, top, "thread", -14, 8, FAINT)
    page.line(left, top + 1.6, room)
    for number, block in enumerate(pattern.blocks, 1):
        baseline = top + 1 + number * _ROW
        page.text(left + 4, baseline, str(number), -5, colour=FAINT)
        page.box(left + 5.5, baseline - 3.2, 6, 4, block.thread.hex)
        page.text(left + 13.5, baseline, block.thread.label, room - 42)
        page.text(left + room - 15, baseline, f"{block.stitches:,}", -13)
        page.text(left + room, baseline, f"{quote.metres(block):.1f} m", -14)


def _approval(page: Page) -> None:
    room, base = page.width - 2 * _EDGE, page.height - 21
    for label, start, share in (("Approved by", 0, 0.36), ("Signature", 0.39, 0.38), ("Date", 0.8, 0.2)):
        page.line(_EDGE + start * room, base, share * room, INK)
        page.text(_EDGE + start * room, base + 3.6, label, share * room, 8, FAINT)
    page.text(
        _EDGE, base + 9, f"Previews are impressions; the drawing shows the planned stitches. {DRAFT}", room, 7, FAINT
    )
    page.text(_EDGE, base + 12.5, "Printed colours differ from thread. At 100% this bar is 50 mm long:", 88, 7, FAINT)
    page.box(_EDGE + 88, base + 11, 50, 1.2, INK, INK)
