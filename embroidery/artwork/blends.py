"""The gradients of a design: neighbouring colours that no edge parts. They are sewn as broad bands."""

import numpy as np
from numpy.typing import NDArray

from ...imaging.geometry import stretch
from ...imaging.masks import Region, linked_groups, pieces
from ...support.libraries import cv2
from ...support.parallel import each
from .labels import BARE
from .pixels import square

_GENTLE, _STEEPEST = 0.3, 16  # a soft border's step: of the difference between its sides, and of 255
_SLIVER = 3  # pixels
_FEW = 60  # pixels of soft border
_NARROWEST_BAND = 0.025  # of the design's side
_COARSE, _ROUNDS = 200, 120  # bands are smoothed at this many pixels a side, so many times
_CLEAR_EDGE = 45


def borders(labels: NDArray, steps: NDArray, colours: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """Each two labels that meet, the length of their border, and whether it is mostly soft.

    It is soft where the picture `steps` by much less than the labels' `colours` differ.
    """
    found = []
    for before, after in ((np.s_[:-1], np.s_[1:]), (np.s_[:, :-1], np.s_[:, 1:])):
        at = np.divmod(np.flatnonzero(changes := labels[before] != labels[after]), changes.shape[1])
        found.append([labels[before][at], labels[after][at], np.maximum(steps[before][at], steps[after][at])])
    first, second, step = np.concatenate(found, axis=1).astype(np.int64)
    keys, border = np.unique(np.minimum(first, second) << 32 | np.maximum(first, second), return_inverse=True)
    pairs, lengths = np.stack([keys >> 32, keys & 0xFFFFFFFF], axis=1), np.bincount(border)
    gentle = np.minimum(_GENTLE * np.abs(colours[pairs[:, 0]] - colours[pairs[:, 1]]).max(axis=1), _STEEPEST)
    return pairs, lengths, np.bincount(border, step <= gentle[border]) > lengths / 2


def clean_bands(labels: NDArray, steps: NDArray, colours: NDArray) -> tuple[NDArray, NDArray | None]:
    """The labels with smooth, broad bands, and a number from 1 for the pixels of each gradient that has several."""
    pairs, lengths, is_soft = borders(labels, steps, colours)
    if lengths[is_soft & (pairs[:, 0] != BARE)].sum() < _FEW:
        return labels, None
    numbers, owners = _numbered(labels)
    pairs, _, is_soft = borders(numbers, steps, colours[owners])
    labels = _smoothed(labels, steps, np.isin(numbers, pairs[is_soft & (pairs[:, 0] > 0)]))
    for _ in range(3):
        numbers, owners = _numbered(labels)
        pairs, lengths, is_soft = borders(numbers, steps, colours[owners])
        is_soft &= pairs[:, 0] > 0
        areas = np.bincount(numbers.ravel())
        widths = 2 * areas / np.maximum(np.bincount(pairs.ravel(), lengths.repeat(2), len(areas)), 1)
        # No two bands explain the edge of a gradient exactly, so slivers of a third line it.
        is_sliver = (widths < _SLIVER) & np.isin(owners, owners[pairs[is_soft]])
        joins = is_soft | (is_sliver[pairs].any(axis=1) & (pairs[:, 0] > 0))
        joined = _absorbed(pairs[joins], lengths[joins], widths, _NARROWEST_BAND * labels.size**0.5)
        if (joined == np.arange(len(joined))).all():
            break
        labels = owners[joined][numbers]
    groups = linked_groups(pairs[is_soft, 0], pairs[is_soft, 1], len(areas))
    has_bands = np.bincount(np.unique(np.stack([groups, owners[joined]]), axis=1)[0]) > 1
    return labels, np.where(has_bands, has_bands.cumsum(), 0)[groups][numbers]


def _smoothed(labels: NDArray, steps: NDArray, banded: Region) -> NDArray:
    """Let the bands run into each other across faint edges, but never across a clear one, which rounds off shards."""
    step = max(1, round(labels.size**0.5 / _COARSE))
    inner = banded & (cv2.dilate(steps, square(step + 2)) <= _CLEAR_EDGE)
    coarse = np.s_[step // 2 :: step, step // 2 :: step]
    if not (own := inner[coarse].astype(np.float32)).any():
        return labels
    present, gain = np.unique(labels[coarse][own > 0]), own / np.maximum(cv2.blur(own, (3, 3)), 1e-3)

    def share_of(index: int) -> NDArray:
        share = own * (labels[coarse] == index)
        for _ in range(_ROUNDS):
            share = cv2.blur(share, (3, 3)) * gain
        return stretch(share, labels.shape)

    shares = np.stack(each(share_of, present))
    inner &= shares.sum(axis=0) > 0.5
    found = present[shares.argmax(axis=0)]
    outside = (~inner).view(np.uint8)
    gaps, nearest = cv2.distanceTransformWithLabels(outside, cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL)
    return np.where(banded & (gaps < 3 * step), found[inner][nearest - 1], labels) if inner.any() else labels


def _numbered(labels: NDArray) -> tuple[NDArray, NDArray]:
    """A number for each piece, which is 0 for cloth, and the label of each number."""
    numbers, owners = np.zeros(labels.shape, np.int32), [BARE]
    for index in range(labels.max() + 1):
        own, areas = pieces(region := labels == index)
        np.add(own, len(owners) - 1, out=numbers, where=region)
        owners += [index] * (len(areas) - 1)
    return numbers, np.array(owners, np.int8)


def _absorbed(pairs: NDArray, lengths: NDArray, widths: NDArray, narrowest: float) -> NDArray:
    """The piece that each joins: for a narrow one, the broader neighbour that it blends into for longest."""
    minor, major = np.where((widths[pairs[:, 0]] <= widths[pairs[:, 1]])[:, None], pairs, pairs[:, ::-1]).T
    order = np.argsort(lengths, kind="stable")
    order = order[widths[minor[order]] < narrowest]
    joined = np.arange(len(widths))
    joined[minor[order]] = major[order]
    while (joined != joined[joined]).any():
        joined = joined[joined]
    return joined
