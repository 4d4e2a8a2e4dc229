"""A picture as evidence of flat colours: which pixels are pure, and how far each may be off.

A colour here is four numbers out of 255: red, green and blue as seen on white, and opacity. The allowances were
fitted to one half of the logos of benchmarks/artwork.py.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ...imaging.masks import Region
from ...support.libraries import cv2

CLEAR = np.array([255, 255, 255, 0], np.float32)

_TO_SIGNALS = np.array(
    [[0.299, -0.1687, 0.5, 0], [0.587, -0.3313, -0.4187, 0], [0.114, 0.5, -0.0813, 0], [0, 0, 0, 0.5]], np.float32
)
_STRONG_EDGE = 40
_EVEN, _LEAST_SLACK = 4, 2.5
_NEAR, _BLOCK = 7, 25  # how far blur spreads an edge, and how far compression does


def signals(colours: NDArray) -> NDArray:
    """Luma, two chromas and half the opacity, since compression treats each in its own way."""
    return colours.astype(np.float32) @ _TO_SIGNALS


@dataclass(frozen=True, eq=False)
class Pixels:
    colours: NDArray
    """Height × width × 4 bytes."""
    steps: NDArray
    """How much the colour changes across each pixel."""
    noise: float
    """The ripple beside edges, which is 0 in a lossless file."""
    is_halved: bool
    """Whether chroma was kept at half size, as in most JPEG and WebP files."""

    @classmethod
    def of(cls, colours: NDArray) -> "Pixels":
        steps = _widest(_spread(colours, 3))
        edges = (steps > min(_STRONG_EDGE, steps.max() // 2)).view(np.uint8)
        beside = steps[cv2.dilate(edges, square(_NEAR)) > cv2.dilate(edges, square(3))]
        beside = np.append(beside[:: 1 + len(beside) // 20_000], 0)
        is_lossy = np.mean((beside > 0) & (beside < 8)) > 0.15 or np.mean(beside > 0) > 0.8
        noise = max(float(np.percentile(beside, 40)), 2) * bool(is_lossy)
        if noise and (sharp := _with_sharp_chroma(colours)) is not None:
            return cls(sharp, _widest(_spread(sharp, 3)), noise, True)
        return cls(colours, steps, noise, False)

    @cached_property
    def flat(self) -> Region:
        """Like all their neighbours, and so no mix."""
        return self.steps <= int(_EVEN + 2.5 * self.noise)

    @property
    def peaks(self) -> Region:
        """Not part-way between their neighbours, as the middle of a thin line is not."""
        low, high = (step(self.colours, square(3)) for step in (cv2.erode, cv2.dilate))
        between = cv2.min(cv2.subtract(self.colours, low), cv2.subtract(high, self.colours))
        return (_widest(between) <= int(_EVEN + self.noise)) & ~self.flat

    def at(self, places: NDArray) -> NDArray:
        return _taken(self.colours, places)

    def around(self, places: NDArray) -> NDArray:
        return _taken(self._means, places)

    def pooled(self, places: NDArray) -> tuple[NDArray, NDArray]:
        """The colours and slack of flat pixels. Amid others, their mean is surer than any one."""
        seen, slack = self.at(places), self.slack(places)
        if self.noise:
            deep = cv2.erode(self.flat.view(np.uint8), square(5)).ravel()[places] > 0
            seen[deep], slack[deep] = self.around(places[deep]), np.maximum(0.6 * slack[deep], _LEAST_SLACK)
        return seen, slack

    def slack(self, places: NDArray) -> NDArray:
        """How far each signal of these pixels may be from the truth. Errors grow with the contrast nearby."""
        near, far = (_taken(spread, places).astype(np.float32) for spread in self._contrasts)
        near_hue, far_hue = (np.maximum(contrast[:, 1], contrast[:, 2]) for contrast in (near, far))
        luma, chroma = _LEAST_SLACK + 0.03 * near[:, 0], _LEAST_SLACK + 0.03 * near_hue
        if self.noise:
            luma += 0.015 * near[:, 0] + 0.7 * (self.noise + 4) * np.minimum(far[:, 0] / _STRONG_EDGE, 1)
            chroma += 1 + (0.21 if self.is_halved else 0.07) * near_hue + 0.085 * far_hue
        return np.stack([luma, chroma, chroma, _EVEN + 0.1 * near[:, 3]], axis=1)

    @cached_property
    def _means(self) -> NDArray:
        return cv2.blur(self.colours, (5, 5))

    @cached_property
    def _contrasts(self) -> tuple[NDArray, NDArray]:
        planes = cv2.transform(self.colours, np.hstack([_TO_SIGNALS.T, [[0], [128], [128], [0]]]))
        near = _spread(planes, _NEAR)
        return near, _spread(planes, _BLOCK) if self.noise else near


def sharpness(colours: NDArray) -> float:
    """About 1 if edges are a pixel wide, and less in a picture that was blurred or enlarged."""
    luma = cv2.cvtColor(colours, cv2.COLOR_RGBA2GRAY)
    near, far = _spread(luma, 3), _spread(luma, 9)
    at = np.flatnonzero((far > 2 * _STRONG_EDGE) & (near == cv2.dilate(near, square(3))) & (near > far // 5))
    return float(np.percentile(near.ravel()[at] / far.ravel()[at], 70)) / 0.95 if len(at) else 1.0


def square(side: int) -> NDArray:
    return np.ones((side, side), np.uint8)


def _taken(planes: NDArray, places: NDArray) -> NDArray:
    return planes.view(np.uint32).ravel()[places].view(np.uint8).reshape(-1, 4)


def _spread(planes: NDArray, side: int) -> NDArray:
    return cv2.morphologyEx(planes, cv2.MORPH_GRADIENT, square(side))


def _widest(planes: NDArray) -> NDArray:
    red, green, blue, opacity = cv2.split(planes)
    return cv2.max(cv2.max(red, green), cv2.max(blue, opacity))


def _with_sharp_chroma(colours: NDArray) -> NDArray | None:
    """Where two colours mix, chroma follows luma, which gives its detail back. None if it has not lost any."""

    def soft(plane: NDArray) -> NDArray:
        return cv2.GaussianBlur(plane, (5, 5), 0.8)

    def mean(plane: NDArray) -> NDArray:
        return cv2.blur(plane, (5, 5))

    luma, *chromas = (plane.astype(np.float32) for plane in cv2.split(cv2.cvtColor(colours, cv2.COLOR_RGB2YCrCb)))
    blurred = soft(luma)
    level = mean(blurred)
    detail = (luma - blurred) / (mean(blurred * blurred) - level * level + 14)
    missing = [(mean(chroma * blurred) - mean(chroma) * level) * detail for chroma in chromas]
    present = sum(np.vdot(chroma - soft(chroma), own) for chroma, own in zip(chromas, missing, strict=True))
    if present > 0.6 * sum(np.vdot(own, own) for own in missing):
        return None
    planes = cv2.merge([cv2.convertScaleAbs(plane.clip(0)) for plane in (luma, *map(np.add, chromas, missing))])
    return cv2.merge([*cv2.split(cv2.cvtColor(planes, cv2.COLOR_YCrCb2RGB)), cv2.extractChannel(colours, 3)])
