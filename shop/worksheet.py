"""The sheet that goes to the machine with a job: its set-up, its threads and every technical note."""

import textwrap

from ..embroidery.stitches.plan import Plan
from ..imaging.types import Picture
from ..plots.figure import ACCENT
from .check import MARKS, Sewability
from .page import FAINT, INK, Page
from .proof import EDGE, GAP, PAPERS, ROW, ProofConfig, draw_facts, draw_heading, draw_threads
from .quote import DRAFT, QuoteConfig, summarise

ENDING = "_operator.pdf"

_TOP, _PICTURES = 35.0, 62.0
_LETTERS = 112


def make_worksheet(
    plan: Plan, check: Sewability, drawing: Picture, config: ProofConfig, quote: QuoteConfig, files: str
) -> bytes:
    notes = [(check.verdict(), INK if check.passes else ACCENT), *((note, INK) for note in [*check.notes(), plan.note])]
    lines = [(line, colour) for note, colour in notes for line in textwrap.wrap(note, _LETTERS)]
    facts, (width, height) = {"Files": files} | _set_up(plan, config, quote), PAPERS[config.paper.title()][0]
    rows = len(facts) + len(plan.blocks) + len(lines) + 7
    page = Page(width, max(height, _TOP + _PICTURES + rows * ROW + 2 * EDGE), config.title)
    room = page.width - 2 * EDGE
    draw_heading(page, config, "Operator's sheet")
    for column, (caption, picture) in enumerate((("Stitches", drawing), (MARKS, check.marked()))):
        left, aspect = EDGE + column * (room + GAP) / 2, picture.shape[0] / picture.shape[1]
        across = min((room - GAP) / 2, _PICTURES / aspect)
        page.text(left, _TOP - 2, caption, (room - GAP) / 2, 8, FAINT)
        page.picture(picture, left, _TOP, across, across * aspect)
    top = draw_facts(page, "Set-up", facts, _TOP + _PICTURES + 1.5 * ROW, room)
    top = draw_threads(page, plan, quote, EDGE, top + 1.7 * ROW, room, plan.kinds) + 1.7 * ROW
    page.heading(EDGE, top, "Check", room)
    for row, (line, colour) in enumerate(lines, 1):
        page.text(EDGE, top + 1 + row * ROW, line, room, colour=colour)
    page.text(EDGE, page.height - 9, DRAFT, room, 7, FAINT)
    return page.finish()


def _set_up(plan: Plan, config: ProofConfig, quote: QuoteConfig) -> dict[str, str]:
    summary, settings = summarise(plan, quote), plan.config
    facts = {
        "Size": summary["size"],
        "Hoop": plan.hoop,
        "Placement": config.placement,
        "Fabric": f"{settings.fabric}, with {settings.cloth_kind.backing}"
        + ", sewn from the centre out" * settings.cloth_kind.centre_out,
        "Digitised with": f"{settings.spacing_mm:g} mm spacing, {settings.pull:.2f} mm pull compensation a side, "
        + ("underlay" if settings.underlay else "no underlay"),
        "Run": f"{plan.stitches:,} stitches, {plan.trims} trims, about {max(1, round(summary['minutes']))} min",
    }
    return {name: words for name, words in facts.items() if words}
