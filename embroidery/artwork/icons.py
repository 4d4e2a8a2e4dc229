"""Enlarging artwork that has so few pixels that most of them are edges."""

import numpy as np

from ...imaging.filters import blur, steepness
from ...imaging.geometry import resize, scaled_shape
from ...imaging.types import Mask, Picture
from ...support.libraries import cv2

LARGEST_ICON = 100

_ZOOM = 6


def enlarge_icon(picture: Picture, alpha: Mask) -> tuple[Picture, Mask]:
    """Each place takes its colour from further down the slope of the nearest edge, which makes soft edges sharp."""
    shape = scaled_shape(alpha.shape, _ZOOM * max(alpha.shape))
    large, (rows, columns) = resize(picture, shape), np.indices(shape, np.float32)
    for _ in range(3):
        edges = blur(steepness(large), 0.25 * _ZOOM)
        down, across = np.gradient(edges)
        reach = 0.25 * _ZOOM / (np.hypot(down, across) + 0.1 * edges + 1e-5)
        large = np.asarray(
            cv2.remap(
                large, columns - reach * across, rows - reach * down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
            ),
            np.float32,
        )
    return large, resize(alpha, shape)
