"""A silhouette blown up to a rounded shape. Vectors have x to the right, y up and z towards the viewer.

The squared height solves Poisson's equation, which turns a disc into a sphere and leaves no crease along the middle
of a shape, as a distance transform would.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..imaging.filters import blur, length
from ..imaging.geometry import shrink, stretch
from ..imaging.masks import Region
from ..imaging.types import Mask
from ..support.errors import SheenError
from ..support.libraries import cv2, require

_EXACT_SIDE = 128
_SWEEPS = 24
_NEIGHBOURS = np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0]], np.float32)


@dataclass(frozen=True)
class Relief:
    inside: Region
    height: NDArray[np.float32]
    """Towards the viewer, in pixels; 0 outside."""
    normals: NDArray[np.float32]
    """Height × width × 3, of unit length; (0, 0, 1) outside."""


def inflate(silhouette: Mask | Region) -> Relief:
    """`silhouette` is 1 on the object. The picture's frame counts as outline."""
    inside = silhouette >= 0.5
    if not inside.any():
        raise SheenError("The silhouette is empty, so there is no shape to light.")
    squared = _squared_height(inside.astype(np.float32))
    height = np.sqrt(squared)
    # Blurring the slope, within the shape alone, removes the ripple that a staircase outline leaves.
    weight = np.maximum(blur(inside, 1.5), 1e-6)
    across, down = (blur(cv2.Sobel(squared, cv2.CV_32F, x, 1 - x, scale=1 / 8) * inside, 1.5) / weight for x in (1, 0))
    normals = np.dstack([-across / 2, down / 2, height])
    normals[~inside] = 0, 0, 1
    return Relief(inside, height, normals / length(normals)[..., None])


def light_direction(angle: float, elevation: float) -> NDArray[np.float32]:
    """The unit vector to a light `angle` degrees clockwise from the top; `elevation` 0 grazes and 90 is frontal."""
    around, up = np.radians([angle, elevation])
    return np.array([np.sin(around) * np.cos(up), np.cos(around) * np.cos(up), np.sin(up)], np.float32)


def _squared_height(coverage: Mask) -> NDArray:
    """∇²u = −4 inside and u = 0 on the outline: exact on a small grid, then refined at each doubling."""
    inside = coverage >= 0.5
    diagonal = 8 - _neighbour_sum(inside.astype(np.float32))  # the outline lies half a pixel out
    if max(inside.shape) <= _EXACT_SIDE:
        return _solve(inside, diagonal)
    coarse = _squared_height(shrink(coverage, max(_EXACT_SIDE, max(inside.shape) // 2)))
    squared = stretch(coarse, inside.shape) * (max(inside.shape) / max(coarse.shape)) ** 2 * inside
    share = inside / diagonal
    for _ in range(_SWEEPS):
        squared = cv2.addWeighted(squared, 0.2, (_neighbour_sum(squared) + 4) * share, 0.8, 0)
    return squared


def _neighbour_sum(values: NDArray) -> NDArray:
    return cv2.filter2D(values, -1, _NEIGHBOURS, borderType=cv2.BORDER_CONSTANT)


def _solve(inside: Region, diagonal: NDArray) -> NDArray:
    sparse, linalg = require("scipy.sparse", "scipy"), require("scipy.sparse.linalg", "scipy")
    rows, columns = (sparse.eye(side, k=1) + sparse.eye(side, k=-1) for side in inside.shape)
    kept, squared = np.flatnonzero(inside), np.zeros(inside.shape, np.float32)
    if len(kept):
        matrix = (sparse.diags(diagonal.ravel()) - sparse.kronsum(columns, rows)).tocsr()[kept][:, kept]
        squared[inside] = linalg.spsolve(matrix, np.full(len(kept), 4.0))
    return squared
