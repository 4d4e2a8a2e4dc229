"""Lines of one thread, which removing the texture of stitches would remove too."""

import numpy as np
from numpy.typing import NDArray

from ..support.libraries import cv2
from .filters import blur, length, median
from .geometry import resize, shrink
from .masks import grow
from .types import Picture

_WORKING_SIDE = 1280
_FAINTEST, _ABOVE_TEXTURE = 0.2, 4.5  # a line's contrast, and its ratio to that of the stitches around it
_SHORTEST = 0.08  # of the long side
_SAME_THREAD = 0.2


def with_thin_lines(flat: Picture, picture: Picture, threads: list[NDArray], most: int, smoothing: float) -> Picture:
    """Draw on `flat` the long lines of `picture` that it lacks: in its `threads`, or new ones up to the `most`."""
    small = blur(shrink(picture, _WORKING_SIDE), 0.6)
    side, under = max(small.shape), resize(flat, small.shape)
    width = 2 * max(2, side // 200) + 1
    contrast = length(small - median(small, width))
    texture = cv2.blur(contrast, (4 * width + 1,) * 2)
    least = np.maximum(_FAINTEST, _ABOVE_TEXTURE * smoothing * texture)
    strongest = cv2.dilate(contrast, np.ones((5, 5), np.uint8))
    lines = (strongest > least) & (contrast > strongest / 2)
    # A running stitch has gaps. What follows an edge in `flat` is that edge's shadow.
    count, numbers, boxes, _ = cv2.connectedComponentsWithStats(grow(lines, max(1, side // 400)).view(np.uint8))
    on_edge = grow(length(under - blur(under, 1)) > 0.01, width // 2)
    owners, colours = np.zeros(count, np.uint8), list(threads)
    for number in np.flatnonzero(boxes[1:, 2:4].max(axis=1) > max(_SHORTEST * side, 16)) + 1:
        left, top, wide, high = boxes[number, :4]
        window = np.s_[top : top + high, left : left + wide]
        own = lines[window] & (numbers[window] == number)
        if on_edge[window][own].mean() < 0.5:
            purest = contrast[window] >= np.percentile(contrast[window][own], 80)
            colour = np.median(small[window][own & purest], axis=0)
            gaps = [float(length(colour - thread)) for thread in colours]
            if min(gaps, default=1) > _SAME_THREAD and len(colours) < most:
                colours, gaps = [*colours, colour], [*gaps, 0]
            owners[number] = 1 + np.argmin(gaps)
    for owner in np.unique(owners[owners > 0]):
        drawn = blur(lines & (owners[np.asarray(numbers, int)] == owner), 0.7)
        flat[resize(drawn, flat.shape) > 0.4] = colours[owner - 1]
    return flat
