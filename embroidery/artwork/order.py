"""The order in which a design's threads are sewn."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ...imaging.masks import Region, depth_in, fill_holes, pieces
from ...support.libraries import cv2
from .labels import BARE

_STEP = 3
_FINE = 0.025  # of the design's side
_SLENDER = 28  # its outline squared over its area, which for a square is 16
_LEAST_LETTERS = 3


def sewing_order(labels: NDArray, places: Sequence[int | None]) -> list[int]:
    """Broad areas first, but a ground before what lies within it. A label with a place, from 1, goes there."""
    labels, count = np.ascontiguousarray(labels[::_STEP, ::_STEP]), len(places)
    owns = [labels == index for index in range(count)]
    areas = [np.count_nonzero(own) for own in owns]
    within = np.array([np.bincount(labels[_enclosed(own) & (labels != BARE)], minlength=count) for own in owns])
    waiting = sorted(range(count), key=lambda index: -_breadth(owns[index]))
    order = []
    while waiting:
        order.append(min(waiting, key=lambda index: within[waiting, index].sum() > 0.1 * areas[index]))
        waiting.remove(order[-1])
    placed = sorted((place, order.index(index), index) for index, place in enumerate(places) if place)
    order, last = [index for index in order if not places[index]], -1
    for place, _, index in placed:
        order.insert(last := max(place - 1, last + 1), index)
    return order


def _breadth(region: Region) -> float:
    """Its mean depth, so that a net of outlines counts as fine however much it covers."""
    return float(depth_in(region, 3).sum() / (np.count_nonzero(region) + 1))


def _enclosed(region: Region) -> Region:
    """Its holes, unless they are so large that the region is a frame or an outline round them and not a ground."""
    holes, areas = pieces(fill_holes(region) & ~region)
    small = (areas > 0) & (areas < region.sum() / 2)
    return (small & (areas[small].sum() < region.sum()))[holes]


def knocked_out(labels: NDArray, index: int) -> Region | None:
    """The thread's lettering that lies in a ground sewn after it, whose stitches would close over it."""
    outlines, links = cv2.findContours((labels > index).view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    if not outlines:
        return None
    areas, lengths = np.array([(cv2.contourArea(line) + 1, cv2.arcLength(line, True) + 1) for line in outlines]).T
    grounds = links[0, :, 3]
    is_fine = (grounds >= 0) & (2 * areas / lengths < _FINE * max(labels.shape))
    is_stroke = is_fine & (lengths**2 > _SLENDER * areas) & (areas < areas[grounds] / 8)
    strokes = np.bincount(grounds[is_stroke], minlength=len(areas))
    holes = np.bincount(grounds[grounds >= 0], areas[grounds >= 0], len(areas))
    if not len(chosen := np.flatnonzero(is_fine & ((strokes >= _LEAST_LETTERS) & (holes < 0.45 * areas))[grounds])):
        return None
    found = cv2.drawContours(
        np.zeros(labels.shape, np.uint8), [outlines[hole] for hole in chosen.tolist()], -1, 1, cv2.FILLED
    )
    letters, own = (found > 0) & (labels == index), np.count_nonzero(labels == index)
    return letters if 0 < np.count_nonzero(letters) < own else None
