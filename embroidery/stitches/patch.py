"""The border that makes a design a patch."""

from collections.abc import Sequence

import numpy as np

from ..shapes import Area, offset, parts, shapely

_MARGIN_MM = 2.5  # of cloth between a loose design and its border
_OVERLAP_MM = 0.6
_ROUNDING_MM, _FLATTEST_MM = 25.0, 100.0  # the radius of a bay in the edge


def patch_outline(cover: Area, border_mm: float) -> Area:
    """One shape that a border of this width fits inside, close to the design if that is solid."""
    solid, radius = _solid(cover), _ROUNDING_MM
    while len(closed := parts(offset(offset(solid, radius), _MARGIN_MM - radius))) > 1 and radius < _FLATTEST_MM:
        radius *= 2
    body = shapely.Polygon(closed[0].exterior) if len(closed) == 1 else offset(solid.convex_hull, _MARGIN_MM)
    is_solid = len(parts(solid, 1.0)) == 1 and cover.area > 0.93 * offset(body, -_MARGIN_MM).area
    return body.buffer(border_mm - is_solid * (_MARGIN_MM + _OVERLAP_MM))


def outermost(outlines: Sequence[Area]) -> int:
    """Which of the threads' regions has the most of the design's edge."""
    whole = _solid(shapely.union_all(outlines).buffer(0.05))
    return int(np.argmax(shapely.length(shapely.intersection(outlines, whole.buffer(-0.15).boundary))))


def _solid(area: Area) -> Area:
    return shapely.union_all([shapely.Polygon(part.exterior) for part in parts(area)])
