"""Colour for a grey painting."""

from functools import reduce

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...imaging.color_names import COLORS, read_colour
from ...imaging.filters import from_bytes

GRAY = "gray"


def colors_of(medium: str) -> tuple[str, ...]:
    return (GRAY,) if medium == "charcoal" else tuple(COLORS)


def paint_color(text: str) -> NDArray:
    return from_bytes(np.array(read_colour(text)))


def colorize(tone: NDArray, colour: ArrayLike) -> NDArray:
    """As GIMP's Colorize: the colour's hue and saturation in HSL, with the painting's lightness.

    The lightness is bent so that mid grey becomes `colour` while paper stays white, and a dark colour's
    tints are kept from turning neon. `colour` may vary by pixel.
    """
    colour = np.asarray(colour, np.float32)
    channels = np.split(colour, 3, axis=-1)
    middle = (reduce(np.maximum, channels) + reduce(np.minimum, channels)) / 2
    hue = (colour - middle) / np.maximum(np.minimum(middle, 1 - middle), 0.04)
    middle, tone = middle.clip(0.14, 0.86), tone[..., None]
    lightness = tone * middle / (tone * middle + (1 - tone) * (1 - middle))
    room = np.minimum(np.minimum(lightness, 1 - lightness), 1.1 * np.minimum(middle, 1 - middle))
    return (lightness + hue * room).astype(np.float32)
