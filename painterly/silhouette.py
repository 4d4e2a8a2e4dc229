"""The shape that a drawing's lines enclose, although a hand leaves gaps in them."""

import numpy as np

from ..imaging.masks import Region, distance_to, fill_holes, grow, touching, without_specks

_GAPS = (0.004, 0.01, 0.02, 0.04, 0.07)  # half-widths, as shares of the long side
_NEW_ROOM = 0.3  # a bridge must add this share to the shape, or it would only web over a notch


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


def _rooms_filled(rooms: Region, outside: Region, radius: float) -> Region:
    """What a disc of `radius` cannot reach from outside, near the rooms that it cannot enter."""
    return (distance_to(outside) > radius) & (distance_to(rooms) <= 2 * radius)
