"""Which parts of a picture are sewn."""

import numpy as np
from numpy.typing import NDArray

from ..imaging.design import find_artwork, padding_colour
from ..imaging.filters import length
from ..imaging.geometry import describe, resize, same_aspect
from ..imaging.masks import Region, border, grow, opacity, touching
from ..imaging.types import Mask, Picture
from ..support.errors import SheenError
from ..support.libraries import cv2

BACKGROUNDS = ("auto", "around", "everywhere", "none")
"""Where the backdrop's colour stays bare. `auto` is around the artwork and in the counters of letters."""


def find_sewn(
    picture: Picture, transparency: Mask | None, foreground: Mask | None, background: str, noise: float
) -> Mask:
    if foreground is not None and not same_aspect(foreground.shape, picture.shape):
        raise SheenError(
            f"The foreground is {describe(foreground.shape)} and the design is {describe(picture.shape)}. "
            "Take both from the same Prepare Design node."
        )
    if foreground is None and (alpha := opacity(transparency, picture.shape)) is not None:
        return _without_strays(alpha)  # the file itself says what is background
    if background == "none":
        return np.ones(picture.shape[:2], np.float32)
    alpha = find_artwork(picture) if foreground is None else resize(foreground, picture.shape)
    if noise and border(alpha).min() < 0.5:  # the backdrop's ripples pass for artwork
        alpha = alpha * ~touching(length(picture - padding_colour(picture)) < (15 + 4 * noise) / 255)
    if alpha.max() < 0.1:
        raise SheenError("The design is blank. If it is a logo on transparency, give its mask too.")
    alpha = _without_strays(alpha).copy()
    if background != "around" and border(alpha).min() < 0.5:
        window = bounds(alpha > 0)
        ink = _unlike(picture[window], padding_colour(picture))
        bare = background == "everywhere" or grow(_counters(alpha[window] >= 0.5, ink >= 0.5), 2)
        if (remaining := np.where(bare, np.minimum(alpha[window], ink), alpha[window])).max() >= 0.5:
            alpha[window] = remaining
    return alpha


def bounds(region: Region) -> tuple[slice, slice]:
    left, top, width, height = cv2.boundingRect(region.astype(np.uint8))
    return slice(top, top + height), slice(left, left + width)


def _unlike(picture: Picture, backdrop: Picture) -> Mask:
    difference = length(picture - backdrop)
    return difference / np.maximum(cv2.dilate(difference, np.ones((5, 5), np.uint8)), 0.15)


def _counters(artwork: Region, ink: Region) -> Region:
    """Plain holes in one of several small pieces that are made of strokes: an O's middle, but not an eye's glint."""
    count, labels, stats, _ = cv2.connectedComponentsWithStats(artwork.astype(np.uint8))
    found = np.zeros(artwork.shape, np.uint8)
    for piece, (left, top, width, height, area) in enumerate(stats[1:].tolist() if count > 3 else [], 1):
        window = np.s_[top : top + height, left : left + width]
        own = labels[window] == piece
        depth = cv2.distanceTransform(np.pad(own & ink[window], 1).astype(np.uint8), cv2.DIST_L2, 3).max()
        if 2 * area < stats[1:, 4].sum() and depth < 0.2 * max(width, height):
            holes = cv2.findContours((own & ~ink[window]).astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[
                0
            ]
            plain = [hole for hole in holes if _is_plain(hole, area)]
            cv2.drawContours(found, plain, -1, 1, cv2.FILLED, offset=(left, top))
    return found > 0


def _is_plain(hole: NDArray, piece_area: float) -> bool:
    """Small or nearly convex, unlike the inside of an outlined letter."""
    area = cv2.contourArea(hole)
    return area < 0.1 * piece_area or area >= 0.75 * cv2.contourArea(cv2.convexHull(hole))


def _without_strays(alpha: Mask) -> Mask:
    """Drop dust, and specks that lie far outside the rest: either would set the size and the centre."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats((alpha >= alpha.max() / 2).astype(np.uint8))
    starts, ends, areas = stats[1:, :2], stats[1:, :2] + stats[1:, 2:4], stats[1:, 4]
    main = (areas >= 3e-3 * areas.sum()) | (areas > areas.max() / 20)
    low, high = starts[main].min(axis=0), ends[main].max(axis=0)
    near = np.maximum(low - ends, starts - high).max(axis=1) < 0.15 * (high - low).max()
    kept = main | (near & (areas >= max(4, 5e-5 * areas.sum())))
    return alpha if kept.all() else alpha * np.append(True, kept)[labels]
