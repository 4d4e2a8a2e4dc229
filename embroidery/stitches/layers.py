"""What each thread covers, in sewing order, and which of it is fill and which is satin."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ...support.parallel import each
from ..artwork.reader import Artwork
from ..shapes import Area, offset, opened, parts, scaled, shapely
from ..style import OPEN_FILLS, THREAD_MM, Style
from .config import OWN_COLOUR, StitchConfig
from .outlines import Edge, find_edges

_SPECK_MM2 = 0.25
# A thread runs on beneath later lines and dots up to these sizes, which is steadier than leaving room for them.
_SEWN_OVER_MM = 2.4
_SEWN_OVER_MM2 = 35.0
_SLENDER = 4.0  # a limb is at least this many times as long as it is wide
_WIDEST_LINE_MM = 1.6  # line work draws a broader stroke by its two sides
_ALIKE = 0.1  # in area and in outline
_NARROWEST_FILL, _FINEST_PEN = 1.1, 0.85  # in crosses or ornaments


@dataclass(frozen=True)
class Piece:
    """A connected shape of one thread and one style."""

    area: Area
    zone: int
    fills: list[Area] = field(default_factory=list)
    strokes: list[Area] = field(default_factory=list)
    edges: list[Edge] = field(default_factory=list)
    """Those that get an outline."""
    blend: Area | None = None
    """The gradient that it is a band of."""


@dataclass(frozen=True)
class Layer:
    outline: Area
    """As drawn, in mm."""
    own: Area
    """What its stitches will hide."""
    later: Area
    """What the threads after this one will hide."""
    pieces: list[Piece]


def find_layers(artwork: Artwork, config: StitchConfig, styles: Sequence[Style], zones: Sequence[Area]) -> list[Layer]:
    """`zones` are in the artwork's pixels and do not overlap. The first style takes what they leave."""
    scale = config.width_mm / artwork.labels.shape[1]
    covers, blends, zones = ([scaled(area, scale) for area in of] for of in (artwork.covers, artwork.blends, zones))
    grounds = [covers[0].envelope.buffer(1).difference(shapely.union_all([shapely.Polygon(), *zones])), *zones]
    showing = [ground for ground, style in zip(grounds, styles, strict=True) if style.fill in OPEN_FILLS]
    bare = shapely.union_all([shapely.Polygon(), *showing])
    outlines = [scaled(drawn, scale) for drawn in artwork.outlines]

    def pieces_of(index: int) -> list[tuple[Area, Piece]]:
        owns = [outlines[index].intersection(ground) for ground in grounds] if zones else [outlines[index]]
        found = (_pieces(own, covers[index], blends, zone, styles[zone], config) for zone, own in enumerate(owns))
        return [(own, piece) for own, pieces in zip(owns, found, strict=True) for piece in pieces]

    edges, layers = _Edges(covers, config.outline_color != OWN_COLOUR), []
    for index, found in enumerate(each(pieces_of, range(len(outlines)))):
        pieces = [replace(piece, edges=edges.of(piece, own, index, styles[piece.zone])) for own, piece in found]
        hidden = shapely.MultiPolygon([piece.area for piece in pieces if styles[piece.zone].fill not in OPEN_FILLS])
        layers.append(Layer(outlines[index], hidden, covers[index + 1].difference(bare), pieces))
    return layers


class _Edges:
    """A region is outlined where it meets cloth or an earlier colour, so that no border is drawn twice."""

    def __init__(self, covers: Sequence[Area], contrasting: bool) -> None:
        self._covers, self._contrasting = covers, contrasting
        self._found: dict[int, list[Edge]] = {}

    def of(self, piece: Piece, drawn: Area, index: int, style: Style) -> list[Edge]:
        is_line_work = style.fill == "lines"
        # In a thread of its own an outline also goes around broad satin, where in the same thread it would not show.
        is_broad = self._contrasting and _pen(piece.area) > 2.4 * _width(style)
        whole = not piece.strokes if is_line_work else is_broad and style.outline != "none"
        if not whole and (not piece.fills or style.outline == "none"):
            return []
        index *= is_line_work or (style.outline_around == "regions" and not piece.blend)
        if index not in self._found:
            self._found[index] = find_edges(self._covers[index])
        body = piece.area if whole else shapely.MultiPolygon(piece.fills)
        shapely.prepare([body, drawn])
        near = ((edge, on_body) for edge in self._found[index] if (on_body := edge.lies_on(body)).any())
        return [stretch for edge, on_body in near for stretch in edge.where(on_body & edge.lies_on(drawn))]


def _pen(area: Area) -> float:
    """Its mean width."""
    return float(2 * area.area / area.length)


def _width(style: Style) -> float:
    return style.outline_mm if style.outline == "satin" else 2 * THREAD_MM


def _pieces(
    outline: Area, cover: Area, blends: Sequence[Area], zone: int, style: Style, config: StitchConfig
) -> Iterator[Piece]:
    if style.fill == "lines":
        for area in parts(outline, _SPECK_MM2):
            yield Piece(area, zone, strokes=[area] * (_pen(area) < _WIDEST_LINE_MM))
        return
    widest = config.max_satin_mm if style.has_rows else _NARROWEST_FILL * style.unit_mm
    pieces = []
    for area in _extended(outline, cover, config.overlap_mm):
        inner = area.intersection(outline).point_on_surface() if blends else None
        blend = next((blend for blend in blends if blend.contains(inner)), None)
        if blend:
            pieces.append(Piece(area, zone, [area], blend=blend))
        elif not style.has_rows and _pen(area) < _FINEST_PEN * style.unit_mm and offset(area, -widest).is_empty:
            pieces.append(Piece(area, zone, strokes=[area]))  # also where its strokes meet
        else:
            pieces.append(Piece(area, zone, *_fills_and_strokes(area, cover, widest)))
    filled = np.array([(piece.area.area, piece.area.length) for piece in pieces if piece.fills]).reshape(-1, 2)
    for piece in pieces:  # two eyes or two ears get one kind of stitch, though the limit falls between them
        is_twin = (np.abs(np.log(filled / (piece.area.area, piece.area.length))) < _ALIKE).all(axis=1).any()
        yield replace(piece, fills=[piece.area], strokes=[]) if is_twin and not piece.fills else piece


def _extended(outline: Area, cover: Area, overlap: float) -> list[Area]:
    """The outline's pieces, continued beneath later threads so that no cloth shows between colours."""
    own = shapely.MultiPolygon(parts(outline, _SPECK_MM2))
    closed = offset(offset(own, _SEWN_OVER_MM / 2), overlap + 0.05 - _SEWN_OVER_MM / 2)
    grown = _without_holes(_without_holes(closed, _SEWN_OVER_MM2).intersection(cover), _SPECK_MM2)
    shapely.prepare(own)
    return [part.simplify(0.02) for part in parts(grown, _SPECK_MM2) if own.intersects(offset(part, -0.03))]


def _without_holes(area: Area, largest: float) -> Area:
    def plugged(part: Area) -> Area:
        return shapely.Polygon(part.exterior, [ring for ring in part.interiors if shapely.Polygon(ring).area > largest])

    return shapely.union_all([plugged(part) for part in parts(area)])


def _fills_and_strokes(area: Area, cover: Area, widest: float) -> tuple[list[Area], list[Area]]:
    # A ground that is narrow only because details lie on it is still a fill.
    ground = offset(offset(area, widest / 2), 0.05 - widest / 2).intersection(cover)
    broad = _broad_parts(ground, widest)
    if not broad.intersects(area):
        return [], [area]
    limbs = shapely.MultiPolygon([rest for rest in parts(ground.difference(broad), 1.0) if _is_limb(rest, broad)])
    body, strokes = area.difference(offset(limbs, 0.02)), offset(limbs, 0.6).intersection(area)
    return parts(body, _SPECK_MM2), parts(strokes, _SPECK_MM2)


def _broad_parts(area: Area, widest: float) -> Area:
    """What is too wide for satin, with its corners and every limb that is nearly as wide."""
    cores = [core for core in parts(offset(area, -widest / 2)) if core.length > 1.5 * widest]
    if not cores:
        return shapely.MultiPolygon()
    broad = [part for part in parts(opened(area, 0.7 * widest)) if any(map(part.intersects, cores))]
    # Where strokes meet, a wider disc fits too; that alone does not call for a fill.
    only_joints = sum(part.area for part in broad) < 0.3 * area.area and offset(area, -0.7 * widest).is_empty
    return shapely.MultiPolygon([] if only_joints else broad)


def _is_limb(rest: Area, broad: Area) -> bool:
    """Long for its width, and neither a sliver along the fill's edge nor one of its points."""
    joint = rest.intersection(offset(broad, 0.05)).length / 2
    length = (rest.length - joint) / 2
    return bool(length > max(4, 3.2 * joint) and length**2 > _SLENDER * rest.area)
