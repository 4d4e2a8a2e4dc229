"""Transparency, and the connected regions of masks."""

from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..support.errors import SheenError
from ..support.libraries import cv2, require
from .geometry import Shape, describe, resize, same_aspect
from .types import Mask, Picture

Region: TypeAlias = NDArray[np.bool_]

NEAR_WHITE = 239.5 / 255
"""A pixel is near white when all its channels are 240/255 or more."""

# For files without transparency Load Image gives 64 × 64 zeros or, for some formats, 1/255 everywhere.
_OPAQUE_BELOW = 1.5 / 255


def opacity(transparency: Mask | None, shape: Shape) -> Mask | None:
    """Turn a mask in which 1 is transparent into opacity of `shape`, or None if it hides nothing."""
    if transparency is None or transparency.max() < _OPAQUE_BELOW:
        return None
    if not same_aspect(transparency.shape, shape):
        raise SheenError(
            f"The mask is {describe(transparency.shape)} and the picture is {describe(shape)}. "
            "Give the mask that belongs to this picture."
        )
    if transparency.min() > 1 - _OPAQUE_BELOW:
        raise SheenError("The whole picture is transparent. In a mask, 1 hides a pixel and 0 keeps it.")
    return resize(np.where(transparency < _OPAQUE_BELOW, 1, 1 - transparency).clip(0, 1).astype(np.float32), shape)


def combine_transparency(first: Mask | None, second: Mask | None, shape: Shape) -> Mask | None:
    """Hide what either mask hides. The same mask given twice counts once."""
    alphas = [alpha for mask in (first, second) if (alpha := opacity(mask, shape)) is not None]
    return 1 - np.min(alphas, axis=0) if alphas else None


def composite(picture: Picture, alpha: Mask, backdrop: ArrayLike = 1.0) -> Picture:
    weight = alpha[..., None]
    return picture * weight + np.asarray(backdrop, np.float32) * (1 - weight)


def near_white(picture: Picture) -> Region:
    return (picture[..., 0] >= NEAR_WHITE) & (picture[..., 1] >= NEAR_WHITE) & (picture[..., 2] >= NEAR_WHITE)


def border(values: NDArray) -> NDArray:
    """The outermost pixels, in one row."""
    return np.concatenate([values[0], values[-1], values[:, 0], values[:, -1]])


def bounds(region: Region) -> tuple[slice, slice]:
    """The smallest window that holds the region."""
    left, top, width, height = cv2.boundingRect(region.astype(np.uint8))
    return slice(top, top + height), slice(left, left + width)


def distance_to(region: Region, kernel: int = 5) -> NDArray:
    """A `kernel` of 3 is rougher."""
    return cv2.distanceTransform((~region).view(np.uint8), cv2.DIST_L2, kernel)


def depth_in(region: Region, kernel: int = 5) -> NDArray:
    """The distance to the nearest pixel outside the region; beyond the frame is outside."""
    return distance_to(~np.pad(region, 1), kernel)[1:-1, 1:-1]


def linked_groups(first: NDArray, second: NDArray, count: int) -> NDArray:
    """A number for each of `count` items, the same for those that the pairs of `first` and `second` join."""
    links = require("scipy.sparse", "scipy").coo_matrix((np.ones(len(first)), (first, second)), (count, count))
    return require("scipy.sparse.csgraph", "scipy").connected_components(links, directed=False)[1].astype(np.int64)


def pieces(region: Region) -> tuple[NDArray, NDArray]:
    """Number the connected pieces from 1, and give the area of each number; that of 0, the rest, is 0."""
    count, labels = cv2.connectedComponents(region.astype(np.uint8), connectivity=4)
    return labels, np.bincount(labels[region], minlength=count)


def touching(region: Region, seeds: Region | None = None) -> Region:
    """The pieces of `region` that hold a seed or, without seeds, reach the frame."""
    labels, areas = pieces(region)
    hit = np.zeros(len(areas), bool)
    hit[border(labels) if seeds is None else labels[seeds]] = True
    return hit[labels] & region


def fill_holes(region: Region) -> Region:
    return ~touching(~region)


def without_specks(region: Region, least_area: float) -> Region:
    labels, areas = pieces(region)
    return (areas >= max(least_area, 1))[labels]


def grow(region: Region, radius: int) -> Region:
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1, 2 * radius + 1))
    return cv2.dilate(region.astype(np.uint8), disc).astype(bool)


def erode(region: Region, radius: int) -> Region:
    return ~grow(~region, radius)
