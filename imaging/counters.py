"""The holes of letters, through which the backdrop shows."""

import numpy as np
from numpy.typing import NDArray

from ..support.libraries import cv2
from .masks import Region, depth_in, pieces

_FEW_PIXELS = 100  # of the source: too few to judge a shape by
_DRAWN = 0.04  # the half width of a drawing's boldest stroke, over its size
_EVEN_PEN = 1.25  # a stroke's greatest width over its mean


def counters(labels: NDArray, artwork: Region, ink: Region, zoom: float = 1, is_garment: bool = False) -> Region:
    """Plain holes in pieces that are made of strokes: an O's middle, but not an eye's white or a badge's emblem."""
    _, numbers, stats, _ = cv2.connectedComponentsWithStats(artwork.view(np.uint8))
    found = np.zeros(artwork.shape, np.uint8)
    for piece, (left, top, width, height, area) in enumerate(stats[1:].tolist(), 1):
        window = np.s_[top : top + height, left : left + width]
        own = numbers[window] == piece
        holes = cv2.findContours((own & ~ink[window]).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        if holes and is_garment and depth_in(own & ink[window], 3).max() < _DRAWN * max(width, height):
            cv2.drawContours(found, holes, -1, 1, cv2.FILLED, offset=(left, top))
        if not (plain := [hole for hole in holes if _is_plain(hole, max(0.1 * area, _FEW_PIXELS * zoom**2))]):
            continue
        if _is_lettering(labels[window], own & ink[window], int((stats[1:, 4] > area / 3).sum())):
            cv2.drawContours(found, plain, -1, 1, cv2.FILLED, offset=(left, top))
    return found > 0


def _is_lettering(labels: NDArray, strokes: Region, company: int) -> bool:
    """No broader than a bold letter. With one piece of its size for `company`, a letter is also of one colour, and
    alone it is drawn in one pen."""
    depth = depth_in(strokes, 3)
    boldness = depth.max() / max(strokes.shape)
    if company > 2 or not 0 < boldness < 0.2:
        return bool(company > 2 and boldness < 0.28)
    is_plain = min(np.bincount(labels[strokes]).max(), pieces(strokes)[1].max()) > 0.99 * strokes.sum()
    return bool(is_plain and (company > 1 or depth.max() < _EVEN_PEN * 2 * depth[strokes].mean() + 1))


def _is_plain(hole: NDArray, small: float) -> bool:
    """Small or nearly convex, unlike the inside of an outlined letter."""
    area = cv2.contourArea(hole)
    return area < small or area >= 0.75 * cv2.contourArea(cv2.convexHull(hole))
