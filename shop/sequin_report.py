"""Measured sequins as an overlay and as a list."""

from dataclasses import asdict, astuple, fields
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from ..imaging.filters import from_bytes, to_bytes
from ..imaging.geometry import fit_long_side
from ..imaging.types import Picture
from ..plots.fonts import label_font
from ..support.libraries import cv2
from ..support.tables import write_table
from .sequins import Piece, Sequins

_RINGS = ((0, 229, 255), (90, 255, 60), (255, 60, 230), (255, 150, 0), (110, 130, 255), (255, 255, 0), (255, 50, 50))
_OTHERS = (200, 200, 200)
_LINE, _LEGEND = 40, 400


def summary(found: Sequins) -> dict[str, Any]:
    return {
        "count": len(found.pieces),
        "smallest_sought_mm": found.smallest_mm,
        "kinds": [asdict(kind) for kind in found.kinds],
        "pieces": [asdict(piece) for piece in found.pieces],
    }


def write_sequins(path: Path, found: Sequins) -> None:
    write_table(path, [[field.name for field in fields(Piece)], *map(astuple, found.pieces)])


def draw_sequins(picture: Picture, found: Sequins) -> Picture:
    """The picture with a ring on every piece, beside a key to the kinds."""
    pixels = to_bytes(fit_long_side(picture, int(np.clip(max(picture.shape), 1024, 2048))))
    zoom = pixels.shape[1] / picture.shape[1]
    for piece in found.pieces:
        centre = ((found.middle + complex(piece.x_mm, piece.y_mm) * found.pixels_per_mm) * zoom - 0.5 - 0.5j) * 16
        circle = (round(centre.real), round(centre.imag)), round(piece.diameter_mm * found.pixels_per_mm * zoom * 8)
        for colour, width in (((0, 0, 0), 3), (_ring(piece.kind), 2)):
            cv2.circle(pixels, *circle, colour, width, cv2.LINE_AA, 4)
    sheet = Image.new("RGB", (pixels.shape[1] + _LEGEND, max(len(pixels), _LINE * (len(_RINGS) + 4))), "white")
    sheet.paste(Image.fromarray(pixels))
    _draw_key(ImageDraw.Draw(sheet), pixels.shape[1] + 24, found)
    return from_bytes(np.asarray(sheet))


def _ring(kind: int) -> tuple[int, int, int]:
    return _RINGS[kind - 1] if kind <= len(_RINGS) else _OTHERS


def _draw_key(draw: ImageDraw.ImageDraw, left: int, found: Sequins) -> None:
    font, named = label_font(19), found.kinds[: len(_RINGS)]
    draw.text((left, _LINE), f"{len(found.pieces)} found, from {found.smallest_mm:g} mm up", "#222222", font, "lm")
    lines = [
        (kind.color, f"{n}:  {kind.count} × {kind.diameter_mm:g} mm, {kind.color}") for n, kind in enumerate(named, 1)
    ]
    if others := sum(kind.count for kind in found.kinds[len(named) :]):
        lines.append(("white", f"{others} of other kinds"))
    for number, (color, text) in enumerate(lines, 1):
        y = _LINE * (number + 1)
        draw.ellipse((left, y - 15, left + 30, y + 15), color, _ring(number), 4)
        draw.text((left + 42, y), text, "#222222", font, "lm")
