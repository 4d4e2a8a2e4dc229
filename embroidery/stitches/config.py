"""The settings of a stitch plan."""

from dataclasses import dataclass

from ...support.settings import check_limits
from ..machine.hoops import AUTO, DEFAULT_WIDTH_MM, MAX_SIDE_MM, MIN_WIDTH_MM, parse_hoop

LIMITS = {
    "width_mm": (MIN_WIDTH_MM, MAX_SIDE_MM),
    "spacing_mm": (0.25, 1.0),
    "stitch_mm": (2.0, 7.0),
    "max_satin_mm": (2.0, 10.0),
    "pull_mm": (0.0, 0.6),
    "overlap_mm": (0.0, 1.5),
    "border_mm": (0.0, 5.0),
    "angle": (0.0, 180.0),
}
HELP = {
    "width_mm": "The width of the artwork itself, without the margins of its picture.",
    "hoop": "The hoop's field in mm (130x180) or its name (4x4, 5x7, 6x10). A design that does not fit is refused.",
    "border_mm": "The width of a satin edge where a fill meets bare cloth. 0 adds none.",
    "spacing_mm": "The distance between stitches that run the same way. Smaller is denser.",
    "stitch_mm": "The length of a fill stitch.",
    "max_satin_mm": "Shapes up to this wide are satin, and wider ones are filled.",
    "pull_mm": "How far the longest stitches reach past the outline, since they pull the cloth in.",
    "overlap_mm": "How far a colour runs on beneath the ones sewn after it.",
    "angle": "The direction of the first fill in degrees. Its neighbours take other directions.",
    "underlay": "Sew a sparse layer first, which holds the cloth and lifts the top stitches.",
}


@dataclass(frozen=True)
class StitchConfig:
    width_mm: float = DEFAULT_WIDTH_MM
    hoop: str = AUTO
    border_mm: float = 0.0
    spacing_mm: float = 0.4
    stitch_mm: float = 4.0
    max_satin_mm: float = 8.0
    pull_mm: float = 0.2
    overlap_mm: float = 0.4
    angle: float = 45.0
    underlay: bool = True

    def __post_init__(self) -> None:
        parse_hoop(self.hoop)
        check_limits(self, LIMITS)
