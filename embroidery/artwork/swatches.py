"""A design's colours beside the threads that match them."""

import numpy as np
from PIL import Image, ImageDraw

from ...imaging.filters import from_bytes
from ...imaging.types import Picture
from ...plots.fonts import label_font
from ..machine.threads import RUNNERS_UP, to_hex
from .reader import Artwork

_CHIP, _ROW, _TOP, _MARGIN = 52, 64, 44, 16
_DESIGN_WIDTH, _THREAD_WIDTH = 160, 240


def draw_swatches(artwork: Artwork) -> Picture:
    width = 2 * _MARGIN + _DESIGN_WIDTH + (1 + RUNNERS_UP) * _THREAD_WIDTH
    sheet = Image.new("RGB", (width, _TOP + _ROW * len(artwork.matches) + _MARGIN), "white")
    draw, lefts = ImageDraw.Draw(sheet), [_MARGIN, *range(_MARGIN + _DESIGN_WIDTH, width, _THREAD_WIDTH)]
    for left, heading in zip(lefts, ("Design", "Thread", "Runners-up"), strict=False):
        draw.text((left, 14), heading, "#222222", label_font(18))
    for row, match in enumerate(artwork.matches):
        chips = [(match.rgb, [to_hex(match.rgb), f"{match.share:.1%}"])]
        for thread, gap in match.candidates:
            chips.append((thread.rgb, [f"{thread.code} {thread.name}".strip(), thread.brand, f"ΔE {gap:.1f}"]))
        for column, (rgb, lines) in enumerate(chips):
            left, top = lefts[column], _TOP + row * _ROW
            draw.rectangle((left, top, left + _CHIP, top + _CHIP), rgb, "#888888")
            text = "\n".join(line[:22] for line in lines if line)
            draw.text((left + _CHIP + 8, top), text, "#222222" if column < 2 else "#777777", label_font(14, text))
    return from_bytes(np.asarray(sheet))
