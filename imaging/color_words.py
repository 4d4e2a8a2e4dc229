"""A picture's main colours in the everyday words of a caption."""

import colorsys
import re
from bisect import bisect
from collections import Counter

from .types import Picture

_HUE_ENDS = (15, 42, 66, 170, 255, 300, 345)
_HUE_WORDS = ("red", "orange", "yellow", "green", "blue", "purple", "pink", "red")
_LEAST_SHARE = 0.1
_MOST_WORDS = 3
# White is the backdrop's. Words such as olive and rose are left out, as they may name the subject.
_COLOR_WORD = re.compile(
    rf"\b({'|'.join(_HUE_WORDS)}|black|gr[ae]y|brown|silver|gold(en)?|violet|teal|turquoise|navy|beige|maroon|crimson)\b",
    re.IGNORECASE,
)


def names_a_color(text: str) -> bool:
    return bool(_COLOR_WORD.search(text))


def color_words(picture: Picture) -> list[str]:
    """Most of the area first. White is taken for the backdrop."""
    step = max(1, max(picture.shape) // 64)
    counts = Counter(_word(*colorsys.rgb_to_hsv(*rgb)) for rgb in picture[::step, ::step].reshape(-1, 3).tolist())
    del counts["white"]
    return [word for word, count in counts.most_common(_MOST_WORDS) if count >= _LEAST_SHARE * counts.total()]


def _word(hue: float, saturation: float, value: float) -> str:
    if value < 0.2:
        return "black"
    if saturation < 0.12:
        return "white" if value > 0.85 else "gray"
    word = _HUE_WORDS[bisect(_HUE_ENDS, 360 * hue)]
    if word in ("orange", "yellow") and value < 0.62:
        return "brown"
    return "pink" if word == "red" and saturation < 0.5 and value > 0.7 else word
