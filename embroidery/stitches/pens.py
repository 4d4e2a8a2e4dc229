"""Which strokes are too fine for satin. The letters of a line are judged together, or some would stand out bold."""

import numpy as np

from ...imaging.masks import linked_groups
from ..shapes import Area, shapely

HAIRLINE_MM = 0.6
"""A pen finer than this is sewn as running stitch."""

_SAME_PEN = 1.8  # the most that two letters of one typeface differ in mean width
_SPACE = 0.8  # the widest gap in a line, in letter heights


def fine_strokes(strokes: list[Area]) -> set[Area]:
    if not strokes:
        return set()
    pens = 2 * shapely.area(strokes) / shapely.length(strokes)
    boxes = shapely.bounds(strokes)
    sizes = np.sqrt((boxes[:, 2:] - boxes[:, :2]).prod(axis=1))
    outlines = shapely.envelope(strokes)
    first, second = shapely.STRtree(outlines).query(outlines, "dwithin", _SPACE * sizes)
    alike = _ratio(pens, first, second) < _SAME_PEN
    alike &= _ratio(sizes, first, second) < 4
    lines = linked_groups(first[alike], second[alike], len(strokes))
    line_pens = np.bincount(lines, pens * sizes) / np.bincount(lines, sizes)
    return {stroke for stroke, pen in zip(strokes, line_pens[lines], strict=True) if pen < HAIRLINE_MM}


def _ratio(values: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.exp(np.abs(np.log(values[first] / values[second])))
