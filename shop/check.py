"""Whether a design can be sewn as drawn at a given width."""

import math
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from ..embroidery.artwork.labels import BARE
from ..embroidery.artwork.reader import Artwork
from ..embroidery.machine.hoops import DEFAULT_WIDTH_MM, MAX_SIDE_MM, MIN_WIDTH_MM, check_size, describe_size
from ..embroidery.machine.threads import POOR_MATCH, to_hex
from ..embroidery.shapes import Area, offset, opened, paint, parts, rings, shapely
from ..imaging.filters import from_bytes, grey, to_bytes
from ..imaging.types import Picture
from ..plots.fonts import label_font
from ..support.errors import SheenError

LIMITS = (0.1, 10.0)
HELP = {
    "min_line_mm": "The thinnest line that can be sewn.",
    "min_gap_mm": "The narrowest gap that stays open between stitches.",
}

_LINE_MARK, _GAP_MARK = (0.9, 0.05, 0.2), (0.0, 0.4, 1.0)
_LONGEST_TIP = 6  # in units of the limit: a corner or a taper may be thinner than the limit for this long
_MOST_SHADED = 0.1
_LEAST_PIXELS_PER_MM, _ENOUGH_PIXELS = 2, 400


@dataclass(frozen=True)
class CheckConfig:
    width_mm: float = DEFAULT_WIDTH_MM
    min_line_mm: float = 1.3
    min_gap_mm: float = 1.0

    def __post_init__(self) -> None:
        if not all(LIMITS[0] <= limit <= LIMITS[1] for limit in (self.min_line_mm, self.min_gap_mm)):
            raise SheenError("The smallest line and the smallest gap must each be {:g} to {:g} mm.".format(*LIMITS))


@dataclass(frozen=True)
class Sewability:
    artwork: Artwork
    config: CheckConfig
    lines: list[Area]
    gaps: list[Area]
    smallest_width_mm: int | None
    """None if the detail is too fine for any size that can be sewn."""

    @property
    def shaded(self) -> bool:
        return self.artwork.shaded > _MOST_SHADED

    @property
    def passes(self) -> bool:
        return not (self.lines or self.gaps or self.shaded)

    def warnings(self) -> list[str]:
        """What will look different from the design, in words that a proof can carry."""
        config, notes = self.config, []
        kinds = ("line", self.lines, config.min_line_mm), ("gap", self.gaps, config.min_gap_mm)
        if faults := [f"{len(at)} {kind}{'s' * (len(at) > 1)} under {least:g} mm" for kind, at, least in kinds if at]:
            notes.append(f"Too fine at {config.width_mm:g} mm: {' and '.join(faults)}.")
        if self.shaded:
            notes.append(f"{self.artwork.shaded:.0%} of the design is shaded or in colours that were merged.")
        columns = self.artwork.window[1]
        if columns.stop - columns.start < min(_LEAST_PIXELS_PER_MM * config.width_mm, _ENOUGH_PIXELS):
            notes.append(f"The artwork is only {columns.stop - columns.start} pixels wide, so detail may be lost.")
        return notes + [
            f"No thread is close to {to_hex(match.rgb)}: it is sewn in {match.thread.label}, ΔE {match.gap:.0f} away."
            for match in self.artwork.matches
            if match.gap >= POOR_MATCH
        ]

    def verdict(self) -> str:
        smallest = self.smallest_width_mm
        size = f"The detail is wide enough from {smallest} mm." if smallest else "No size makes the detail wide enough."
        return " ".join([*[f"Sewable at {self.config.width_mm:g} mm."] * self.passes, *self.warnings(), size])

    def describe(self) -> dict[str, Any]:
        return {
            "passes": self.passes,
            "verdict": self.verdict(),
            "size": describe_size(self.config.width_mm, self.config.width_mm * self.artwork.aspect),
            "thin_lines": len(self.lines),
            "narrow_gaps": len(self.gaps),
            "shaded_share": round(self.artwork.shaded, 3),
            "smallest_width_mm": self.smallest_width_mm,
        }

    def overlay(self) -> Picture:
        """The design in pale grey, with thin lines in red and narrow gaps in blue, over the verdict."""
        tone = np.where(self.artwork.labels == BARE, 1, 0.55 + 0.38 * grey(self.artwork.paint()))
        picture = np.dstack([tone] * 3).astype(np.float32)
        for faults, mark in ((self.lines, _LINE_MARK), (self.gaps, _GAP_MARK)):
            for grown, colour in ((6.0, tuple(0.7 + 0.3 * channel for channel in mark)), (0.5, mark)):
                for fault in faults:
                    paint(picture, rings(offset(fault, grown)), colour)
        return _captioned(picture, self.verdict())


def check_sewability(artwork: Artwork, config: CheckConfig = CheckConfig()) -> Sewability:
    check_size(config.width_mm, config.width_mm * artwork.aspect)
    lines: list[Area] = []
    gaps: list[Area] = []
    for is_gap, fault in _faults(artwork, config):
        (gaps if is_gap else lines).append(fault)

    def passes(width_mm: float) -> bool:
        return not any(_faults(artwork, replace(config, width_mm=width_mm)))

    if lines or gaps:
        smallest = _first_passing(passes, int(config.width_mm), int(MAX_SIDE_MM / max(1, artwork.aspect)))
    else:
        smallest = _first_passing(passes, int(MIN_WIDTH_MM) - 1, int(MAX_SIDE_MM), math.ceil(config.width_mm))
    return Sewability(artwork, config, lines, gaps, smallest)


def _captioned(picture: Picture, caption: str) -> Picture:
    height, width = picture.shape[0] + 48, max(picture.shape[1] + 48, 800)
    lines = textwrap.wrap(caption, width // 16)
    sheet = Image.new("RGB", (width, height + 34 * len(lines) + 16), "white")
    sheet.paste(Image.fromarray(to_bytes(picture)), ((width - picture.shape[1]) // 2, 24))
    ImageDraw.Draw(sheet).text((24, height), "\n".join(lines), "#222222", label_font(26, caption), spacing=8)
    return from_bytes(np.asarray(sheet))


def _faults(artwork: Artwork, config: CheckConfig) -> Iterator[tuple[bool, Area]]:
    """Each place that is too fine, and whether it is a gap: bare cloth, or a ground between later stitches."""
    height, width = artwork.labels.shape
    line, gap = (limit * width / config.width_mm for limit in (config.min_line_mm, config.min_gap_mm))
    for outline, later in zip(artwork.outlines[::-1], artwork.covers[::-1], strict=False):
        for part in parts(outline):
            yield from ((False, fault) for fault in _too_thin(part, line) if not _lies_between(fault, later))
            if not later.is_empty:
                yield from ((True, fault) for fault in _too_thin(part, gap) if _lies_between(fault, later))
    margin = 4 * gap
    for part in parts(shapely.box(-margin, -margin, width + margin, height + margin).difference(artwork.covers[0])):
        yield from ((True, fault) for fault in _too_thin(part, gap))


def _lies_between(fault: Area, later: Area) -> bool:
    around = shapely.segmentize(offset(fault, 1.5).boundary, 2)
    shapely.prepare(later)
    return bool(shapely.contains_xy(later, shapely.get_coordinates(around)).mean() > 0.55)


def _too_thin(part: Area, limit: float) -> list[Area]:
    """The stretches narrower than `limit`: a whole piece, a neck between two wider parts, or a long tip."""
    wide = opened(part, limit)
    if wide.is_empty:
        return [part]
    faults = []
    for rest in parts(part.difference(wide), 0.1 * limit**2):
        reach = rest.length / 2 / limit
        if reach > _LONGEST_TIP + 1 or (reach > 2.5 and _is_neck(rest, wide, limit)):
            faults.append(rest)
    return faults


def _is_neck(rest: Area, wide: Area, limit: float) -> bool:
    return len(parts(offset(rest, 0.02 * limit).intersection(wide))) > 1


def _first_passing(passes: Callable[[float], bool], low: int, high: int, first: int = 0) -> int | None:
    """A width above `low` that passes while the next smaller one fails, found by doubling and then halving."""
    trial = first or min(2 * low, high)
    while not passes(trial):
        if trial >= high:
            return None
        low, trial = trial, min(2 * trial, high)
    while trial - low > 1:
        middle = (low + trial) // 2
        low, trial = (low, middle) if passes(middle) else (middle, trial)
    return trial
