"""What each thread covers, in sewing order, and which of it is fill and which is satin."""

from dataclasses import dataclass

from ..artwork.reader import Artwork
from ..machine.threads import Thread
from ..shapes import Area, offset, opened, parts, scaled, shapely
from .config import StitchConfig

_SPECK_MM2 = 0.25
# A thread runs on beneath later lines and dots up to these sizes, which is steadier than leaving room for them.
_SEWN_OVER_MM = 2.4
_SEWN_OVER_MM2 = 35.0
_SLENDER = 4.0  # a limb is at least this many times as long as it is wide


@dataclass(frozen=True)
class Piece:
    """A connected shape of one thread."""

    area: Area
    fills: list[Area]
    strokes: list[Area]
    borders: list[Area]


@dataclass(frozen=True)
class Layer:
    thread: Thread
    outline: Area
    """As drawn, in mm."""
    later: Area
    """What the threads after this one will cover."""
    pieces: list[Piece]


def find_layers(artwork: Artwork, config: StitchConfig) -> list[Layer]:
    scale = config.width_mm / artwork.labels.shape[1]
    covers = [scaled(cover, scale) for cover in artwork.covers]
    rim = covers[0].difference(offset(covers[0], -config.border_mm))
    layers = []
    for index, thread in enumerate(artwork.threads):
        outline, cover = scaled(artwork.outlines[index], scale), covers[index]
        pieces = [_classify(area, cover, rim, config) for area in _extended(outline, cover, config.overlap_mm)]
        layers.append(Layer(thread, outline, covers[index + 1], pieces))
    return layers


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


def _classify(area: Area, cover: Area, rim: Area, config: StitchConfig) -> Piece:
    widest = config.max_satin_mm
    # A ground that is narrow only because details lie on it is still a fill.
    ground = offset(offset(area, widest / 2), 0.05 - widest / 2).intersection(cover)
    broad = _broad_parts(ground, widest)
    if not broad.intersects(area):
        return Piece(area, [], [area], [])
    limbs = shapely.MultiPolygon([rest for rest in parts(ground.difference(broad), 1.0) if _is_limb(rest, broad)])
    body = area.difference(offset(limbs, 0.02))
    strokes = parts(offset(limbs, 0.6).intersection(area), _SPECK_MM2)
    return Piece(area, parts(body, _SPECK_MM2), strokes, parts(body.intersection(rim), 2 * config.border_mm**2))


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
