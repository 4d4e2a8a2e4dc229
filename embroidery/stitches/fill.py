"""A fill of rows side by side."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from ..shapes import Area, Points, offset, parts, rings
from ..style import Holes, Style
from .config import StitchConfig
from .holes import holes_of, staggered
from .needle import Needle
from .paths import break_long, running, split
from .plan import Grain

_UNDERLAY_INSET_MM = 0.8
_UNDERLAY_STITCH_MM = 4.0
_UNDERLAY_HOLES = staggered(_UNDERLAY_STITCH_MM)
_CLEAR_OF_EDGE_MM = 0.6

Row = tuple[int, float, float]
"""Its number, and where it starts and ends."""


@dataclass(eq=False)
class _Section:
    """Rows that can be sewn to and fro without a break, and the sections that go on above and below them."""

    rows: list[Row]
    above: list["_Section"] = field(default_factory=list)
    below: list["_Section"] = field(default_factory=list)


@dataclass(frozen=True)
class Rows:
    grain: Grain
    spacing: float
    holes: Holes
    stitch: float
    pull_mm: float = 0.0
    unbroken: float = 0.0
    """A row up to this long is one stitch, which makes it satin."""

    def place(self, along: float, row: float) -> complex:
        """Along and across the grain."""
        return complex(along, row * self.spacing)


def sew_fill(
    needle: Needle, area: Area, grain: Grain, goal: complex, style: Style, config: StitchConfig, satin: bool = False
) -> None:
    """Sew underlay and top stitches, ending near `goal`. With `satin`, each row is one stitch where it can be."""
    if config.underlay:
        for inner in parts(offset(area, -_UNDERLAY_INSET_MM), 1.0):
            _walk_edges(needle, inner)
            for turn in config.cloth_kind.underlay_turns if inner.area > 20 else ():
                turned = Grain(grain.direction * np.exp(1j * np.radians(turn)))
                across = Rows(turned, config.cloth_kind.underlay_mm, _UNDERLAY_HOLES, _UNDERLAY_STITCH_MM)
                for path, _ in _sections_in_order(inner, across, needle.position):
                    needle.sew(path)
    unbroken = satin * (config.max_satin_mm + 0.5)
    top = Rows(grain, config.spacing_mm / 2, holes_of(style), style.stitch_mm, config.pull, unbroken)
    for path, outline in _sections_in_order(area, top, goal):
        needle.sew(path, is_detail=satin)
        needle.finish([outline])


def _walk_edges(needle: Needle, area: Area) -> None:
    loops = [running(ring, 0.25)[:-1] for ring in rings(area)]
    while loops:
        loop = loops.pop(int(np.argmin([np.abs(loop - needle.position).min() for loop in loops])))
        loop = np.roll(loop, -int(np.abs(loop - needle.position).argmin()))
        needle.sew(np.append(loop, loop[0]))


def _sections_in_order(area: Area, rows: Rows, goal: complex) -> Iterator[tuple[Points, Points]]:
    """Each section's stitches and outline. Dead ends come first, so the way on always lies over unsewn ground."""
    waiting, goal = _divide(_scan(area, rows)), complex(rows.grain.straighten(np.array(goal)))
    while waiting:
        # Ending at a free edge lets the thread leave without crossing the fill.
        exits = [(section, down) for section in waiting for down in (False, True) if not _beyond(section, down)]
        last, down = min(exits, key=lambda item: abs(_end_of(item[0], item[1], rows) - goal))
        order = _dead_ends_first(last, down)
        for section, downwards, parent in order:
            yield _stitch(section, downwards, parent, rows), _outline(section, rows)
        done = {section for section, _, _ in order}
        waiting = [section for section in waiting if section not in done]


def _beyond(section: _Section, down: bool) -> list[_Section]:
    return section.below if down else section.above


def _end_of(section: _Section, down: bool, rows: Rows) -> complex:
    number, start, end = section.rows[-1 if down else 0]
    return rows.place((start + end) / 2, number)


def _dead_ends_first(last: _Section, down: bool) -> list[tuple[_Section, bool, _Section | None]]:
    """A tree from `last`, in reverse: each section with its direction and the section that it is sewn towards."""
    order: list[tuple[_Section, bool, _Section | None]] = []
    stack: list[tuple[_Section, bool, _Section | None]] = [(last, down, None)]
    seen = {last}
    while stack:
        order.append(stack.pop())
        section, down, _ = order[-1]
        for side in (down, not down):
            fresh = [other for other in _beyond(section, side) if other not in seen]
            seen.update(fresh)
            stack += [(other, not side, section) for other in fresh]
    return order[::-1]


def _scan(area: Area, rows: Rows) -> list[Row]:
    """Where each row enters and leaves the area."""
    loops = [rows.grain.straighten(split(ring, 1) if rows.grain.curvature else ring) for ring in rings(area)]
    starts, ends = np.concatenate([loop[:-1] for loop in loops]), np.concatenate([loop[1:] for loop in loops])
    first, last = np.sort(np.ceil(np.array([starts.imag, ends.imag]) / rows.spacing).astype(int), axis=0)
    edges = np.repeat(np.arange(len(starts)), last - first)
    numbers = first[edges] + np.arange(len(edges)) - np.searchsorted(edges, edges)
    steps = (ends - starts)[edges]
    crossings = starts.real[edges] + (numbers * rows.spacing - starts.imag[edges]) * steps.real / steps.imag
    order = np.lexsort((crossings, numbers))
    left, right = crossings[order].reshape(-1, 2).T
    return list(zip(numbers[order][::2].tolist(), left.tolist(), right.tolist(), strict=True))


def _divide(scanned: list[Row]) -> list[_Section]:
    by_number: dict[int, list[Row]] = {}
    for row in scanned:
        by_number.setdefault(row[0], []).append(row)

    def touching(row: Row, step: int) -> list[Row]:
        return [
            other for other in by_number.get(row[0] + step, []) if other[1] < row[2] + 0.3 and row[1] < other[2] + 0.3
        ]

    owners: dict[Row, _Section] = {}
    for row in scanned:
        above = touching(row, -1)
        if len(above) == 1 and len(touching(above[0], 1)) == 1:
            owners[row] = owners[above[0]]
            owners[row].rows.append(row)
        else:
            owners[row] = _Section([row], [owners[other] for other in above])
            for other in above:
                owners[other].below.append(owners[row])
    return list(dict.fromkeys(owners.values()))


def _stitch(section: _Section, down: bool, parent: _Section | None, rows: Rows) -> Points:
    ordered = section.rows if down else section.rows[::-1]
    points: list[complex] = []
    for number, start, end in ordered:
        stops = [start - rows.pull_mm, *_inner_stops(number, start, end, rows), end + rows.pull_mm][
            :: -1 if number % 2 else 1
        ]
        row = [rows.place(stop, number) for stop in stops]
        points += row[1:] if points and abs(row[0] - points[-1]) < _CLEAR_OF_EDGE_MM else row
    if parent:
        points += _towards(parent, down, number, stops[-1], rows)
    longest = max(rows.stitch + 2 * _CLEAR_OF_EDGE_MM + 1, rows.unbroken + 1.5)
    return break_long(split(rows.grain.bend(np.array(points)), longest))


def _inner_stops(number: int, start: float, end: float, rows: Rows) -> list[float]:
    if end - start <= max(rows.unbroken, rows.stitch):
        return []
    number = round(number * rows.spacing / (rows.holes.pitch or rows.spacing))
    return rows.holes.between(number, start + _CLEAR_OF_EDGE_MM, end - _CLEAR_OF_EDGE_MM)


def _towards(parent: _Section, down: bool, number: int, stop: float, rows: Rows) -> list[complex]:
    """Run back along the last row, where one more thread does not show, to where the next section joins it."""
    next_number, start, end = parent.rows[0 if down else -1]
    inset = min(1.0, (end - start) / 2)
    joint = min(max(stop, start + inset), end - inset)
    stops = _inner_stops(number + 2, min(stop, joint), max(stop, joint), rows)[:: 1 if stop < joint else -1]
    return [*(rows.place(along, number) for along in stops), rows.place(joint, next_number)]


def _outline(section: _Section, rows: Rows) -> Points:
    left = [rows.place(start, number) for number, start, _ in section.rows]
    loop = np.array(left + [rows.place(end, number) for number, _, end in section.rows[::-1]] + left[:1])
    return rows.grain.bend(split(loop, 2) if rows.grain.curvature else loop)
