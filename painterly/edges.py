"""Canny edges whose thresholds follow the picture, so that they hold where contrast is low."""

import numpy as np
from numpy.typing import NDArray

from ..imaging.filters import blur, from_bytes, to_bytes
from ..imaging.masks import Region
from ..imaging.types import Picture
from ..support.libraries import cv2

# Slopes, in 8-bit levels per pixel. After the blur, a step of one level has a slope of about 0.3.
_FAINTEST, _ALWAYS_AN_EDGE = 0.5, 3.0
_NOISE_MARGIN = 2.5
_FIXED_POINT = 128


def edge_map(picture: Picture) -> Picture:
    """Black lines on white: the polarity that Artist-Inator's demo is given."""
    return np.dstack([~find_edges(picture)] * 3).astype(np.float32)


def find_edges(picture: Picture) -> Region:
    across, down = _gradient(picture)
    slope = np.hypot(across, down)
    # An edge is what stands out from the slopes around it, which shading and grain do not.
    excess = np.maximum(slope - 1.5 * _local_median(slope), 0)
    noise = float(np.percentile(slope, 30))
    high = max(min(float(np.percentile(excess, 99.8)) / 3, _ALWAYS_AN_EDGE), _NOISE_MARGIN * noise, _FAINTEST)
    gain = _FIXED_POINT * excess / np.maximum(slope, 1e-6)
    dx, dy = ((part * gain).astype(np.int16) for part in (across, down))
    return cv2.Canny(dx, dy, high * _FIXED_POINT / 2, high * _FIXED_POINT, L2gradient=True) > 0


def _gradient(picture: Picture) -> tuple[NDArray, NDArray]:
    """That of the steepest channel, so that two colours of one brightness still have an edge."""
    smooth = blur(picture, 1.2)
    across, down = (cv2.Sobel(smooth, cv2.CV_32F, x, 1 - x, scale=255 / 8) for x in (1, 0))
    steepest = (across**2 + down**2).argmax(axis=-1)[..., None]
    return np.take_along_axis(across, steepest, -1)[..., 0], np.take_along_axis(down, steepest, -1)[..., 0]


def _local_median(slope: NDArray) -> NDArray:
    # OpenCV's wide median takes bytes; the root keeps faint slopes apart. Dense line work must not hide itself.
    return from_bytes(cv2.medianBlur(to_bytes(np.sqrt(slope / 8)), 21)) ** 2 * 8
