"""Lines of needle points, in mm."""

import numpy as np
from numpy.typing import NDArray

from ..shapes import Points, shapely, to_pairs, to_points

RUN_MM = 2.5
SHORTEST_MM = 0.3
LONGEST_MM = 6.7
"""Stitches over 7 mm snag. This leaves room for the machine's grid."""

_LOCK_MM = 0.7
_SNAGS_MM = 6.95


def distances(path: Points) -> NDArray:
    """How far along the path each point is."""
    covered = np.zeros(len(path))
    np.abs(path[1:] - path[:-1]).cumsum(out=covered[1:])
    return covered


def along(path: Points, where: NDArray) -> Points:
    return np.interp(where, distances(path), path)


def unit(vectors: Points) -> Points:
    return vectors / np.maximum(np.abs(vectors), 1e-9)


def split(path: Points, longest: float) -> Points:
    """Divide each step that is longer than `longest` evenly."""
    counts = np.ceil(np.abs(np.diff(path)) / longest).clip(1).astype(int)
    marks = np.concatenate([[0], counts.cumsum()])
    return np.interp(np.arange(marks[-1] + 1), marks, path)


def break_long(points: Points) -> Points:
    """Pin down stitches that would snag, at staggered places so that no groove forms."""
    long = np.flatnonzero(np.abs(np.diff(points)) > LONGEST_MM)
    pins = points[long] + np.diff(points)[long] * np.array([0.35, 0.45, 0.65, 0.55, 0.5])[long % 5]
    return split(np.insert(points, long + 1, pins), LONGEST_MM)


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
    return split(np.array(kept), _SNAGS_MM).round(1)


def locked(path: Points) -> Points:
    """Tie on and off with small stitches back and forth along the first and the last stitch, where they hide."""

    def tie(end: complex, inner: complex) -> list[complex]:
        step = inner if abs(inner - end) < 1.6 * _LOCK_MM else end + (inner - end) / abs(inner - end) * _LOCK_MM
        return [end, step, end, step]

    return on_grid(np.concatenate([tie(path[0], path[1]), path[1:-1], tie(path[-1], path[-2]), path[-1:]]))
