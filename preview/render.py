"""Instant Preview: a design's stitches in a photo's style, drawn where the design lies in its own picture."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from ..embroidery.artwork import reader
from ..embroidery.artwork.backdrop import BACKGROUNDS
from ..embroidery.artwork.reader import Artwork, PaletteConfig, read_artwork
from ..embroidery.machine.hoops import MAX_SIDE_MM
from ..embroidery.shapes import Area, to_pairs, trace
from ..embroidery.stitches import config as stitch
from ..embroidery.stitches.config import StitchConfig, Traits
from ..embroidery.stitches.plan import Plan
from ..embroidery.style import THREAD_MM
from ..imaging.design import MAX_SIZE, MIN_SIZE
from ..imaging.geometry import describe, resize, same_aspect, scaled_shape
from ..imaging.types import Mask, Picture
from ..support.errors import SheenError
from ..support.settings import check_limits
from .cloth import WHITE
from .drawing import Drawn, draw
from .job import Embroidery, embroider, natural_width
from .marks import Frame
from .surface import Material

LEAST_SIZE = 1024
_SURFACE = ("gloss", "fuzz", "unevenness")
LIMITS = {
    "stitch_scale": (0.5, 3.0),
    "relief": (0.0, 2.0),
    "edge": (-1.0, 10.0),
    "shadow": (0.0, 1.5),
    "width_mm": (0.0, MAX_SIDE_MM),
    **dict.fromkeys(_SURFACE, (-1.0, 1.0)),
}
HELP = {
    "stitch_scale": "The size of the stitches, when no width is given. At 1 they are as coarse as the photo's.",
    "relief": "The strength of light and shade on the threads.",
    "edge": "The width of a satin outline around filled areas, in threads. -1 takes the photo's outline; 0 has none.",
    "shadow": "The strength of the shadow on the backdrop.",
    "size": f"The result's long side in pixels. 0 keeps the design's size, but gives at least {LEAST_SIZE}.",
    "background": reader.HELP["background"],
    "width_mm": "The real width of the artwork, for stitches that are true to scale. 0 takes the photo's coarseness.",
    **stitch.TRAIT_HELP,
    "gloss": "How much the thread shines, from 0 to 1. -1 takes the photo's.",
    "fuzz": "How many loose fibres show, from 0 to 1. -1 takes the photo's.",
    "unevenness": "How much the stitches vary, as by hand, from 0 to 1. -1 takes the photo's.",
    "colors": reader.HELP["colors"],
}

_MARGIN = 0.04


@dataclass(frozen=True)
class PreviewConfig(Traits):
    stitch_scale: float = 1.0
    relief: float = 1.0
    edge: float = -1.0
    shadow: float = 1.0
    size: int = 0
    background: str = BACKGROUNDS[0]
    seed: int = 0
    width_mm: float = 0.0
    gloss: float = -1.0
    fuzz: float = -1.0
    unevenness: float = -1.0
    colors: int = PaletteConfig.colors

    def __post_init__(self) -> None:
        super().__post_init__()
        check_limits(self, LIMITS)
        PaletteConfig(self.colors, self.background)
        if self.size and not MIN_SIZE <= self.size <= MAX_SIZE:
            raise SheenError(f"The size is {self.size}. Give {MIN_SIZE} to {MAX_SIZE}, or 0 to keep the design's size.")


@dataclass(frozen=True)
class Zone:
    """A part of the design that takes another material."""

    material: Material
    mask: Mask
    """1 where it applies."""


def instant_preview(
    material: Material,
    design: Picture,
    transparency: Mask | None = None,
    config: PreviewConfig = PreviewConfig(),
    zones: Sequence[Zone] = (),
) -> tuple[Picture, Mask]:
    """The embroidery on the design's backdrop, and its cut-out mask. A later zone wins over an earlier one."""
    drawn = sew_preview(material, design, transparency, config, zones)[1]
    return drawn.picture, drawn.cover


def sew_preview(
    material: Material,
    design: Picture,
    transparency: Mask | None = None,
    config: PreviewConfig = PreviewConfig(),
    zones: Sequence[Zone] = (),
    on_piece: Callable[[], None] = lambda: None,
) -> tuple[Embroidery, Drawn]:
    """`instant_preview`, with the stitches that it draws."""
    _check_zones(zones, design)
    artwork = read_artwork(design, transparency, config=PaletteConfig(config.colors, config.background))
    return sew_artwork(material, artwork, config, zones, on_piece)


def sew_artwork(
    material: Material,
    artwork: Artwork,
    config: PreviewConfig,
    zones: Sequence[Zone] = (),
    on_piece: Callable[[], None] = lambda: None,
) -> tuple[Embroidery, Drawn]:
    chosen = {name: getattr(config, name) for name in _SURFACE if getattr(config, name) >= 0}
    material = replace(material, surface=replace(material.surface, **chosen))
    settings = _stitch_config(config, artwork, material)
    embroidery = embroider(artwork, settings, material, _areas(zones, artwork), on_piece)
    look = replace(embroidery.as_designed, relief=config.relief, shadow=config.shadow, seed=config.seed)
    shape = scaled_shape(artwork.canvas, config.size or max(LEAST_SIZE, *artwork.canvas[:2]))
    return embroidery, draw(embroidery.plan, _frame(embroidery.plan, artwork, shape), look, artwork.backdrop, WHITE)


def _stitch_config(config: PreviewConfig, artwork: Artwork, material: Material) -> StitchConfig:
    settings = StitchConfig(**{field.name: getattr(config, field.name) for field in fields(Traits)})
    settings = replace(settings, border_mm=max(config.edge, 0) * THREAD_MM)
    settings = replace(settings, outline="none") if config.edge == 0 else settings
    style = settings.restyled(material.style)
    width = config.width_mm or natural_width(artwork, style, stitch_scale=config.stitch_scale)
    return replace(settings, width_mm=width)


def _check_zones(zones: Sequence[Zone], design: Picture) -> None:
    for number, zone in enumerate(zones, 1):
        if zone.mask.max() < 0.5:  # also what Load Image gives when nothing was painted
            raise SheenError(f"The mask of region {number} is empty. Paint the part that takes its reference.")
        if not same_aspect(zone.mask.shape, design.shape):
            sizes = describe(zone.mask.shape), describe(design.shape)
            raise SheenError("The mask of region {} is {} and the design is {}.".format(number, *sizes))


def _areas(zones: Sequence[Zone], artwork: Artwork) -> list[tuple[Area, Material]]:
    numbers = np.zeros(artwork.labels.shape, np.int32)
    for number, zone in enumerate(zones, 1):
        numbers[resize(resize(zone.mask, artwork.canvas)[artwork.window], numbers.shape) >= 0.5] = number
    return [(trace(numbers == number), zone.material) for number, zone in enumerate(zones, 1)]


def _frame(plan: Plan, artwork: Artwork, shape: tuple[int, ...]) -> Frame:
    """The artwork keeps its place in the picture, unless it comes so near the frame that it needs a margin."""
    sides = np.array(shape[::-1])
    low, high = to_pairs(np.array(artwork.corners)) * sides / artwork.canvas[1::-1]
    margin, reach = (
        min(_MARGIN * sides.prod() ** 0.5, 0.15 * sides.min()),
        np.maximum(sides / 2 - low, high - sides / 2),
    )
    zoom = ((sides / 2 - margin) / reach).min() if (sides / 2 - reach).min() < margin / 4 else 1
    scale = zoom * (high - low).max() / max(plan.extent.real, plan.extent.imag)
    middle = sides / 2 + zoom * ((low + high) / 2 - sides / 2)
    return Frame(shape, plan.origin + plan.extent / 2 - complex(*middle) / scale, float(scale))
