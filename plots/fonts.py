"""The font for a label, in any script that this computer can show."""

from functools import lru_cache
from pathlib import Path

from PIL import ImageFont

from ..support.libraries import require


def label_font(size: int, text: str = "") -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(font_file(text), size)


def font_file(text: str = "") -> Path:
    """Matplotlib's copy of DejaVu Sans, which is the same everywhere, unless an installed font has more of `text`."""
    own = Path(require("matplotlib", "matplotlib").get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")
    return own if text.isascii() else _fullest(own, frozenset("".join(text.split())))


@lru_cache(256)
def _fullest(own: Path, letters: frozenset[str]) -> Path:
    if not _fault(own, letters)[0]:
        return own
    installed = map(Path, sorted(require("matplotlib.font_manager", "matplotlib").findSystemFonts()))
    real = [path for path in installed if not path.name.startswith("LastResort")]  # which has a box for every letter
    return min([own, *real], key=lambda path: _fault(path, letters))


def _fault(path: Path, letters: frozenset[str]) -> tuple[int, bool]:
    """How many of the letters a font lacks, and whether it is bold or italic."""
    try:
        font = require("matplotlib.ft2font", "matplotlib").FT2Font(str(path))
    except (OSError, RuntimeError):  # damaged, or of a kind that FreeType cannot scale
        return len(letters), True
    return sum(not font.get_char_index(ord(letter)) for letter in letters), font.style_name not in ("Regular", "Book")
