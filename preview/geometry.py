"""Distances and look-ups on the pixel grid. Places and directions are complex numbers, x + iy."""

import numpy as np
from numpy.typing import NDArray

from ..imaging.masks import Region
from ..support.libraries import cv2


def distance_to(area: Region) -> NDArray:
    return cv2.distanceTransform((~area).view(np.uint8), cv2.DIST_L2, 5)


def depth_in(area: Region) -> NDArray:
    """The distance to the nearest pixel outside the area; beyond the frame is outside."""
    return distance_to(~np.pad(area, 1))[1:-1, 1:-1]


def at(plane: NDArray, places: NDArray) -> NDArray:
    """The pixels nearest to `places`."""
    rows, columns = (places.imag + 0.5).astype(np.int32), (places.real + 0.5).astype(np.int32)
    return plane[rows.clip(0, plane.shape[0] - 1), columns.clip(0, plane.shape[1] - 1)]
