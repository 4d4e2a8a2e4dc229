"""Giving each pixel one of a design's colours, with clean edges."""

import numpy as np
from numpy.typing import NDArray

from ...imaging.filters import blur, length, median
from ...imaging.geometry import Shape, resize, stretch
from ...imaging.masks import grow, without_specks
from ...imaging.types import Mask, Picture
from ...support.libraries import cv2
from ...support.parallel import each

BARE = -1
"""The label of cloth that is not sewn."""

_UNDECIDED = -2
_OFF_THE_LINE = 24  # of 255


def label(
    picture: Picture, alpha: Mask, colours: NDArray, backdrop: NDArray | None, settled: NDArray, shape: Shape
) -> NDArray:
    """Each pixel takes the closest of the colours that have `settled` near it, so no third colour lines an edge."""
    scaled, zoom = resize(picture, shape) * 255, shape[0] / picture.shape[0]
    least, labels = np.full(shape[:2], np.inf, np.float32), np.zeros(shape[:2], np.int8)
    striking = length(picture - median(picture, 7)) > 0.35

    def cost_of(index: int) -> NDArray:
        own, colour = settled == index, colours[index]
        # A lone pixel counts only where it stands out from all around, as a full stop does.
        core = own & (without_specks(grow(own, 1), 36) | striking)
        far = stretch(np.where(grow(core, 3), colour @ colour, 3e5 + colour @ colour).astype(np.float32), shape)
        return far - scaled @ (2 * colour)

    for index, cost in enumerate(each(cost_of, range(len(colours)))):
        np.copyto(labels, index, where=cost < least)
        np.minimum(least, cost, out=least)
    labels[resize(alpha, shape) < alpha.max() / 2] = BARE
    for index in range(len(colours)):
        _drop_crumbs(labels, index, scaled, colours, backdrop, max(6, 2.5 * zoom))
    return _vote(labels, len(colours), max(0.8, 0.45 * zoom))


def is_fringe(colour: NDArray, others: NDArray, backdrop: NDArray | None) -> bool:
    """Whether a colour is a mix of two others, or the ringing that sharpening and JPEG leave beside an edge."""
    ends = others if backdrop is None else np.vstack([others, backdrop])
    spans = ends[:, None] - others
    along = np.einsum("abc,bc->ab", spans, colour - others) / np.maximum(length(spans) ** 2, 1)
    return bool(length(others + along.clip(-0.15, 0.9)[..., None] * spans - colour).min() < _OFF_THE_LINE)


def _drop_crumbs(
    labels: NDArray, index: int, pixels: NDArray, colours: NDArray, backdrop: NDArray | None, width: float
) -> None:
    """Undo the slivers of one colour that lie where two others meet, and that only show their mix or noise."""
    _, pieces, stats, _ = cv2.connectedComponentsWithStats((labels == index).astype(np.uint8))
    for piece in np.flatnonzero(stats[1:, 4] < width * stats[1:, 2:4].max(axis=1)) + 1:
        left, top, across, down, area = stats[piece]
        window = np.s_[max(top - 2, 0) : top + down + 2, max(left - 2, 0) : left + across + 2]
        own = pieces[window] == piece
        around = np.setdiff1d(labels[window][grow(own, 2)], [index, _UNDECIDED])
        mean, cloth = pixels[window][own].mean(axis=0), backdrop if BARE in around else None
        off_colour = length(mean - colours[index]) > _OFF_THE_LINE
        like_cloth = cloth is not None and length(mean - cloth) < 2 * _OFF_THE_LINE
        is_noise = area < 12 * width**2 and (off_colour or like_cloth)
        if len(around) > 1 and (is_noise or is_fringe(mean, colours[around[around != BARE]], cloth)):
            labels[window][own] = _UNDECIDED


def _vote(labels: NDArray, count: int, sigma: float) -> NDArray:
    """Let each pixel's neighbours vote, which rounds off stairs. Specks have no vote, and take the nearest label."""
    best, winner = np.zeros(labels.shape, np.float32), np.full_like(labels, BARE)
    shares = each(lambda index: blur(without_specks(labels == index, 20), sigma), range(BARE, count))
    for index, share in enumerate(shares, BARE):
        np.copyto(winner, index, where=share > best)
        np.maximum(best, share, out=best)
    if best.all() or not best.any():
        return winner
    _, nearest = cv2.distanceTransformWithLabels(
        (best == 0).astype(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    return winner[best > 0][nearest - 1]
