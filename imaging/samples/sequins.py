"""Sequins and beads on cloth, with their true places, and a second logo."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageColor, ImageDraw

from ..filters import blur, from_bytes
from ..masks import composite
from ..types import Picture
from .shapes import CANVAS, ellipse, finish, pixels


class Disc(NamedTuple):
    """In pixels, from the picture's top left corner."""

    x: float
    y: float
    radius: float
    color: str
    bead: bool = False


def sample_sequins(size: int = 1024, seed: int = 0) -> Picture:
    """A round patch of sequins with a border of beads, on linen."""
    random = np.random.default_rng(seed)
    weave = blur(random.standard_normal((size, size)), 0.8)
    cloth = (1 + 0.07 * weave)[..., None] * np.array([0.85, 0.82, 0.76], np.float32)
    distance = np.hypot(*(np.indices((size, size), np.float32) + 0.5 - size / 2))
    felt = composite(cloth * np.array([0.2, 0.15, 0.3], np.float32), (0.412 * size - distance).clip(0, 1), cloth)
    return sew_discs(felt, sample_discs(size), random)


def sample_discs(size: int = 1024) -> list[Disc]:
    rings = [(0.0, 1, 0.017, "#e8c04a", False)]
    rings += [(0.0345 * n, int(6.2 * n), 0.0168, "#e8c04a" if n < 5 else "#d03c78", False) for n in range(1, 11)]
    rings += [(0.375, 96, 0.012, "#2f9fb4", True), (0.399, 102, 0.012, "#2f9fb4", True)]
    return [
        Disc(size * (0.5 + reach * np.cos(angle)), size * (0.5 + reach * np.sin(angle)), size * radius, color, bead)
        for reach, count, radius, color, bead in rings
        for angle in np.linspace(0, 2 * np.pi, count, endpoint=False) + 40 * reach
    ]


def sew_discs(cloth: Picture, discs: Iterable[Disc], random: np.random.Generator) -> Picture:
    """Later discs lie over earlier ones."""
    picture = cloth.copy()
    for disc in discs:
        reach = 1.5 * disc.radius + 2
        window = tuple(slice(max(0, int(middle - reach)), int(middle + reach)) for middle in (disc.y, disc.x))
        y, x = np.indices(picture[window].shape[:2]) + 0.5
        points = ((x + window[1].start - disc.x) + 1j * (y + window[0].start - disc.y)) / disc.radius
        ground = picture[window] * (1 - 0.45 * ((1.15 - abs(points - 0.08 - 0.1j)) * 4).clip(0, 1))[..., None]
        colour = from_bytes(np.array(ImageColor.getrgb(disc.color)))
        face = _bead(points, colour) if disc.bead else _sequin(points, colour, disc.radius, random)
        picture[window] = composite(face, ((1 - abs(points)) * disc.radius + 0.5).clip(0, 1), ground)
    return picture.clip(0, 1)


def _bead(points: NDArray, colour: NDArray) -> NDArray:
    facing = np.sqrt((1 - abs(points) ** 2).clip(0)) * 0.8 - 0.4 * (points.real + points.imag)
    gleam = np.exp(-(abs(points + 0.3 + 0.3j) ** 2) / 0.03)
    return colour * (0.62 + 0.42 * facing.clip(0))[..., None] + 0.5 * gleam[..., None]


def _sequin(points: NDArray, colour: NDArray, radius: float, random: np.random.Generator) -> NDArray:
    """A tilted mirror with a hole, and the stitch that holds it."""
    turned = points * np.exp(2j * np.pi * random.random())
    glint = random.random() ** 4 * np.exp(-((turned.imag - 0.3) ** 2) / 0.25)
    face = colour * (random.uniform(0.85, 1.1) + 0.12 * turned.imag)[..., None] + 0.45 * glint[..., None]
    hole = ((0.2 - abs(points)) * radius + 0.5).clip(0, 1)
    stitch = ((0.05 - abs(turned.imag)) * radius + 0.5).clip(0, 1) * (turned.real > 0)
    return face * ((1 - 0.75 * hole) * (1 - 0.3 * stitch))[..., None]


def sample_badge(size: int = 1024) -> Picture:
    """A star on a roundel, on white."""
    canvas = Image.new("RGB", (CANVAS, CANVAS), "white")
    draw = ImageDraw.Draw(canvas)
    for radius, color in ((0.42, "#1d3461"), (0.37, "#f4ead5"), (0.33, "#c8323c")):
        draw.polygon(pixels(ellipse(0.5, 0.5, radius, radius)), color)
    tips = np.tile([0.29, 0.125], 5) * np.exp(1j * np.pi * (np.arange(10) / 5 - 0.5))
    draw.polygon(pixels(np.column_stack([tips.real, tips.imag]) + 0.5), "#f6c445")
    return finish(canvas, size)
