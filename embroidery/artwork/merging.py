"""Which colours and pieces are really one, and which colours to join when there are too many."""

import numpy as np
from numpy.typing import NDArray

from ...imaging.color import rgb_to_lab
from ...imaging.filters import length
from ...support.libraries import cv2
from ...support.parallel import each
from ..machine.threads import colour_gaps
from .blends import borders
from .labels import areas_of
from .pixels import signals, square

_UNSEEN, _UNEVEN = 2.5, 7.0  # in CIEDE2000: one colour; one colour if no edge parts them
_LOST_IN_NOISE = 15  # of 255
_OVERSHOOT, _OFF_THE_LINE = 0.4, 0.13  # of the step between two colours
_SHORT = 8  # times the width of a fringe: in a lossless file, a longer sliver is drawn on purpose
_CRUMB, _LOSSY_CRUMB = 1.5, 3.3  # pixels, and how many times that in a lossy file
_STRIKING = 150
_CHROMA_BLUR = 3  # against that of luma


def merge_colours(colours: NDArray, counts: NDArray, most: int, alike: NDArray | bool = False) -> NDArray:
    """For each colour, the one that stands for it.

    Those that are `alike` or look the same are always joined. Then go the two whose joining shows least, so a small
    vivid detail outlasts a shade.
    """
    lab = np.column_stack([rgb_to_lab(colours[:, :3] / 255), colours[:, 3:] / 4])
    gaps, counts, owners = length(lab[:, None] - lab), counts + 1.0, np.arange(len(colours))
    alike = alike | (colour_gaps(colours[:, :3], colours[:, :3]) < _UNSEEN)
    gaps[alike & (np.abs(lab[:, None, -1] - lab[:, -1]) < 4)] = 0
    np.fill_diagonal(gaps, np.inf)
    while gaps.min() == 0 or len(set(owners)) > most:
        pair = np.unravel_index((gaps * np.minimum.outer(counts, counts) ** 0.25).argmin(), gaps.shape)
        major, minor = sorted(pair, key=lambda index: -counts[index])
        counts[major] += counts[minor]
        owners[owners == minor], gaps[minor], gaps[:, minor] = major, np.inf, np.inf
    return owners


def true_colours(
    labels: NDArray, steps: NDArray, colours: NDArray, given: int, fringe: float, is_lossy: bool
) -> NDArray:
    """For each colour, itself or the one of which it is only an uneven part or a `fringe` so many pixels wide.

    The first `given` colours always stand.
    """
    count, (pairs, lengths, is_soft) = len(colours), borders(labels, steps, colours)
    areas = areas_of(labels, count)
    widths = 2.5 * areas / np.maximum(np.bincount(pairs.ravel(), lengths.repeat(2), count), 1)
    areas[:given] = labels.size
    soft = is_lossy & (np.abs(colours[:, None] - colours).max(axis=2) < _LOST_IN_NOISE)
    soft[tuple(pairs[is_soft].T)] = True
    is_uneven = (soft | soft.T) & (colour_gaps(colours[:, :3], colours[:, :3]) < _UNEVEN)
    owners = merge_colours(colours, areas, count, is_uneven)
    for index in np.argsort(areas):
        if index >= given and owners[index] == index and widths[index] < _CHROMA_BLUR * fringe:
            beside = cv2.dilate((labels == index).view(np.uint8), square(2 * round(1.2 * fringe) + 1))
            touches = np.bincount(owners, areas_of(labels, count, beside), count) * (owners != index)
            sides = np.flatnonzero((touches > touches.sum() / 8) & (areas > areas[index] / 2))
            if _is_fringe(colours[index], colours[sides], widths[index] < fringe, is_lossy):
                owners[owners == index] = sides[length(colours[sides] - colours[index]).argmin()]
    return owners


def without_crumbs(labels: NDArray, colours: NDArray, pixel: float, fringe: float, is_lossy: bool) -> NDArray:
    """Pieces too small to be more than noise, and slivers of one colour where two others meet, join what is beside.

    `pixel` is the area of one of the picture's own. A full stop stands out too far to be noise.
    """
    longest, labels = np.inf if is_lossy else _SHORT * fringe, labels.copy()
    least_area = pixel * _CRUMB * (_LOSSY_CRUMB if is_lossy else 1)

    def crumbs_of(index: int) -> list[tuple[NDArray, float]]:
        outlines, links = cv2.findContours((labels == index).view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
        solid = (line for number, line in enumerate(outlines) if links[0, number, 2:].max() < 0)
        sized = ((line, cv2.contourArea(line) + len(line) / 2, len(line) / 2) for line in solid)
        return [
            (line, area) for line, area, span in sized if area < max(least_area, 0.7 * fringe * span) and span < longest
        ]

    for index, crumbs in enumerate(each(crumbs_of, range(len(colours)))):
        for outline, area in crumbs:
            left, top, width, height = cv2.boundingRect(outline)
            corner = max(left - 2, 0), max(top - 2, 0)
            window = labels[corner[1] : top + height + 2, corner[0] : left + width + 2]
            own = cv2.drawContours(np.zeros(window.shape, np.uint8), [outline - corner], -1, 1, cv2.FILLED)
            touches = np.bincount(window[cv2.dilate(own, square(5)) > own], minlength=len(colours))
            touches[index] = 0
            sides = np.flatnonzero(touches > touches.sum() / 6)
            is_dot = len(sides) == 1 and length(colours[sides[0]] - colours[index]) > _STRIKING
            is_noise = area < least_area / (_LOSSY_CRUMB if is_lossy and is_dot else 1)
            if len(sides) and (is_noise or _is_fringe(colours[index], colours[sides], True, is_lossy)):
                window[own > 0] = sides[length(colours[sides] - colours[index]).argmin()]
    return labels


def _is_fringe(colour: NDArray, sides: NDArray, is_narrow: bool, is_lossy: bool) -> bool:
    """Whether it is a mix of two of the colours beside it, or the overshoot that sharpening leaves between them.

    Compression blurs chroma most, so the fringe may be broader where the two differ little in luma.
    """
    if len(sides) < 2:
        return False
    first, second = np.triu_indices(len(sides), 1)
    spans, reach = sides[second] - sides[first], _OVERSHOOT * is_narrow
    mixes = (sides[first] + np.linspace(-reach, 1 + reach, 33)[:, None, None] * spans).clip(0, 255)
    is_blurred = is_lossy & (np.abs(signals(spans)[:, 0]) < 0.2 * length(spans))
    return bool(((length(mixes - colour) < _OFF_THE_LINE * length(spans)) & (is_narrow | is_blurred)).any())
