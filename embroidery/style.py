"""What sets one piece of embroidery apart from another, besides its colours and shapes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

FILLS = ("tatami", "patterned", "satin", "cross", "lines", "knots", "beads", "sequins", "chenille")
OUTLINES = ("none", "running", "satin")
AROUND = ("whole", "regions")
DIRECTIONS = ("one", "regions", "form")

THREAD_MM = 0.4
CROSS_MM = 1.8
ORNAMENT_MM = {"knots": 1.9, "beads": 2.0, "sequins": 4.0, "chenille": 1.2}
"""The fills that a plain machine cannot sew, and the diameter of one knot, bead, sequin or loop."""
OPEN_FILLS = ("cross", "lines")
"""Those that leave cloth showing."""

_FILL_WORDS = {"patterned": "patterned fill", "cross": "cross stitch", "lines": "line work", "knots": "French knots"}
_DIRECTION_WORDS = {"one": "at {:.0f}°", "regions": "at another angle in each region", "form": "along the form"}


@dataclass(frozen=True, eq=False)
class Holes:
    """Where the needle goes in along each row of a fill, in mm. The rows repeat, and so does each row's `period`."""

    rows: Sequence[Sequence[float]]
    period: float
    pitch: float = 0.0
    """From row to row, for a pattern that keeps its size however dense the fill is."""

    def between(self, row: int, start: float, end: float) -> list[float]:
        repeats, own = range(int(start // self.period), int(end // self.period) + 1), self.rows[row % len(self.rows)]
        return [place for repeat in repeats for hole in own if start < (place := repeat * self.period + hole) < end]


@dataclass(frozen=True)
class Style:
    fill: str = FILLS[0]
    outline: str = OUTLINES[0]
    outline_mm: float = 1.6
    outline_around: str = AROUND[0]
    contrast: float = 0.0
    """The outline's lightness less that of what it surrounds, in L*."""
    size_mm: float = 70.0
    """The side of a square as large as the piece, were its threads, crosses or beads of the usual size."""
    stitch_mm: float = 4.0
    direction: str = DIRECTIONS[1]
    angle: float = 45.0
    holes: Holes | None = None
    """The photo's own pattern, for a patterned fill."""

    @property
    def has_rows(self) -> bool:
        return self.fill in FILLS[:3]

    @property
    def unit_mm(self) -> float:
        """The size of one thread, cross or ornament."""
        return CROSS_MM if self.fill == "cross" else ORNAMENT_MM.get(self.fill, THREAD_MM)

    def words(self) -> str:
        fill = _FILL_WORDS.get(self.fill, self.fill).capitalize()
        if self.has_rows:
            fill += f" in stitches of {self.stitch_mm:.1f} mm, {_DIRECTION_WORDS[self.direction].format(self.angle)}"
        if self.outline == "none":
            return f"{fill}. No outline."
        width = f" of {self.outline_mm:.1f} mm" * (self.outline == "satin")
        around = "the whole" if self.outline_around == "whole" else "each region"
        return f"{fill}. A {self.outline} outline{width} around {around}."

    def describe(self) -> dict[str, Any]:
        return {
            "fill": self.fill,
            "outline": self.outline,
            "outline_mm": round(self.outline_mm, 1) if self.outline == "satin" else 0,
            "outline_around": self.outline_around,
            "outline_contrast": round(self.contrast),
            "threads_across": round(self.size_mm / self.unit_mm),
            "stitch_mm": round(self.stitch_mm, 1),
            "direction": self.direction,
            "angle": round(self.angle),
            "sewable": self.fill not in ORNAMENT_MM,
        }
