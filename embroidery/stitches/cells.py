"""A narrow shape cut into cells by chords that run across it, from a Delaunay triangulation of its outline."""

import statistics

import numpy as np

from ...support.libraries import require
from ..shapes import Area, Points, rings, shapely, to_pairs
from .paths import distances, split

_CORNER = 1.9  # a dead end whose outline is at most this many times its mouth is a corner or a cap, not a stroke
_BUMP_MM = 0.5
_SERIF_WIDTH, _SERIF_LENGTH = 0.55, 1.2  # in widths of its stem


class Cells:
    """Each cell is a loop of directed edges. An edge with a twin in another cell is a mouth; the others are walls."""

    def __init__(self, area: Area) -> None:
        step = float(np.clip(area.area / area.length, 0.15, 0.5))
        points = np.concatenate([split(ring, step)[:-1] for ring in rings(area)])
        mesh = require("scipy.spatial", "scipy").Delaunay(to_pairs(points))
        corners = points[mesh.simplices]
        inside = shapely.contains_xy(area, to_pairs(corners.mean(axis=1)))
        inside &= np.abs(((corners[:, 1] - corners[:, 0]).conj() * (corners[:, 2] - corners[:, 0])).imag) > 1e-9
        triangles = mesh.simplices[inside].tolist()
        ends = [(triangle[side], triangle[(side + 1) % 3]) for triangle in triangles for side in range(3)]
        numbers = {pair: edge for edge, pair in enumerate(ends)}
        self._ends = points[np.array(ends, int).reshape(-1, 2)]
        self._middles = self._ends.mean(axis=1).tolist()
        self._lengths = np.abs(self._ends[:, 1] - self._ends[:, 0]).tolist()
        self.twins = {edge: numbers[end, start] for edge, (start, end) in enumerate(ends) if (end, start) in numbers}
        self.loops = {cell: [3 * cell, 3 * cell + 1, 3 * cell + 2] for cell in range(len(triangles))}
        self.owners = [edge // 3 for edge in range(len(ends))]
        self._absorb_corners()
        self._absorb_serifs()
        self._join_close_junctions()

    def mouths(self, cell: int) -> list[int]:
        return [edge for edge in self.loops[cell] if edge in self.twins]

    def width(self, edge: int) -> float:
        return self._lengths[edge]

    def middle(self, edge: int) -> complex:
        return self._middles[edge]

    def side(self, first: int, last: int) -> Points:
        """The outline of their cell from the end of the edge `first` to the start of `last`."""
        return self.ends_of(self.edges(first, last))

    def edges(self, first: int, last: int) -> list[int]:
        """Those whose ends are the points of that `side`."""
        between = self._loop_after(first)
        return [first, *(between if first == last else between[: between.index(last)])]

    def ends_of(self, edges: list[int]) -> Points:
        return self._ends[edges, 1]

    def corridor(self, mouth: int, reach: float = np.inf) -> list[int]:
        """The mouths by which a stroke leaves each cell, from this one to a junction, a dead end or beyond `reach`."""
        passed = [mouth]
        while len(mouths := self.mouths(self.owners[entry := self.twins[passed[-1]]])) == 2:
            if (onward := mouths[mouths[0] == entry]) == mouth or reach < 0:
                break
            reach -= abs(self._middles[onward] - self._middles[entry])
            passed.append(onward)
        return passed

    def heading(self, mouth: int) -> complex:
        """The direction in which the stroke beyond a mouth sets off."""
        near = [self.middle(edge) for edge in self.corridor(mouth, 1.3 * self.width(mouth))]
        start, end = self._ends[mouth]
        step = near[-1] - near[len(near) // 3] + 0.05j * (start - end)
        return complex(step / (abs(step) or 1))

    def _loop_after(self, edge: int) -> list[int]:
        loop = self.loops[self.owners[edge]]
        index = loop.index(edge)
        return loop[index + 1 :] + loop[:index]

    def _merge(self, mouth: int) -> int:
        """Give the cell of `mouth` to the one beyond it."""
        twin = self.twins[mouth]
        cell, other = self.owners[mouth], self.owners[twin]
        if cell != other:
            self.loops[other] = self._loop_after(twin) + self._loop_after(mouth)
            for edge in self.loops.pop(cell):
                self.owners[edge] = other
        del self.twins[mouth], self.twins[twin]
        return other

    def _absorb_corners(self) -> None:
        waiting = list(self.loops)
        for cell in waiting:
            if cell in self.loops and len(mouths := self.mouths(cell)) == 1:
                across = self.width(mouths[0])
                if sum(map(self.width, self.loops[cell])) - across < _CORNER * across + _BUMP_MM:
                    waiting.append(self._merge(mouths[0]))

    def _absorb_serifs(self) -> None:
        """Two short, thin arms at the end of a stem are its foot, which its own stitches widen to cover."""
        for cell in [cell for cell in self.loops if len(self.mouths(cell)) == 3]:
            if cell not in self.loops or len(mouths := self.mouths(cell)) != 3:
                continue
            for stem in mouths:
                body = self.corridor(stem, 4 * self.width(stem))
                width = statistics.median(map(self.width, body))
                arms = [self.corridor(mouth, _SERIF_LENGTH * width) for mouth in mouths if mouth != stem]
                is_stem = abs(self.middle(body[-1]) - self.middle(stem)) > 1.5 * self.width(body[len(body) // 4])
                if is_stem and all(self._is_serif(arm, width) for arm in arms):
                    for edge in (edge for arm in arms for edge in arm):
                        self._merge(self.twins[edge])
                    break

    def _is_serif(self, arm: list[int], stem: float) -> bool:
        end = self.owners[self.twins[arm[-1]]]
        if len(self.mouths(end)) > 1 or self.width(arm[-1]) > _SERIF_WIDTH * stem:
            return False
        tip = self.side(self.twins[arm[-1]], self.twins[arm[-1]])
        return bool(np.abs(tip - self.middle(arm[0])).max() < _SERIF_LENGTH * stem)

    def _join_close_junctions(self) -> None:
        """Where strokes cross, the triangulation shows several forks side by side."""
        for mouth in [edge for cell in self.loops if len(mouths := self.mouths(cell)) > 2 for edge in mouths]:
            if mouth not in self.twins:
                continue
            passed = self.corridor(mouth, self.width(mouth))
            beyond = self.owners[self.twins[passed[-1]]]
            span = distances(np.array([self.middle(edge) for edge in passed]))[-1]
            if (
                beyond != self.owners[mouth]
                and len(self.mouths(beyond)) > 2
                and span < 0.4 * min(map(self.width, passed))
            ):
                for edge in passed:
                    self._merge(edge)
