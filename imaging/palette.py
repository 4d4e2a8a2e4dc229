"""The few thread colours of a picture whose texture has been removed."""

import numpy as np
from numpy.typing import NDArray

from .filters import length
from .masks import Region

_SAMPLES = 12_000
_ALIKE = 9.0  # colours closer than this are one thread
_SHADED = 24.0  # up to this far apart they are one thread under uneven light, if no edge parts them
_REACH = 3  # an edge is measured between pixels this far to each side


def nearest(colours: NDArray, palette: NDArray) -> NDArray:
    """The index of the closest palette entry for each colour."""
    return np.argmin(np.square(palette).sum(axis=1) - 2 * colours @ palette.T, axis=-1)


def find_palette(colours: NDArray, usable: Region, most: int) -> NDArray:
    """Cluster the usable pixels too finely, then merge clusters until each is one thread and at most `most` remain."""
    samples = colours[usable]
    samples = samples[:: max(1, len(samples) // _SAMPLES)]
    palette = _cluster(samples, most + 8)
    counts = np.bincount(nearest(samples, palette), minlength=len(palette)).astype(np.float32)
    contact, contrast = _borders(colours, nearest(colours, palette), len(palette))
    while len(palette) > 1 and (pair := _next_merge(palette, counts, contact, contrast, most)):
        merge = np.eye(len(palette), dtype=np.float32)
        merge[pair[0], pair[1]] = 1
        merge = np.delete(merge, pair[1], axis=0)
        palette = merge @ (palette * counts[:, None]) / (merge @ counts)[:, None]
        counts, contact, contrast = merge @ counts, merge @ contact @ merge.T, merge @ contrast @ merge.T
    return palette


def _cluster(samples: NDArray, count: int) -> NDArray:
    """K-means, started from colours far apart so that a small but distinct one gets a cluster and nothing is random."""
    centres = samples.mean(axis=0, keepdims=True)
    distance = length(samples - centres[0])
    while len(centres) < count and distance.max() > _ALIKE / 2:
        centres = np.vstack([centres, samples[distance.argmax()]])
        distance = np.minimum(distance, length(samples - centres[-1]))
    for _ in range(10):
        members = (nearest(samples, centres) == np.arange(len(centres))[:, None]).astype(np.float32)
        members = members[members.any(axis=1)]
        centres = members @ samples / members.sum(axis=1, keepdims=True)
    return centres[np.unique(nearest(samples, centres))]


def _borders(colours: NDArray, labels: NDArray, count: int) -> tuple[NDArray, NDArray]:
    """For each two clusters, the length of their common border and the colour step summed along it."""
    contact, contrast = np.zeros((2, count, count))
    for values, index in ((colours, labels), (colours.swapaxes(0, 1), labels.T)):
        rows, columns = np.nonzero(index[:-1] != index[1:])
        before, after = np.maximum(rows + 1 - _REACH, 0), np.minimum(rows + _REACH, len(index) - 1)
        pairs = index[rows, columns], index[rows + 1, columns]
        np.add.at(contact, pairs, 1)
        np.add.at(contrast, pairs, length(values[before, columns] - values[after, columns]))
    return contact + contact.T, contrast + contrast.T


def _next_merge(
    palette: NDArray, counts: NDArray, contact: NDArray, contrast: NDArray, most: int
) -> tuple[int, int] | None:
    distance = length(palette[:, None] - palette) + np.diag(np.full(len(palette), np.inf))
    long_border = (contact > 20) & (contact > 0.25 * np.minimum.outer(*[contact.sum(axis=1) - contact.diagonal()] * 2))
    shading = long_border & (contrast < 0.8 * distance.clip(max=_SHADED) * contact) & (distance < _SHADED)
    cost = np.where((distance < _ALIKE) | shading, distance, np.inf)
    if np.isinf(cost).all():
        if len(palette) <= most:
            return None
        cost = distance * np.minimum.outer(counts, counts) ** 0.2  # rare colours give way first, unless they stand out
    first, second = np.unravel_index(cost.argmin(), cost.shape)
    return int(first), int(second)
