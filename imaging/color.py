"""CIE Lab (D65), and the colour correction that follows sampling."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..support.errors import SheenError
from .align import Placement, find_placement
from .design import padding_colour
from .filters import blur, steepness
from .masks import opacity, pieces
from .types import Mask, Picture

_RGB_TO_XYZ = np.array([[0.412453, 0.357580, 0.180423], [0.212671, 0.715160, 0.072169], [0.019334, 0.119193, 0.950227]])
_RGB_TO_RELATIVE = (_RGB_TO_XYZ.T / [0.95047, 1.0, 1.08883]).astype(np.float32)
_RELATIVE_TO_RGB = np.linalg.inv(_RGB_TO_RELATIVE)
_LUMINANCE = _RGB_TO_RELATIVE[:, 1].copy()
_ROOTS_TO_LAB = np.array([[0, 500, 0], [116, -500, 200], [0, 0, -200]], np.float32)
_LAB_TO_ROOTS = np.linalg.inv(_ROOTS_TO_LAB)
_RGB_TO_CONES = np.array([[0.41222, 0.21190, 0.08830], [0.53633, 0.68070, 0.28172], [0.05145, 0.10740, 0.62998]])
_CONES_TO_TINT = np.array([1.97800 + 0.02590j, -2.42859 + 0.78277j, 0.45059 - 0.80868j])
_ROOT_OF_BLACK = 16 / 116
_FLAT_STEEPNESS = 1.0
_STRIP_PIXELS = 16384  # few enough for a strip's temporaries to stay in the processor's cache


@dataclass(frozen=True)
class ColorConfig:
    strength: float = 1.0
    match_lightness: bool = False
    """Also move each flat region's mean lightness to the design's."""

    def __post_init__(self) -> None:
        if not 0 <= self.strength <= 1:
            raise SheenError(f"The strength of colour correction is {self.strength}. Give 0 to 1.")


def to_linear(rgb: NDArray) -> NDArray:
    return np.where(rgb > 0.04045, _power((rgb + 0.055) / 1.055, 2.4), rgb / 12.92)


def from_linear(linear: NDArray) -> NDArray:
    """Encode as sRGB, clipped to 0..1."""
    return np.where(linear > 0.0031308, 1.055 * _power(linear, 1 / 2.4) - 0.055, linear * 12.92).clip(0, 1)


def rgb_to_lab(rgb: NDArray) -> NDArray:
    """sRGB in 0..1 along the last axis to L in 0..100, a and b."""
    return _root(to_linear(rgb) @ _RGB_TO_RELATIVE) @ _ROOTS_TO_LAB


def tint(rgb: NDArray) -> NDArray:
    """Oklab's a + ib. Its angle keeps blue and violet apart, which that of Lab does not."""
    return np.cbrt(to_linear(rgb) @ _RGB_TO_CONES) @ _CONES_TO_TINT


def lab_to_rgb(lab: NDArray) -> NDArray:
    """Lab along the last axis to sRGB; colours outside its gamut are clipped."""
    roots = lab @ _LAB_TO_ROOTS + _ROOT_OF_BLACK
    roots[..., 2] = np.maximum(roots[..., 2], 0)
    xyz = np.where(roots > 0.2068966, roots * roots * roots, (roots - _ROOT_OF_BLACK) / 7.787)
    return from_linear(xyz @ _RELATIVE_TO_RGB)


def color_correct(
    picture: Picture, design: Picture, config: ColorConfig = ColorConfig(), mask: Mask | None = None
) -> Picture:
    """Keep the picture's L and take a and b from the design. Where `mask` is 1 (transparent) nothing changes."""
    placement = find_placement(design, picture)
    target = placement.apply(design, padding_colour(design))
    weight = config.strength * _opacity_on(picture, design, placement, mask)
    if not weight.any():
        return picture.copy()
    lift = _lightness_shortfall(picture, target, weight) if config.match_lightness else np.zeros_like(weight)
    corrected = np.empty_like(picture)
    step = max(1, _STRIP_PIXELS // picture.shape[1])
    for top in range(0, len(picture), step):
        rows = slice(top, top + step)
        corrected[rows] = _swap(picture[rows], target[rows], lift[rows], weight[rows])
    return corrected


def _root(xyz: NDArray) -> NDArray:
    """Lab's cube root, shifted so that black is 0."""
    return np.where(xyz > 0.008856, _power(xyz, 1 / 3) - _ROOT_OF_BLACK, 7.787 * xyz)


def _power(base: NDArray, exponent: float) -> NDArray:
    """Several times as fast as `**` where numpy has vector code only for exp and log."""
    result = np.log(base.clip(1e-12, np.inf))
    result *= exponent
    return np.exp(result, out=result)


def _swap(picture: Picture, design: Picture, lift: NDArray, weight: Mask) -> Picture:
    wanted = rgb_to_lab(design)
    wanted[..., 0] = 116 * _root(to_linear(picture) @ _LUMINANCE) + lift
    if weight.min() == 1:
        return lab_to_rgb(wanted)
    lab, share = rgb_to_lab(picture), weight[..., None]
    return np.where(share > 0, lab_to_rgb(lab + (wanted - lab) * share), picture)


def _opacity_on(picture: Picture, design: Picture, placement: Placement, mask: Mask | None) -> Mask:
    """The mask may be the design's, from before it was scaled and padded, or the picture's."""
    if mask is not None and mask.min() == 1:
        return np.zeros(picture.shape[:2], np.float32)
    if mask is not None and mask.shape == design.shape[:2]:
        alpha = opacity(mask, design.shape)
        alpha = None if alpha is None else placement.apply(alpha, 0)
    else:
        alpha = opacity(mask, picture.shape)
    return np.ones(picture.shape[:2], np.float32) if alpha is None else alpha


def _lightness_shortfall(picture: Picture, design: Picture, weight: Mask) -> NDArray:
    """For each pixel, how far the mean L of its region of the design lies above the picture's there."""
    wanted = rgb_to_lab(design)
    gap = wanted[..., 0] - rgb_to_lab(picture)[..., 0]
    regions, areas = pieces((steepness(wanted) < _FLAT_STEEPNESS) & (weight > 0))
    means = np.bincount(regions.ravel(), gap.ravel(), len(areas)) / np.maximum(areas, 1)
    # Outlines and thin lines belong to no flat region; they take the mean gap around them.
    return np.where(regions > 0, means[regions], blur(gap, 1.5)).astype(np.float32)
