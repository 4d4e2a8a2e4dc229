"""The one-page proof that a customer signs."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..embroidery.machine.pattern import Pattern
from ..embroidery.stitches.plan import Plan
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
    "note": "For the customer, above the signature, such as Sewability Check's warnings.",
}

EDGE, GAP, ROW = 12.0, 6.0, 5.4
_TOP, _FOOT = 35.0, 32.0
_SIDE = 66.0  # the narrowest that the column of previews may be
_FACTS, _MOST_THREADS = 10, 24
_NOTE_LETTERS, _LONGEST_NOTE = 100, 3000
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
        if len(self.note) > _LONGEST_NOTE:
            raise SheenError(f"The note has more than {_LONGEST_NOTE:,} characters.")


def make_proof(
    pattern: Pattern,
    preview: Picture | None = None,
    mockup: Picture | None = None,
    config: ProofConfig = ProofConfig(),
    quote: QuoteConfig = _USUAL_QUOTE,
    drawing: Picture | None = None,
    files: str = "",
) -> bytes:
    """A PDF with the stitches at 1:1 beside the other pictures. Giving the `drawing` saves making it again.

    `files` is the name of the job's machine files.
    """
    shown = {"Your artwork": pattern.artwork.original() if isinstance(pattern, Plan) else None}
    pictures = [item for item in (shown | {"Preview": preview, "Mock-up": mockup}).items() if item[1] is not None]
    width, height = (side + 2 * MARGIN_MM for side in pattern.size)
    note = textwrap.wrap(f"{pattern.note} {config.note}".strip(), _NOTE_LETTERS)
    tables = ROW * (max(_FACTS, min(len(pattern.blocks), _MOST_THREADS + 1)) + 2 + len(note))
    needed = max(width, 60) + (GAP + _SIDE) * bool(pictures) + 2 * EDGE, _TOP + height + GAP + tables + _FOOT
    page = Page(*_sheet(config.paper, *needed), config.title)
    bottom = page.height - _FOOT - tables - GAP
    draw_heading(page, config, "Embroidery proof")
    page.text(EDGE, _TOP - 2, "Stitches at actual size", 60, 8, FAINT)
    if drawing is None:
        drawing = draw_pattern(pattern, DrawingConfig(cloth=config.cloth)).picture
    page.picture(drawing, EDGE, _TOP, width, height)
    used = max(_TOP + height, _previews(page, pictures, max(width, 60), bottom))
    half = (page.width - 2 * EDGE - GAP) / 2
    draw_facts(page, "Order", {"Files": files} | _describe(pattern, config, quote), used + GAP + ROW, half)
    draw_threads(page, pattern, quote, EDGE + half + GAP, used + GAP + ROW, half)
    for number, line in enumerate(note, -len(note)):
        page.text(EDGE, page.height - _FOOT + (number + 0.5) * ROW, line, page.width - 2 * EDGE, colour=ACCENT)
    _approval(page)
    return page.finish()


def _sheet(paper: str, width: float, height: float) -> tuple[float, float]:
    sheets = (sheet for upright in PAPERS[paper.title()] for sheet in (upright, upright[::-1]))
    return next((sheet for sheet in sheets if sheet[0] >= width and sheet[1] >= height), (max(width, 210), height))


def draw_heading(page: Page, config: ProofConfig, kind: str) -> None:
    room = page.width - 2 * EDGE
    page.text(EDGE, 18, config.title, 0.66 * room, 17, bold=True)
    page.text(page.width - EDGE, 18, config.shop, -0.32 * room, 11)
    page.text(EDGE, 24, kind + f" for {config.customer}" * bool(config.customer), room, 10, FAINT)
    page.line(EDGE, 27, room)


def _previews(page: Page, pictures: Sequence[tuple[str, Any]], beside: float, bottom: float) -> float:
    """Lay the pictures out at one width, in as many columns as shows them largest, and say where they end."""
    if not pictures:
        return _TOP
    left, aspects = EDGE + beside + GAP, [picture.shape[0] / picture.shape[1] for _, picture in pictures]
    room = page.width - EDGE - left

    def fitted(columns: int) -> tuple[float, int, list[float]]:
        rows = [max(aspects[start : start + columns]) for start in range(0, len(aspects), columns)]
        height = bottom - _TOP - 7 * (len(rows) - 1)
        return min(beside - 2 * MARGIN_MM, (room + GAP) / columns - GAP, height / sum(rows)), columns, rows

    width, columns, rows = max(map(fitted, (1, 2)))
    tops = [_TOP + sum(rows[:row]) * width + 7 * row for row in range(len(rows) + 1)]
    for number, ((caption, picture), aspect) in enumerate(zip(pictures, aspects, strict=True)):
        x, y = left + number % columns * (width + GAP), tops[number // columns]
        page.text(x, y - 2, caption, room / columns, 8, FAINT)
        page.picture(picture, x, y, width, width * aspect)
    return tops[-1] - 7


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


def draw_facts(page: Page, title: str, facts: dict[str, str], top: float, room: float) -> float:
    """Returns the last baseline."""
    page.heading(EDGE, top, title, room)
    for name, value in (item for item in facts.items() if item[1]):
        top += ROW
        page.text(EDGE, top + 1, name, 24, colour=FAINT)
        page.text(EDGE + 26, top + 1, value, room - 26, bold=name.startswith("Total"))
    return top + 1


def draw_threads(
    page: Page, pattern: Pattern, quote: QuoteConfig, left: float, top: float, room: float, kinds: Sequence[str] = ()
) -> float:
    """Returns the last baseline."""
    page.heading(left, top, "Threads in order", room)
    page.text(left + room - 15, top, "stitches", -15, 8, FAINT)
    page.text(left + room, top, "thread", -14, 8, FAINT)
    for number, block in enumerate(pattern.blocks[:_MOST_THREADS], 1):
        baseline = top + 1 + number * ROW
        page.text(left + 4, baseline, str(number), -5, colour=FAINT)
        page.box(left + 5.5, baseline - 3.2, 6, 4, block.thread.hex)
        page.text(left + 13.5, baseline, block.thread.label, room - 42 - 50 * bool(kinds))
        if kinds:
            page.text(left + room - 76, baseline, kinds[number - 1], 46, colour=FAINT)
        page.text(left + room - 15, baseline, f"{block.stitches:,}", -13)
        page.text(left + room, baseline, f"{quote.metres(block):.1f} m", -14)
    if (more := len(pattern.blocks) - _MOST_THREADS) > 0:
        page.text(left + 5.5, baseline + ROW, f"and {more:,} more, in the thread list", room, colour=FAINT)
    return baseline


def _approval(page: Page) -> None:
    room, base = page.width - 2 * EDGE, page.height - 21
    for label, start, share in (("Approved by", 0, 0.36), ("Signature", 0.39, 0.38), ("Date", 0.8, 0.2)):
        page.line(EDGE + start * room, base, share * room, INK)
        page.text(EDGE + start * room, base + 3.6, label, share * room, 8, FAINT)
    page.text(
        EDGE, base + 9, f"Previews are impressions; the drawing shows the planned stitches. {DRAFT}", room, 7, FAINT
    )
    page.text(EDGE, base + 12.5, "Printed colours differ from thread. At 100% this bar is 50 mm long:", 88, 7, FAINT)
    page.box(EDGE + 88, base + 11, 50, 1.2, INK, INK)
