"""How thread looks, apart from its colour and its path, and the material that a photo gives."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..embroidery.shapes import Points
from ..embroidery.style import Style
from ..imaging.types import Picture
from ..support.libraries import cv2

LIGHT = np.complex64(np.exp(1j * np.radians(55)))
"""The way the light travels, as x + iy: from the top left."""

_WORDS = {
    "gloss": ("matt", "silky", "glossy"),
    "fuzz": ("smooth", "a little fuzzy", "fuzzy"),
    "unevenness": ("even", "a little uneven", "uneven"),
}


@dataclass(frozen=True, eq=False)
class Texture:
    """A photo's light and shade, without its colour, drawing or lighting: mean 0 and deviation 1."""

    pixels: NDArray
    per_mm: float
    weight: float
    """How much of the look it supplies, from 0 to 1. Drawn shapes make up the rest."""
    stamps: Points | None = None
    """The middles of single crosses or ornaments. Without them it is a tile, whose threads run along its rows."""

    def read(self, places: NDArray) -> NDArray:
        """The values at a row of complex `places`, in pixels."""
        row = 256  # OpenCV takes no side beyond 32,767, so the places are folded
        points = np.zeros(-(-len(places) // row) * row, np.complex64)
        points[: len(places)] = places
        grid = points.view(np.float32).reshape(-1, row, 2)
        values = cv2.remap(self.pixels, grid, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)  # type: ignore[call-overload]
        return values.ravel()[: len(places)]


@dataclass(frozen=True)
class Surface:
    """Gloss, fuzz and unevenness are from 0 to 1."""

    gloss: float = 0.6
    fuzz: float = 0.1
    unevenness: float = 0.15
    depth: float = 1.0
    """The strength of light and shade."""
    texture: Texture | None = None

    def words(self) -> str:
        words = [options[int(min(getattr(self, name), 0.99) * len(options))] for name, options in _WORDS.items()]
        return "The surface is {}, {} and {}.".format(*words)

    def describe(self) -> dict[str, float]:
        return {name: round(getattr(self, name), 2) for name in (*_WORDS, "depth")}


@dataclass(frozen=True)
class Material:
    """All that a photo says about a piece's making."""

    style: Style
    surface: Surface
    crop: Picture
    """The stitches that the surface was taken from, with what lies around them faded."""
    alternative: str = ""
    """Another fill that the photo may show."""

    def describe(self) -> dict[str, Any]:
        return self.style.describe() | self.surface.describe() | {"might_be": self.alternative or None}
