"""What is not embroidery: cloth, wood, prints and hoops, drawn at random."""

import cv2
import numpy as np
from sheen.imaging.filters import blur
from sheen.imaging.masks import composite

from .pieces import random_colour, random_labels


def random_ground(side, random):
    colour = random_colour(random).astype(np.float32)
    shade = random.choice([_weave, _weave, _aida, _twill, _knit, _felt, _wood])(side, random)
    shade = random.uniform(0.01, 0.12) * shade / (shade.std() + 1e-6) + random.uniform(0, 0.1) * _clouds(
        side, 4, random
    )
    tint = _print(side, colour, random) if random.random() < 0.2 else colour
    ground = (tint + shade[..., None] * (0.25 + tint)).clip(0, 1).astype(np.float32)
    return _with_hoop(ground, random) if random.random() < 0.15 else ground


def flat_artwork(side, random):
    return _print(side, np.ones(3) if random.random() < 0.5 else random_colour(random), random)


def _print(side, backdrop, random):
    colours = np.float32([*(random_colour(random) for _ in range(6)), backdrop])
    picture = cv2.resize(colours[random_labels(random)], None, fx=(zoom := random.uniform(0.6, 2.5)), fy=zoom)
    return np.pad(picture, [(0, side), (0, side), (0, 0)], "reflect")[:side, :side]


def _clouds(side, cells, random, rows=None):
    return cv2.resize(random.standard_normal((rows or cells, cells), np.float32), (side, side), interpolation=2)


def _axes(side, finest, coarsest, random):
    """Two phases, square to each other and a little wavy."""
    y, x = np.indices((side, side), np.float32)
    turn = np.exp(1j * random.normal(0, random.choice([0.05, 1]))) * 2 * np.pi / random.uniform(finest, coarsest)
    waver = _clouds(side, 6, random) * random.uniform(0, 1)
    return x * np.float32(turn.real) + y * np.float32(turn.imag) + waver, y * np.float32(turn.real) - x * np.float32(
        turn.imag
    ) - waver


def _weave(side, random):
    u, v = _axes(side, 3, 12, random)
    slubs = _clouds(side, side // 3, random, 12) + _clouds(side, 12, random, side // 3)
    return np.sin(u) * np.sin(v) + random.uniform(0, 0.5) * slubs + 0.3 * _felt(side, random)


def _aida(side, random):
    u, v = _axes(side, 5, 26, random)
    holes = np.exp(2.5 * (np.cos(u) + np.cos(v) - 2))
    return -holes - random.uniform(0, 0.2) * (np.cos(u / 2) ** 8 + np.cos(v / 2) ** 8) + 0.04 * _felt(side, random)


def _twill(side, random):
    u, v = _axes(side, 3, 10, random)
    return np.sin(u) + 0.4 * np.sin(2 * v + u) + random.uniform(0.2, 1) * _felt(side, random)


def _knit(side, random):
    u, v = _axes(side, 4, 14, random)
    return np.abs(np.sin(u)) + 0.4 * np.sin(1.5 * v + 3 * np.abs(np.sin(u / 2))) + 0.4 * _felt(side, random)


def _felt(side, random):
    noise = blur(random.standard_normal((side, side), np.float32), random.uniform(0.4, 1))
    return noise / noise.std()


def _wood(side, random):
    return _clouds(side, 3, random, side // 4) + 2 * _clouds(side, 2, random, 14)


def _with_hoop(ground, random):
    side, radius = len(ground), len(ground) * random.uniform(0.6, 2)
    middle = side * random.random(2) + radius * np.array([np.cos(turn := random.uniform(0, 7)), np.sin(turn)])
    out = (np.hypot(*(np.indices((side, side)) - middle[:, None, None])) - radius) / random.uniform(6, 30)
    wood = np.array([0.85, 0.68, 0.45]) * (random.uniform(0.5, 1) + 0.08 * np.sin(9 * out))[..., None]
    beyond = np.where(out[..., None] > 1, random_colour(random), wood)
    return composite(beyond, (10 * out).clip(0, 1), ground).clip(0, 1).astype(np.float32)
