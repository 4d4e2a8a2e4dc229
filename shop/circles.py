"""Finding smooth round things by their outlines, whether they are lighter, darker or only of another hue."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ..imaging.filters import blur, length
from ..imaging.geometry import Shape, scaled_shape
from ..support.libraries import LazyModule, cv2

spatial = LazyModule("scipy.spatial", "scipy")

SMALLEST_RADIUS = 4.0
BATCH = 2000
_WORKING_RADIUS = 6.5  # each octave is searched at the scale at which its smallest radius is this
_STEPS = 5
_RAYS = np.exp(2j * np.pi * np.arange(32) / 32).astype(np.complex64)
_REACH = np.linspace(0.75, 1.25, 21, dtype=np.float32)
_FACE = np.array([0.42, 0.55, 0.68], np.float32)
_FAINT_EDGE = 1.2  # in Lab units per pixel


def find_circles(lab: NDArray, smallest: float, largest: float, least_score: float) -> NDArray:
    """Rows of x, y, radius and score, in pixels from the corner. The score is about the share of outline seen."""
    found, radius = [np.empty((0, 4))], smallest / 1.1
    while radius < largest * 1.1:
        shape = scaled_shape(lab.shape, max(lab.shape[:2]) * _WORKING_RADIUS / radius)
        if min(shape) < 2 * _WORKING_RADIUS:
            break
        edges, across, down = _edges(lab, shape), lab.shape[1] / shape[1], lab.shape[0] / shape[0]
        guesses = np.vstack(list(_guesses(edges, 0.8 * least_score)))
        for start in range(0, len(guesses), BATCH):
            circles = _fitted(edges, guesses[start : start + BATCH])
            if (likely := circles[:, 3] > 0.7 * least_score).any():
                circles = _fitted(edges, circles[likely])
            found.append((circles + np.array([0.5, 0.5, 0, 0])) * [across, down, (across + down) / 2, 1])
        radius *= 2
    circles = np.vstack(found)
    sized = (circles[:, 2] >= 0.9 * smallest) & (circles[:, 2] <= 1.07 * largest)
    return _apart(circles[sized & (circles[:, 3] >= least_score)])


def rings(picture: NDArray, circles: NDArray, reach: NDArray) -> NDArray:
    """Circles × rays × reach × channels, sampled at these multiples of each radius."""
    points = (circles[:, 0] + 1j * circles[:, 1])[:, None, None] + circles[:, 2, None, None] * _RAYS[:, None] * reach
    x, y = (part.reshape(len(circles), -1).astype(np.float32) for part in (points.real, points.imag))
    return cv2.remap(picture, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE).reshape(*points.shape, -1)


def _edges(lab: NDArray, shape: Shape) -> NDArray:
    """At `shape`: the edges' strength, the cosine and sine of twice their angle, and roughness with finer detail."""
    method = cv2.INTER_AREA if shape[0] < len(lab) else cv2.INTER_CUBIC
    level = cv2.resize(lab, shape[::-1], interpolation=method)
    finer = cv2.resize(lab[..., 0] ** 2, shape[::-1], interpolation=method) - level[..., 0] ** 2
    across, down = (cv2.Scharr(blur(level, 0.55), cv2.CV_32F, x, 1 - x, scale=1 / 32) for x in (1, 0))
    xx, yy, xy = (np.einsum("...c,...c->...", a, b) for a, b in ((across, across), (down, down), (across, down)))
    weight = 1 / (xx + yy + _FAINT_EDGE**2)
    return np.dstack([np.sqrt(xx + yy), (xx - yy) * weight, 2 * xy * weight, np.sqrt(xx + yy + finer.clip(0))])


def _guesses(edges: NDArray, least: float) -> Iterator[NDArray]:
    """Centres that the edges on a ring all face. With doubled angles, straight stitches cancel out."""
    cosine, sine = (np.ascontiguousarray(edges[..., channel]) for channel in (1, 2))
    for radius in _WORKING_RADIUS * 2 ** (np.arange(_STEPS) / _STEPS):
        y, x = np.indices((2 * int(radius + 2) + 1,) * 2) - int(radius + 2)
        ring = np.exp(-((np.hypot(x, y) - radius) ** 2) / 1.2)
        kernel = ring / ring.sum() * np.exp(2j * np.arctan2(y, x))
        score = cv2.filter2D(cosine, -1, kernel.real) + cv2.filter2D(sine, -1, kernel.imag)
        rows, columns = np.nonzero((score > least) & (score == cv2.dilate(score, np.ones((5, 5), np.uint8))))
        yield np.column_stack([columns, rows, np.full(len(rows), radius)])


def _fitted(edges: NDArray, circles: NDArray) -> NDArray:
    """Move each circle onto the outline that its rays meet, and score how well they agree with it."""
    reach, seen = _outline(edges, circles)
    basis = np.column_stack([_RAYS.real, _RAYS.imag, np.ones(len(_RAYS))])
    miss = reach - 1
    for tolerance in (0.15, 0.1, 0.07):
        weighted = basis.T * (seen * np.exp(-((miss / tolerance) ** 2) / 2))[:, None]
        shift = np.linalg.solve(weighted @ basis + 0.05 * np.eye(3), weighted @ (reach - 1)[..., None])[..., 0]
        miss = reach - 1 - shift @ basis.T
    score = (seen * np.exp(-((miss / 0.07) ** 2) / 2)).mean(axis=1)
    return np.column_stack([circles[:, :3] + shift * circles[:, 2:3], score])


def _outline(edges: NDArray, circles: NDArray) -> tuple[NDArray, NDArray]:
    """Where each ray meets an edge, and 0 to 1 for how squarely it does so after crossing a smooth face."""
    strength, cosine, sine, _ = np.moveaxis(rings(edges, circles, _REACH), -1, 0)
    facing = (cosine * (_RAYS**2).real[:, None] + sine * (_RAYS**2).imag[:, None]).clip(0, 1)
    peaks = (strength * facing * np.exp(-(((_REACH - 1) / 0.3) ** 2) / 2)).argmax(axis=2)
    strength, facing = (np.take_along_axis(values, peaks[..., None], 2)[..., 0] for values in (strength, facing))
    roughness = rings(edges, circles, _FACE)[..., 3].mean(axis=2)
    smooth = (1.5 - 1.8 * roughness / (strength.clip(0) + 0.1)).clip(0, 1)
    return _REACH[peaks], facing * smooth * (peaks > 0) * (peaks < len(_REACH) - 1)


def _apart(circles: NDArray) -> NDArray:
    """Of circles that overlap much, the clearest; a sequin wins over its own hole or gleam."""
    if not len(circles):
        return circles
    circles = circles[np.argsort(-circles[:, 3] * circles[:, 2] ** 0.25)]
    tree, kept = spatial.cKDTree(circles[:, :2]), np.ones(len(circles), bool)
    widest = circles[:, 2].max()
    for index, circle in enumerate(circles):
        if kept[index]:
            near = np.array(tree.query_ball_point(circle[:2], widest))
            close = length(circles[near, :2] - circle[:2]) < 0.95 * np.maximum(circles[near, 2], circle[2])
            kept[near[close & (near > index)]] = False
    return circles[kept]
