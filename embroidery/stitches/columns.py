"""The satin columns of a narrow shape: pairs of rails with rungs between them, joined at junctions."""

from dataclasses import dataclass, replace
from itertools import combinations, pairwise

import numpy as np
from numpy.typing import NDArray

from ..shapes import Area, Points
from .cells import Cells
from .paths import unit
from .rails import Rails

EXIT = -1
"""The place where a trip must start and end."""

_NEAR_END = 6  # rungs
_TUCK_MM = 0.5  # how far a column that ends at a junction runs on beneath the one that passes through


@dataclass(frozen=True, eq=False)
class Column:
    """Closely spaced rungs from `left` to `right`, between two places that other columns may share."""

    left: Points
    right: Points
    places: tuple[int, ...]
    tucked: tuple[bool, bool] = (False, False)

    @property
    def centre(self) -> Points:
        return (self.left + self.right) / 2

    @property
    def widths(self) -> NDArray:
        return np.abs(self.right - self.left)

    def reversed(self) -> "Column":
        return Column(self.right[::-1], self.left[::-1], self.places[::-1], self.tucked[::-1])


def find_columns(area: Area) -> list[Column]:
    """Columns that together cover the area; none if it is a dot with no length to follow."""
    cells = Cells(area)
    passes = {entry: out for cell in cells.loops for pair in _pass(cells, cell) for entry, out in (pair, pair[::-1])}
    columns: list[Column] = []
    seen: set[int] = set()
    for mouth in sorted(cells.twins, key=passes.__contains__):  # strokes with ends first, then rings
        if mouth not in seen:
            stroke = [mouth]
            while (onward := passes.get(cells.twins[stroke[-1]], mouth)) != mouth:
                stroke.append(onward)
            seen.update(stroke, (cells.twins[edge] for edge in stroke))
            columns += _columns_of(cells, stroke + [mouth] * (mouth in passes), ring=mouth in passes)
    return columns


def cut_near(columns: list[Column], point: complex) -> list[Column]:
    """The same stitches, with the place EXIT at the rung nearest to a point."""
    gaps = [np.minimum(np.abs(column.left - point), np.abs(column.right - point)) for column in columns]
    nearest = int(np.argmin([own.min() for own in gaps]))
    column, at, others = columns[nearest], int(gaps[nearest].argmin()), columns[:nearest] + columns[nearest + 1 :]
    (start, end), (head, tail) = column.places, column.tucked
    if min(at, len(column.left) - 1 - at) < _NEAR_END:
        place = start if at < _NEAR_END else end
        return [replace(own, places=tuple(EXIT if at == place else at for at in own.places)) for own in columns]
    before = Column(column.left[: at + 1], column.right[: at + 1], (start, EXIT), (head, False))
    return [*others, before, Column(column.left[at:], column.right[at:], (EXIT, end), (False, tail))]


def _pass(cells: Cells, cell: int) -> list[tuple[int, int]]:
    """The two mouths that one column joins: at a junction, the pair most in line and alike in width."""
    mouths = cells.mouths(cell)
    if len(mouths) < 3:
        return list(combinations(mouths, 2))
    headings = {mouth: cells.heading(mouth) for mouth in mouths}
    widest = max(map(cells.width, mouths))

    def merit(pair: tuple[int, int]) -> float:
        return min(map(cells.width, pair)) / widest - (headings[pair[0]] * headings[pair[1]].conjugate()).real

    return [max(combinations(mouths, 2), key=merit)]


def _columns_of(cells: Cells, stroke: list[int], ring: bool) -> list[Column]:
    """One stroke's rungs, cut at each junction so that branches can be sewn on the way."""
    first, last = stroke[0], cells.twins[stroke[-1]]
    entries = [cells.twins[mouth] for mouth in stroke[:-1]]
    rails, tucked = (
        _rails(cells, stroke),
        [not ring and len(cells.mouths(cells.owners[edge])) > 1 for edge in (first, last)],
    )
    if not ring:
        rails = _ended(_ended(rails, cells, last, tucked[1]).reversed(), cells, first, tucked[0]).reversed()
    left, right = rails.rungs()
    stops = [(0, cells.owners[first])]
    for entry, out in zip(entries[: -1 if ring else None], stroke[1:], strict=False):
        if len(cells.mouths(cells.owners[entry])) > 2:
            gaps = np.abs(left + right - cells.middle(entry) - cells.middle(out))[stops[-1][0] :]
            stops.append((stops[-1][0] + int(gaps.argmin()), cells.owners[entry]))
    stops.append((len(left) - 1, cells.owners[first if ring else last]))
    return [
        Column(
            left[a : b + 1], right[a : b + 1], (start, end), (tucked[0] and a == 0, tucked[1] and b == len(left) - 1)
        )
        for (a, start), (b, end) in pairwise(stops)
    ]


def _rails(cells: Cells, stroke: list[int]) -> Rails:
    """The outline to each side of a stroke's chords."""
    left, right, chords = [stroke[0]], [cells.twins[stroke[0]]], [(0, 0)]
    for mouth, out in pairwise(stroke):
        left += cells.edges(out, cells.twins[mouth])[-2::-1]
        right += cells.edges(cells.twins[mouth], out)[1:]
        chords.append((len(left) - 1, len(right) - 1))
    return Rails.of(cells.ends_of(left), cells.ends_of(right), np.array(chords))


def _ended(rails: Rails, cells: Cells, entry: int, tucked: bool) -> Rails:
    """Beyond a stroke's last chord: a short way into a junction, up to a straight cut, or in parallel to its tip."""
    cap, heading = cells.side(entry, entry)[::-1], -cells.heading(entry)
    if tucked:
        return rails.continued(cap[:1] + _TUCK_MM * heading, cap[-1:] + _TUCK_MM * heading)
    if squared := rails.squared_off(cap):
        return squared
    heights = (cap / heading).real
    levels = np.linspace(min(heights[0], heights[-1]), heights.max() - 0.12, 12)[1:]
    sides = ((cap, heights), (cap[::-1], heights[::-1]))
    rising = ((path, np.maximum.accumulate(height) + 1e-6 * np.arange(len(path))) for path, height in sides)
    return rails.continued(*(np.interp(levels, height, path) for path, height in rising))


def advance(column: Column) -> NDArray:
    """How far the faster rail has moved at each rung, measured square to the stitches."""
    across = unit(column.right - column.left)[1:].conj()
    steps = [np.diff(rail) * across for rail in (column.left, column.right)]
    return np.concatenate(
        [[0], np.max([np.maximum(abs(step.imag), 0.4 * abs(step)) for step in steps], axis=0).cumsum()]
    )
