"""Outlines as points in the unit square."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ..filters import from_bytes
from ..types import Picture

CANVAS = 2048  # drawn large, then scaled down, for smooth outlines


def ellipse(x: float, y: float, rx: float, ry: float, turn: float = 0) -> NDArray:
    around = np.linspace(0, 2 * np.pi, 361)
    points = (rx * np.cos(around) + 1j * ry * np.sin(around)) * np.exp(1j * turn)
    return np.column_stack([x + points.real, y + points.imag])


def arc(*points: tuple[float, float]) -> NDArray:
    """A quadratic Bézier curve."""
    t = np.linspace(0, 1, 48)[:, None]
    return np.hstack([(1 - t) ** 2, 2 * t * (1 - t), t**2]) @ np.array(points)


def curve(*points: tuple[float, float]) -> NDArray:
    """A closed outline; its points lie on it and steer it by turns."""
    ring = [*points, points[0]]
    return np.vstack([arc(*ring[start : start + 3]) for start in range(0, len(points), 2)])


def wave(y: float, left: float, right: float) -> NDArray:
    x = np.linspace(left, right, 400)
    middle = y + 0.016 * np.cos((x - 0.5) * 2 * np.pi / 0.17)
    half = 0.036 * np.sqrt(1 - (1 - np.minimum(x - left, right - x).clip(0, 0.036) / 0.036) ** 2)
    return np.vstack([np.column_stack([x, middle - half]), np.column_stack([x, middle + half])[::-1]])


def pixels(points: NDArray) -> list[float]:
    return (points * CANVAS).ravel().tolist()


def finish(canvas: Image.Image, size: int) -> Picture:
    return from_bytes(np.asarray(canvas.resize((size, size), Image.Resampling.LANCZOS)))
