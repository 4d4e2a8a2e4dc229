"""What the synthetic media share: the tones to be shown, noise, and strokes. Lengths are pixels of a 512 px sheet."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ...imaging.filters import blur, from_bytes
from ...imaging.types import Mask
from ...support.libraries import cv2
from ..studio.passes import Passes
from ..studio.stage import SPHERE_CENTRE, SPHERE_RADIUS

SHEET = 512

_CENTRE, _RADIUS = complex(*SPHERE_CENTRE) * SHEET, SPHERE_RADIUS * SHEET
_SUBPIXEL_BITS = 4


def ramp(values: NDArray, zero: float, one: float) -> NDArray:
    return ((values - zero) / (one - zero)).clip(0, 1)


def mix(under: NDArray | float, over: NDArray | float, cover: NDArray) -> NDArray:
    return under + (over - under) * cover


class Easel:
    """Points are complex numbers, x + iy. One seed gives all spheres of a medium the same hand."""

    def __init__(self, sphere: Passes, roughness: float, seed: int) -> None:
        self.random = np.random.default_rng(seed)
        self.side = len(sphere.mask)
        self.scale = self.side / SHEET
        self.mask = sphere.mask
        gloss = 1 - roughness / 0.7
        lit = sphere.direct + 0.55 * sphere.bounce
        # Painters show gloss by a darker body, a mirrored floor, and a brighter, harder highlight.
        body = 0.25 - 0.15 * gloss + 0.43 * lit
        self.body = (body + 0.42 * sphere.reflection(roughness)).clip(0, 1)
        self.glint = ramp(sphere.highlight(roughness), 0.14, 0.74) * sphere.mask
        self.floor = 1 - 0.85 * sphere.shade
        self.tone = mix(self.floor, mix(self.body, 1.0, self.glint), self.mask)

    def noise(self, grain: float) -> NDArray:
        """Of deviation 1, in blobs about `grain` wide."""
        cells = min(self.side, round(SHEET / grain) + 2)
        coarse = self.random.standard_normal((cells, cells), np.float32)
        values = cv2.resize(coarse, (self.side, self.side), interpolation=cv2.INTER_CUBIC)
        return values / values.std()

    def streaks(self, angle: float, long: float, wide: float) -> NDArray:
        """Noise drawn out along a line that rises at `angle` degrees."""
        coarse = self.random.standard_normal((round(2 * SHEET / wide), round(2 * SHEET / long)), np.float32)
        flat = cv2.resize(coarse, (2 * self.side,) * 2, interpolation=cv2.INTER_CUBIC)
        turn = cv2.getRotationMatrix2D((self.side, self.side), angle, 1) - [0, 0, self.side / 2]
        values = cv2.warpAffine(flat, turn, (self.side, self.side))
        return values / values.std()

    def wobble(self, plane: NDArray, reach: float, grain: float) -> NDArray:
        """As an unsteady hand would place it."""
        rows, columns = np.indices(plane.shape, np.float32)
        x, y = (axis + self.noise(grain) * np.float32(reach * self.scale) for axis in (columns, rows))
        return cv2.remap(plane.astype(np.float32), x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

    def soften(self, plane: NDArray, sigma: float) -> NDArray:
        return blur(plane, sigma * self.scale)

    def blank(self, level: int = 0) -> NDArray:
        return np.full((self.side, self.side), level, np.uint8)

    def at(self, plane: NDArray, point: complex) -> float:
        row, column = (min(max(int(value * self.scale), 0), self.side - 1) for value in (point.imag, point.real))
        return float(plane[row, column])

    def scatter(self, region: NDArray, count: int) -> NDArray:
        rows, columns = np.nonzero(region)
        picks = (self.random.random(count) * len(rows)).astype(int)
        return (columns[picks] + 1j * rows[picks]) / self.scale

    def stroke(self, canvas: NDArray, path: NDArray, level: float, width: float) -> None:
        points = (np.column_stack([path.real, path.imag]) * self.scale * 2**_SUBPIXEL_BITS).astype(np.int32)
        colour = (255 * min(max(level, 0), 1),)
        cv2.polylines(canvas, [points], False, colour, max(1, round(width * self.scale)), cv2.LINE_AA, _SUBPIXEL_BITS)

    def outline(self, arcs: int, stray: float, width: float) -> Mask:
        """The circle in overlapping arcs, none of them exact."""
        canvas = self.blank()
        for path in self._arcs(arcs, stray):
            self.stroke(canvas, path, 1, width * self.random.uniform(0.6, 1.3))
        return from_bytes(canvas)

    def _arcs(self, count: int, stray: float) -> Iterator[NDArray]:
        for start in np.arange(count) * 2 * np.pi / count:
            radii = _RADIUS + np.linspace(self.random.normal(-1, stray), self.random.normal(-1, stray), 40)
            yield _CENTRE + radii * np.exp(1j * (start + np.linspace(0, self.random.uniform(0.9, 1.6), 40)))
