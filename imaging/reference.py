"""Turn a photo of embroidery into a patch on white, like the paper's references."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..support.libraries import cv2
from .color import to_linear
from .filters import blur, grey, length
from .geometry import Shape, fit_long_side, pad, resize, scaled_shape, shrink
from .masks import Region, composite, grow, opacity
from .segment import locate_embroidery
from .types import Mask, Picture

_MARGIN = 0.03
_CLOSE_UP = 0.92  # of the photo: embroidery that fills so much is kept whole
_LIGHT_SIDE = 128
_MOST_GAIN = 1.5
_GAMMA = 2.2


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
    alpha = opacity(transparency, picture.shape)
    if alpha is not None:
        window, shape = _frame(alpha > 0.02 * alpha.max(), picture.shape, config.size)
        return _mount(resize(picture[window], shape), resize(alpha[window], shape))
    if config.cut_out and (found := locate_embroidery(picture)).mean() < _CLOSE_UP:
        return _cut_out(picture, found, config)
    whole = shrink(picture, config.size or max(picture.shape))
    return whole, np.ones(whole.shape[:2], np.float32)


def _cut_out(picture: Picture, found: Region, config: ReferenceConfig) -> tuple[Picture, Mask]:
    window, shape = _frame(found, picture.shape, config.size)
    crop = resize(picture[window], shape)
    if config.even_light:
        crop = _relight(crop, _sample(_gain(picture, found), picture.shape, window, shape))
    share = _sample(blur(found, 1), picture.shape, window, shape)
    zoom = len(picture) / len(found) * shape[0] / (window[0].stop - window[0].start)
    # Cutting inside the halfway line leaves no fringe of cloth; the factor makes the edge about two pixels wide.
    return _mount(crop, ((share - 0.6) * max(1.5 * zoom, 2) + 0.5).clip(0, 1))


def _relight(picture: Picture, gain: NDArray) -> Picture:
    """Brightening tapers off towards white, so that pale thread keeps its stitches."""
    gain = gain[..., None]
    return picture * gain / (1 + np.maximum(gain - 1, 0) * picture)


def _frame(region: Region, full: Shape, size: int) -> tuple[tuple[slice, ...], Shape]:
    """The window of a picture of shape `full` that holds `region`, which may be smaller, and the shape to give it."""
    spans = (np.flatnonzero(region.any(axis=1 - axis))[[0, -1]].tolist() for axis in (0, 1))
    window = tuple(
        slice(first * side // own, -(-(last + 1) * side // own))
        for (first, last), own, side in zip(spans, region.shape, full[:2], strict=True)
    )
    shape = tuple(part.stop - part.start for part in window)
    room = size / (1 + 2 * _MARGIN)
    return window, scaled_shape(shape, max(1, int(room))) if 0 < room < max(shape) else shape


def _sample(field: NDArray, full: Shape, window: tuple[slice, ...], shape: Shape) -> NDArray:
    """The window of a small `field` that covers a picture of shape `full`, at `shape`."""
    scale = np.divide(field.shape, full[:2])
    step = np.array([part.stop - part.start for part in window]) / shape * scale
    start = np.array([part.start for part in window]) * scale + (step - 1) / 2
    matrix = np.array([[step[1], 0, start[1]], [0, step[0], start[0]]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(field, matrix, shape[::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE)


def _mount(crop: Picture, coverage: Mask) -> tuple[Picture, Mask]:
    margin = int(max(coverage.shape) * _MARGIN)
    canvas = tuple(side + 2 * margin for side in coverage.shape)
    return pad(composite(crop, coverage), canvas), pad(coverage, canvas, 0)


def _ground(picture: Picture, embroidery: Region) -> Region:
    """What has the hue of the cloth next to the embroidery, and so is no hoop, hand or table."""
    beside = grow(embroidery, 4) & ~embroidery
    if not beside.any():
        return beside
    hues = blur(picture / (grey(picture)[..., None] + 0.05), 1)
    return grow(embroidery, 20) & ~grow(embroidery, 1) & (length(hues - np.median(hues[beside], axis=0)) < 0.12)


def _gain(photo: Picture, found: Region) -> NDArray:
    """The factor on sRGB values that cancels the fall of light which the ground shows across the embroidery."""
    picture = fit_long_side(photo, _LIGHT_SIDE)
    embroidery = resize(found.astype(np.float32), picture.shape) > 0
    brightness, ground = np.log(grey(to_linear(picture)) + 0.004), _ground(picture, embroidery)
    y, x = np.indices(ground.shape) / max(ground.shape)
    terms = np.dstack([np.ones_like(x), x, y, x * x, x * y, y * y])
    weight = np.sqrt(blur(embroidery, 0.08 * max(ground.shape))[ground] + 0.01)  # nearby ground tells most
    light = terms @ np.linalg.lstsq(terms[ground] * weight[:, None], brightness[ground] * weight, rcond=1e-3)[0]
    gain = np.exp(light[embroidery].mean() - light).clip(1 / _MOST_GAIN, _MOST_GAIN)
    return (gain ** (1 / _GAMMA)).astype(np.float32)
