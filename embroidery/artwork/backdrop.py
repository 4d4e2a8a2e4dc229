"""Which parts of a design are left to the cloth."""

import numpy as np
from numpy.typing import NDArray

from ...imaging.masks import Region, depth_in, pieces
from ...support.libraries import cv2

BACKGROUNDS = ("auto", "around", "everywhere", "none")
BACKGROUND_HELP = (
    "Where an opaque design's backdrop colour stays bare: auto (around the artwork and inside letters), around, "
    "everywhere or none."
)

_FEW_PIXELS = 100  # of the source: too few to judge a shape by
_DRAWN = 0.04  # the half width of a drawing's boldest stroke, over its size
_EVEN_PEN = 1.25  # a stroke's greatest width over its mean


def bare_backdrop(
    labels: NDArray, backdrop: Region, outside: Region, background: str, zoom: float, is_garment: bool
) -> Region:
    """The part of the `backdrop` colour that is not sewn, when `outside` is known to be bare.

    A backdrop that is not white shows the garment, so it also stays bare between the lines of a drawing.
    """
    if background == "everywhere":
        return backdrop
    if background == "around":
        return outside
    return outside | (backdrop & _counters(labels, ~outside, ~backdrop, zoom, is_garment))


def _counters(labels: NDArray, artwork: Region, ink: Region, zoom: float, is_garment: bool) -> Region:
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


def strays(sewn: Region) -> tuple[Region | None, int]:
    """Specks that lie far outside the rest, where they would set the size and the centre, and their number."""
    _, numbers, stats, _ = cv2.connectedComponentsWithStats(sewn.view(np.uint8))
    starts, ends, areas = stats[1:, :2], stats[1:, :2] + stats[1:, 2:4], stats[1:, 4]
    main = (areas >= 3e-3 * areas.sum()) | (areas > areas.max() / 20)
    low, high = starts[main].min(axis=0), ends[main].max(axis=0)
    gaps = np.maximum(low - starts, ends - high).max(axis=1)
    lost = ~main & ((gaps > 0.15 * (high - low).max()) | ((gaps > 0) & (areas < 5e-5 * areas.sum())))
    return np.append(False, lost).take(numbers.astype(np.intp)) if lost.any() else None, int(lost.sum())
