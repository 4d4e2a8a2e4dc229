"""The plain ground of a photo, be that cloth or a table, and what stands out from it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..support.libraries import cv2
from .color import rgb_to_lab
from .filters import blur, grey, length, median, spread, steepness
from .geometry import resize, scaled_shape, shrink
from .masks import Region, border, erode, grow, near_white, pieces, touching
from .types import Picture

WORKING_SIDE = 384
STITCHED_GRAIN = 0.075  # woven and knitted cloth stay below this
DYED_CHROMA = 40  # wood and undyed cloth stay below this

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
    fine_grain: NDArray
    """The same for the finest detail alone, which tells cloth from thread in a narrow gap."""

    @classmethod
    def of(cls, picture: Picture) -> "Scene":
        large = shrink(picture, _DETAIL_SIDE)
        small = _exposed(resize(large, scaled_shape(large.shape, WORKING_SIDE)))
        colours = _shade_free(median(small, 5))
        slope = steepness(blur(_shade_free(median(small, 9)), 1))
        brightness = grey(large)
        detail = np.log(brightness + 0.1 * max(float(np.percentile(brightness[::4, ::4], 99)), 0.05))
        grain, fine_grain = (
            cv2.resize(np.abs(blur(detail, low) - blur(detail, high)), slope.shape[::-1], interpolation=cv2.INTER_AREA)
            for low, high in ((0.8, 3), (0.6, 1.2))
        )
        return cls(small, colours, slope, detail, blur(grain, 2), fine_grain)


def candidate_grounds(scene: Scene, within: Region) -> Iterator[tuple[Region, NDArray]]:
    """Likely grounds as `extend_ground` gives them: one that lines the frame, then large stretches without an edge."""
    if not within.any():
        return
    paper = touching(near_white(scene.picture) & (scene.fine_grain < 0.01))
    if within.all() and border(paper).mean() > 0.5:  # a scan or a cut-out: its edge is already exact
        yield paper, _unlikeness(scene, paper)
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
    """The plain stretches along the frame that are one material, though the embroidery or a shadow may part them."""
    at_frame = np.bincount(border(labels), minlength=len(areas)) * (areas > 0.002 * labels.size)
    features = (*np.moveaxis(scene.colours, -1, 0), np.log(scene.grain + 0.005))
    means = np.column_stack([np.bincount(labels.ravel(), f.ravel()) for f in features]) / np.maximum(areas, 1)[:, None]
    gap = np.abs(means - means[at_frame.argmax()])
    same_colour = length(gap[:, :3] * [0.5, 1, 1]) < 6
    in_other_light = (gap[:, 0] < 20) & (length(gap[:, 1:3]) < 20) & (gap[:, 3] < 0.5)
    return ((same_colour | in_other_light) & (at_frame > 0))[labels]


def extend_ground(scene: Scene, seed: Region) -> tuple[Region, NDArray]:
    """Grow a plain stretch over its folds and shadows. Also give how unlike it each pixel is; 1 is the limit."""
    ground = seed
    crossable = scene.slope < max(2.0, 3 * np.percentile(scene.slope[seed], 90))
    for _ in range(3):
        unlike = _unlikeness(scene, erode(ground, 2) | seed)
        ground = touching(erode((unlike < 1) & crossable, 1) | seed, seed)
    for _ in range(2):  # deep folds differ more in lightness, but they start gently
        folds = erode((_unlikeness(scene, ground, light_slack=2) < 1) & (scene.slope < 2), 2)
        ground = touching(folds | ground, seed)
    unlike = np.where(ground, 0, _unlikeness(scene, ground))
    for _ in range(5):  # up to the edges that stopped it
        ground = grow(ground, 1) & (unlike < 1) | seed
    return ground, unlike


def _exposed(picture: Picture) -> Picture:
    return (picture / max(float(np.percentile(picture, 99.5)), 0.25)).clip(0, 1)


def _shade_free(picture: Picture) -> NDArray:
    lab = rgb_to_lab(picture)
    level = lab[..., :1] + _LIGHTNESS_FLOOR
    return np.dstack([30 * np.log(level + 6), 80 * lab[..., 1:] / (level + 6)])


def colour_unlikeness(scene: Scene, ground: Region, light_slack: float = 1) -> NDArray:
    """How far each pixel is from the colour that the ground would have there; 1 is as far as ground goes."""
    expected = spread(scene.colours, ground)
    lighter, *chromas = (scene.colours[..., channel] - expected[..., channel] for channel in range(3))
    known = lighter[ground]
    shade = lighter.clip(-15, 15) / ((known * known).sum() + len(known))
    tint = _hypot(*(chroma - shade * (known * chroma[ground]).sum() for chroma in chromas))
    light_limit = light_slack * np.clip(4 * np.percentile(np.abs(known), 90), 3.0, 7)
    tint_limit = np.clip(4 * np.percentile(tint[ground], 90), 5, 10)
    # Folds and cast shadows darken the ground far more than anything brightens it.
    return _hypot(np.maximum(lighter, lighter / 2.2) / light_limit, tint / tint_limit)


def _unlikeness(scene: Scene, ground: Region, light_slack: float = 1) -> NDArray:
    grain = cv2.erode(scene.grain, np.ones((7, 7), np.uint8))  # or an edge would lend its contrast to the ground
    rougher = (grain + 0.01) / (np.percentile(grain[ground], 80) + 0.01) - 1
    return _hypot(colour_unlikeness(scene, ground, light_slack), rougher.clip(0, 1.5) / 1.5)


def _hypot(first: NDArray, second: NDArray) -> NDArray:
    """Faster than numpy's, which guards against overflow."""
    return np.sqrt(first * first + second * second)
