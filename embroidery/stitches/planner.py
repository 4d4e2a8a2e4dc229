"""From artwork and a style to a plan."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ...imaging.color import lab_to_rgb, rgb_to_lab
from ...imaging.color_names import read_colour
from ...support.errors import SheenError
from ..artwork.reader import Artwork
from ..machine.hoops import AUTO, check_size, choose_hoop
from ..machine.pattern import Block, Pattern
from ..machine.threads import Thread, match_threads
from ..shapes import Area, Points, box_sides, parts, rings, shapely, to_points
from ..style import OPEN_FILLS, ORNAMENT_MM, Style
from .columns import find_columns
from .config import OWN_COLOUR, PHOTO_CONTRAST, StitchConfig
from .crosses import cell_size, cross_paths
from .directions import Directions
from .fill import sew_fill
from .layers import Layer, Piece, find_layers
from .needle import Needle
from .outlines import Edge, stitch_outline
from .paths import locked, on_grid
from .pens import fine_strokes
from .plan import Grain, Patch, Plan
from .satin import networks, stitch_trip, trace_trip

MAX_PIECES = 2000

_DEFAULTS, _PLAIN = StitchConfig(), Style()
_DOT = 2.2  # a shape up to this many times as long as it is wide is sewn straight across
_VISIBLE_CONTRAST = 35  # in L*


def plan_stitches(
    artwork: Artwork,
    config: StitchConfig = _DEFAULTS,
    style: Style = _PLAIN,
    zones: Sequence[tuple[Area, Style]] = (),
    on_piece: Callable[[], None] = lambda: None,
) -> Plan:
    """Plan every stitch, centred on the origin. `on_piece` is called after each shape, and may raise to cancel.

    `zones` are parts of the artwork, in its pixels, that take other styles.
    """
    extent = config.width_mm * complex(1, artwork.aspect)
    check_size(extent.real, extent.imag)
    hoop = choose_hoop(config.hoop, extent.real, extent.imag)
    if (count := sum(shapely.get_num_geometries(artwork.outlines))) > MAX_PIECES:
        raise SheenError(f"The design has {count:,} separate shapes; the limit is {MAX_PIECES:,}. Flatten it first.")
    styles = (config.restyled(style), *(replace(config, fill=AUTO).restyled(own) for _, own in zones))
    planner = _Planner(config, styles, extent, on_piece)
    layers = find_layers(artwork, config, styles, [area for area, _ in zones])
    for label, layer in enumerate(layers):
        planner.sew_layer(layer, layers[label + 1 :], artwork.threads[label], label)
    if config.outline_color != OWN_COLOUR:
        planner.sew_outlines(layers, _outline_thread(artwork, styles[0], config.outline_color))
    if not planner.blocks:
        raise SheenError(f"Nothing in the design is large enough to sew at {config.width_mm:g} mm.")
    placed = Pattern(tuple(planner.blocks))
    return Plan(
        placed.centred().blocks,
        hoop,
        _stand_in_note(styles),
        origin=-placed.centre,
        extent=extent,
        styles=styles,
        patches=tuple(planner.patches),
        details=tuple(planner.details),
        labels=tuple(planner.labels),
    )


def _stand_in_note(styles: Sequence[Style]) -> str:
    kinds = " and ".join(dict.fromkeys(style.fill for style in styles if style.fill in ORNAMENT_MM))
    return kinds and f"A plain machine cannot sew {kinds}. The machine files hold a tatami fill instead."


def _outline_thread(artwork: Artwork, style: Style, colour: str) -> Thread:
    """For the photo's contrast, the design's main colour as much darker or lighter, or the other way if it must be."""
    if colour != PHOTO_CONTRAST:
        return match_threads([read_colour(colour)], [1], artwork.chart)[0].thread
    lab = rgb_to_lab(np.divide([artwork.matches[0].rgb], 255, dtype=np.float32))[0]
    step = max(abs(style.contrast), _VISIBLE_CONTRAST) * (1 if style.contrast > 0 else -1)
    step *= 1 if 0 <= lab[0] + np.sign(step) * _VISIBLE_CONTRAST <= 100 else -1
    lab = np.array([[np.clip(lab[0] + step, 0, 100), *(lab[1:] * (1 - abs(step) / 100))]], np.float32)
    return match_threads((lab_to_rgb(lab).clip(0, 1) * 255).round().astype(int), [1], artwork.chart)[0].thread


class _Planner:
    def __init__(
        self, config: StitchConfig, styles: Sequence[Style], size: complex, on_piece: Callable[[], None]
    ) -> None:
        self.blocks: list[Block] = []
        self.labels: list[int | None] = []
        self.patches: list[Patch] = []
        self.details: list[tuple[Points, ...]] = []
        self._config, self._styles, self._size, self._on_piece = config, styles, size, on_piece
        self._position, self._directions = size / 2, Directions()
        self._fine: set[Area] = set()

    def sew_layer(self, layer: Layer, later: Sequence[Layer], thread: Thread, label: int) -> None:
        needle, waiting = Needle(layer.own, layer.later, self._size, self._position), list(layer.pieces)
        self._fine = fine_strokes([stroke for piece in layer.pieces for stroke in piece.strokes])
        later_fills = [fill for other in later for piece in other.pieces for fill in piece.fills]
        patches = []
        while waiting:
            piece = waiting.pop(_nearest([item.area for item in waiting], _point(needle.position)))
            following = waiting[_nearest([item.area for item in waiting], piece.area)].area if waiting else piece.area
            patches += self._sew_piece(needle, piece, following, later_fills)
            if self._config.outline_color == OWN_COLOUR:
                self._sew_edges(needle, [(edge, piece.zone) for edge in piece.edges])
            self._on_piece()
        if self._finish(needle, thread, label, layer.outline):
            self.patches += patches

    def sew_outlines(self, layers: Sequence[Layer], thread: Thread) -> None:
        """All of them last, in a thread of their own."""
        edges = [(edge, piece.zone) for layer in layers for piece in layer.pieces for edge in piece.edges]
        needle = Needle(shapely.Polygon(), shapely.Polygon(), self._size, self._position)
        self._sew_edges(needle, edges)
        self._finish(needle, thread, None, shapely.Polygon())

    def _finish(self, needle: Needle, thread: Thread, label: int | None, outline: Area) -> bool:
        self._position = needle.position
        runs = tuple(locked(run) for run in (on_grid(self._clip(run)) for run in needle.runs) if len(run) > 2)
        if runs:
            self.blocks.append(Block(thread, runs, outline))
            self.labels.append(label)
            self.details.append(tuple(map(self._clip, needle.details)))
        return bool(runs)

    def _sew_piece(self, needle: Needle, piece: Piece, following: Area, later_fills: Sequence[Area]) -> list[Patch]:
        """Limbs come before the fill that they grow from, since the way to them lies beneath it."""
        strokes, fills, style, patches = list(piece.strokes), list(piece.fills), self._styles[piece.zone], []
        while strokes:
            stroke = strokes.pop(_nearest(strokes, _point(needle.position)))
            joints = to_points(stroke.intersection(shapely.MultiPolygon(fills)))
            self._sew_stroke(needle, stroke, joints if len(joints) else np.array([needle.position]), following, style)
        while fills:
            fill, grain = fills.pop(_nearest(fills, _point(needle.position))), Grain()
            if style.fill == "cross":  # a cell takes one cross, so none runs on beneath a later colour's
                free = fill.difference(shapely.union_all([shapely.Polygon(), *filter(fill.intersects, later_fills)]))
                for path in (path for part in parts(free) for path in cross_paths(part, cell_size(self._size))):
                    needle.sew(path)
            else:
                grain = self._directions.choose(piece.blend or fill, style)
                goal = _closest_point(fill, [*fills, *(_point(edge.points[0]) for edge in piece.edges), following][0])
                sew_fill(needle, fill, grain, goal, style, self._config)
            patches.append(Patch(len(self.blocks), fill, piece.zone, grain))
        return patches

    def _sew_edges(self, needle: Needle, edges: list[tuple[Edge, int]]) -> None:
        while edges:
            edge, zone = edges.pop(int(np.argmin([np.abs(edge.points - needle.position).min() for edge, _ in edges])))
            needle.sew(stitch_outline(edge, needle.position, self._styles[zone], self._config), is_detail=True)

    def _sew_stroke(self, needle: Needle, area: Area, starts: Points, following: Area, style: Style) -> None:
        long_side, short_side = box_sides(area)
        is_dot = abs(long_side) < _DOT * abs(short_side) and area.area > 0.85 * area.convex_hull.area
        is_satin = abs(short_side) <= self._config.max_satin_mm + 0.5
        columns = [] if is_dot and is_satin else find_columns(area)
        for trip in networks(columns, starts):
            is_open = style.fill in OPEN_FILLS
            path = trace_trip(trip) if is_open else stitch_trip(trip, area in self._fine, self._config)
            needle.sew(path, is_detail=True)
        if not columns:
            grain = Grain(long_side / abs(long_side) * 1j) if is_satin else self._directions.choose(area, style)
            sew_fill(needle, area, grain, _closest_point(area, following), style, self._config, is_satin)
        needle.finish(rings(area))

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
