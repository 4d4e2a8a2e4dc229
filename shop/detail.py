"""The fine detail of a design: thin lines, narrow gaps and lettering. All lengths are in its pixels."""

from collections.abc import Iterator

import numpy as np

from ..embroidery.artwork.reader import Artwork
from ..embroidery.shapes import Area, box_sides, offset, opened, parts, shapely
from ..embroidery.stitches.pens import lines_of, pens_of
from ..support.parallel import each

_LONGEST_TIP = 6  # in units of the limit: a corner or a taper may be thinner than the limit for this long
_LEAST_LETTERS = 4
_TEXTURE = 0.01  # of the design's side: smaller marks are no lettering
_JOINED = 2.2  # a letter is at most this many times as long as it is wide, unless it is a plain bar


def too_fine(artwork: Artwork, line: float, gap: float) -> tuple[list[Area], list[Area]]:
    """Lines thinner than `line`, and gaps narrower than `gap`: bare cloth, or a ground between later stitches."""

    def of_thread(index: int) -> tuple[list[Area], list[Area]]:
        own, later = parts(artwork.outlines[index].simplify(0.1 * gap)), artwork.covers[index + 1]
        thin = [(fault, _lies_between(fault, later)) for part in own for fault in _too_thin(part, line)]
        gaps = [narrow for fault, is_gap in thin if is_gap for narrow in _too_thin(fault, gap)]
        return [fault for fault, is_gap in thin if not is_gap], gaps

    found = each(of_thread, range(len(artwork.threads)))
    cover = artwork.covers[0].simplify(0.1 * gap)
    cloth = [
        fault for part in parts(cover.envelope.buffer(4 * gap).difference(cover)) for fault in _too_thin(part, gap)
    ]
    return [fault for lines, _ in found for fault in lines], cloth + [fault for _, gaps in found for fault in gaps]


def lettering(artwork: Artwork) -> Iterator[tuple[float, list[Area]]]:
    """The height and the letters of each line of text, sewn or left bare in a ground."""
    holes = [shapely.Polygon(ring) for part in parts(artwork.covers[0]) for ring in part.interiors]
    for shapes in filter(None, [*map(parts, artwork.outlines), holes]):
        areas, lines = np.array(shapes, object), lines_of(shapes, same_size=2.2)
        for line in np.flatnonzero(np.bincount(lines) >= _LEAST_LETTERS):
            own = areas[lines == line]
            long, short = np.abs([box_sides(letter) for letter in own]).T
            is_bent = shapely.area(own) < 0.8 * shapely.area(shapely.convex_hull(own))
            is_letter = is_bent & (long < _JOINED * short) & (pens_of(own) < 0.3 * long)
            if is_letter.mean() >= 0.5 and long.max() > _TEXTURE * max(artwork.labels.shape):
                yield float(np.percentile(long[is_letter], 75)), list(own)


def _lies_between(fault: Area, later: Area) -> bool:
    if later.is_empty:
        return False
    around = shapely.segmentize(offset(fault, 1.5).boundary, 4)
    shapely.prepare(later)
    return bool(shapely.contains_xy(later, shapely.get_coordinates(around)).mean() > 0.55)


def _too_thin(part: Area, limit: float) -> list[Area]:
    """The stretches narrower than `limit`: a whole piece, a neck between two wider parts, or a long tip."""
    wide = opened(part, limit)
    if wide.is_empty:
        return [part]
    faults = []
    for rest in parts(part.difference(wide), 0.1 * limit**2):
        reach = rest.length / 2 / limit
        if reach > _LONGEST_TIP + 1 or (reach > 2.5 and _is_neck(rest, wide, limit)):
            faults.append(rest)
    return faults


def _is_neck(rest: Area, wide: Area, limit: float) -> bool:
    grown = offset(rest, 0.02 * limit)
    return len(parts(shapely.clip_by_rect(wide, *grown.bounds).buffer(0).intersection(grown))) > 1
