"""From artwork to a pattern."""

from collections.abc import Callable

import numpy as np

from ...support.errors import SheenError
from ..artwork.reader import Artwork
from ..machine.hoops import check_size, choose_hoop
from ..machine.pattern import Block, Pattern
from ..shapes import Area, Points, rings, shapely, to_points
from .columns import find_columns
from .config import StitchConfig
from .fill import sew_fill
from .layers import Layer, Piece, find_layers
from .needle import Needle
from .paths import locked, on_grid
from .pens import fine_strokes
from .satin import networks, stitch_trip

MAX_PIECES = 2000

_DEFAULTS = StitchConfig()
_TURNS = (0, 90, 60, 120, 30, 150)  # from the first fill's angle, in order of preference
_DOT = 2.2  # a shape up to this many times as long as it is wide is sewn straight across


def plan_stitches(
    artwork: Artwork, config: StitchConfig = _DEFAULTS, on_piece: Callable[[], None] = lambda: None
) -> Pattern:
    """Plan every stitch, centred on the origin. `on_piece` is called after each shape, and may raise to cancel."""
    size = config.width_mm * complex(1, artwork.aspect)
    check_size(size.real, size.imag)
    hoop = choose_hoop(config.hoop, size.real, size.imag)
    if (count := sum(shapely.get_num_geometries(artwork.outlines))) > MAX_PIECES:
        raise SheenError(f"The design has {count:,} separate shapes; the limit is {MAX_PIECES:,}. Flatten it first.")
    layers = find_layers(artwork, config)
    planner = _Planner(config, size, on_piece)
    blocks = [block for layer in layers if (block := planner.sew_layer(layer)).runs]
    if not blocks:
        raise SheenError(f"Nothing in the design is large enough to sew at {config.width_mm:g} mm.")
    return Pattern(tuple(blocks), hoop).centred()


class _Planner:
    def __init__(self, config: StitchConfig, size: complex, on_piece: Callable[[], None]) -> None:
        self._config, self._size, self._on_piece = config, size, on_piece
        self._position = size / 2
        self._fills: list[Area] = []
        self._turns: list[int] = []
        self._fine: set[Area] = set()

    def sew_layer(self, layer: Layer) -> Block:
        own = shapely.MultiPolygon([piece.area for piece in layer.pieces])
        needle, waiting = Needle(own, layer.later, self._size, self._position), list(layer.pieces)
        self._fine = fine_strokes([stroke for piece in layer.pieces for stroke in piece.strokes])
        while waiting:
            piece = waiting.pop(_nearest([item.area for item in waiting], _point(needle.position)))
            following = waiting[_nearest([item.area for item in waiting], piece.area)].area if waiting else piece.area
            self._sew_piece(needle, piece, following)
            self._on_piece()
        self._position = needle.position
        runs = [on_grid(self._clip(run)) for run in needle.runs]
        return Block(layer.thread, tuple(locked(run) for run in runs if len(run) > 2), layer.outline)

    def _sew_piece(self, needle: Needle, piece: Piece, following: Area) -> None:
        """Limbs come before the fill that they grow from, since the way to them lies beneath it."""
        strokes, fills = list(piece.strokes), list(piece.fills)
        while strokes:
            stroke = strokes.pop(_nearest(strokes, _point(needle.position)))
            joints = to_points(stroke.intersection(shapely.MultiPolygon(fills)))
            self._sew_stroke(needle, stroke, joints if len(joints) else np.array([needle.position]), following)
        while fills:
            fill = fills.pop(_nearest(fills, _point(needle.position)))
            goal = _closest_point(fill, [*fills, *piece.borders, following][0])
            sew_fill(needle, fill, self._direction(fill), goal, self._config, satin=False)
        for border in piece.borders:
            self._sew_stroke(needle, border, np.array([needle.position]), following)

    def _sew_stroke(self, needle: Needle, area: Area, starts: Points, following: Area) -> None:
        long_side, short_side = _box_sides(area)
        is_dot = abs(long_side) < _DOT * abs(short_side) and area.area > 0.85 * area.convex_hull.area
        columns = [] if is_dot else find_columns(area)
        for trip in networks(columns, starts):
            needle.sew(stitch_trip(trip, area in self._fine, self._config))
        if not columns and abs(short_side) > self._config.max_satin_mm + 0.5:
            sew_fill(needle, area, self._direction(area), _closest_point(area, following), self._config, satin=False)
        elif not columns:
            across = long_side / abs(long_side) * 1j
            sew_fill(needle, area, across, _closest_point(area, following), self._config, satin=True)
        needle.finish(rings(area))

    def _direction(self, fill: Area) -> complex:
        """The direction least like those of the fills that this one touches, so that each stands out in the light."""
        taken = [self._turns[index] for index in shapely.STRtree(self._fills).query(fill, "dwithin", 1.0)]
        long_side, short_side = _box_sides(fill)
        if abs(long_side) > 3 * abs(short_side):  # rows along a slim shape would leave its edges ragged
            taken.append(round(-np.angle(long_side, deg=True) - self._config.angle) % 180)
        turn = max(_TURNS, key=lambda turn: min((90 - abs(abs(turn - other) - 90) for other in taken), default=90))
        self._fills.append(fill)
        self._turns.append(turn)
        return complex(np.exp(-1j * np.radians(self._config.angle + turn)))

    def _clip(self, run: Points) -> Points:
        """Pull compensation must not take a design that just fits its hoop past the hoop's edge."""
        width, height = (np.floor(side * 10 + 1e-6) / 10 for side in (self._size.real, self._size.imag))
        return run.real.clip(0, width) + 1j * run.imag.clip(0, height)


def _point(position: complex) -> Area:
    return shapely.Point(position.real, position.imag)


def _nearest(areas: list[Area], target: Area) -> int:
    """Only the few with the nearest bounding boxes are measured exactly."""
    boxes, box = shapely.bounds(areas), np.array(target.bounds)
    apart = np.maximum(boxes[:, :2] - box[2:], box[:2] - boxes[:, 2:]).clip(0)
    few = np.argsort(np.hypot(*apart.T), kind="stable")[:8]
    return int(few[shapely.distance([areas[index] for index in few], target).argmin()])


def _closest_point(area: Area, target: Area) -> complex:
    return complex(to_points(shapely.shortest_line(area, target))[0])


def _box_sides(area: Area) -> list[complex]:
    """The long and the short side of the smallest rectangle round the area."""
    return sorted(np.diff(to_points(shapely.oriented_envelope(area))[:3]).tolist(), key=abs, reverse=True)
