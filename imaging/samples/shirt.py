"""A T-shirt laid flat, drawn as a relief of folds and seams and then lit."""

import numpy as np
from numpy.typing import NDArray
from PIL import ImageColor

from ...support.libraries import cv2
from ..color import from_linear, to_linear
from ..filters import blur, from_bytes
from ..geometry import resize
from ..masks import composite
from ..types import Mask, Picture
from .shapes import arc

_SIDE = 1536
_LIGHT = np.array([-0.5, -0.55, 0.67], np.float32)
_TABLE = (0.9, 0.89, 0.87)

# Curves on the left half, as start, steering point and end; the right half mirrors them.
_OUTLINE = (
    ((0.5, 0.108), (0.44, 0.108), (0.402, 0.085)),
    ((0.402, 0.085), (0.32, 0.115), (0.235, 0.15)),
    ((0.235, 0.15), (0.16, 0.19), (0.045, 0.35)),
    ((0.045, 0.35), (0.1, 0.405), (0.178, 0.44)),
    ((0.178, 0.44), (0.205, 0.41), (0.228, 0.375)),
    ((0.228, 0.375), (0.243, 0.62), (0.222, 0.905)),
    ((0.222, 0.905), (0.36, 0.925), (0.5, 0.922)),
)
_NECK = ((0.402, 0.085), (0.415, 0.18), (0.5, 0.18))
_COLLAR = ((0.38, 0.093), (0.395, 0.202), (0.5, 0.202))
_SEAMS = (_COLLAR, ((0.5, 0.129), (0.45, 0.129), (0.41, 0.113)), ((0.235, 0.15), (0.275, 0.27), (0.228, 0.375)))
_HEMS = (((0.06, 0.33), (0.115, 0.385), (0.193, 0.421)), ((0.224, 0.882), (0.36, 0.902), (0.5, 0.899)))
# Each fold's curve, half width and steepness.
_FOLDS = (
    (((0.21, 0.35), (0.3, 0.41), (0.42, 0.58)), 0.013, 0.75),
    (((0.22, 0.39), (0.28, 0.3), (0.3, 0.19)), 0.008, 0.6),
    (((0.22, 0.39), (0.16, 0.33), (0.14, 0.24)), 0.008, 0.8),
    (((0.23, 0.34), (0.2, 0.28), (0.21, 0.19)), 0.006, 0.6),
    (((0.79, 0.36), (0.68, 0.43), (0.5, 0.63)), 0.016, 0.7),
    (((0.78, 0.39), (0.72, 0.5), (0.69, 0.66)), 0.008, 0.6),
    (((0.77, 0.38), (0.85, 0.34), (0.88, 0.26)), 0.009, 0.8),
    (((0.78, 0.35), (0.8, 0.28), (0.785, 0.19)), 0.006, 0.6),
    (((0.73, 0.15), (0.66, 0.3), (0.5, 0.44)), 0.016, 0.5),
    (((0.33, 0.13), (0.35, 0.28), (0.45, 0.42)), 0.018, 0.35),
    (((0.22, 0.6), (0.36, 0.66), (0.57, 0.83)), 0.017, 0.6),
    (((0.79, 0.66), (0.66, 0.72), (0.56, 0.72)), 0.008, 0.55),
    (((0.29, 0.7), (0.33, 0.83), (0.31, 1.05)), 0.012, 0.7),
    (((0.62, 0.74), (0.68, 0.85), (0.68, 1.05)), 0.014, 0.7),
    (((0.42, 0.78), (0.47, 0.88), (0.46, 1.02)), 0.008, 0.5),
)


def sample_garment(size: int = _SIDE, color: str = "#b4c4d2", seed: int = 0) -> Picture:
    """The front of a T-shirt on a plain table."""
    random = np.random.default_rng(seed)
    shirt, inside = _filled(*_OUTLINE), _filled(_OUTLINE[0], _NECK)
    light = _lit(_folds(random) + _tailoring(shirt, inside)) * _knit(random)
    light *= 1 - inside * (0.22 + 0.9 * blur(shirt - inside, 9)) * 0.9
    cloth = to_linear(from_bytes(np.array(ImageColor.getrgb(color)))) * light[..., None]
    shade = 0.3 * blur(np.roll(shirt, (5, 4), (0, 1)), 4) + 0.25 * _soft(np.roll(shirt, (14, 11), (0, 1)), 16)
    picture = composite(cloth, shirt, (1 - shade)[..., None] * _TABLE)
    return resize(from_linear(_rumpled(picture, random)), (size, size))


def _mirrored(*curves: tuple) -> NDArray:
    half = np.vstack([arc(*points) for points in curves])
    return np.vstack([half, half[::-1] * (-1, 1) + (1, 0)])


def _fixed(points: NDArray) -> NDArray:
    return np.round(points * _SIDE * 16).astype(np.int32)


def _filled(*curves: tuple) -> Mask:
    canvas = np.zeros((_SIDE, _SIDE), np.uint8)
    return from_bytes(cv2.fillPoly(canvas, [_fixed(_mirrored(*curves))], (255,), cv2.LINE_AA, 4))


def _lines(curves: tuple, drop: float = 0) -> Mask:
    halves = [half for points in curves for half in np.split(_fixed(_mirrored(points) + np.array([0, drop])), 2)]
    return from_bytes(cv2.polylines(np.zeros((_SIDE, _SIDE), np.uint8), halves, False, (255,), 1, cv2.LINE_AA, 4))


def _noise(random: np.random.Generator, rows: int, columns: int, side: int = _SIDE) -> NDArray:
    return cv2.resize(random.standard_normal((rows, columns), np.float32), (side, side), interpolation=cv2.INTER_CUBIC)


def _soft(values: Mask, sigma: float) -> NDArray:
    small = blur(values[2::4, 2::4], sigma / 4)
    return cv2.resize(small, (_SIDE, _SIDE), interpolation=cv2.INTER_CUBIC)


def _folds(random: np.random.Generator) -> NDArray:
    """Height in pixels: the listed folds, small creases between them and a gentle swell."""
    side = _SIDE // 3
    y, x = np.indices((side, side), np.float32) / side
    points = x + 1j * y + 0.003 * (_noise(random, 12, 12, side) + 1j * _noise(random, 12, 12, side))
    height = 0.0035 * _noise(random, 7, 10, side) + 0.0004 * _noise(random, 22, 34, side)
    for curve, width, steepness in (*_FOLDS, *(_crease(random) for _ in range(36))):
        height += _ridge(points, curve, width) * width * steepness * 1.9
    return cv2.resize(height * _SIDE, (_SIDE, _SIDE), interpolation=cv2.INTER_CUBIC)


def _crease(random: np.random.Generator) -> tuple[tuple, float, float]:
    middle, angle = random.uniform(0.1, 0.9, 2), random.normal(0, 0.5)
    reach = random.uniform(0.04, 0.1) * np.array([np.sin(angle + 2.5 * (0.5 - middle[0])), np.cos(angle)])
    curve = (middle - reach, middle + random.normal(0, 0.012, 2), middle + reach)
    return curve, random.uniform(0.003, 0.007), random.uniform(0.08, 0.3)


def _ridge(points: NDArray, curve: tuple, width: float) -> Mask:
    """1 on the crest, which fades towards both ends; one flank is steeper than the other."""
    start, steer, end = (complex(*point) for point in curve)
    local, bend = (points - start) / np.complex64(end - start), ((steer - start) / (end - start)).imag
    along = local.real.clip(0, 1)
    across = (local.imag - 2 * bend * along * (1 - along)) * abs(end - start) / width
    across *= np.where(across > 0, np.float32(1), np.float32(0.55))
    return np.sin(np.pi * along) ** 2 / (1 + across * across / 2) ** 2


def _tailoring(shirt: Mask, inside: Mask) -> Mask:
    """Height in pixels: rounded edges, the ribbed collar, seams and twin-needle hems."""
    collar = (_filled(_OUTLINE[0], _COLLAR) - inside).clip(0, 1)
    y, x = np.indices(shirt.shape, np.float32) / _SIDE
    ribs = np.sin(210 * np.arctan2(x - 0.5, y - 0.07))
    seams = blur(_lines(_SEAMS), 1.4)
    gathers = blur(seams, 5) * np.sin(330 * y + 3 * np.sin(90 * y))
    hems = blur(_lines(_HEMS) + _lines(_HEMS, 0.005), 0.8) * (1 + 0.4 * np.sin(1700 * x))
    edges = 14 * _soft(shirt, 12) + 5 * blur(shirt - inside, 2.5)
    return edges + blur(collar, 1.5) * (1.5 + 0.13 * ribs) - 4 * seams + 5 * gathers - 0.8 * hems


def _lit(height: Mask) -> Mask:
    down, across = np.gradient(height)
    facing = (_LIGHT[2] - _LIGHT[0] * across - _LIGHT[1] * down) / np.sqrt(1 + across**2 + down**2)
    hollow = (height - _soft(height, 14)).clip(None, 0)
    return (0.26 + 1.1 * facing.clip(0)) * (1 + 0.035 * hollow)


def _knit(random: np.random.Generator) -> Mask:
    wales, heather = _noise(random, _SIDE // 3, _SIDE), _noise(random, _SIDE, _SIDE // 7)
    falloff = np.linspace(1.03, 0.94, _SIDE, dtype=np.float32)
    return (1 + 0.028 * wales + 0.022 * heather) * np.outer(falloff, falloff)


def _rumpled(picture: Picture, random: np.random.Generator) -> NDArray:
    """No laid-out shirt is symmetric."""
    y, x = (axis + 3.5 * _noise(random, 9, 9) + _noise(random, 24, 24) for axis in np.indices((_SIDE,) * 2, np.float32))
    return cv2.remap(picture, x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
