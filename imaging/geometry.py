"""Scaling, padding and cropping of pictures and masks."""

from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..support.libraries import cv2
from .types import Picture

Shape: TypeAlias = tuple[int, ...]
"""Height and width first; further axes are ignored."""

SDXL_MULTIPLE = 64
"""Every size that SDXL was trained on has sides that are multiples of this."""


def resize(picture: Picture, shape: Shape) -> Picture:
    """Scale a picture or mask to `shape`: by area when shrinking, so that stitches do not alias, else bicubic."""
    height, width = shape[:2]
    if picture.shape[:2] == (height, width):
        return picture
    shrinking = height * width < picture.shape[0] * picture.shape[1]
    scaled = cv2.resize(picture, (width, height), interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_CUBIC)
    return np.asarray(scaled.clip(0, 1, out=scaled), np.float32)


def stretch(field: NDArray, shape: Shape) -> NDArray:
    """Scale smooth values of any range to `shape`, linearly."""
    return cv2.resize(field, (shape[1], shape[0]), interpolation=cv2.INTER_LINEAR)


def halved(field: NDArray) -> NDArray:
    """Values of any range at half the size, rounded up."""
    return cv2.resize(field, [(side + 1) // 2 for side in field.shape[1::-1]], interpolation=cv2.INTER_AREA)


def scaled_shape(shape: Shape, long_side: float) -> Shape:
    return tuple(max(1, round(side * long_side / max(shape[:2]))) for side in shape[:2])


def padded_shape(shape: Shape, multiple: int = SDXL_MULTIPLE) -> Shape:
    return tuple(-(-side // multiple) * multiple for side in shape[:2])


def fit_long_side(picture: Picture, side: int) -> Picture:
    return resize(picture, scaled_shape(picture.shape, side))


def shrink(picture: Picture, side: int) -> Picture:
    """Scale down to a long side of `side`; a smaller picture stays as it is."""
    return fit_long_side(picture, min(side, max(picture.shape[:2])))


def centred(inner: Shape, outer: Shape) -> tuple[slice, slice]:
    """Where something of shape `inner` lies in the middle of `outer`."""
    top, left = (outer[0] - inner[0]) // 2, (outer[1] - inner[1]) // 2
    return slice(top, top + inner[0]), slice(left, left + inner[1])


def within(outer: slice, inner: slice) -> slice:
    """A part of a part, as a part of the whole."""
    return slice(outer.start + inner.start, outer.start + inner.stop)


def pad(picture: Picture, shape: Shape, fill: ArrayLike = 1.0) -> Picture:
    """Centre a picture or mask on a new canvas of `shape`."""
    canvas = np.full((*shape[:2], *picture.shape[2:]), fill, np.float32)
    canvas[centred(picture.shape, shape)] = picture
    return canvas


def fit_square(picture: Picture, side: int) -> Picture:
    """Scale the long side to `side` and centre on white."""
    return pad(fit_long_side(picture, side), (side, side))


def same_aspect(first: Shape, second: Shape) -> bool:
    """Whether one shape is the other scaled, allowing for sides rounded to whole pixels."""
    small, large = sorted((first[:2], second[:2]), key=max)
    return all(abs(a - b) <= 1 for a, b in zip(small, scaled_shape(large, max(small)), strict=True))


def describe(shape: Shape) -> str:
    return f"{shape[1]} × {shape[0]}"
