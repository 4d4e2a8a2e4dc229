"""Blurs and gradients that several steps share."""

import numpy as np
from numpy.typing import NDArray

from ..support.libraries import cv2
from .types import Mask, Picture


def to_bytes(picture: Picture) -> NDArray[np.uint8]:
    levels = picture * np.float32(255) + np.float32(0.5)
    return levels.clip(0, 255, out=levels).astype(np.uint8)


def from_bytes(pixels: NDArray) -> Picture:
    return np.divide(pixels, 255, dtype=np.float32)


def grey(picture: Picture) -> Mask:
    """Rec. 601 luma."""
    return picture @ np.array([0.299, 0.587, 0.114], np.float32)


def blur(values: NDArray, sigma: float) -> NDArray:
    return cv2.GaussianBlur(values.astype(np.float32, copy=False), (0, 0), sigma)


def cast_shadow(cover: NDArray, shift: complex, softness: float) -> NDArray:
    """`cover` moved by x + iy pixels and blurred."""
    step = max(1, min(int(softness / 2), *cover.shape))  # a soft shadow needs few pixels
    small = cv2.resize(cover, None, fx=1 / step, fy=1 / step, interpolation=cv2.INTER_AREA)
    corner = shift + (step - 1) / 2 * (1 + 1j)
    matrix = np.array([[step, 0, corner.real], [0, step, corner.imag]])
    soft = blur(small, softness / step) if softness else small
    return cv2.warpAffine(soft, matrix, cover.shape[::-1], borderMode=cv2.BORDER_REPLICATE)


def median(picture: Picture, width: int) -> Picture:
    return from_bytes(cv2.medianBlur(to_bytes(picture), width))


def length(vectors: NDArray) -> NDArray:
    """The Euclidean length along the last axis."""
    return np.sqrt(np.einsum("...c,...c->...", vectors, vectors))


def steepness(colours: NDArray) -> NDArray:
    """How much the colour changes from one pixel to the next."""
    across, down = (cv2.Sobel(colours, cv2.CV_32F, x, 1 - x, scale=1 / 8) for x in (1, 0))
    return np.sqrt((across * across + down * down) @ np.ones(colours.shape[-1], np.float32))


def spread(values: NDArray, known: NDArray, levels_skipped: int = 3) -> NDArray:
    """Smooth height × width × channels `values` where `known`, and continue them across the rest."""
    weight = known.astype(np.float32)
    reach = np.maximum(_smoothed(weight, levels_skipped), 1e-20)
    planes = [_smoothed(plane * weight, levels_skipped) / reach for plane in np.moveaxis(values, -1, 0)]
    return np.moveaxis(np.array(planes), 0, -1)  # numpy is slow along an axis of three, so the planes stay apart


def _smoothed(plane: NDArray, levels_skipped: int) -> NDArray:
    pyramid = [plane]
    while max(pyramid[-1].shape) > 2:
        pyramid.append(cv2.pyrDown(pyramid[-1]))
    total = pyramid.pop()
    for level, finer in reversed(list(enumerate(pyramid))):
        total = cv2.pyrUp(total / 8, dstsize=finer.shape[::-1])
        if level >= levels_skipped:
            total += finer
    return total
