"""The few thread colours of a picture whose texture has been removed."""

import numpy as np
from numpy.typing import NDArray

from .filters import length
from .masks import Region, erode, grow, pieces

_SAMPLES = 12_000
_ALIKE = 8.0  # colours closer than this are one thread
_SHADED = 24.0  # up to this far apart they are one thread under uneven light, if no edge parts them
_DARK = 18.0  # below this lightness, shade hides the hue
_REACH = 3  # an edge is measured between pixels this far to each side


def nearest(colours: NDArray, palette: NDArray) -> NDArray:
    """The index of the closest palette entry for each colour."""
    return np.argmin(np.square(palette).sum(axis=1) - 2 * colours @ palette.T, axis=-1)


def find_palette(colours: NDArray, usable: Region, most: int, radius: int) -> NDArray:
    """Cluster the usable pixels too finely, then merge clusters until each is one thread and at most `most` remain."""
    samples = colours[usable]
    samples = samples[:: max(1, len(samples) // _SAMPLES)]
    palette = _merged(colours, samples, _cluster(samples, most + 16), most + 10)
    palette = _without_blends(colours, palette, usable, max(1, radius))
    return _merged(colours, samples, palette, most)


def join_shades(labels: NDArray, palette: NDArray, depth: float) -> NDArray:
    """Give a region the label of a shade of its hue that it lies within `depth` of, like a satin column's lit side."""
    dark = palette[:, 0] < _DARK
    shades = (_same_hue(palette, 0.6) | np.outer(dark, dark)) & (length(palette[:, None] - palette) < _SHADED)
    labels, sizes = labels.copy(), np.bincount(labels.ravel(), minlength=len(palette))[: len(palette)]
    for minor in np.argsort(sizes):
        if sizes[minor] > 0.06 * sizes.sum():  # a main colour always stays
            break
        regions, areas = pieces(labels == minor)
        for major in np.flatnonzero(shades[minor] & (sizes > sizes[minor])):
            contact = np.bincount(regions[grow(labels == major, 1)], minlength=len(areas))
            labels[((contact * depth > areas) & (areas > 0))[regions]] = major
    return labels


def _merged(colours: NDArray, samples: NDArray, palette: NDArray, most: int) -> NDArray:
    counts = np.bincount(nearest(samples, palette), minlength=len(palette)).astype(np.float32) + 1e-3
    contact, contrast = _borders(colours, nearest(colours, palette), len(palette))
    while len(palette) > 1 and (pair := _next_merge(palette, counts, contact, contrast, most)):
        merge = np.eye(len(palette), dtype=np.float32)
        merge[pair[0], pair[1]] = 1
        merge = np.delete(merge, pair[1], axis=0)
        palette = merge @ (palette * counts[:, None]) / (merge @ counts)[:, None]
        counts, contact, contrast = merge @ counts, merge @ contact @ merge.T, merge @ contrast @ merge.T
    return palette


def _without_blends(colours: NDArray, palette: NDArray, usable: Region, radius: int) -> NDArray:
    """Drop the colours that only occur in slivers and that are a shade of another, or a mix of two."""
    labels = nearest(colours, palette)
    owns = [labels == index for index in range(len(palette))]
    solid = np.array([(erode(own, radius) & usable).sum() / max((own & usable).sum(), 1) for own in owns])
    kept = list(range(len(palette)))
    for index in np.argsort(solid):
        others = palette[[other for other in kept if other != index]]
        if solid[index] < 0.12 and len(others) and _is_blend(palette[index], others):
            kept.remove(index)
    return palette[kept]


def _is_blend(colour: NDArray, others: NDArray) -> bool:
    share = np.linspace(0, 1, 9)[:, None, None, None]
    mixes = share * others[:, None] + (1 - share) * others
    shade = _same_hue(np.vstack([colour, others]))[0, 1:] & (length(others - colour) < 2 * _ALIKE)
    return bool(shade.any() or length(mixes - colour).min() < 0.7 * _ALIKE)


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


def _same_hue(palette: NDArray, chroma_slack: float = 0.25) -> NDArray:
    """For each two colours, whether they could differ by light alone."""
    tint = palette[:, 1] + 1j * palette[:, 2]
    chroma = np.abs(tint)
    radial = np.abs(chroma[:, None] - chroma)
    sideways = np.sqrt(np.maximum(np.abs(tint[:, None] - tint) ** 2 - radial**2, 0))
    return (sideways < 6) & (radial < 4 + chroma_slack * np.minimum.outer(chroma, chroma))


def _next_merge(
    palette: NDArray, counts: NDArray, contact: NDArray, contrast: NDArray, most: int
) -> tuple[int, int] | None:
    distance = length(palette[:, None] - palette) + np.diag(np.full(len(palette), np.inf))
    long_border = (contact > 20) & (contact > 0.25 * np.minimum.outer(*[contact.sum(axis=1) - contact.diagonal()] * 2))
    shading = long_border & (contrast < 0.8 * distance.clip(max=_SHADED) * contact) & (distance < _SHADED)
    cost = np.where((distance < _ALIKE) | (shading & _same_hue(palette)), distance, np.inf)
    if np.isinf(cost).all():
        if len(palette) <= most:
            return None
        cost = distance * np.minimum.outer(counts, counts) ** 0.2  # rare colours give way first, unless they stand out
    first, second = np.unravel_index(cost.argmin(), cost.shape)
    return int(first), int(second)
