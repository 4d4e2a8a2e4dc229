"""The shape that a drawing's lines enclose, although a hand leaves gaps in them."""

import numpy as np

from ..imaging.filters import blur, grey, length, spread, steepness
from ..imaging.geometry import resize, shrink
from ..imaging.masks import Region, depth_in, distance_to, erode, fill_holes, grow, touching, without_specks
from ..imaging.types import Picture
from ..support.libraries import ndimage, require

_GAPS = (0.004, 0.01, 0.02, 0.04, 0.07)  # half-widths, as shares of the long side
_NEW_ROOM = 0.3  # a bridge must add this share to the shape, or it would only web over a notch
_SHADOW_SIDE, _SHARP = 384, 0.04


def enclosed(marks: Region) -> Region:
    """Bridges no wider gaps than it takes to shut in every sizeable part."""
    side = max(marks.shape)
    margin = round(_GAPS[-1] * side) + 2
    marks = np.pad(marks & without_specks(grow(marks, 2), (side / 50) ** 2), margin)
    distance, shape = distance_to(marks), fill_holes(marks)
    for gap in _GAPS:
        radius = max(gap * side, 1.5)
        outside = touching(distance > radius)
        rooms = (distance > radius) & ~outside & ~shape
        if rooms.any() and (added := _rooms_filled(rooms, outside, radius) & ~shape).sum() > _NEW_ROOM * shape.sum():
            shape = fill_holes(shape | added)
    return shape[margin:-margin, margin:-margin]


def unshadowed(picture: Picture, shape: Region) -> Region:
    """What stands out from the backdrop around `shape`, without its soft shadow.

    The floor grows from the bare backdrop and the object from its sharp edges, and they meet at the sharpest line.
    """
    small = shrink(picture, _SHADOW_SIDE)
    frame = depth_in(np.ones(small.shape[:2], bool), 3) < 3
    if not (frame := frame & (length(small - np.median(small[frame], axis=0)) < 0.1)).any():
        return shape
    ratio = small / np.maximum(spread(small, frame), 0.02)
    tone, is_bare = grey(ratio), length(ratio - 1) < 0.04
    sharpness = blur(steepness(ratio) - steepness(blur(ratio, 2.5)), 0.7)
    darkest, lightest = (extreme(tone, 11) for extreme in (ndimage.minimum_filter, ndimage.maximum_filter))
    near_edge = grow(sharpness > max(_SHARP, 0.6 * sharpness.max()), 4)
    inside_edge = near_edge & (tone < darkest + 0.15 * (lightest - darkest))
    sure = inside_edge | (length(ratio - tone[..., None]) > 0.1) | (tone > 1.1)
    floor = without_specks(erode(is_bare, 2), is_bare.size / 400) & ~sure
    if not (sure.any() and floor.any()):
        return shape
    markers = np.where(sure, 2, floor).astype(np.int32)
    body = require("skimage.segmentation", "scikit-image").watershed(sharpness, markers) == 2
    return resize(body.astype(np.float32), shape.shape) > 0.5


def _rooms_filled(rooms: Region, outside: Region, radius: float) -> Region:
    """What a disc of `radius` cannot reach from outside, near the rooms that it cannot enter."""
    return (distance_to(outside) > radius) & (distance_to(rooms) <= 2 * radius)
