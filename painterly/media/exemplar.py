"""A painted sphere with the light that it shows."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ...imaging.geometry import resize
from ...imaging.types import Mask, Picture
from ..studio.passes import Passes
from ..studio.shading import light_sphere
from ..studio.stage import PAINTED, PAINTED_FOR, REFERENCE_LIGHT, ROUGHNESS, light_at
from .easel import SHEET, Easel
from .synthetic import PAINTERS

SYNTHETIC = "synthetic"
MIN_SIZE, MAX_SIZE = 64, 1024


@dataclass(frozen=True)
class Exemplar:
    tone: Mask
    """The painting in grey, on white."""
    passes: Passes
    roughness: float
    colours: Picture | None = None
    """A scan as it was painted."""
    freehand: bool = False
    """Not painted from our sphere, so its light is a guess."""


@lru_cache(maxsize=2)
def reference_sphere(side: int) -> Passes:
    return light_sphere(side, light_at(REFERENCE_LIGHT), ROUGHNESS)


def synthetic_exemplar(medium: str, roughness: float, side: int) -> Exemplar:
    easel = Easel(reference_sphere(SHEET if side <= SHEET else MAX_SIZE), roughness, list(PAINTERS).index(medium))
    tone = PAINTERS[medium](easel).clip(0, 1).astype(np.float32)
    return Exemplar(resize(tone, (side, side)), reference_sphere(side), roughness)


def painted_for(roughness: float, available: tuple[float, ...] = PAINTED) -> float:
    """The paper's choice of sphere, or the nearest one that was painted."""
    return min(available, key=lambda painted: abs(painted - PAINTED_FOR[roughness]))
