"""Sewing layers shape by shape, into blocks of stitches."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..machine.pattern import Block
from ..machine.threads import Thread
from ..shapes import Area, Points, box_sides, parts, rings, shapely, to_points
from ..style import OPEN_FILLS, Style
from .columns import cut_near, find_columns
from .config import OWN_COLOUR, StitchConfig
from .crosses import cell_size, cross_paths
from .directions import Directions
from .fill import sew_fill
from .layers import Layer, Piece
from .needle import Needle
from .outlines import Edge, find_edges, stitch_outline
from .paths import locked, on_grid
from .pens import fine_strokes
from .plan import Grain, Patch
from .satin import networks, stitch_trip, trace_trip

_DOT = 2.2  # a shape up to this many times as long as it is wide is sewn straight across
_BRIDGED_MM = 1.05


class Sewer:
    def __init__(self, config: StitchConfig, size: complex, on_piece: Callable[[], None]) -> None:
        self.blocks: list[Block] = []
        self.labels: list[int | None] = []
        self.kinds: list[str] = []
        self.patches: list[Patch] = []
        self.details: list[tuple[Points, ...]] = []
        self._config, self._size, self._on_piece = config, size, on_piece
        self._position, self._directions = size / 2, Directions()
        self._fine: set[Area] = set()
        self._used: set[str] = set()

    def sew_layer(self, layer: Layer, later: Sequence[Layer], thread: Thread, label: int) -> None:
        needle, waiting = Needle(layer.own, layer.later, self._size, self._position), _Waiting(layer.pieces)
        self._fine = fine_strokes([stroke for piece in layer.pieces for stroke in piece.strokes])
        later_fills = [fill for other in later for piece in other.pieces for fill in piece.fills]
        patches, piece = [], self._next(waiting, _point(0j))
        while piece:
            following = self._next(waiting, piece.area)
            patches += self._sew_piece(needle, piece, (following or piece).area, later_fills)
            if self._config.outline_color == OWN_COLOUR:
                self._sew_edges(needle, [(edge, piece.style) for edge in piece.edges])
            self._on_piece()
            piece = following
        if self._finish(needle, thread, label, layer.outline):
            self.patches += patches

    def _next(self, waiting: "_Waiting", near: Area) -> Piece | None:
        """A cap is sewn outwards from the bottom of its centre seam, so that no wrinkle is pushed against stitches."""
        seam = _point(complex(self._size.real / 2, self._size.imag))
        return waiting.pop(seam if self._config.cloth_kind.centre_out else near)

    def sew_outlines(self, layers: Sequence[Layer], thread: Thread) -> None:
        """All of them last, in a thread of their own."""
        edges = [(edge, piece.style) for layer in layers for piece in layer.pieces for edge in piece.edges]
        needle = Needle(shapely.Polygon(), shapely.Polygon(), self._size, self._position)
        self._sew_edges(needle, edges)
        self._finish(needle, thread, None, shapely.Polygon())

    def sew_border(self, patch: Area, thread: Thread) -> None:
        border = Style(outline="satin", outline_mm=self._config.patch_mm)
        path = stitch_outline(find_edges(patch)[0], self._position, border, self._config)
        self.blocks.append(Block(thread, (locked(on_grid(path)),), patch.difference(patch.buffer(-border.outline_mm))))
        self.labels.append(None)
        self.details.append((path,))
        self.kinds.append("patch border")

    def _finish(self, needle: Needle, thread: Thread, label: int | None, outline: Area) -> bool:
        self._position = needle.position
        runs = tuple(locked(run) for run in (on_grid(self._clip(run)) for run in needle.runs) if len(run) > 2)
        if runs:
            self.blocks.append(Block(thread, runs, outline))
            self.labels.append(label)
            self.details.append(tuple(map(self._clip, needle.details)))
            self.kinds.append(", ".join(sorted(self._used)))
        self._used.clear()
        return bool(runs)

    def _sew_piece(self, needle: Needle, piece: Piece, following: Area, later_fills: Sequence[Area]) -> list[Patch]:
        """Limbs come before the fill that they grow from, since the way to them lies beneath it."""
        strokes, fills, style, patches = list(piece.strokes), list(piece.fills), piece.style, []
        while strokes:
            stroke = strokes.pop(_nearest(strokes, _point(needle.position)))
            joints = to_points(stroke.intersection(shapely.MultiPolygon(fills)))
            is_last = not (strokes or fills or piece.edges) and following is not piece.area and style.has_rows
            bridge = _bridge(stroke, following) if is_last and stroke not in self._fine else None
            starts = joints if len(joints) else np.array([needle.position])
            self._sew_stroke(needle, stroke, starts, following, style, bridge)
        while fills:
            fill, grain = fills.pop(_nearest(fills, _point(needle.position))), Grain()
            if style.fill == "cross":  # a cell takes one cross, so none runs on beneath a later colour's
                free = fill.difference(shapely.union_all([shapely.Polygon(), *filter(fill.intersects, later_fills)]))
                for path in (path for part in parts(free) for path in cross_paths(part, cell_size(self._size))):
                    needle.sew(path)
            else:
                grain = self._directions.choose(piece.blend or fill, style)
                onward = [*fills, *(_point(edge.points[0]) for edge in piece.edges), following][0]
                goal = _closest_point(fill, self._crown(fill) if self._config.cloth_kind.centre_out else onward)
                sew_fill(needle, fill, grain, goal, style, self._config)
            self._used.add("cross stitch" if style.fill == "cross" else "fill")
            patches.append(Patch(len(self.blocks), fill, piece.zone, grain))
        return patches

    def _sew_edges(self, needle: Needle, edges: list[tuple[Edge, Style]]) -> None:
        while edges:
            edge, style = edges.pop(int(np.argmin([np.abs(edge.points - needle.position).min() for edge, _ in edges])))
            needle.sew(stitch_outline(edge, needle.position, style, self._config), is_detail=True)
            self._used.add("satin" if style.outline == "satin" else "run")

    def _sew_stroke(
        self, needle: Needle, area: Area, starts: Points, following: Area, style: Style, bridge: Points | None
    ) -> None:
        long_side, short_side = box_sides(area)
        is_dot = abs(long_side) < _DOT * abs(short_side) and area.area > 0.85 * area.convex_hull.area
        is_satin = abs(short_side) <= self._config.max_satin_mm + 0.5
        columns = [] if is_dot and is_satin else find_columns(area)
        columns = cut_near(columns, bridge[0]) if columns and bridge is not None else columns
        for trip in networks(columns, starts):
            is_open = style.fill in OPEN_FILLS
            path = trace_trip(trip) if is_open else stitch_trip(trip, area in self._fine, self._config)
            needle.sew(path, is_detail=True)
        self._used.add("run" if columns and (style.fill in OPEN_FILLS or area in self._fine) else "satin")
        if not columns:
            grain = Grain(long_side / abs(long_side) * 1j) if is_satin else self._directions.choose(area, style)
            sew_fill(needle, area, grain, _closest_point(area, following), style, self._config, is_satin)
        needle.finish(rings(area))
        if bridge is not None:
            needle.cross(bridge)

    def _crown(self, fill: Area) -> Area:
        """Where a fill on a cap ends: at the top, on the side away from the seam."""
        left, _, right, _ = np.subtract(fill.bounds, self._size.real / 2)
        side = int(left > 0) - int(right < 0)
        return _point(complex(fill.centroid.x + side * self._size.real, -self._size.imag - self._size.real))

    def _clip(self, run: Points) -> Points:
        """Pull compensation must not take a design that just fits its hoop past the hoop's edge."""
        width, height = (np.floor(side * 10 + 1e-6) / 10 for side in (self._size.real, self._size.imag))
        return run.real.clip(0, width) + 1j * run.imag.clip(0, height)


def _bridge(area: Area, following: Area) -> Points | None:
    """The way across to a letter so close that one stitch between them does not show, which saves a trim."""
    ends = to_points(shapely.shortest_line(area, following))
    return ends if 0 < abs(ends[1] - ends[0]) < _BRIDGED_MM else None


def _point(position: complex) -> Area:
    return shapely.Point(position.real, position.imag)


class _Waiting:
    """Pieces to take out, the nearest first."""

    def __init__(self, pieces: Sequence[Piece]) -> None:
        self._pieces, self._areas = pieces, np.array([piece.area for piece in pieces], object)
        self._left, self._boxes = np.arange(len(pieces)), shapely.bounds(self._areas)

    def pop(self, target: Area) -> Piece | None:
        if not len(self._left):
            return None
        index = _nearest(self._areas[self._left], target, self._boxes[self._left])
        piece, self._left = self._pieces[self._left[index]], np.delete(self._left, index)
        return piece


def _nearest(areas: Any, target: Area, boxes: NDArray | None = None) -> int:
    """Only the few with the nearest bounding boxes are measured exactly."""
    if len(areas) == 1:
        return 0
    boxes, box = shapely.bounds(areas) if boxes is None else boxes, np.array(target.bounds)
    apart = np.maximum(boxes[:, :2] - box[2:], box[:2] - boxes[:, 2:]).clip(0)
    few = np.argsort(np.hypot(*apart.T), kind="stable")[:8]
    return int(few[shapely.distance([areas[index] for index in few], target).argmin()])


def _closest_point(area: Area, target: Area) -> complex:
    return complex(to_points(shapely.shortest_line(area, target))[0])
