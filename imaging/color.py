"""Colour spaces, and the colour correction that follows sampling."""

import warnings
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from einops import rearrange
from numpy.typing import NDArray

from ..support.errors import SheenError
from ..support.libraries import LazyModule
from .align import Placement, find_placement
from .design import padding_colour
from .filters import steepness
from .masks import opacity, pieces
from .types import Mask, Picture

if TYPE_CHECKING:
    import kornia
    import torch
else:
    kornia, torch = LazyModule("kornia", "kornia"), LazyModule("torch", "torch")
_skimage = LazyModule("skimage.color", "scikit-image")

_RGB_TO_CONES = np.array([[0.41222, 0.21190, 0.08830], [0.53633, 0.68070, 0.28172], [0.05145, 0.10740, 0.62998]])
_CONES_TO_TINT = np.array([1.97800 + 0.02590j, -2.42859 + 0.78277j, 0.45059 - 0.80868j])
_STRIP_PIXELS = 2**16
_FLAT_STEEPNESS = 1.0
_Pixels = TypeVar("_Pixels", Picture, "torch.Tensor")


@dataclass(frozen=True)
class ColorConfig:
    strength: float = 1.0
    match_lightness: bool = False
    """Also move each flat region's mean lightness to the design's."""

    def __post_init__(self) -> None:
        if not 0 <= self.strength <= 1:
            raise SheenError(f"The strength of colour correction is {self.strength}. Give 0 to 1.")


def to_linear(rgb: NDArray) -> NDArray:
    return np.where(rgb > 0.04045, ((np.maximum(rgb, 0) + 0.055) / 1.055) ** 2.4, rgb / 12.92)


def from_linear(linear: NDArray) -> NDArray:
    """Encode as sRGB, clipped to 0..1."""
    return np.where(linear > 0.0031308, 1.055 * np.maximum(linear, 0) ** (1 / 2.4) - 0.055, linear * 12.92).clip(0, 1)


def rgb_to_lab(rgb: NDArray) -> NDArray:
    """sRGB in 0..1 along the last axis to L in 0..100, a and b, with a D65 white."""
    return _skimage.rgb2lab(rgb)


def lab_to_rgb(lab: NDArray) -> NDArray:
    """Colours outside sRGB's gamut are clipped."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Conversion from CIE-LAB")
        return _skimage.lab2rgb(lab)


def ciede2000(first: NDArray, second: NDArray, lightness: float = 1.0) -> NDArray:
    """The difference between Lab values along the last axis. `lightness` weights that part."""
    return _skimage.deltaE_ciede2000(*np.broadcast_arrays(first, second), kL=1 / lightness if lightness else np.inf)


def tint(rgb: NDArray) -> NDArray:
    """Oklab's a + ib. Its angle keeps blue and violet apart, which that of Lab does not."""
    return np.cbrt(to_linear(rgb) @ _RGB_TO_CONES) @ _CONES_TO_TINT


def color_correct(
    picture: _Pixels, design: Picture, config: ColorConfig = ColorConfig(), mask: Mask | None = None
) -> _Pixels:
    """Keep the picture's L and take a and b from the design. Where `mask` is 1 (transparent) nothing changes.

    A tensor is corrected on its own device.
    """
    if isinstance(picture, np.ndarray):
        return color_correct(torch.tensor(picture), design, config, mask).numpy()
    seen = picture.cpu().numpy()
    placement = find_placement(design, seen)
    if not (weight := config.strength * _opacity_on(seen, design, placement, mask)).any():
        return picture.clone()
    share, target = (picture.new_tensor(values) for values in (weight, placement.apply(design, padding_colour(design))))
    lab, wanted = (_converted(kornia.color.rgb_to_lab, _planes(values)) for values in (picture, target))
    wanted[0] = lab[0] + (_lightness_shortfall(lab, wanted, weight) if config.match_lightness else 0)
    corrected = rearrange(_converted(kornia.color.lab_to_rgb, lab.lerp_(wanted, share)), "rgb y x -> y x rgb")
    return torch.where(share[..., None] > 0, corrected, picture).contiguous()


def _converted(convert: Any, planes: Any) -> Any:
    """In strips on a CPU, where kornia's many temporaries are slow once they outgrow the cache."""
    rows = max(1, _STRIP_PIXELS // planes.shape[2]) if planes.is_cpu else planes.shape[1]
    return torch.cat([convert(strip) for strip in planes.split(rows, 1)], 1)


def _planes(pixels: Any) -> Any:
    return rearrange(pixels, "y x rgb -> rgb y x").contiguous()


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


def _lightness_shortfall(lab: "torch.Tensor", wanted: "torch.Tensor", weight: Mask) -> "torch.Tensor":
    """For each pixel, how far the mean L of its region of the design lies above the picture's there."""
    is_flat = steepness(rearrange(wanted, "lab y x -> y x lab").cpu().numpy()) < _FLAT_STEEPNESS
    regions, areas = (torch.from_numpy(values).to(lab.device) for values in pieces(is_flat & (weight > 0)))
    gap = wanted[0] - lab[0]
    means = torch.bincount(regions.flatten(), gap.flatten(), len(areas)) / areas.clamp(min=1)
    # Outlines and thin lines belong to no flat region; they take the mean gap around them.
    around = kornia.filters.gaussian_blur2d(gap[None, None], (11, 11), (1.5, 1.5), "replicate")[0, 0]
    return torch.where(regions > 0, means[regions.long()], around)
