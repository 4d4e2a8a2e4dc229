"""ControlNet inputs with the settings of EmoLoRA's authors."""

import numpy as np

from ..support.libraries import cv2
from .filters import from_bytes, to_bytes
from .types import Picture

CANNY_THRESHOLDS = (100, 200)
TILE_BLUR_WIDTH = 15
TILE_BLUR_SIGMA = 7.5


def canny(picture: Picture) -> Picture:
    """White edges on black."""
    edges = cv2.Canny(to_bytes(picture), *CANNY_THRESHOLDS)
    return from_bytes(np.dstack([edges] * 3))


def tile(picture: Picture) -> Picture:
    """The picture blurred, so that it gives colour and layout and leaves the texture to the style."""
    blurred = cv2.GaussianBlur(picture, (TILE_BLUR_WIDTH, TILE_BLUR_WIDTH), TILE_BLUR_SIGMA)
    return np.asarray(blurred, np.float32).clip(0, 1)
