"""The files of one painting. Its colours are palettes of one PNG, so its pixels are compressed once for all."""

import io
import zlib
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
from PIL import Image

from ...imaging.filters import to_bytes
from ...imaging.types import Mask, Picture
from ..edges import find_edges
from ..media.tint import colorize, paint_color


def tinted_files(tone: Mask, colors: Sequence[str]) -> Iterator[bytes]:
    indexed = Image.fromarray(to_bytes(tone))
    indexed.putpalette(bytes(range(256)) * 3)
    content = _png(indexed)
    start = content.index(b"PLTE")
    return (content[:start] + (chunk := _palette_chunk(color)) + content[start + len(chunk) :] for color in colors)


def edge_file(picture: Picture) -> bytes:
    return _png(Image.fromarray(~find_edges(picture)))


@cache
def _palette_chunk(color: str) -> bytes:
    chunk = b"PLTE" + to_bytes(colorize(np.linspace(0, 1, 256), paint_color(color))).tobytes()
    return chunk + zlib.crc32(chunk).to_bytes(4, "big")


def _png(image: Image.Image) -> bytes:
    file = io.BytesIO()
    image.save(file, "PNG")
    return file.getvalue()
