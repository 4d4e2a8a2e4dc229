"""Sew the parts onto a canvas, each over the last."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..imaging.filters import blur
from ..imaging.geometry import Shape, resize
from ..imaging.masks import depth_in, distance_to, erode
from ..imaging.types import Mask, Picture
from ..support.libraries import cv2
from .geometry import at
from .parts import Part
from .sheets import LIGHT
from .threads import Threads, fill_threads, satin_threads

_UNDERLAP = 1.0  # threads by which a part runs on beneath later ones, so that no cloth shows between them
_CONTACT_SHADOW = 2.5


def cast_shadow(cover: Mask, height: float) -> NDArray:
    """The soft shadow of something `height` pixels above the ground."""
    offset = np.array([[1, 0, height * LIGHT.real], [0, 1, height * LIGHT.imag]], np.float32)
    return cv2.warpAffine(blur(cover, height), offset, cover.shape[::-1], borderMode=cv2.BORDER_REPLICATE)


class Canvas:
    """Thread colour and shade are kept apart, so that each part's mean colour can be set at the end."""

    def __init__(self, design: Picture, parts: Sequence[Part], pitch: float, seed: int) -> None:
        self._design, self._pitch, self._random = design, pitch, np.random.default_rng(seed)
        self.colour = design.copy()
        self.shade = np.zeros(design.shape[:2], np.float32)
        self.owner = np.zeros(design.shape[:2], np.int32)
        """The number, from 1, of the part on top."""
        for number, part in enumerate(parts, 1):
            self.owner[part.window][part.area] = number
        self._turn = np.where(erode(self.owner > 0, 2), self.owner, 0)
        self.cover = (self._turn > 0).astype(np.float32)
        for number, part in enumerate(parts, 1):
            self._sew(part, number)

    def shrink(self, shape: Shape) -> None:
        """Scale down before dyeing, and give back the contrast that averaging takes from fine threads."""
        zoom, size = shape[0] / len(self.cover), (shape[1], shape[0])
        planes: NDArray = np.dstack([self.colour, self.shade / zoom**0.4]) * self.cover[..., None]
        self.cover = resize(self.cover, shape)
        planes = cv2.resize(planes, size, interpolation=cv2.INTER_AREA) / np.maximum(self.cover, 1e-6)[..., None]
        self.colour, self.shade = planes[..., :3].clip(0, 1).astype(np.float32), planes[..., 3].astype(np.float32)
        self.owner = np.asarray(cv2.resize(self.owner, size, interpolation=cv2.INTER_NEAREST_EXACT), np.int32)

    def _sew(self, part: Part, number: int) -> None:
        depth, pitch = depth_in(part.area), self._pitch
        outside = distance_to(part.area)
        distance = np.where(part.area, depth - 0.5, 0.5 - outside)
        pixels = np.nonzero(outside < _UNDERLAP * pitch)
        places = (pixels[1] + 1j * pixels[0]).astype(np.complex64)
        threads = (
            satin_threads(part, depth, places, pitch, number, self._random)
            if part.satin
            else fill_threads(part, places, pitch, number, self._random)
        )
        inward = _gradient(blur(distance, 0.5 * pitch), pixels)
        inset = np.maximum(blur(distance, 0.8)[pixels], distance[pixels] - 0.3) + pitch * threads.overshoot + 0.15
        alpha = np.maximum((inset + 0.5).clip(0, 1), self._turn[part.window][pixels] > number)
        colour = self._thread_colours(part, places, threads, inward * (1.5 - distance[pixels]).clip(0))
        self._lay(part, number, pixels, alpha, colour, threads.relief + _rounding(threads, inset, inward))

    def _thread_colours(self, part: Part, places: NDArray, threads: Threads, way_in: NDArray) -> NDArray:
        """Colour is drawn out along each thread, which blends gradients stitch by stitch."""
        slid = places + threads.direction * threads.overshoot * np.float32(4 * self._pitch)
        sources = np.where(at(part.area, slid), slid, places + way_in)
        design, own = self._design[part.window], at(part.area, sources)
        colours = at(design, sources)
        colours[~own] = np.median(colours[own][::5] if own.any() else design[part.area], axis=0)
        return colours

    def _lay(self, part: Part, number: int, pixels: tuple, alpha: NDArray, colour: NDArray, shade: NDArray) -> None:
        colours, shades, cover = self.colour[part.window], self.shade[part.window], self.cover[part.window]
        layer = np.zeros(part.area.shape, np.float32)
        layer[pixels] = alpha
        shades -= _CONTACT_SHADOW * cast_shadow(layer, 0.6 * self._pitch)
        cover[pixels] = covered = alpha + cover[pixels] * (1 - alpha)
        share = alpha / np.maximum(covered, 1e-6)
        shades[pixels] += share * (shade - shades[pixels])
        colours[pixels] += share[:, None] * (colour - colours[pixels])
        self.owner[part.window][pixels[0][share > 0.5], pixels[1][share > 0.5]] = number


def _gradient(plane: NDArray, pixels: tuple) -> NDArray:
    across, down = (cv2.Sobel(plane, cv2.CV_32F, x, 1 - x, scale=1 / 8)[pixels] for x in (1, 0))
    return across + np.complex64(1j) * down


def _rounding(threads: Threads, inset: NDArray, inward: NDArray) -> NDArray:
    """The part as a cushion: lit on one side, dark where threads dive in, with a band of sheen across the threads."""
    fall = (1 - inset / threads.shoulder).clip(0, 1)
    slope = inward * fall
    lit = (slope / LIGHT).real
    tilt, facing = (slope / threads.direction).real, (LIGHT / threads.direction).real
    sheen = np.exp(-np.square((tilt - 0.3 * facing) / 0.28)) * (0.5 + 0.7 * facing**2)
    return 1.1 * lit - 1.3 * np.square(np.square(fall)) + threads.gloss * sheen * (1 + 0.3 * threads.relief)
