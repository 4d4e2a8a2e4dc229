"""The flat design that a picture of embroidery depicts."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..support.errors import SheenError
from ..support.libraries import cv2
from .color import lab_to_rgb, rgb_to_lab
from .filters import blur, length, median, steepness
from .geometry import Shape, shrink, stretch
from .masks import Region, erode, grow, near_white, touching, without_specks
from .palette import find_palette, nearest
from .types import Picture

MAX_COLORS = 32

_WORKING_SIDE = 512
# Thread changes in lightness with every stitch and keeps its hue, so lightness counts for less.
_LAB_WEIGHTS = np.array([0.7, 1, 1], np.float32)


@dataclass(frozen=True)
class FlattenConfig:
    colors: int = 10
    """At most this many colours, besides the white background."""
    smoothing: float = 1.0
    """Scales the size of what counts as texture."""

    def __post_init__(self) -> None:
        if not 1 <= self.colors <= MAX_COLORS or not 0.25 <= self.smoothing <= 4:
            raise SheenError(f"Flatten takes 1 to {MAX_COLORS} colours and a smoothing of 0.25 to 4.")


def flatten(picture: Picture, config: FlattenConfig = FlattenConfig()) -> Picture:
    """Remove the texture, keep the edges of regions and fill each with one of a few colours."""
    small = shrink(picture, _WORKING_SIDE)
    scale = config.smoothing * max(max(small.shape) / _WORKING_SIDE, 0.4)
    background = touching(near_white(small))
    if background.all():
        return np.ones_like(picture)
    colours = _without_texture(small, scale)
    settled = _settled(colours, scale) & ~background
    palette = find_palette(colours, settled if settled.any() else ~background, config.colors)
    labels = _assign(colours, palette, settled, scale)
    labels[background] = len(palette)
    labels = _absorb_specks(labels, 24 * scale**2)
    fills = np.vstack([lab_to_rgb(palette / _LAB_WEIGHTS), np.ones((1, 3))]).astype(np.float32)
    return _draw(labels, fills, picture.shape, 1.4 * scale)


def _without_texture(picture: Picture, scale: float) -> NDArray:
    """Weighted Lab in which stitches have gone and the edges between threads are still sharp."""
    colours = rgb_to_lab(median(picture, 2 * round(2 * scale) + 1)) * _LAB_WEIGHTS
    for _ in range(3):
        colours = cv2.bilateralFilter(colours, 2 * round(4 * scale) + 1, 16, 4 * scale)
    return colours


def _settled(colours: NDArray, scale: float) -> Region:
    """Pixels that show a thread's own colour, not the blend between two."""
    slope = steepness(colours)
    return slope < np.maximum(1.5, 0.6 * blur(slope, 2 * scale))


def _assign(colours: NDArray, palette: NDArray, settled: Region, scale: float) -> NDArray:
    """Give each pixel the closest colour that has settled nearby, so that no third colour lines an edge."""
    closest = nearest(colours, palette)
    costs = []
    for index, colour in enumerate(palette):
        own = closest == index
        core = without_specks(own & settled, 8 * scale**2) | erode(own, max(1, round(2 * scale)))
        costs.append(blur(length(colours - colour), 0.8 * scale) + 100 * ~grow(core, max(1, round(4 * scale))))
    return np.argmin(costs, axis=0).astype(np.uint8)


def _absorb_specks(labels: NDArray, least_area: float) -> NDArray:
    kept = np.any([without_specks(labels == index, least_area) for index in np.unique(labels)], axis=0)
    if not kept.any():
        return labels
    _, source = cv2.distanceTransformWithLabels(
        (~kept).astype(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    return labels[kept][source - 1]


def _draw(labels: NDArray, fills: NDArray, shape: Shape, sigma: float) -> Picture:
    """Scale up each colour's blurred share and let the largest win, which gives curves instead of stairs."""
    best, winner = np.zeros(shape[:2], np.float32), np.zeros(shape[:2], np.uint8)
    for index in np.unique(labels):
        share = stretch(blur(labels == index, sigma), shape)
        winner[share > best] = index
        np.maximum(best, share, out=best)
    return fills.take(winner, axis=0)
