"""From a material and a design to the picture."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..imaging.backdrop import BACKGROUND_HELP, BACKGROUNDS
from ..imaging.design import MAX_SIZE, MIN_SIZE
from ..imaging.geometry import Shape, describe, resize, same_aspect, scaled_shape
from ..imaging.masks import composite
from ..imaging.types import Mask, Picture
from ..support.errors import SheenError
from ..support.libraries import cv2
from ..support.settings import check_choices, check_limits
from .canvas import Canvas
from .cloth import draw_ground, find_ground
from .dye import dye, evened
from .material import FILLS, Material
from .parts import plan_parts
from .regions import find_regions

LIMITS = {"stitch_scale": (0.5, 3.0), "relief": (0.0, 2.0), "edge": (0.0, 10.0), "shadow": (0.0, 1.5)}
HELP = {
    "stitch_scale": "The size of the stitches.",
    "relief": "The strength of light and shade on the threads.",
    "edge": "The width of the satin border around filled areas, in threads; 0 leaves it out.",
    "shadow": "The strength of the shadow on the backdrop.",
    "size": "The result's long side in pixels; 0 keeps the design's size.",
    "fill": "auto takes the photo's kind of stitch. Or thread, beads, or drawn sequins, which auto shows as beads.",
    "background": BACKGROUND_HELP,
}

# Pixels from one thread to the next.
_PITCH_AT_1024 = 4.8
_FINEST_VISIBLE = 2.8
_WORKING_PITCHES = 4.8, 7.0
_MOST_WORKING_PIXELS = 9e6


@dataclass(frozen=True)
class PreviewConfig:
    stitch_scale: float = 1.0
    relief: float = 1.0
    edge: float = 4.0
    shadow: float = 1.0
    size: int = 0
    fill: str = FILLS[0]
    background: str = BACKGROUNDS[0]
    seed: int = 0

    def __post_init__(self) -> None:
        check_limits(self, LIMITS)
        check_choices(self, {"fill": FILLS, "background": BACKGROUNDS})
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
    final = scaled_shape(design.shape, config.size) if config.size else design.shape[:2]
    shape, pitch = _working_size(final, config.stitch_scale)
    choice, seed = _zone_numbers(zones, design.shape, shape), config.seed % 2**64
    design, artwork, backdrop = find_ground(design, transparency, shape, config.background)
    labels, design = find_regions(design, artwork, choice, pitch**2)
    parts = plan_parts(labels, choice, [material, *(zone.material for zone in zones)], pitch, config.edge)
    canvas = Canvas(design, parts, pitch, seed)
    ground = draw_ground(backdrop, canvas.cover, pitch, config.shadow, seed)
    if max(final) < max(shape):
        canvas.shrink(final)
    counted = _interiors(canvas.owner, labels)
    shade = evened(canvas.shade, canvas.owner, counted, 6 * pitch * len(counted) / shape[0])
    thread = dye(canvas.colour, shade, canvas.owner, counted, config.relief)
    picture = composite(thread, canvas.cover, resize(ground, thread.shape))
    return resize(picture.clip(0, 1), final), resize(canvas.cover, final).round(4)


def _working_size(final: Shape, stitch_scale: float) -> tuple[Shape, float]:
    """A larger picture gets more stitches and broader ones. It is sewn at a size at which threads draw well."""
    side = max((final[0] * final[1]) ** 0.5, max(final) / 2)
    pitch = stitch_scale * max(_PITCH_AT_1024 * (side / 1024) ** 0.5, _FINEST_VISIBLE)
    zoom = min(float(np.clip(pitch, *_WORKING_PITCHES)) / pitch, (_MOST_WORKING_PIXELS / final[0] / final[1]) ** 0.5)
    shape = tuple(max(extent, 8) for extent in scaled_shape(final, zoom * max(final)))
    return shape, max(pitch * zoom, _WORKING_PITCHES[0])


def _zone_numbers(zones: Sequence[Zone], design: Shape, shape: Shape) -> NDArray:
    numbers = np.zeros(shape, np.int32)
    for number, zone in enumerate(zones, 1):
        if zone.mask.max() < 0.5:  # also what Load Image gives when nothing was painted
            raise SheenError(f"The mask of region {number} is empty. Paint the part that takes its reference.")
        if not same_aspect(zone.mask.shape, design):
            raise SheenError(
                f"The mask of region {number} is {describe(zone.mask.shape)} and the design is {describe(design)}."
            )
        numbers[resize(zone.mask, shape) >= 0.5] = number
    return numbers


def _interiors(owner: NDArray, labels: NDArray) -> NDArray:
    """Where a part's colour is judged: inside its region's outline, or all over if it is nothing but outline."""
    labels = cv2.resize(labels.astype(np.float32), owner.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    inner = cv2.morphologyEx(labels, cv2.MORPH_GRADIENT, np.ones((7, 7), np.uint8)) == 0
    thin = np.bincount(owner[inner], minlength=owner.max() + 1) < 0.06 * np.bincount(owner.ravel()) + 10
    return (inner | thin[owner]) & (owner > 0)
