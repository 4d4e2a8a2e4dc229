"""The plain ground of a photo, be that cloth or a table, and what stands out from it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..support.libraries import cv2
from .color import rgb_to_lab
from .filters import blur, grey, length, median, spread, steepness
from .geometry import resize, scaled_shape, shrink
from .masks import Region, border, erode, grow, pieces, touching
from .types import Picture

WORKING_SIDE = 384

_DETAIL_SIDE = 1024
_LIGHTNESS_FLOOR = 16  # L + 16 is the cube root of luminance, so light scales it, a and b all by one factor


@dataclass(frozen=True)
class Scene:
    """A photo at the size at which it is searched."""

    picture: Picture
    colours: NDArray
    """Log lightness and two chromas that shade leaves alone, with weave and stitches removed."""
    slope: NDArray
    """How fast `colours` change."""
    detail: NDArray
    """Log brightness at a size that still shows stitches."""
    grain: NDArray
    """The local contrast of `detail`."""

    @classmethod
    def of(cls, picture: Picture) -> "Scene":
        large = shrink(picture, _DETAIL_SIDE)
        small = _exposed(resize(large, scaled_shape(large.shape, WORKING_SIDE)))
        colours = _shade_free(median(small, 5))
        slope = steepness(blur(_shade_free(median(small, 9)), 1))
        brightness = grey(large)
        detail = np.log(brightness + 0.1 * max(np.percentile(brightness[::4, ::4], 99), 0.05))
        grain = cv2.resize(np.abs(blur(detail, 0.8) - blur(detail, 3)), small.shape[1::-1], interpolation=cv2.INTER_AREA)
        return cls(small, colours, slope, detail, blur(grain, 2))


def candidate_grounds(scene: Scene, within: Region) -> Iterator[tuple[Region, NDArray]]:
    """Likely grounds as `extend_ground` gives them: one that lines the frame, then large stretches without an edge."""
    if not within.any():
        return
    limit = np.clip(2.5 * np.percentile(scene.slope[within], 30), 0.5, 1.4)
    labels, areas = pieces(erode((scene.slope < limit) & within, 1))
    if (lining := _lining(scene, labels, areas)).any():
        ground, unlike = extend_ground(scene, lining)
        if border(ground).mean() > 0.55:
            yield ground, unlike
    for index in np.argsort(-areas)[:3]:
        if areas[index] > 0.04 * within.sum():
            yield extend_ground(scene, labels == index)


def _lining(scene: Scene, labels: NDArray, areas: NDArray) -> Region:
    """The plain stretches along the frame that share its usual colour; the embroidery may part them."""
    at_frame = np.bincount(border(labels), minlength=len(areas)) * (areas > 0.002 * labels.size)
    means = np.column_stack([np.bincount(labels.ravel(), c.ravel()) for c in np.moveaxis(scene.colours, -1, 0)])
    means = means / np.maximum(areas, 1)[:, None] * [0.5, 1, 1]
    alike = (length(means - means[at_frame.argmax()]) < 6) & (at_frame > 0)
    return alike[labels]


def extend_ground(scene: Scene, seed: Region) -> tuple[Region, NDArray]:
    """Grow a plain stretch over its folds and shadows. Also give how unlike it each pixel is; 1 is the limit."""
    ground = seed
    for _ in range(3):
        unlike = _unlikeness(scene, erode(ground, 2) | seed)
        ground = touching(erode(unlike < 1, 1) | seed, seed)
    return grow(ground, 1) & (unlike < 1) | seed, unlike


def _exposed(picture: Picture) -> Picture:
    return (picture / max(float(np.percentile(picture, 99.5)), 0.25)).clip(0, 1)


def _shade_free(picture: Picture) -> NDArray:
    lab = rgb_to_lab(picture)
    level = lab[..., :1] + _LIGHTNESS_FLOOR
    return np.dstack([30 * np.log(level + 6), 80 * lab[..., 1:] / (level + 6)])


def _unlikeness(scene: Scene, ground: Region) -> NDArray:
    gap = scene.colours - spread(scene.colours, ground)
    lighter, tint = gap[..., 0], length(gap[..., 1:])
    light_limit = np.clip(4 * np.percentile(np.abs(lighter[ground]), 90), 3.0, 7)
    tint_limit = np.clip(4 * np.percentile(tint[ground], 90), 5, 10)
    # Folds and cast shadows darken the ground far more than anything brightens it.
    return np.hypot(np.where(lighter > 0, lighter, lighter / 2.2) / light_limit, tint / tint_limit)
