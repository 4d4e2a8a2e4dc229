"""The flat design that a picture of embroidery depicts."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..support.errors import SheenError
from ..support.libraries import cv2
from .color import lab_to_rgb, rgb_to_lab
from .filters import blur, length, median, steepness
from .geometry import Shape, shrink, stretch
from .masks import Region, erode, grow, near_white, pieces, touching, without_specks
from .palette import find_palette, join_shades, nearest
from .thin_lines import with_thin_lines
from .types import Picture

MAX_COLORS = 32

_WORKING_SIDE = 640
_OUTLINE_COST = 26  # the colour error, summed over its area, that a region must save for each pixel of outline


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
    lab = rgb_to_lab(median(small, 2 * round(2 * scale) + 1))
    colours = _without_texture(lab, scale)
    settled = _settled(colours, scale) & ~background
    palette = find_palette(colours, settled if settled.any() else ~background, config.colors, round(4 * scale))
    labels = _assign(_costs(colours, palette, settled, scale), background, _OUTLINE_COST * scale)
    labels = join_shades(labels, palette, 20 * scale)
    fills = [_thread_colour(lab[labels == index]) for index in range(len(palette))]
    labels = _absorb_specks(_straighten(labels, scale), 40 * scale**2)
    used = [fills[index] for index in np.unique(labels) if index < len(fills)]
    flat = np.array([*fills, (1, 1, 1)], np.float32).take(_vote(labels, picture.shape, 1.6 * scale), axis=0)
    return with_thin_lines(flat, picture, used, config.colors, config.smoothing)


def _without_texture(lab: NDArray, scale: float) -> NDArray:
    """Colours in which stitches have gone and the edges between threads are still sharp.

    Shade changes a thread's lightness and the chroma of vivid ones, so both count for less than a pastel's tint.
    """
    chroma = length(lab[..., 1:])[..., None] + 1e-3
    colours = np.dstack([0.6 * lab[..., 0], lab[..., 1:] * 36 * np.log1p(chroma / 18) / chroma])
    for _ in range(3):
        colours = cv2.bilateralFilter(colours, 2 * round(4 * scale) + 1, 9, 4 * scale)
    return colours


def _thread_colour(lab: NDArray) -> NDArray:
    """The gaps between stitches are darker than the thread, so the darkest third is left out."""
    if not len(lab):
        return np.ones(3)
    return lab_to_rgb(np.median(lab[lab[:, 0] >= np.percentile(lab[:, 0], 33)], axis=0))


def _settled(colours: NDArray, scale: float) -> Region:
    """Pixels that show a thread's own colour, not the blend between two."""
    slope = steepness(colours)
    thin_line = length(cv2.Laplacian(blur(colours, 0.8), cv2.CV_32F)) > 1.2 * slope
    return (slope < np.maximum(1.5, 0.6 * blur(slope, 2 * scale))) | thin_line


def _costs(colours: NDArray, palette: NDArray, settled: Region, scale: float) -> NDArray:
    """Each colour's error at each pixel. It is high unless the colour has settled nearby, so no third lines an edge."""
    closest = nearest(colours, palette)
    costs = []
    for index, colour in enumerate(palette):
        own = closest == index
        core = own & without_specks(grow(own & settled, 1), 40 * scale**2) | erode(own, max(1, round(3 * scale)))
        costs.append(blur(length(colours - colour), 0.8 * scale) + 100 * ~grow(core, max(1, round(7 * scale))))
    return np.array(costs, np.float32)


def _assign(costs: NDArray, background: Region, outline_cost: float) -> NDArray:
    """Give each pixel its cheapest colour, then undo the regions that are not worth their outline."""
    labels = np.where(background, len(costs), costs.argmin(axis=0)).astype(np.uint8)
    for index in np.argsort(np.bincount(labels[~background], minlength=len(costs))) if len(costs) > 1 else []:
        own = labels == index
        regions, areas = pieces(own)
        others = costs[:, own]
        others[index] = np.inf
        saved = np.bincount(regions[own], others.min(axis=0) - costs[index][own], len(areas))
        outline = np.bincount(regions[own & ~erode(own, 1)], minlength=len(areas))
        undone = (saved < outline_cost * outline)[regions] & own
        labels[undone] = others.argmin(axis=0)[undone[own]]
        costs[index][undone] += 100
    return labels


def _absorb_specks(labels: NDArray, least_area: float) -> NDArray:
    kept = np.any([without_specks(labels == index, least_area) for index in np.unique(labels)], axis=0)
    if not kept.any():
        return labels
    _, source = cv2.distanceTransformWithLabels(
        (~kept).astype(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    return labels[kept][source - 1]


def _straighten(labels: NDArray, scale: float) -> NDArray:
    """Smooth away the ripple that stitch ends leave on outlines, except near thin lines, which that would erase."""
    radius = max(1, round(4 * scale))
    broad = np.any([grow(erode(labels == index, radius), radius) for index in np.unique(labels)], axis=0)
    delicate = grow(without_specks(~broad, 20 * scale**2), radius)
    return np.where(delicate, labels, _vote(labels, labels.shape, 3.5 * scale))


def _vote(labels: NDArray, shape: Shape, sigma: float) -> NDArray:
    """Scale up each colour's blurred share and let the largest win, which gives curves instead of stairs."""
    best, winner = np.zeros(shape[:2], np.float32), np.zeros(shape[:2], np.uint8)
    for index in np.unique(labels):
        share = stretch(blur(labels == index, sigma), shape)
        winner[share > best] = index
        np.maximum(best, share, out=best)
    return winner
