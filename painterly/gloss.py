"""The gloss label: the skewness of an object's luminance, as a level from 1 to 7."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..imaging.color import to_linear
from ..imaging.masks import Region, distance_to, erode
from ..imaging.types import Mask, Picture
from ..support.errors import SheenError
from ..support.libraries import require
from .prompts import GLOSS_WORDS

LEVEL_EDGES = (0.13, 0.46, 1.38, 3.3, 5.7, 7.15)
"""Halfway between the skewness of the reference sphere at neighbouring roughness values."""

_LUMINANCE = np.array([0.2126, 0.7152, 0.0722], np.float32)
_FEWEST_PIXELS = 16
_STRIP_PIXELS = 16384  # few enough for the temporaries to stay in the processor's cache
_CLIPPED = 0.99
_BRIGHTEST_GLINT = 8.3  # times the lit side, on the reference sphere


@dataclass(frozen=True)
class Gloss:
    level: int
    skewness: float

    @property
    def word(self) -> str:
        return GLOSS_WORDS[self.level - 1]


def measure_gloss(luminance: NDArray, mask: Mask) -> Gloss:
    """`luminance` is linear and not clipped; `mask` is 1 on the object."""
    values = luminance[_solid(mask)].astype(np.float64)
    if not np.isfinite(values).all():
        raise SheenError("The render holds values that are not finite numbers.")
    if values.std() <= 1e-4 * abs(values.mean()):
        return Gloss(1, 0.0)
    plain = _skewness(values, np.ones_like(values))
    # Shade skews luminance as a highlight does, so for the level it counts for half of the object at most.
    in_shade = values <= require("skimage.filters", "scikit-image").threshold_otsu(
        values.clip(max=np.quantile(values, 0.92))
    )
    shade = float(in_shade.mean())
    balanced = _skewness(values, np.where(in_shade, (1 - shade) / shade, 1)) if 0.5 < shade < 1 else plain
    return Gloss(1 + int(np.searchsorted(LEVEL_EDGES, min(plain, balanced))), plain)


def _skewness(values: NDArray, weights: NDArray) -> float:
    weights = weights / weights.sum()
    offsets = values - weights @ values
    squares = weights * offsets * offsets
    return float(squares @ offsets / squares.sum() ** 1.5)


def measure_render(render: Picture, mask: Mask, linear: bool = False) -> tuple[Gloss, float]:
    """The gloss of a picture, and the share of the object that was clipped to white and had to be estimated."""
    inside, strips = _solid(mask), np.array_split(render, 1 + mask.size // _STRIP_PIXELS)
    luminance = np.concatenate([(strip if linear else to_linear(strip)) @ _LUMINANCE for strip in strips])
    clipped = inside & (luminance >= _CLIPPED) & (luminance[inside].max() <= 1.001)
    share = float(clipped.sum() / inside.sum())
    if share > 0.5:
        raise SheenError("Most of the object is pure white, so its gloss cannot be told. Is the mask inverted?")
    return measure_gloss(_unclipped(luminance, inside, clipped) if share else luminance, mask), share


def label_series(luminances: Sequence[NDArray], mask: Mask) -> list[Gloss]:
    """For one view at the seven roughness values, from 0. No label is above the sphere's, and none rises."""
    measured = [measure_gloss(luminance, mask) for luminance in luminances]
    levels = np.minimum.accumulate([min(gloss.level, len(GLOSS_WORDS) - n) for n, gloss in enumerate(measured)])
    return [Gloss(int(level), gloss.skewness) for level, gloss in zip(levels, measured, strict=True)]


def _unclipped(luminance: NDArray, inside: Region, clipped: Region) -> NDArray:
    """Clipping hides the peaks that skewness measures. A highlight is taken to rise on as steeply as at its rim."""
    lit = float(np.percentile(luminance[inside & ~clipped], 90))
    depth = distance_to(~clipped)
    flank = inside & ~clipped & (luminance > (1 + lit) / 2)
    slope = (1 - lit) / 2 * (clipped & (depth <= 1)).sum() / max(flank.sum(), 1)
    return np.where(clipped, np.minimum(1 + slope * depth, max(_BRIGHTEST_GLINT * lit, 1)), luminance)


def _solid(mask: Mask) -> Region:
    """Without the outline's pixels, in which a bright backdrop would pass for a highlight."""
    inside = erode(mask >= 0.98, 1)
    if inside.sum() < _FEWEST_PIXELS:
        raise SheenError("The object covers too few pixels to measure its gloss.")
    return inside
