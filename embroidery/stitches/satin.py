"""Sewing columns: underlay on the way out and satin on the way back, so that a whole network needs no trim."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from ..shapes import Points
from .columns import EXIT, Column, advance
from .config import StitchConfig
from .paths import break_long, running, tripled, unit
from .pens import HAIRLINE_MM

NARROWEST_MM = 0.9  # satin any narrower breaks thread, so it is widened to this
_UNDERLAY_INSET_MM = 0.55
_CROWDED = 0.5


def networks(columns: list[Column], starts: Points) -> Iterator[list[tuple[Column, bool]]]:
    """Round trips from the end nearest to one of `starts`. Each column comes twice: out (False) and back (True)."""
    leaving: dict[int, list[tuple[Column, Column]]] = defaultdict(list)
    for column in columns:
        for way in (column, column.reversed()):
            leaving[way.places[0]].append((column, way))
    for ways in leaving.values():
        ways.sort(key=lambda item: not item[1].tucked[0])  # what is tucked under goes first
    waiting = set(columns)
    while waiting:
        places = [place for place, ways in leaving.items() if ways[0][0] in waiting]
        # A free end is a better place to start and stop than the middle of a junction.
        first = min(places, key=lambda at: np.abs(leaving[at][0][1].centre[0] - starts).min() + 5 * len(leaving[at]))
        yield list(_round_trip(leaving, EXIT if EXIT in places else first, waiting))


def _round_trip(
    leaving: dict[int, list[tuple[Column, Column]]], place: int, waiting: set[Column]
) -> Iterator[tuple[Column, bool]]:
    trail: list[Column] = []
    while True:
        column, way = next((item for item in leaving[place] if item[0] in waiting), (None, None))
        if column and way:
            waiting.remove(column)
            trail.append(way)
            yield way, False
        elif trail:
            way = trail.pop().reversed()
            yield way, True
        else:
            return
        place = way.places[1]


def stitch_trip(trip: list[tuple[Column, bool]], is_fine: bool, config: StitchConfig) -> Points:
    """All in its pen's kind of stitch, but for a column that is far from that pen in width."""
    thinnest_satin = HAIRLINE_MM * (2.2 if is_fine else 0.4)
    paths, exits = [], trip[0][0].centre[:1]
    for column, back in trip:
        is_hairline = np.median(column.widths) < thinnest_satin
        path = running(column.centre) if is_hairline else (_satin if back else _underlay)(column, config)
        # Leave and enter satin by the nearer end of its rung, so that no stitch cuts across finished work.
        choices = 2 if back and not is_hairline else 1
        leave, enter = divmod(int(np.abs(exits[:, None] - path[:choices]).argmin()), choices)
        paths += [np.array([exits[leave], path[enter]]), path]
        exits = path[::-1][:choices]
    return break_long(np.concatenate(paths))


def trace_trip(trip: list[tuple[Column, bool]]) -> Points:
    """Along the middle: running stitch out, and bean stitch back over it."""
    return np.concatenate(
        [tripled(running(column.centre)) if back else running(column.centre) for column, back in trip]
    )


def _rungs_every(column: Column, step: float) -> tuple[Points, Points]:
    """The middles of evenly spaced rungs, and the vectors from there to alternate rails."""
    covered = advance(column)
    stops = np.linspace(0, covered[-1], int(np.ceil(covered[-1] / step)) + 1)
    left, right = np.interp(stops, covered, column.left), np.interp(stops, covered, column.right)
    return (left + right) / 2, (right - left) / 2 * (-1) ** np.arange(len(stops))


def _underlay(column: Column, config: StitchConfig) -> Points:
    if not config.underlay or np.median(column.widths) < config.cloth_kind.zigzag_from_mm:
        return running(column.centre)
    middles, arms = _rungs_every(column, config.cloth_kind.zigzag_step_mm)
    reach = (np.abs(arms) - _UNDERLAY_INSET_MM).clip(0)
    reach[[0, -1]] = 0
    return middles + unit(arms) * reach


def _satin(column: Column, config: StitchConfig) -> Points:
    is_narrow = np.median(column.widths) < NARROWEST_MM  # its holes lie so close that it is sewn more openly
    middles, arms = _rungs_every(column, config.spacing_mm / 2 * (1.25 if is_narrow else 1))
    reach = np.maximum(np.abs(arms) + config.pull, NARROWEST_MM / 2)
    points = middles + unit(arms) * reach
    # On the inside of a bend every other stitch stops short, or the needle would chew a hole there.
    crowded = np.abs(points - np.roll(points, 2)) < _CROWDED * config.spacing_mm
    short = crowded & (np.arange(len(points)) % 4 < 2) & (reach > NARROWEST_MM)
    points = np.where(short, middles + arms * 0.4, points)
    # Full rungs at both ends close the seam with the next column.
    ends = middles[[0, -1]] - (unit(arms) * reach)[[0, -1]]
    return np.concatenate([ends[:1], points, ends[1:]])
