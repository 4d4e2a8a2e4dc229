"""Matplotlib figures as pictures, with no global state and no window."""

from typing import Any

import numpy as np

from ..imaging.filters import from_bytes
from ..imaging.types import Picture
from ..support.libraries import require

ACCENT = "#c8102e"


def new_figure(width: int, height: int) -> Any:
    """A figure of this size in pixels."""
    return require("matplotlib.figure", "matplotlib").Figure((width / 120, height / 120), 120, layout="constrained")


def to_picture(figure: Any) -> Picture:
    canvas = require("matplotlib.backends.backend_agg", "matplotlib").FigureCanvasAgg(figure)
    canvas.draw()
    return from_bytes(np.asarray(canvas.buffer_rgba())[..., :3])
