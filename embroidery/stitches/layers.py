"""What each thread covers, in sewing order, and which of it is fill and which is satin."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ...support.libraries import require
from ...support.parallel import each
from ..artwork.edits import Edit
from ..artwork.reader import Artwork
from ..machine.hoops import AUTO
from ..shapes import Area, offset, opened, parts, scaled, shapely
from ..style import OPEN_FILLS, THREAD_MM, Style
from .config import OWN_COLOUR, StitchConfig, with_fill
from .outlines import Edge, find_edges
from .pens import lines_of

SPECK_MM2 = 0.25
# A thread runs on beneath later lines and dots up to these sizes, which is steadier than leaving room for them.
_SEWN_OVER_MM = 2.4
_SEWN_OVER_MM2 = 35.0
_SLENDER = 4.0  # a limb is at least this many times as long as it is wide
_NARROWEST_ROWS_MM = 2.0
_SAME_PEN = 1.35
_ROUGH_MM = 0.1  # choosing between fill and satin needs no finer outline
_WIDEST_LINE_MM = 1.6  # line work draws a broader stroke by its two sides
_ALIKE = 0.1  # in area and in outline
_NARROWEST_FILL, _FINEST_PEN = 1.1, 0.85  # in crosses or ornaments


@dataclass(frozen=True)
class Piece:
    """A connected shape of one thread and one style."""

    area: Area
    zone: int
    style: Style
    """The zone's, with the edit of its colour."""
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


def sewn_shapes(artwork: Artwork, width_mm: float) -> tuple[list[Area], list[Area]]:
    """In pixels: the shapes that get stitches at this width, and the specks that are too small to."""
    shapes = shapely.get_parts(artwork.outlines)
    is_sewn = shapely.area(shapes) * (width_mm / artwork.labels.shape[1]) ** 2 > SPECK_MM2
    return list(shapes[is_sewn]), [speck for speck in shapes[~is_sewn] if not speck.is_empty]


def find_layers(artwork: Artwork, config: StitchConfig, styles: Sequence[Style], zones: Sequence[Area]) -> list[Layer]:
    """`zones` are in the artwork's pixels and do not overlap. The first style takes what they leave."""
    scale = config.width_mm / artwork.labels.shape[1]
    covers, blends, zones = ([scaled(area, scale) for area in of] for of in (artwork.covers, artwork.blends, zones))
    grounds = [covers[0].envelope.buffer(1).difference(shapely.union_all([shapely.Polygon(), *zones])), *zones]
    outlines = [scaled(drawn, scale) for drawn in artwork.outlines]
    showing = [ground for ground, style in zip(grounds, styles, strict=True) if style.fill in OPEN_FILLS]
    runs = [outline for outline, edit in zip(outlines, artwork.edits, strict=True) if edit.stitch == "run"]
    bare = shapely.union_all([shapely.Polygon(), *showing, *runs])

    grounded = [[outline.intersection(ground) for ground in grounds] if zones else [outline] for outline in outlines]

    def pieces_of(index: int) -> list[Piece]:
        edit = artwork.edits[index]
        return [
            piece
            for zone, own in enumerate(grounded[index])
            for piece in _pieces(own, covers[index], blends, zone, _edited(styles[zone], edit), edit.stitch, config)
        ]

    edges, layers, found_pieces = _Edges(covers, config), [], each(pieces_of, range(len(outlines)))
    for index, (owns, found) in enumerate(zip(grounded, _alike(found_pieces, artwork.edits), strict=True)):
        pieces = [replace(piece, edges=edges.of(piece, owns[piece.zone], index)) for piece in found]
        hidden = shapely.MultiPolygon([piece.area for piece in pieces if piece.style.fill not in OPEN_FILLS])
        later = covers[index + 1] if bare.is_empty else covers[index + 1].difference(bare)
        layers.append(Layer(outlines[index], hidden, later, pieces))
    return layers


def _edited(style: Style, edit: Edit) -> Style:
    style = replace(style, fill="lines") if edit.stitch == "run" else style
    style = with_fill(style, "thread") if edit.stitch in ("fill", "satin") else style
    return style if edit.angle is None else replace(style, direction="one", angle=edit.angle)


class _Edges:
    """A region is outlined where it meets cloth or an earlier colour, so that no border is drawn twice."""

    def __init__(self, covers: Sequence[Area], config: StitchConfig) -> None:
        self._covers, self._contrasting = covers, config.outline_color != OWN_COLOUR
        # A border that is asked for also goes over the satin rim of a broad design.
        self._broad = _with_rim(covers[0], config.max_satin_mm) if config.border_mm else shapely.Polygon()
        self._found: dict[int, list[Edge]] = {}

    def of(self, piece: Piece, drawn: Area, index: int) -> list[Edge]:
        style = piece.style
        is_line_work = style.fill == "lines"
        # In a thread of its own an outline also goes around broad satin, where in the same thread it would not show.
        is_broad = self._contrasting and _pen(piece.area) > 2.4 * _width(style)
        whole = not piece.strokes if is_line_work else is_broad and style.outline != "none"
        body = piece.area if whole else shapely.MultiPolygon(piece.fills)
        is_rim = piece.strokes and body.area < piece.area.area / 2  # and not a fill's thin tip
        if is_rim and self._broad.intersects(piece.area):
            body = body.union(piece.area.intersection(self._broad))
        if not whole and (body.is_empty or style.outline == "none"):
            return []
        own_and_later = self._covers[index]
        index *= is_line_work or (style.outline_around == "regions" and not piece.blend)
        if index not in self._found:
            self._found[index] = find_edges(self._covers[index])
        shapely.prepare([body, drawn])
        near = ((edge, on_body) for edge in self._found[index] if (on_body := edge.lies_on(body)).any())
        edges = [stretch for edge, on_body in near for stretch in edge.where(on_body & edge.lies_on(drawn))]
        # At a fill's tip the outline narrows, or it would cover the colour beside it.
        return edges if whole or is_rim else [replace(edge, area=own_and_later) for edge in edges]


def _with_rim(cover: Area, widest: float) -> Area:
    """What is broader than satin, up to its corners."""
    return cover.buffer(-widest).buffer(widest + 0.5, join_style="mitre")


def _pen(area: Area) -> float:
    """Its mean width."""
    return float(2 * area.area / area.length)


def _width(style: Style) -> float:
    return style.outline_mm if style.outline == "satin" else 2 * THREAD_MM


def _pieces(
    outline: Area, cover: Area, blends: Sequence[Area], zone: int, style: Style, stitch: str, config: StitchConfig
) -> list[Piece]:
    if style.fill == "lines":
        areas = parts(outline, SPECK_MM2)
        return [Piece(area, zone, style, strokes=[area] * (_pen(area) < _WIDEST_LINE_MM)) for area in areas]
    widest = config.max_satin_mm if style.has_rows else _NARROWEST_FILL * style.unit_mm
    widest = _NARROWEST_ROWS_MM if stitch == "fill" else widest
    pieces = []
    for area in _extended(outline, cover, config.overlap_mm):
        inner = area.intersection(outline).point_on_surface() if blends else None
        blend = next((blend for blend in blends if blend.contains(inner)), None)
        is_fine = not style.has_rows and _pen(area) < _FINEST_PEN * style.unit_mm and offset(area, -widest).is_empty
        if blend and stitch != "satin" and _pen(area) > _NARROWEST_ROWS_MM:
            pieces.append(Piece(area, zone, style, [area], blend=blend))
        elif is_fine or stitch == "satin":  # also where its strokes meet
            pieces.append(Piece(area, zone, style, strokes=[area]))
        else:
            pieces.append(Piece(area, zone, style, *_fills_and_strokes(area, cover, widest)))
    return pieces


def _alike(layers: list[list[Piece]], edits: Sequence[Edit]) -> list[list[Piece]]:
    """Equal shapes get one kind of stitch, and so do the letters of a word, though the limit falls between them."""
    free = (layer for layer, edit in zip(layers, edits, strict=True) if edit.stitch == AUTO)
    pieces = [piece for layer in free for piece in layer if piece.style.fill != "lines" and not piece.blend]
    if not any(piece.fills for piece in pieces):
        return layers
    areas = [piece.area for piece in pieces]
    is_filled = np.array([bool(piece.fills) for piece in pieces])
    sizes = np.log([shapely.area(areas), shapely.length(areas)]).T
    gaps = require("scipy.spatial", "scipy").cKDTree(sizes[is_filled]).query(sizes, p=np.inf)[0]
    lines = lines_of(areas, _SAME_PEN, 1.8, 0.5)
    shares = np.bincount(lines, is_filled) / np.bincount(lines)
    fills = {
        id(piece)
        for piece, gap, line in zip(pieces, gaps, lines, strict=True)
        if not piece.fills and (gap < _ALIKE or shares[line] > 0.25)
    }
    return [
        [replace(own, fills=[own.area], strokes=[]) if id(own) in fills else own for own in layer] for layer in layers
    ]


def _extended(outline: Area, cover: Area, overlap: float) -> list[Area]:
    """The outline's pieces, continued beneath later threads so that no cloth shows between colours."""
    own = shapely.MultiPolygon(parts(outline, SPECK_MM2))
    closed = offset(offset(own, _SEWN_OVER_MM / 2), overlap + 0.05 - _SEWN_OVER_MM / 2)
    grown = _without_holes(_without_holes(closed, _SEWN_OVER_MM2).intersection(cover), SPECK_MM2)
    shapely.prepare(own)
    return [part.simplify(0.02) for part in parts(grown, SPECK_MM2) if own.intersects(offset(part, -0.03))]


def _without_holes(area: Area, largest: float) -> Area:
    def plugged(part: Area) -> Area:
        return shapely.Polygon(part.exterior, [ring for ring in part.interiors if shapely.Polygon(ring).area > largest])

    return shapely.union_all([plugged(part) for part in parts(area)])


def _fills_and_strokes(area: Area, cover: Area, widest: float) -> tuple[list[Area], list[Area]]:
    # A ground that is narrow only because details lie on it is still a fill.
    left, top, right, bottom = area.bounds
    if min(right - left, bottom - top) < widest:
        return [], [area]
    rough = area.simplify(_ROUGH_MM, preserve_topology=False)
    ground = offset(offset(rough, widest / 2), 0.05 + _ROUGH_MM - widest / 2).intersection(cover)
    broad = _broad_parts(ground.simplify(_ROUGH_MM), widest)
    if not broad.intersects(area):
        return [], [area]
    limbs = shapely.MultiPolygon(
        [rest for rest in parts(ground.difference(offset(broad, _ROUGH_MM)), 1.0) if _is_limb(rest, broad)]
    )
    body, strokes = area.difference(offset(limbs, 0.02)), offset(limbs, 0.6).intersection(area)
    return parts(body, SPECK_MM2), parts(strokes, SPECK_MM2)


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
    joint = rest.intersection(offset(broad, 0.05 + _ROUGH_MM)).length / 2
    length = (rest.length - joint) / 2
    return bool(length > max(4, 3.2 * joint) and length**2 > _SLENDER * rest.area)
