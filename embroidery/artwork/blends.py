"""Finding the gradients of a design: neighbouring colours that no edge parts."""

import numpy as np
from numpy.typing import NDArray

from ...imaging.filters import length
from ...imaging.geometry import resize
from ...imaging.masks import linked_groups, pieces
from ...imaging.types import Picture
from ..shapes import Area, trace

_REACH = 3  # pixels to each side of a border
_SOFT_STEP = 0.035


def find_blends(labels: NDArray, source: Picture) -> list[Area]:
    numbers = np.zeros(labels.shape, np.int32)
    for index in range(labels.max() + 1):
        own = labels == index
        np.add(pieces(own)[0], numbers.max(), out=numbers, where=own)
    count, colours = int(numbers.max()) + 1, resize(source, labels.shape)
    keys, steps = (
        np.concatenate(values)
        for values in zip(_borders(numbers, colours), _borders(numbers.T, colours.swapaxes(0, 1)), strict=True)
    )
    pairs, border, lengths = np.unique(keys, axis=0, return_inverse=True, return_counts=True)
    soft = np.bincount(border.ravel(), steps < _SOFT_STEP) > 0.5 * lengths
    groups = linked_groups(pairs[soft, 0], pairs[soft, 1], count)
    forms = groups[numbers]
    return [trace(forms == group) for group in np.flatnonzero(np.bincount(groups) > 1)]


def _borders(numbers: NDArray, colours: Picture) -> tuple[NDArray, NDArray]:
    """Each two pieces that meet between one row and the next, and the step in colour there."""
    rows, columns = np.nonzero((numbers[:-1] != numbers[1:]) & (numbers[:-1] > 0) & (numbers[1:] > 0))
    before, after = (rows + 1 - _REACH).clip(0), np.minimum(rows + _REACH, len(numbers) - 1)
    pairs = np.sort(np.stack([numbers[rows, columns], numbers[rows + 1, columns]], axis=1), axis=1)
    return pairs, length(colours[before, columns] - colours[after, columns])
