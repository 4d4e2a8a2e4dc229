"""The ripples that JPEG leaves beside the edges of flat artwork."""

import numpy as np
from numpy.typing import NDArray

from ..support.libraries import cv2
from .filters import from_bytes, to_bytes
from .masks import Region, grow
from .types import Picture

_EDGE = 70
_UNNOTICED, _MOST = 2, 16


def denoise(picture: Picture) -> tuple[Picture, float]:
    """The picture without its ripples, and their height out of 255. A clean picture comes back as it is, with 0."""
    pixels: NDArray = to_bytes(picture)
    edges = strong_edges(pixels)
    beside = grow(edges, 5) & ~grow(edges, 1)
    ripples = cv2.absdiff(pixels, cv2.medianBlur(pixels, 5))[beside].max(axis=1)
    noise = min(float(np.percentile(ripples, 85)), _MOST) if len(ripples) else 0.0
    if noise <= _UNNOTICED:
        return picture, 0.0
    for _ in range(3):
        pixels = cv2.bilateralFilter(pixels, 7, 15 + 3 * noise, 3)
    return from_bytes(pixels), noise


def strong_edges(pixels: NDArray) -> Region:
    steps = cv2.morphologyEx(pixels, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    return cv2.inRange(steps, (0, 0, 0), (_EDGE,) * 3) == 0
