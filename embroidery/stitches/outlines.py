"""Running and satin outlines along the edge of an area."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...support.libraries import ndimage
from ..shapes import Area, Points, rings, shapely
from ..style import Style
from .columns import Column
from .config import StitchConfig
from .paths import along, distances, running, tripled, unit
from .satin import stitch_trip

_STEP_MM = 0.15
_INSET_MM = 0.2
_LEAST_STEPS = 14
_SHARES = np.array([0.25, 0.5, 0.75, 1.0])


@dataclass(frozen=True)
class Edge:
    """Closely spaced points on the outline of `area`."""

    points: Points
    inward: Points
    closed: bool
    area: Area

    def where(self, kept: NDArray) -> Iterator["Edge"]:
        """The stretches that are `kept`, without the shortest ones and without breaks as short."""
        kept = ndimage.median_filter(kept, _LEAST_STEPS + 1, mode="wrap") if kept.any() else kept
        if kept.all():
            yield self
            return
        order = np.roll(np.arange(len(kept)), -int(kept.argmin()))
        for stretch in np.split(order, np.flatnonzero(np.diff(kept[order])) + 1)[1::2]:
            if len(stretch) > _LEAST_STEPS:
                yield Edge(self.points[stretch], self.inward[stretch], False, self.area)

    def lies_on(self, area: Area) -> NDArray:
        return _within(area, self.points + _INSET_MM * self.inward)


def find_edges(area: Area) -> list[Edge]:
    shapely.prepare(area)
    edges = []
    for ring in rings(area):
        if (steps := int(distances(ring)[-1] / _STEP_MM)) > _LEAST_STEPS:
            points = along(ring, np.linspace(0, distances(ring)[-1], steps, endpoint=False))
            normals = 1j * unit(np.roll(points, -1) - np.roll(points, 1))
            side = 1 if _within(area, points[::5] + 0.02 * normals[::5]).mean() > 0.5 else -1
            edges.append(Edge(points, side * normals, True, area))
    return edges


def stitch_outline(edge: Edge, start: complex, style: Style, config: StitchConfig) -> Points:
    """From the place nearest to `start` where it can begin."""
    order = np.arange(len(edge.points))
    if edge.closed:
        order = np.roll(order, -int(np.abs(edge.points - start).argmin()))
        order = np.append(order, order[0])
    elif abs(edge.points[-1] - start) < abs(edge.points[0] - start):
        order = order[::-1]
    if style.outline != "satin":
        return tripled(running((edge.points + _INSET_MM * edge.inward)[order]))
    column = Column(edge.points[order], _inner_rail(edge, style.outline_mm)[order], (0, 1))
    return stitch_trip([(column, False), (column.reversed(), True)], False, config)


def _inner_rail(edge: Edge, width: float) -> Points:
    """Stitches turn gradually into a corner, lengthen to meet there, and stop short where the shape is narrower."""
    mode = "wrap" if edge.closed else "nearest"
    mean = ndimage.gaussian_filter1d(edge.inward, 0.7 * width / _STEP_MM, mode=mode)
    reach = unit(mean) * width / np.abs(mean).clip(0.75)
    inside = _within(edge.area, edge.points[:, None] + reach[:, None] * _SHARES)
    share = _SHARES[inside.cumprod(axis=1).sum(axis=1).clip(1) - 1]
    return edge.points + reach * ndimage.gaussian_filter1d(share, 2, mode=mode)


def _within(area: Area, points: Points) -> NDArray:
    return shapely.contains_xy(area, points.real, points.imag)
