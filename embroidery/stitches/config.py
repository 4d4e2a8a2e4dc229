"""The settings of a stitch plan."""

from dataclasses import dataclass, replace

from ...imaging.color_names import read_colour
from ...support.settings import check_choices, check_limits
from ..machine.hoops import AUTO, DEFAULT_WIDTH_MM, MAX_SIDE_MM, MIN_WIDTH_MM, parse_hoop
from ..style import AROUND, DIRECTIONS, FILLS, OUTLINES, Style
from .fabrics import FABRICS, Fabric

OWN_COLOUR, PHOTO_CONTRAST = "design", "photo"
LONG_STITCH_MM = 6.0

TRAIT_LIMITS = {"stitch_mm": (0.0, 7.0), "angle": (-1.0, 180.0)}
TRAIT_CHOICES = {
    "fill": (AUTO, "thread", *FILLS),
    "outline": (AUTO, *OUTLINES),
    "outline_around": (AUTO, *AROUND),
    "direction": (AUTO, *DIRECTIONS),
}
TRAIT_HELP = {
    "stitch_mm": "The length of a fill stitch, from 2 mm. 0 takes the photo's, or 4 without a photo.",
    "angle": "The direction of the first fill in degrees. -1 takes the photo's, or 45 without a photo.",
    "fill": "The kind of stitch in broad areas. auto takes the photo's, and thread its nearest one in rows of thread.",
    "outline": "The stitch around filled areas. auto takes the photo's.",
    "outline_around": "Whether the outline goes around the whole design or around each of its regions.",
    "outline_color": "design is each region's own colour, and photo has the photo's contrast. Or give a colour.",
    "direction": "One angle for all fills, another in each of the regions, or curved along the form.",
}
LIMITS = {
    "width_mm": (MIN_WIDTH_MM, MAX_SIDE_MM),
    "spacing_mm": (0.25, 1.0),
    "max_satin_mm": (2.0, 10.0),
    "pull_mm": (0.0, 0.6),
    "overlap_mm": (0.0, 1.5),
    "border_mm": (0.0, 5.0),
    "patch_mm": (0.0, 6.0),
}
HELP = {
    "width_mm": "The width of the artwork itself, without the margins of its picture.",
    "hoop": "The hoop's field in mm (130x180) or its name (4x4, 5x7, 6x10). A design that does not fit is refused.",
    "border_mm": "The width of a satin outline around fills. 0 takes the photo's outline, or none without a photo.",
    "spacing_mm": "The distance between stitches that run the same way. Smaller is denser.",
    "max_satin_mm": "Shapes up to this wide are satin, and wider ones are filled.",
    "pull_mm": "How far stitches reach past the outline on twill, since they pull the cloth in.",
    "overlap_mm": "How far a colour runs on beneath the ones sewn after it.",
    "underlay": "Sew a sparse layer first, which holds the cloth and lifts the top stitches.",
    "fabric": "twill, knit, fleece or cap. It sets pull and underlay, and a cap is sewn from the centre out.",
    "patch_mm": "The width of a satin border around the whole, as on a patch. It adds to the size. 0 has none.",
    "patch_color": "The patch border's colour. auto is that of the design's edge.",
}

_SHORTEST_STITCH_MM = 2.0


@dataclass(frozen=True, kw_only=True)
class Traits:
    """The user's word on a style, where it differs from the photo's."""

    fill: str = AUTO
    outline: str = AUTO
    outline_around: str = AUTO
    outline_color: str = OWN_COLOUR
    direction: str = AUTO
    angle: float = -1.0
    stitch_mm: float = 0.0

    def __post_init__(self) -> None:
        check_choices(self, TRAIT_CHOICES)
        check_limits(self, TRAIT_LIMITS)
        if self.stitch_mm:
            check_limits(self, {"stitch_mm": (_SHORTEST_STITCH_MM, TRAIT_LIMITS["stitch_mm"][1])})
        if self.outline_color not in (OWN_COLOUR, PHOTO_CONTRAST):
            read_colour(self.outline_color)


@dataclass(frozen=True)
class StitchConfig(Traits):
    width_mm: float = DEFAULT_WIDTH_MM
    hoop: str = AUTO
    border_mm: float = 0.0
    spacing_mm: float = 0.4
    max_satin_mm: float = 8.0
    pull_mm: float = 0.2
    overlap_mm: float = 0.4
    underlay: bool = True
    fabric: str = "twill"
    patch_mm: float = 0.0
    patch_color: str = AUTO

    def __post_init__(self) -> None:
        super().__post_init__()
        parse_hoop(self.hoop)
        check_limits(self, LIMITS)
        check_choices(self, {"fabric": FABRICS})
        if self.patch_color != AUTO:
            read_colour(self.patch_color)

    @property
    def cloth_kind(self) -> Fabric:
        return FABRICS[self.fabric]

    @property
    def pull(self) -> float:
        """In mm on each side, for this fabric."""
        return self.pull_mm * self.cloth_kind.stretch

    def restyled(self, style: Style) -> Style:
        style = with_fill(style, self.fill)
        if self.border_mm:
            style = replace(style, outline="satin", outline_mm=self.border_mm)
        style = replace(style, **{name: getattr(self, name) for name in _WORDS if getattr(self, name) != AUTO})
        angle = style.angle if self.angle < 0 else self.angle
        return replace(style, angle=angle, stitch_mm=self.stitch_mm or style.stitch_mm)


_WORDS = ("outline", "outline_around", "direction")


def with_fill(style: Style, fill: str) -> Style:
    """Satin has a stitch length and a direction of its own."""
    if fill in (AUTO, style.fill) or (fill == "thread" and style.has_rows):
        return style
    if "satin" in (fill, style.fill):
        usual = Style(stitch_mm=LONG_STITCH_MM, direction="form") if fill == "satin" else Style()
        style = replace(style, stitch_mm=usual.stitch_mm, direction=usual.direction)
    return replace(style, fill=FILLS[0] if fill == "thread" else fill)
