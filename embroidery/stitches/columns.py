"""The satin columns of a narrow shape: pairs of rails with rungs between them, joined at junctions."""

from dataclasses import dataclass
from itertools import combinations, pairwise

import numpy as np
from numpy.typing import NDArray

from ...support.libraries import ndimage
from ..shapes import Area, Points
from .cells import Cells
from .paths import along, distances, unit

_STEP_MM = 0.1
_TUCK_MM = 0.5  # how far a column that ends at a junction runs on beneath the one that passes through

Rails = tuple[Points, Points]


@dataclass(frozen=True, eq=False)
class Column:
    """Closely spaced rungs from `left` to `right`, between two places that other columns may share."""

    left: Points
    right: Points
    places: tuple[int, int]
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
    pieces = [
        (cells.side(out, entry)[::-1], cells.side(entry, out)) for entry, out in zip(entries, stroke[1:], strict=True)
    ]
    tucked = [not ring and len(cells.mouths(cells.owners[edge])) > 1 for edge in (first, last)]
    head, tail = ([] if ring else _end(cells, *end) for end in zip((first, last), tucked, strict=True))
    pieces = [(right[::-1], left[::-1]) for left, right in head[::-1]] + pieces + tail
    left, right, progress, marks = _rungs(pieces)
    stops = [(0, cells.owners[first])]
    for index, entry in enumerate(entries[: -1 if ring else None], len(head)):
        if len(cells.mouths(cells.owners[entry])) > 2:
            stops.append((int(np.abs(progress - marks[index : index + 2].mean()).argmin()), cells.owners[entry]))
    stops.append((len(left) - 1, cells.owners[first if ring else last]))
    return [
        Column(
            left[a : b + 1], right[a : b + 1], (start, end), (tucked[0] and a == 0, tucked[1] and b == len(left) - 1)
        )
        for (a, start), (b, end) in pairwise(stops)
    ]


def _end(cells: Cells, entry: int, tucked: bool) -> list[Rails]:
    """The rails beyond a stroke's last chord: a short way into a junction, or parallel rungs up to its tip."""
    outline, heading = cells.side(entry, entry), -cells.heading(entry)
    if tucked:
        return [(outline[-1] + np.array([0, _TUCK_MM]) * heading, outline[0] + np.array([0, _TUCK_MM]) * heading)]
    heights = (outline / heading).real
    levels = np.linspace(min(heights[0], heights[-1]), heights.max() - 0.12, 8)[1:]
    rails = []
    for path, height in ((outline[::-1], heights[::-1]), (outline, heights)):
        rising = np.maximum.accumulate(height) + 1e-6 * np.arange(len(path))
        rails.append(np.append(path[0], np.interp(levels, rising, path)))
    return [(rails[0][index : index + 2], rails[1][index : index + 2]) for index in range(len(levels))]


def _rungs(pieces: list[Rails]) -> tuple[Points, Points, NDArray, NDArray]:
    """Evenly spaced rungs, how far along each is, and how far along each piece starts.

    The lead of one rail over the other is smoothed, so stitches turn gradually round a corner instead of snapping.
    """
    rails = [np.concatenate([piece[side] for piece in pieces]) for side in (0, 1)]
    ends = [np.cumsum([0, *(len(piece[side]) for piece in pieces)]).clip(1) - 1 for side in (0, 1)]
    left, right = (distances(rail)[end] for rail, end in zip(rails, ends, strict=True))
    marks = (left + right) / 2
    progress = np.linspace(0, marks[-1], int(marks[-1] / _STEP_MM) + 2)
    width = np.median(np.abs(rails[0][ends[0]] - rails[1][ends[1]]))
    sigma = max(0.5 * width, 0.4) / _STEP_MM
    margin = int(4 * sigma) + 1
    lead = np.pad(np.interp(progress, marks, (left - right) / 2), margin, "reflect", reflect_type="odd")
    lead = ndimage.gaussian_filter1d(lead, sigma)[margin:-margin]
    return along(rails[0], progress + lead), along(rails[1], progress - lead), progress, marks


def advance(column: Column) -> NDArray:
    """How far the faster rail has moved at each rung, measured square to the stitches."""
    across = unit(column.right - column.left)[1:].conj()
    steps = [np.diff(rail) * across for rail in (column.left, column.right)]
    return np.concatenate(
        [[0], np.max([np.maximum(abs(step.imag), 0.4 * abs(step)) for step in steps], axis=0).cumsum()]
    )
