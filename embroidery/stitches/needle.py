"""Sewing one thread: getting from place to place beneath stitches yet to come, or else trimming."""

import numpy as np
from numpy.typing import NDArray

from ...support.libraries import cv2, require
from ..shapes import Area, Points, offset, paint, rings, to_pairs
from .paths import RUN_MM, distances, split

_CELL_MM = 0.4
_MOST_CELLS = 360  # along a side; larger designs get a coarser map
# What a millimetre of travel costs: under this thread, under a later one, close to an edge, on finished stitches.
_OWN, _LATER, _EDGE, _EXPOSED = 1.0, 3.0, 3.0, 80.0
_TRIM = 260.0
_MOST_EXPOSED_MM = 2.0
_LANDING_MM = 0.35
_STEPS = [(row, column) for row in (-1, 0, 1) for column in (-1, 0, 1) if row or column]


class Needle:
    """Collects `runs`, the stretches of stitching between trims."""

    def __init__(self, own: Area, later: Area, size: complex, position: complex) -> None:
        self.position = position
        self.details: list[Points] = []
        self._runs: list[list[Points]] = []
        self._cell = max(_CELL_MM, max(size.real, size.imag) / _MOST_CELLS)
        self._costs = np.zeros((int(size.imag / self._cell) + 2, int(size.real / self._cell) + 2), np.float32)
        inset = -1.2 * self._cell
        for area, cost in ((offset(later, inset), _LATER), (own, _EDGE), (offset(own, inset), _OWN)):
            paint(self._costs, [ring / self._cell for ring in rings(area)], cost)
        self._later = np.zeros(self._costs.shape, np.uint8)
        paint(self._later, [ring / self._cell for ring in rings(offset(later, inset / 2))], 1)
        self._costs[(self._later > 0) & (self._costs == 0)] = 2 * _LATER

    @property
    def runs(self) -> list[Points]:
        return [np.concatenate(run) for run in self._runs]

    def sew(self, path: Points, is_detail: bool = False) -> None:
        self.details += [path] * is_detail
        travel = self._travel(path[0]) if self._runs else None
        if travel is None:
            self._runs.append([path])
        else:
            self._runs[-1] += [travel, path]
        self.position = complex(path[-1])

    def cross(self, bridge: Points) -> None:
        """Go on to the far side of a gap, if the way to its near side lies along the last stitch or is very short."""
        last, (near, far) = self._runs[-1][-1][-2:], bridge
        if np.abs(last - near).min() < _MOST_EXPOSED_MM / 2:
            self.position = complex(far + _LANDING_MM * (far - near) / abs(far - near))
            self._runs[-1].append(np.array([last[np.abs(last - near).argmin()], self.position]))

    def finish(self, outlines: list[Points]) -> None:
        """Say that an area has its top stitches, so that travel across it would show."""
        done = np.zeros_like(self._later)
        paint(done, [ring / self._cell for ring in outlines], 1)
        self._costs[(done > self._later) & (self._costs > 0)] = _EXPOSED

    def _travel(self, goal: complex) -> Points | None:
        ends = np.array([self.position, goal])
        if abs(goal - self.position) < 0.7:
            return ends[:0]
        if self._is_hidden(self.position, goal, _EDGE) and abs(goal - self.position) < _TRIM:
            return split(ends, RUN_MM)
        for margin in (6.0, _TRIM / 4):
            if (route := self._search(ends, margin)) is not None:
                return self._straighten(np.concatenate([ends[:1], route, ends[1:]]))
        return None

    def _cells(self, points: Points) -> tuple[NDArray, NDArray]:
        columns, rows = (to_pairs(points) / self._cell).astype(int).clip(0, np.array(self._costs.shape[::-1]) - 1).T
        return rows, columns

    def _is_hidden(self, start: complex, end: complex, dearest: float) -> bool:
        costs = self._costs[self._cells(split(np.array([start, end]), self._cell / 2)[1:-1])]
        return bool(((costs > 0) & (costs <= dearest)).all())

    def _search(self, ends: Points, margin: float) -> Points | None:
        """The cheapest way across the map within `margin` of the two ends, if it beats a trim and stays hidden."""
        cells, reach = np.transpose(self._cells(ends)), int(margin / self._cell)
        low, high = (cells.min(axis=0) - reach).clip(0), cells.max(axis=0) + reach + 1
        costs = self._costs[low[0] : high[0], low[1] : high[1]].copy()
        for row, column in cells - low:  # pull compensation puts an end just outside its shape
            costs[row, column] = costs[row, column] or _EXPOSED
        route = _cheapest(costs, cells - low, _TRIM / self._cell)
        if route is None or (costs[route] == _EXPOSED).sum() > max(2, _MOST_EXPOSED_MM / self._cell):
            return None
        return ((route[1] + low[1] + 0.5) + 1j * (route[0] + low[0] + 0.5))[1:-1] * self._cell

    def _straighten(self, route: Points) -> Points:
        """Take the longest stitch along the route that still stays hidden, again and again."""
        covered, kept = distances(route), [0]
        while (start := kept[-1]) < len(route) - 1:
            furthest = int(np.searchsorted(covered, covered[start] + 1.3 * RUN_MM)) - 1
            ends = (end for end in range(furthest, start + 2, -1) if self._is_hidden(route[start], route[end], _EDGE))
            kept.append(next(ends, min(start + 2, len(route) - 1)))
        return route[kept]


def _cheapest(costs: NDArray, ends: NDArray, limit: float) -> tuple[NDArray, NDArray] | None:
    """The rows and columns of the cheapest path between two cells. Cells that cost 0 are closed."""
    near_open = cv2.dilate(((costs > 0) & (costs < _EXPOSED)).astype(np.uint8), np.ones((9, 9), np.uint8)) > 0
    near_open[tuple(ends.T)] = True
    islands = cv2.connectedComponents(((costs > 0) & near_open).astype(np.uint8))[1]
    first, last = islands[tuple(ends.T)]
    if first != last:
        return None
    rows, columns = np.nonzero(islands == first)
    own = np.arange(len(rows), dtype=np.int32)
    numbers = np.full(np.add(costs.shape, 2), -1, np.int32)
    numbers[rows + 1, columns + 1] = own
    targets = np.stack([numbers[rows + 1 + down, columns + 1 + across] for down, across in _STEPS], axis=1)
    targets = np.where(targets < 0, own[:, None], targets)
    weights = costs[rows, columns][:, None] * np.hypot(*np.transpose(_STEPS))
    starts = np.arange(0, targets.size + 1, len(_STEPS), dtype=np.int32)
    graph = require("scipy.sparse", "scipy").csr_matrix((weights.ravel(), targets.ravel(), starts), (len(own),) * 2)
    start, goal = numbers[tuple(ends.T + 1)]
    search = require("scipy.sparse.csgraph", "scipy").dijkstra
    total, before = search(graph, indices=goal, return_predecessors=True, limit=limit)
    if np.isinf(total[start]):
        return None
    path = [start]
    while path[-1] != goal:
        path.append(before[path[-1]])
    return rows[path], columns[path]
