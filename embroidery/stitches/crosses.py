"""Cross stitch on one grid. The thread moves only along the arms of crosses, and every top arm leans the same way."""

from collections.abc import Iterator

import numpy as np

from ..shapes import Area, Points, shapely
from ..style import CROSS_MM

_DOWN, _UP = 0.5 + 0.5j, 0.5 - 0.5j  # from a cell's middle to the ends of its top arm and of its lower one


def cell_size(extent: complex) -> complex:
    """The nearest to the usual size at which whole crosses span the artwork."""
    return complex(*(side / max(1, round(side / CROSS_MM)) for side in (extent.real, extent.imag)))


def cross_paths(area: Area, cell: complex) -> Iterator[Points]:
    """One round trip for each group of touching cells whose middles lie in the area."""
    left, top, right, bottom = np.divide(area.bounds, (cell.real, cell.imag) * 2).astype(int)
    rows, columns = np.mgrid[top : bottom + 1, left : right + 1]
    inside = shapely.contains_xy(area, (columns + 0.5) * cell.real, (rows + 0.5) * cell.imag)
    waiting = dict.fromkeys((columns + 0.5 + 1j * (rows + 0.5))[inside].tolist())
    while waiting:
        path = np.array(_round_trip(next(iter(waiting)) - _DOWN, waiting))
        yield path.real * cell.real + 1j * path.imag * cell.imag


def _round_trip(start: complex, waiting: dict[complex, None]) -> list[complex]:
    """A cross is entered and left by its top arm. At each of its corners, the crosses that begin there go first."""
    path, ahead = [], [start]
    while ahead:
        path.append(entry := ahead.pop())
        for middle in (entry + _DOWN, entry - _DOWN):
            if middle in waiting:
                del waiting[middle]
                lower = [middle + _UP, middle - _UP, middle + _UP]
                ahead += [entry, 2 * middle - entry, entry, middle, *lower, middle]
                break
    return path
