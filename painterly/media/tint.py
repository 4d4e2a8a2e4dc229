"""Colour for a grey painting."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import ImageColor

from ...support.errors import SheenError

GRAY = "gray"
COLORS = {
    GRAY: "#808080",
    "red": "#d62828",
    "maroon": "#7a1c2c",
    "salmon": "#f58a72",
    "orange": "#f57f17",
    "brown": "#80502a",
    "beige": "#cfb68c",
    "gold": "#cf9f1c",
    "yellow": "#f5dc2a",
    "olive": "#7a7a22",
    "lime": "#94d426",
    "green": "#2ca03c",
    "dark green": "#1c5a32",
    "mint": "#82dcae",
    "teal": "#16807e",
    "turquoise": "#22c8d0",
    "sky blue": "#70b4ee",
    "blue": "#2260d8",
    "navy": "#1e2c6c",
    "lavender": "#b09ce2",
    "violet": "#8440dc",
    "purple": "#702682",
    "magenta": "#d62aa6",
    "pink": "#f592bc",
}


def colors_of(medium: str) -> tuple[str, ...]:
    return (GRAY,) if medium == "charcoal" else tuple(COLORS)


def read_color(text: str) -> NDArray:
    """One of `COLORS`, a CSS name or a hex code."""
    name = " ".join(text.lower().split())
    try:
        return np.array(ImageColor.getrgb(COLORS.get(name, name.replace(" ", "")))[:3], np.float32).clip(0, 255) / 255
    except ValueError:
        raise SheenError(
            f"There is no colour {text!r}. Give a name such as orange, or a code such as #f57f17."
        ) from None


def colorize(tone: NDArray, colour: ArrayLike) -> NDArray:
    """As GIMP's Colorize: the colour's hue and saturation in HSL, with the painting's lightness.

    The lightness is bent so that mid grey becomes `colour` while paper stays white, and a dark colour's
    tints are kept from turning neon. `colour` may vary by pixel.
    """
    colour = np.asarray(colour, np.float32)
    channels = np.split(colour, 3, axis=-1)
    middle = (np.max(channels, axis=0) + np.min(channels, axis=0)) / 2
    hue = (colour - middle) / np.maximum(np.minimum(middle, 1 - middle), 0.04)
    middle, tone = middle.clip(0.14, 0.86), tone[..., None]
    lightness = tone * middle / (tone * middle + (1 - tone) * (1 - middle))
    room = np.minimum(np.minimum(lightness, 1 - lightness), 1.1 * np.minimum(middle, 1 - middle))
    return (lightness + hue * room).astype(np.float32)
