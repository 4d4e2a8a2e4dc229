"""Lines of lettering. Their letters are judged together, or some would stand out from the rest."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ...imaging.masks import linked_groups
from ..shapes import Area, shapely

HAIRLINE_MM = 0.6
"""A pen finer than this is sewn as running stitch."""

_FINEST_LETTER_MM = 0.36  # letters with room for it read better widened to satin
_LEAST_LETTERS, _LETTER_MM = 4, 8.0  # from half to twice this tall
_SAME_PEN = 1.8  # the most that two letters of one typeface differ in mean width
_SPACE = 2.5  # the widest gap in a line, in letter heights


def lines_of(
    shapes: Sequence[Area], same_pen: float = _SAME_PEN, same_size: float = 4.0, space: float = _SPACE
) -> NDArray:
    """A number for each shape, the same for neighbours of like size and pen."""
    outlines, sizes = shapely.envelope(shapes), _sizes(shapes)
    first, second = shapely.STRtree(outlines).query(outlines, "dwithin", space * sizes)
    alike = (_ratio(pens_of(shapes), first, second) < same_pen) & (_ratio(sizes, first, second) < same_size)
    return linked_groups(first[alike], second[alike], len(shapes))


def pens_of(shapes: Sequence[Area]) -> NDArray:
    """Each one's mean width."""
    return 2 * shapely.area(shapes) / shapely.length(shapes)


def fine_strokes(strokes: list[Area]) -> set[Area]:
    if not strokes:
        return set()
    lines, sizes = lines_of(strokes), _sizes(strokes)
    line_pens = np.bincount(lines, pens_of(strokes) * sizes) / np.bincount(lines, sizes)
    members = np.bincount(lines)
    is_text = (members >= _LEAST_LETTERS) & (np.abs(np.log(np.bincount(lines, sizes) / members / _LETTER_MM)) < 0.7)
    is_fine = line_pens < np.where(is_text, _FINEST_LETTER_MM, HAIRLINE_MM)
    return {stroke for stroke, fine in zip(strokes, is_fine[lines], strict=True) if fine}


def _sizes(shapes: Sequence[Area]) -> NDArray:
    boxes = shapely.bounds(shapes)
    return (boxes[:, 2:] - boxes[:, :2]).max(axis=1)


def _ratio(values: NDArray, first: NDArray, second: NDArray) -> NDArray:
    return np.exp(np.abs(np.log(values[first] / values[second])))
