"""Whether a design can be sewn at a given width, and what its operator should know."""

import math
import textwrap
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from ..embroidery.artwork.labels import relabelled
from ..embroidery.artwork.reader import Artwork
from ..embroidery.machine.hoops import DEFAULT_WIDTH_MM, MAX_SIDE_MM, MIN_WIDTH_MM, check_size, describe_size
from ..embroidery.machine.threads import POOR_MATCH, Match, to_hex
from ..embroidery.shapes import Area, paint, rings, shapely, to_pairs
from ..embroidery.stitches.layers import SPECK_MM2, sewn_shapes
from ..embroidery.stitches.plan import Plan
from ..embroidery.stitches.planner import MAX_PIECES
from ..imaging.filters import from_bytes, grey, to_bytes
from ..imaging.types import Picture
from ..plots.fonts import label_font
from ..support.errors import SheenError
from ..support.libraries import cv2
from .detail import lettering, too_fine

LIMITS = (0.1, 10.0)
HELP = {
    "min_line_mm": "Thinner lines get a note.",
    "min_gap_mm": "Narrower gaps get a note, since they may close.",
    "min_letter_mm": "Smaller lettering cannot be read, and fails the check.",
}
MARKS = "Red cannot be sewn. Orange is a thin line or a speck, and blue a narrow gap."

_FAULT_MARK, _LINE_MARK, _GAP_MARK = (230, 13, 51), (245, 140, 0), (0, 102, 255)
_CLEAR_LETTER_MM = 6.4
_MOST_LOST = 0.02  # of the design's area
_MOST_SHAPES_PER_CM2, _FEW_SHAPES = 8, 60
_SOME_SHADE = 0.05
_LEAST_PIXELS_PER_MM, _ENOUGH_PIXELS = 2, 400


@dataclass(frozen=True)
class CheckConfig:
    width_mm: float = DEFAULT_WIDTH_MM
    min_line_mm: float = 1.3
    min_gap_mm: float = 1.0
    min_letter_mm: float = 3.5

    def __post_init__(self) -> None:
        if not all(LIMITS[0] <= getattr(self, name) <= LIMITS[1] for name in HELP):
            raise SheenError("The smallest line, gap and letter must each be {:g} to {:g} mm.".format(*LIMITS))


@dataclass(frozen=True)
class Finding:
    words: str
    places: list[Area]
    passes_from_mm: float = 0.0
    """The width below which a shop would send the design back for it."""


@dataclass(frozen=True)
class Sewability:
    artwork: Artwork
    config: CheckConfig
    findings: list[Finding]
    lines: list[Area]
    gaps: list[Area]
    specks: list[Area]

    @property
    def faults(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.passes_from_mm > self.config.width_mm]

    @property
    def passes(self) -> bool:
        return not self.faults

    @property
    def smallest_width_mm(self) -> int | None:
        """None if no size that can be sewn passes."""
        width = max([MIN_WIDTH_MM, *(finding.passes_from_mm for finding in self.findings)])
        return math.ceil(width) if width <= MAX_SIDE_MM // max(1, self.artwork.aspect) else None

    def warnings(self) -> list[str]:
        """Why it cannot be sewn, which the customer must know."""
        return [fault.words for fault in self.faults]

    def notes(self) -> list[str]:
        """What will differ from the design, for the operator."""
        config, artwork, faults = self.config, self.artwork, self.faults
        notes = [finding.words for finding in self.findings if finding.places and finding not in faults]
        if self.lines:
            notes.append(f"{_count(self.lines, 'line')} under {config.min_line_mm:g} mm: widened, or running stitch.")
        if self.gaps:
            notes.append(f"{_count(self.gaps, 'gap')} under {config.min_gap_mm:g} mm may close.")
        if artwork.shaded > _SOME_SHADE:
            notes.append(f"{artwork.shaded:.0%} of the design is shaded, and is sewn in bands.")
        pixels = round((artwork.corners[1] - artwork.corners[0]).real)
        if pixels < min(_LEAST_PIXELS_PER_MM * config.width_mm, _ENOUGH_PIXELS):
            notes.append(f"The artwork is only {pixels} pixels wide, so detail may be lost.")
        return [*artwork.changes, *notes, *filter(None, map(_poor_match, artwork.matches))]

    def verdict(self) -> str:
        width, smallest = self.config.width_mm, self.smallest_width_mm
        if self.passes:
            return f"Sewable at {width:g} mm."
        way_out = f"It passes from {smallest} mm." if smallest else "No size passes: simplify the design."
        return " ".join([f"Cannot be sewn at {width:g} mm.", *self.warnings(), way_out])

    def describe(self) -> dict[str, Any]:
        return {
            "passes": self.passes,
            "verdict": self.verdict(),
            "size": describe_size(self.config.width_mm, self.config.width_mm * self.artwork.aspect),
            "thin_lines": len(self.lines),
            "narrow_gaps": len(self.gaps),
            "shaded_share": round(self.artwork.shaded, 3),
            "smallest_width_mm": self.smallest_width_mm,
            "notes": self.notes(),
        }

    def marked(self) -> Picture:
        """The design in pale grey, with MARKS."""
        tones = 140 + 0.38 * grey(np.array([thread.rgb for thread in self.artwork.threads], np.float32))
        # Cloth is -1, which is white as a byte.
        pixels = cv2.cvtColor(relabelled(self.artwork.labels, tones - 256).view(np.uint8), cv2.COLOR_GRAY2RGB)
        faults = [place for fault in self.faults for place in fault.places]
        for places, mark in ((self.gaps, _GAP_MARK), (self.lines + self.specks, _LINE_MARK), (faults, _FAULT_MARK)):
            for outlines in map(rings, places):
                paint(pixels, outlines, mark)
                cv2.polylines(pixels, [to_pairs(ring).astype(np.int32) for ring in outlines], True, mark, 2)
        return from_bytes(pixels)

    def overlay(self) -> Picture:
        return _captioned(self.marked(), " ".join([self.verdict(), *self.notes(), MARKS]))


def check_sewability(artwork: Artwork, config: CheckConfig = CheckConfig()) -> Sewability:
    check_size(config.width_mm, config.width_mm * artwork.aspect)
    shapes, specks = sewn_shapes(artwork, config.width_mm)
    if len(shapes) > MAX_PIECES:
        words = f"It has {len(shapes):,} separate shapes; the limit is {MAX_PIECES:,}."
        return Sewability(artwork, config, [Finding(words, [], math.inf)], [], [], [])
    per_mm = artwork.labels.shape[1] / config.width_mm
    findings = [
        _small_letters(artwork, config, per_mm),
        _specks(shapes, specks, config, per_mm),
        _crowding(shapes, artwork),
    ]
    lines, gaps = too_fine(artwork, config.min_line_mm * per_mm, config.min_gap_mm * per_mm)
    return Sewability(artwork, config, list(filter(None, findings)), lines, gaps, specks)


def check_plan(plan: Plan, limits: CheckConfig) -> Sewability:
    return check_sewability(plan.artwork, replace(limits, width_mm=plan.config.width_mm))


def _small_letters(artwork: Artwork, config: CheckConfig, per_mm: float) -> Finding | None:
    if not (lines := [(height / per_mm, letters) for height, letters in lettering(artwork)]):
        return None
    least = min(height for height, _ in lines)
    fails = least < config.min_letter_mm
    limit = config.min_letter_mm if fails else _CLEAR_LETTER_MM
    outcome = "cannot be read" if fails else "needs fine thread to stay crisp"
    return Finding(
        f"Lettering {math.floor(10 * least) / 10:g} mm tall {outcome}.",
        [letter for height, letters in lines if height < limit for letter in letters],
        config.width_mm * config.min_letter_mm / least,
    )


def _specks(shapes: list[Area], lost: list[Area], config: CheckConfig, per_mm: float) -> Finding:
    """The shapes that the planner leaves out."""
    areas = np.sort(shapely.area(shapes + lost)) / per_mm**2
    needed = areas[np.searchsorted(areas.cumsum(), _MOST_LOST * areas.sum())]
    share = sum(shape.area for shape in lost) / per_mm**2 / areas.sum()
    words = f"{_count(lost, 'speck')} too small to sew: left out" + f", {share:.0%} of the design" * bool(share > 0.01)
    return Finding(f"{words}.", lost, float(config.width_mm * (SPECK_MM2 / needed) ** 0.5))


def _crowding(shapes: list[Area], artwork: Artwork) -> Finding | None:
    if len(shapes) < _FEW_SHAPES:
        return None
    words = f"Its {len(shapes):,} separate shapes are too many for this size, as a photo's are."
    return Finding(words, [], 10 * (len(shapes) / _MOST_SHAPES_PER_CM2 / artwork.aspect) ** 0.5)


def _poor_match(match: Match) -> str:
    nearest = min(gap for _, gap in match.candidates)
    words = f"No thread is close to {to_hex(match.rgb)}: it is sewn in {match.thread.label}, ΔE {match.gap:.0f} away."
    return words if nearest >= POOR_MATCH else ""


def _count(things: list[Area], noun: str) -> str:
    return f"{len(things)} {noun}{'s' * (len(things) != 1)}"


def _captioned(picture: Picture, caption: str) -> Picture:
    height, width = picture.shape[0] + 48, max(picture.shape[1] + 48, 800)
    lines = textwrap.wrap(caption, width // 16)
    sheet = Image.new("RGB", (width, height + 34 * len(lines) + 16), "white")
    sheet.paste(Image.fromarray(to_bytes(picture)), ((width - picture.shape[1]) // 2, 24))
    ImageDraw.Draw(sheet).text((24, height), "\n".join(lines), "#222222", label_font(26, caption), spacing=8)
    return from_bytes(np.asarray(sheet))
