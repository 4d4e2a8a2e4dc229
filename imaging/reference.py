"""Turn a photo of embroidery into a patch on white, like the paper's references."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .color import from_linear, to_linear
from .filters import blur, grey
from .geometry import Shape, pad, resize, scaled_shape, shrink, stretch
from .locate import WORKING_SIDE, locate_embroidery
from .masks import Region, composite, opacity
from .types import Mask, Picture

_MARGIN = 0.03
_MOST_GAIN = 1.6


@dataclass(frozen=True)
class ReferenceConfig:
    size: int = 2048
    """A larger cut-out is scaled down to this long side; 0 keeps every pixel."""
    cut_out: bool = True
    """Off keeps the whole photo."""
    even_light: bool = True


def prepare_reference(
    picture: Picture, transparency: Mask | None = None, config: ReferenceConfig = ReferenceConfig()
) -> tuple[Picture, Mask]:
    """The embroidery cropped, evenly lit and on white, and its mask. `transparency` overrides the search."""
    alpha, ground = opacity(transparency, picture.shape), None
    if alpha is None and config.cut_out:
        alpha, ground = locate_embroidery(picture)
    if alpha is None:
        alpha = np.ones((1, 1), np.float32)
    window = _window(alpha, picture.shape)
    crop = picture[window]
    side = max(crop.shape[:2])
    shape = scaled_shape(crop.shape, min(side, int(config.size / _framed(alpha)) or side))
    crop, coverage = resize(crop, shape), _cut(alpha, picture.shape, window, shape, sharpen=ground is not None)
    if config.even_light and ground is not None:
        crop = _relight(crop, _sample(_light(picture, ground, alpha > 0.5), picture.shape, window, shape))
    margin = int(max(shape) * (_framed(alpha) - 1) / 2)
    canvas = (shape[0] + 2 * margin, shape[1] + 2 * margin)
    return pad(composite(crop, coverage), canvas), pad(coverage, canvas, 0)


def _framed(alpha: Mask) -> float:
    """How much larger the margin makes the result. Embroidery that fills the frame gets none."""
    return 1.0 if alpha.min() == 1 else 1 + 2 * _MARGIN


def _window(alpha: Mask, shape: Shape) -> tuple[slice, ...]:
    """The part of a picture of `shape` that holds all of `alpha`, which may be smaller."""
    spans = (np.flatnonzero(alpha.max(axis=1 - axis) > 0.02 * alpha.max())[[0, -1]] for axis in (0, 1))
    return tuple(
        slice(first * full // own, -(-(last + 1) * full // own))
        for (first, last), own, full in zip(spans, alpha.shape, shape, strict=False)
    )


def _sample(field: NDArray, full: Shape, window: tuple[slice, ...], shape: Shape) -> NDArray:
    """The window of a small `field` that covers a picture of shape `full`, at `shape`."""
    return stretch(stretch(field, full)[window], shape)


def _cut(alpha: Mask, full: Shape, window: tuple[slice, ...], shape: Shape, sharpen: bool) -> Mask:
    if alpha.shape == full[:2]:
        coverage = resize(alpha[window], shape)
    else:
        coverage = _sample(alpha, full, window, shape)
    zoom = full[0] / len(alpha) * shape[0] / (window[0].stop - window[0].start)
    return ((coverage - 0.5) * max(1.5 * zoom, 1) + 0.5).clip(0, 1) if sharpen else coverage


def _light(picture: Picture, ground: Region, embroidery: Region) -> NDArray:
    """The light on the embroidery relative to its mean, read from the plain ground around it."""
    small = resize(shrink(picture[::3, ::3], WORKING_SIDE), ground.shape)
    brightness = np.log(grey(to_linear(small)) + 0.004)
    y, x = np.indices(ground.shape) / max(ground.shape)
    terms = np.dstack([np.ones_like(x), x, y, x * x, x * y, y * y])
    # Ground close to the embroidery tells most about its light.
    weight = np.sqrt(blur(embroidery, 0.1 * max(ground.shape))[ground] + 0.01)
    fit = np.linalg.lstsq(terms[ground] * weight[:, None], brightness[ground] * weight, rcond=1e-3)[0]
    light = terms @ fit
    return np.exp(light - light[embroidery].mean()).clip(1 / _MOST_GAIN, _MOST_GAIN).astype(np.float32)


def _relight(picture: Picture, light: NDArray) -> Picture:
    return from_linear(to_linear(picture) / light[..., None])
