"""An embroidered patch on cloth, drawn stitch by stitch."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from PIL import ImageColor

from ...support.libraries import cv2
from ..filters import blur, from_bytes
from ..geometry import resize
from ..masks import composite
from ..types import Picture
from .shapes import curve, ellipse

Stitch: TypeAlias = tuple[complex, complex]
"""The two needle holes, in pixels."""

_SIDE = 1280
_PITCH = 7.0  # from one thread to the next
_LIGHT = np.exp(1j * np.radians(50))
_SUBPIXEL_BITS = 3
# A thread is these strokes on top of each other: inset from its ends, width, shade and gloss.
_STROKES = ((0, 1.15, 0.55, 0), (0.025, 0.7, 0.8, 0), (0.1, 0.5, 0.97, 0.05), (0.3, 0.25, 1, 0.3))


def sample_reference(size: int = 1024, seed: int = 0) -> Picture:
    """A flower patch with fill stitches, satin petals and a satin border, on cloth."""
    random = np.random.default_rng(seed)
    picture = _cloth(random)
    for layer in _flower_layers():
        picture = _sew(picture, layer, random)
    falloff = np.linspace(1.03, 0.95, _SIDE, dtype=np.float32)
    return resize((picture * np.outer(falloff, falloff)[..., None]).clip(0, 1), (size, size))


def _flower_layers() -> Iterator[list[tuple[Iterable[Stitch], str]]]:
    rim = ellipse(0.5, 0.5, 0.39, 0.39)
    leaf = curve((0.5, 0.79), (0.53, 0.62), (0.73, 0.64), (0.68, 0.8))
    stem = np.linspace((0.5, 0.5), (0.5, 0.83))
    yield [(_fill(rim, 25, longest=46), "#2482a6")]
    yield [
        (_satin(stem, 30), "#4c9e48"),
        (_fill(leaf, 100), "#74c961"),
        (_fill(leaf * (-1, 1) + (1, 0), 80), "#74c961"),
    ]
    yield [*((_petal(angle), "#ff9a90") for angle in np.arange(22.5, 360, 45)), (_satin(rim, 54), "#fbc038")]
    yield [(_fill(ellipse(0.5, 0.41, 0.066, 0.066), 120, longest=34), "#ffdf60")]


def _petal(angle: float) -> Iterator[Stitch]:
    turn = np.radians(angle)
    return _fill(ellipse(0.5 + 0.135 * np.cos(turn), 0.41 + 0.135 * np.sin(turn), 0.085, 0.049, turn), angle + 90)


def _fill(outline: NDArray, angle: float, longest: float = 1000) -> Iterator[Stitch]:
    """Parallel rows across a convex outline, their needle holes staggered from row to row."""
    turn = np.exp(1j * np.radians(angle))
    points = (outline @ [1, 1j]) * _SIDE / turn
    start, end = points, np.roll(points, -1)
    for row, y in enumerate(np.arange(points.imag.min() + _PITCH / 2, points.imag.max(), _PITCH)):
        crossing = (start.imag <= y) != (end.imag <= y)
        step = (end - start)[crossing]
        xs = start.real[crossing] + (y - start.imag[crossing]) * step.real / step.imag
        holes = (np.arange(-_SIDE * 2, _SIDE * 2, longest) + row * 0.4 % 1 * longest) if longest < 1000 else xs[:0]
        holes = (np.r_[xs.min(), holes[(holes > xs.min()) & (holes < xs.max())], xs.max()] + 1j * y) * turn
        yield from pairwise(holes)


def _satin(path: NDArray, width: float) -> Iterator[Stitch]:
    """Threads laid side by side across a path."""
    points = (path @ [1, 1j]) * _SIDE
    along = np.r_[0, np.cumsum(np.abs(np.diff(points)))]
    middles = np.interp(np.arange(0, along[-1], 0.9 * _PITCH), along, points)
    across = np.exp(1j * (np.angle(np.gradient(middles)) + 1.45)) * width / 2
    return zip(middles - across, middles + across, strict=True)


def _sew(picture: Picture, layer: list[tuple[Iterable[Stitch], str]], random: np.random.Generator) -> Picture:
    threads, cover = np.zeros((_SIDE, _SIDE, 3), np.uint8), np.zeros((_SIDE, _SIDE), np.uint8)
    for stitches, colour in layer:
        for start, end in stitches:
            start, end = np.array([start, end]) + random.normal(0, 0.7, (2, 2)) @ [1, 1j]
            _thread(threads, start, end, np.array(ImageColor.getrgb(colour)) * random.normal(1, 0.045), random)
            _line(cover, start, end, (255,), _PITCH + 1)
    alpha = from_bytes(cover)
    fibres = 1 + 0.16 * blur(random.standard_normal(alpha.shape), 0.8)
    shadow = 1 - 0.6 * np.roll(blur(alpha, 5), (5, 4), axis=(0, 1))
    return composite(from_bytes(threads) * fibres[..., None], alpha, picture * shadow[..., None])


def _thread(canvas: NDArray, start: complex, end: complex, colour: NDArray, random: np.random.Generator) -> None:
    """Dark at its sides and where it dives into the cloth; shiny on top, most when it lies across the light."""
    sheen = np.sin(np.angle((end - start) / _LIGHT)) ** 2
    for inset, width, shade, gloss in _STROKES:
        step = (end - start) * inset * random.uniform(0.6, 1.4)
        tone = colour * shade + (255 - colour) * gloss * (0.3 + sheen)
        _line(canvas, start + step, end - step, tone.tolist(), width * _PITCH)


def _line(canvas: NDArray, start: complex, end: complex, colour: Iterable[float], width: float) -> None:
    first, last = ((round(p.real * 2**_SUBPIXEL_BITS), round(p.imag * 2**_SUBPIXEL_BITS)) for p in (start, end))
    cv2.line(canvas, first, last, tuple(colour), max(1, round(width) - 1), cv2.LINE_AA, _SUBPIXEL_BITS)


def _cloth(random: np.random.Generator) -> Picture:
    """Plain-woven linen, each thread a little lighter or darker along its length."""
    y, x = np.indices((_SIDE, _SIDE), np.float32)
    weave = np.sin(x * 0.9) * np.sin(y * 0.9)
    noise = random.standard_normal((2, _SIDE, _SIDE), np.float32)
    slubs = cv2.blur(noise[0], (41, 2)) + cv2.blur(noise[1], (2, 41))
    return ((1 + 0.05 * weave + 0.17 * slubs)[..., None] * np.array([0.84, 0.8, 0.73])).astype(np.float32)
