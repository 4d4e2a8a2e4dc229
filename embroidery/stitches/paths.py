"""Lines of needle points, in mm."""

import numpy as np
from numpy.typing import NDArray

from ..shapes import Points, shapely, to_pairs, to_points

RUN_MM = 2.5
SHORTEST_MM = 0.3

_LOCK_MM = 0.7
_FULL_PULL_MM = 12.0


def distances(path: Points) -> NDArray:
    """How far along the path each point is."""
    return np.concatenate([[0], np.abs(np.diff(path)).cumsum()])


def along(path: Points, where: NDArray) -> Points:
    return np.interp(where, distances(path), path)


def unit(vectors: Points) -> Points:
    return vectors / np.maximum(np.abs(vectors), 1e-9)


def pull(spans: NDArray, pull_mm: float) -> NDArray:
    """How far to overshoot each end of a row. Cloth draws in by a share of the row, so short rows need less."""
    return pull_mm * np.minimum(spans / _FULL_PULL_MM, 1)


def split(path: Points, longest: float) -> Points:
    """Divide each step that is longer than `longest` evenly."""
    counts = np.ceil(np.abs(np.diff(path)) / longest).clip(1).astype(int)
    marks = np.concatenate([[0], counts.cumsum()])
    return np.interp(np.arange(marks[-1] + 1), marks, path)


def running(path: Points, tolerance: float = 0.12) -> Points:
    """Running stitch that keeps within `tolerance` of the path, so stitches shorten on curves."""
    if len(path) < 2:
        return path
    return split(to_points(shapely.simplify(shapely.linestrings(to_pairs(path)), tolerance)), RUN_MM)


def tripled(path: Points) -> Points:
    """Bean stitch: forth, back and forth again, which is bold enough to draw with."""
    return np.append(np.stack([path[:-1], path[1:], path[:-1]], axis=1), path[-1])


def on_grid(path: Points) -> Points:
    """Round to the machine's 0.1 mm, and leave out stitches so short that they would cut the thread."""
    kept: list[complex] = []
    for point in path.round(1).tolist():
        if not kept or abs(point - kept[-1]) > SHORTEST_MM + 0.01:
            kept.append(point)
    return np.array(kept)


def locked(path: Points) -> Points:
    """Tie on and off with small stitches back and forth along the first and the last stitch, where they hide."""

    def tie(end: complex, inner: complex) -> list[complex]:
        step = inner if abs(inner - end) < 1.6 * _LOCK_MM else end + (inner - end) / abs(inner - end) * _LOCK_MM
        return [end, step, end, step]

    return on_grid(np.concatenate([tie(path[0], path[1]), path[1:-1], tie(path[-1], path[-2]), path[-1:]]))
