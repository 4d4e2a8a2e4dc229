"""Which parts of a picture are sewn."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..support.errors import SheenError
from ..support.libraries import cv2
from .design import find_artwork, padding_colour
from .filters import length
from .geometry import describe, resize, same_aspect
from .masks import Region, border, bounds, depth_in, grow, opacity, pieces, touching
from .types import Mask, Picture

BACKGROUNDS = ("auto", "around", "everywhere", "none")
BACKGROUND_HELP = (
    "Where an opaque design's backdrop colour stays bare: auto (around the artwork and inside letters), around, "
    "everywhere or none."
)

_ALIKE = 0.15
_FEW_PIXELS = 100  # too few to judge a shape by
_EVEN_PEN = 1.25  # a stroke's greatest width over its mean


def find_sewn(
    picture: Picture, transparency: Mask | None, foreground: Mask | None, background: str, noise: float
) -> Mask:
    """Of a raw design with its `transparency`, or a prepared one with its `foreground`, and without stray specks."""
    if foreground is not None and not same_aspect(foreground.shape, picture.shape):
        raise SheenError(
            f"The foreground is {describe(foreground.shape)} and the design is {describe(picture.shape)}. "
            "Take both from the same Prepare Design node."
        )
    if foreground is None and (alpha := opacity(transparency, picture.shape)) is not None:
        return _without_strays(alpha)  # the file itself says what is background
    alpha = without_backdrop(picture, background, noise, foreground)
    if alpha.max() < 0.1:
        raise SheenError("The design is blank. If it is a logo on transparency, give its mask too.")
    return _without_strays(alpha)


def without_backdrop(picture: Picture, background: str, noise: float, foreground: Mask | None = None) -> Mask:
    """The artwork of an opaque design, which `denoise` has found to have this much `noise`."""
    if background == "none":
        return np.ones(picture.shape[:2], np.float32)
    alpha = find_artwork(picture) if foreground is None else resize(foreground, picture.shape).copy()
    if border(alpha).min() >= 0.5:
        return alpha
    backdrop = padding_colour(picture)
    if noise:  # the backdrop's ripples pass for artwork
        alpha *= ~touching(length(picture - backdrop) < (15 + 4 * noise) / 255, alpha == 0)
    if background != "around" and alpha.any():
        window = bounds(alpha > 0)
        ink = unlike(picture[window], backdrop)
        bare = background == "everywhere" or grow(_counters(picture[window], alpha[window] >= 0.5, ink >= 0.5), 2)
        if (remaining := np.where(bare, np.minimum(alpha[window], ink), alpha[window])).max() >= 0.5:
            alpha[window] = remaining
    return alpha


def unlike(picture: Picture, colour: ArrayLike) -> Mask:
    """0 where the picture has this colour and 1 away from it. A pixel on the edge counts as far as it has left it."""
    difference = length(picture - np.asarray(colour, np.float32))
    share = difference / np.maximum(cv2.dilate(difference, np.ones((5, 5), np.uint8)), 2 * _ALIKE)
    has_it = difference < _ALIKE
    return np.where(grow(has_it, 2), share * (difference > _ALIKE / 2), 1).astype(np.float32)


def _counters(picture: Picture, artwork: Region, ink: Region) -> Region:
    """Plain holes in pieces that are made of strokes: an O's middle, but not an eye's white or a badge's emblem."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(artwork.astype(np.uint8))
    found = np.zeros(artwork.shape, np.uint8)
    for piece, (left, top, width, height, area) in enumerate(stats[1:].tolist(), 1):
        window = np.s_[top : top + height, left : left + width]
        own = labels[window] == piece
        holes = cv2.findContours((own & ~ink[window]).astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        if not (plain := [hole for hole in holes if _is_plain(hole, area)]):
            continue
        is_one_of_several = int((stats[1:, 4] > area / 3).sum()) >= 3
        if _is_lettering(picture[window], own & ink[window], is_one_of_several):
            cv2.drawContours(found, plain, -1, 1, cv2.FILLED, offset=(left, top))
    return found > 0


def _is_lettering(picture: Picture, strokes: Region, is_one_of_several: bool) -> bool:
    """No broader than a bold letter. A piece that stands alone must also be drawn in one pen and one colour."""
    depth = depth_in(strokes, 3)
    boldness = depth.max() / max(strokes.shape)
    if is_one_of_several or not 0 < boldness < 0.2:
        return bool(is_one_of_several and boldness < 0.28)
    core = picture[depth > min(0.6 * depth.max(), 4)]
    odd = length(core - np.median(core, axis=0)) > 2 * _ALIKE
    is_whole = pieces(strokes)[1].max() > 0.99 * strokes.sum()
    return bool(is_whole and odd.mean() < 0.01 and depth.max() < _EVEN_PEN * 2 * depth[strokes].mean() + 1)


def _is_plain(hole: NDArray, piece_area: float) -> bool:
    """Small or nearly convex, unlike the inside of an outlined letter."""
    area = cv2.contourArea(hole)
    return area < max(0.1 * piece_area, _FEW_PIXELS) or area >= 0.75 * cv2.contourArea(cv2.convexHull(hole))


def _without_strays(alpha: Mask) -> Mask:
    """Drop dust, and specks that lie far outside the rest: either would set the size and the centre."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats((alpha >= alpha.max() / 2).astype(np.uint8))
    starts, ends, areas = stats[1:, :2], stats[1:, :2] + stats[1:, 2:4], stats[1:, 4]
    main = (areas >= 3e-3 * areas.sum()) | (areas > areas.max() / 20)
    low, high = starts[main].min(axis=0), ends[main].max(axis=0)
    near = np.maximum(low - ends, starts - high).max(axis=1) < 0.15 * (high - low).max()
    kept = main | (near & (areas >= max(4, 5e-5 * areas.sum())))
    return alpha if kept.all() else alpha * np.append(True, kept)[labels]
