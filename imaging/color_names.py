"""Colours as people type them."""

import re

from PIL import ImageColor

from ..support.errors import SheenError

COLORS = {
    "gray": "#808080",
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
"""Paint and thread as these names suggest them, where CSS has a screen's extremes. Painted datasets use them all."""

_HEX = re.compile(r"(?:#|0x)?([0-9a-f]{6})|#([0-9a-f]{3})", re.IGNORECASE)
_TRIPLE = re.compile(r"(?:rgb)?\(?(\d+)[ ,;/]+(\d+)[ ,;/]+(\d+)\)?", re.IGNORECASE)


def parse_colour(text: str) -> tuple[int, int, int] | None:
    """A colour written as hex digits or as three numbers from 0 to 255."""
    if found := _HEX.fullmatch(text.strip()):
        red, green, blue = bytes.fromhex(found[1] or "".join(2 * digit for digit in found[2]))
        return red, green, blue
    if len(text) < 40 and (found := _TRIPLE.fullmatch(text.strip())):
        red, green, blue = map(int, found.groups())
        return (red, green, blue) if max(red, green, blue) <= 255 else None
    return None


def read_colour(text: str) -> tuple[int, int, int]:
    """A code, one of `COLORS`, or anything else that CSS knows."""
    name = " ".join(text.lower().split())
    try:
        red, green, blue = parse_colour(name) or ImageColor.getrgb(COLORS.get(name, name.replace(" ", "")))[:3]
    except ValueError:
        raise SheenError(f"{text[:40]!r} is not a colour. Write it as #rrggbb, or by a name such as navy.") from None
    return min(red, 255), min(green, 255), min(blue, 255)


def colour_words(text: str) -> list[str]:
    """The colours of a list, as typed."""
    return re.findall(r"[^\s,;]+", text)


def read_colours(text: str) -> list[tuple[int, int, int]]:
    return list(map(read_colour, colour_words(text)))
