"""Split a design into the regions that are sewn in one go. A gradient stays one region."""

import numpy as np
from numpy.typing import NDArray

from ..imaging.color import rgb_to_lab
from ..imaging.filters import blur, length, steepness
from ..imaging.masks import Region, linked_groups
from ..imaging.palette import find_palette, nearest
from ..imaging.types import Picture
from ..support.libraries import cv2

_PALETTE_SIDE = 400
_SOFT_EDGE = 3.0  # a border with a smaller step in Lab is part of a gradient
_MOST_REGIONS = 900
_DIRECTIONS = ((0, 1), (1, 0), (0, -1), (-1, 0), (1, 1), (1, -1), (-1, 1), (-1, -1))


def find_regions(design: Picture, artwork: Region, zones: NDArray, least_area: float) -> tuple[NDArray, Picture]:
    """Regions numbered from 1, none across two `zones`, and the design without the blends along its edges."""
    lab = rgb_to_lab(design)
    donors = _unblended(lab, artwork)
    lab, design = (values.reshape(-1, 3).take(donors, axis=0) for values in (lab, design))
    shades = _shades(lab, artwork)
    labels = _numbered(np.where(artwork, shades + zones * (shades.max() + 1), -1))
    return _merged(labels, lab, zones, least_area), design


def _unblended(lab: NDArray, artwork: Region) -> NDArray:
    """For each pixel, the flat index of the nearby pixel of pure colour that it most resembles."""
    slope = steepness(lab)
    pure = artwork & (slope < np.maximum(1.2, 0.55 * blur(slope, 2)))
    pure |= artwork & (length(cv2.Laplacian(blur(lab, 0.7), cv2.CV_32F)) > 2.5 * slope)  # the ridge of a thin line
    donors, colours = np.arange(pure.size).reshape(pure.shape), lab.reshape(-1, 3)
    rows, columns = np.nonzero(artwork & ~pure)
    own, best, least = lab[rows, columns], donors[rows, columns], np.full(len(rows), np.inf, np.float32)
    for reach in (1, 2, 4, 7):
        for y, x in _DIRECTIONS:
            other = (rows + reach * y).clip(0, len(pure) - 1) * pure.shape[1]
            other += (columns + reach * x).clip(0, pure.shape[1] - 1)
            gap = length(colours.take(other, axis=0) - own) + 2 * reach
            better = pure.take(other) & (gap < least)
            best[better], least[better] = other[better], gap[better]
    donors[rows, columns] = best
    return donors


def _shades(lab: NDArray, artwork: Region) -> NDArray:
    step = -(-max(artwork.shape) // _PALETTE_SIDE)
    step = step if artwork[::step, ::step].any() else 1
    return nearest(lab, find_palette(np.ascontiguousarray(lab[::step, ::step]), artwork[::step, ::step], 20, 1))


def _numbered(kinds: NDArray) -> NDArray:
    labels, count = np.zeros(kinds.shape, np.int32), 0
    for kind in np.flatnonzero(np.bincount(kinds.ravel() + 1)[1:]):
        own = kinds == kind
        found, numbers = cv2.connectedComponents(own.view(np.uint8))
        np.add(numbers, count, out=labels, where=own)
        count += found - 1
    return labels


def _borders(labels: NDArray, lab: NDArray, zones: NDArray) -> tuple[NDArray, NDArray]:
    """Each two touching pixels of different regions: the regions, both ways round, and the step between them."""
    pairs, steps = [], []
    for first, second in ((np.s_[:-1], np.s_[1:]), (np.s_[:, :-1], np.s_[:, 1:])):
        at = np.nonzero((labels[first] != labels[second]) & (labels[first] > 0) & (labels[second] > 0))
        pair = np.stack([labels[first][at], labels[second][at]])
        pairs += [pair, pair[::-1]]
        steps += 2 * [length(lab[first][at] - lab[second][at]) + 20 * (zones[first][at] != zones[second][at])]
    return np.hstack(pairs).astype(np.int64), np.concatenate(steps)


def _merged(labels: NDArray, lab: NDArray, zones: NDArray, least_area: float) -> NDArray:
    """In rounds, each region joins its most similar neighbour if it is a speck or no edge parts them."""
    pairs, steps = _borders(labels, lab, zones)
    areas = np.bincount(labels.ravel())
    groups = np.arange(len(areas))
    while (apart := groups[pairs[0]] != groups[pairs[1]]).any():
        pairs, steps, sizes = pairs[:, apart], steps[apart], np.bincount(groups, areas)
        own, other, step = _closest_neighbours(groups[pairs], steps, len(sizes))
        if (joins := (step < _SOFT_EDGE) | (sizes[own] < least_area)).any():
            groups = linked_groups(own[joins], other[joins], len(sizes))[groups]
        elif len(own) > _MOST_REGIONS:
            least_area *= 1.5
        else:
            break
    return groups.astype(np.int32)[labels]


def _closest_neighbours(pairs: NDArray, steps: NDArray, count: int) -> tuple[NDArray, NDArray, NDArray]:
    keys, border, lengths = np.unique(pairs[0] * count + pairs[1], return_inverse=True, return_counts=True)
    (own, other), step = np.divmod(keys, count), np.bincount(border, steps) / lengths
    order = np.lexsort((step + 8 / lengths, own))  # a short border is weak evidence
    closest = order[np.unique(own[order], return_index=True)[1]]
    return own[closest], other[closest], step[closest]
