"""A PDF page measured in mm from its top left corner. Text is drawn as it is, never read as markup."""

import io
import tempfile
from functools import cache
from itertools import groupby
from typing import Any

from numpy.typing import NDArray
from PIL import Image

from ..imaging.filters import to_bytes
from ..imaging.geometry import scaled_shape
from ..imaging.types import Picture
from ..plots.fonts import font_file
from ..support.libraries import LazyModule, cv2, require

INK, FAINT, RULE = "#1c1c1c", "#666666", "#c8c8c8"

_metrics = LazyModule("reportlab.pdfbase.pdfmetrics", "reportlab")
_LACKING = "Boxes stand for letters that this sheet's fonts lack, such as Thai and Hindi."
_POINTS = 72 / 25.4
_PIXELS_PER_MM = 12
_REGULAR, _BOLD = "Sheen-Regular", "Sheen-Bold"
_CHINESE, _KOREAN = "STSong-Light", "HYSMyeongJo-Medium"  # PDF viewers supply these; the first has kana too


class Page:
    def __init__(self, width: float, height: float, title: str) -> None:
        self.width, self.height = width, height
        self._stream, self._lacks_letters = io.BytesIO(), False
        vars(require("reportlab.rl_config", "reportlab"))["useA85"] = 0  # else pictures are spelt out, slowly
        canvas = require("reportlab.pdfgen.canvas", "reportlab").Canvas
        self._canvas = canvas(self._stream, (width * _POINTS, height * _POINTS), initialFontName=_font("a", False))
        self._canvas.setTitle(_printable(title))
        self._canvas.setAuthor("")
        self._canvas.setSubject("")
        self._canvas.setCreator("Sheen")
        self._canvas.setViewerPreference("PrintScaling", "None")

    def text(
        self, x: float, y: float, text: str, room: float, size: float = 9, colour: str = INK, bold: bool = False
    ) -> None:
        """One line on the baseline `y`, set smaller and then cut to fit in `room`. A negative room ends at `x`."""
        text = _printable(text)
        self._lacks_letters |= not all(map(_has, text))
        size *= max(0.75, min(1, abs(room) / max(_width(text, size, bold), 1)))
        while _width(text, size, bold) > abs(room) + 0.01 and len(text) > 1:
            text = text[:-2] + "…"
        line = self._canvas.beginText(*self._at(x - _width(text, size, bold) * (room < 0), y))
        line.setFillColor(colour)
        for font, letters in groupby(text, lambda letter: _font(letter, bold)):
            line.setFont(font, size)
            line.textOut("".join(letters))
        self._canvas.drawText(line)

    def heading(self, x: float, y: float, text: str, room: float) -> None:
        self.text(x, y, text, room, 10, bold=True)
        self.line(x, y + 1.6, room)

    def line(self, x: float, y: float, length: float, colour: str = RULE) -> None:
        self.box(x, y, length, 0.2, colour, colour)

    def box(self, x: float, y: float, width: float, height: float, fill: str, edge: str = FAINT) -> None:
        self._canvas.setFillColor(fill)
        self._canvas.setStrokeColor(edge)
        self._canvas.setLineWidth(0.2)
        self._canvas.rect(*self._at(x, y + height), width * _POINTS, height * _POINTS, fill=1)

    def picture(self, picture: Picture, x: float, y: float, width: float, height: float) -> None:
        """Only the pixels are embedded, so nothing of the workflow travels with them."""
        pixels: NDArray = to_bytes(picture)
        side = round(max(width, height) * _PIXELS_PER_MM)
        if side < 0.8 * max(pixels.shape):
            pixels = cv2.resize(pixels, scaled_shape(pixels.shape, side)[::-1], interpolation=cv2.INTER_AREA)
        with tempfile.TemporaryDirectory() as folder:  # ReportLab copies a JPEG file as it is, but decodes a stream
            Image.fromarray(pixels).save(image := f"{folder}/picture.jpg", quality=92, subsampling=0)
            self._canvas.drawImage(image, *self._at(x, y + height), width * _POINTS, height * _POINTS)

    def finish(self) -> bytes:
        if self._lacks_letters:
            self.text(12, self.height - 4, _LACKING, self.width - 24, 7)
        self._canvas.save()
        return self._stream.getvalue()

    def _at(self, x: float, y: float) -> tuple[float, float]:
        return x * _POINTS, (self.height - y) * _POINTS


def _printable(text: str) -> str:
    return " ".join("".join(letter if letter.isprintable() else " " for letter in text[:300]).split())


@cache
def _has(letter: str) -> bool:
    return _font(letter, False) != _REGULAR or ord(letter) in _load(_REGULAR).face.charToGlyph


def _width(text: str, size: float, bold: bool) -> float:
    return sum(_advance(letter, bold) for letter in text) * size / _POINTS


@cache
def _advance(letter: str, bold: bool) -> float:
    return _metrics.stringWidth(letter, _font(letter, bold), 1)


@cache
def _font(letter: str, bold: bool) -> str:
    own = _BOLD if bold else _REGULAR
    if ord(letter) in _load(own).face.charToGlyph or not "\u2e80" <= letter <= "\uffff":
        return own
    return _load(_KOREAN if "\uac00" <= letter <= "\ud7a3" else _CHINESE).fontName


@cache
def _load(name: str) -> Any:
    if name in (_REGULAR, _BOLD):
        path = str(font_file()).removesuffix(".ttf") + "-Bold" * (name == _BOLD) + ".ttf"
        font = require("reportlab.pdfbase.ttfonts", "reportlab").TTFont(name, path)
    else:
        font = require("reportlab.pdfbase.cidfonts", "reportlab").UnicodeCIDFont(name)
    _metrics.registerFont(font)
    return font
