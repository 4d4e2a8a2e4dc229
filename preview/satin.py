"""Lay satin stitches across a narrow shape. Places and directions are complex numbers, x + iy."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..imaging.masks import Region
from ..support.libraries import cv2, ndimage
from .geometry import at


@dataclass(frozen=True)
class Stitches:
    middle: NDArray
    direction: NDArray
    reach: NDArray
    """Half the length."""

    def __getitem__(self, chosen: NDArray | list[int]) -> "Stitches":
        return Stitches(self.middle[chosen], self.direction[chosen], self.reach[chosen])

    def ends(self) -> list:
        """For each, two points in whole pixels."""
        ends = self.middle[:, None] + (self.direction * self.reach)[:, None] * (-1, 1)
        return np.dstack([ends.real, ends.imag]).round().astype(int).tolist()


def lay_stitches(area: Region, depth: NDArray, pitch: float) -> Stitches:
    """True cross-sections of the shape, a thread apart. There are none in junctions, tips and round blobs."""
    widest = float(depth.max())
    outlines = cv2.findContours(area.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
    needles = [_needle_points(outline[:, 0] @ (1, 1j), pitch, widest) for outline in outlines]
    starts, normals = (np.concatenate(values) for values in zip(*needles, strict=True))
    chords = _shortest_chords(area, starts, normals, 2.6 * widest + 2)
    return _spaced(chords[chords.reach < 1.2 * at(depth, chords.middle) + 0.7], area.shape, pitch)


def nearest_stitch(stitches: Stitches, shape: tuple[int, ...]) -> NDArray:
    """For each pixel, the number of the closest stitch."""
    drawn = np.full(shape, -1, np.int32)
    for number, (start, end) in enumerate(stitches.ends()):
        cv2.line(drawn, start, end, (number,))
    _, closest = cv2.distanceTransformWithLabels(
        (drawn < 0).view(np.uint8), cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
    )
    return drawn[drawn >= 0].take(np.asarray(closest, np.int32) - 1)


def _needle_points(outline: NDArray, pitch: float, widest: float) -> tuple[NDArray, NDArray]:
    """Points a thread apart along a closed outline, and the inward normal at each."""
    close, smooth = (
        ndimage.gaussian_filter1d(outline, sigma, mode="wrap") for sigma in (1.2, max(0.6 * widest, pitch))
    )
    along = np.cumsum(np.abs(close - np.roll(close, 1)))
    places = np.arange(along[0], along[-1], pitch)
    tangents = np.interp(places, along, np.roll(smooth, -1) - np.roll(smooth, 1))
    return np.interp(places, along, close), -1j * np.exp(1j * np.angle(tangents))


def _shortest_chords(area: Region, starts: NDArray, normals: NDArray, longest: float) -> Stitches:
    """Where a shape tapers, a stitch leans from the normal towards the nearer part of the far side."""
    steps = np.arange(1.5, longest + 2, dtype=np.float32)
    leans = np.array([-0.4, -0.2, 0, 0.2, 0.4])
    rays = starts[:, None, None] + (normals[:, None] * np.exp(1j * leans))[..., None] * steps
    inside = at(np.pad(area, 1), rays + (1 + 1j))
    inside[..., -1] = False
    lengths = steps[inside.argmin(axis=2)]
    shortest = lengths.min(axis=1)
    weights = np.exp((shortest[:, None] - lengths) / (0.04 * shortest[:, None] + 1))
    directions = normals * np.exp(0.6j * (weights @ leans) / weights.sum(axis=1))
    return Stitches(starts + directions * (shortest - 1) / 2, directions, shortest / 2)


def _spaced(stitches: Stitches, shape: tuple[int, ...], pitch: float) -> Stitches:
    """Each side of a column offers the same stitches, and junctions offer crossing ones; the first to come stay."""
    taken, kept = np.full(shape, -1, np.int32), []
    probes = stitches.middle[:, None] + (stitches.direction * stitches.reach)[:, None] * (0, -0.7, -0.35, 0.35, 0.7)
    pixels, directions = at(np.arange(taken.size).reshape(shape), probes), stitches.direction.tolist()
    for number, (start, end) in enumerate(stitches.ends()):
        middle, *others = taken.take(pixels[number]).tolist()
        if middle < 0 and all(n < 0 or abs((directions[n] / directions[number]).real) > 0.85 for n in others):
            cv2.line(taken, start, end, (number,), max(2, int(0.9 * pitch)))
            kept.append(number)
    return stitches[np.array(kept, int)]
