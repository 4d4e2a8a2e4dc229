"""Giving each place one colour, with edges that lie between the pixels."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...imaging.geometry import Shape
from ...support.libraries import cv2
from ...support.parallel import each
from .pixels import square

BARE = -1
"""The label of cloth that is not sewn."""

_FAINTEST_LINE = 80  # of 255


def label(coverage_of: Callable[[int], NDArray], count: int, shape: Shape) -> tuple[NDArray, NDArray]:
    """The colour that covers most of each place, and its lead over the next, which falls to 0 at an edge."""
    labels, (best, second) = np.zeros(shape[:2], np.int8), np.zeros((2, *shape[:2]), np.uint8)
    for index, claim in enumerate(each(lambda index: _claim(coverage_of(index), shape), range(count))):
        np.copyto(labels, index, where=claim > best)
        second = cv2.max(second, cv2.min(best, claim))
        best = cv2.max(best, claim)
    return labels, best - second


def relabelled(labels: NDArray, numbers: ArrayLike) -> NDArray:
    """Each label becomes its one of `numbers`. BARE stays."""
    table = np.full(256, BARE, np.int8)
    table[: np.size(numbers)] = numbers
    return cv2.LUT(labels.view(np.uint8), table)


def areas_of(labels: NDArray, count: int, within: NDArray | None = None) -> NDArray:
    return cv2.calcHist([labels.view(np.uint8)], [0], within, [count], [0, count]).ravel().astype(np.int64)


def _claim(coverage: NDArray, shape: Shape) -> NDArray:
    """Coverage against the most that the colour has nearby, so that a line thinner than a pixel wins its middle."""
    smooth = cv2.GaussianBlur(coverage, (3, 3), 0.5)
    claim = cv2.divide(smooth, cv2.dilate(smooth, square(3)).clip(_FAINTEST_LINE), scale=240)
    return cv2.resize(claim, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)
