"""The needle holes of each kind of fill."""

import numpy as np

from ..style import Holes, Style

_STAGGER = (0.0, 0.25, 0.5, 0.75)
_WAVE_ROWS = 32
_UNEVEN_ROWS = 61


def staggered(stitch_mm: float) -> Holes:
    """Tatami: like bricks."""
    return Holes([[shift * stitch_mm] for shift in _STAGGER], stitch_mm)


def holes_of(style: Style) -> Holes:
    if style.fill == "satin":  # long and short: neighbouring rows never line up, so no groove shows
        shifts = np.arange(_UNEVEN_ROWS) * 0.41 + 0.2 * np.random.default_rng(0).random(_UNEVEN_ROWS)
    elif style.fill == "patterned":
        if style.holes:
            return style.holes
        shifts = 0.35 * np.sin(np.arange(_WAVE_ROWS) * 2 * np.pi / _WAVE_ROWS)
    else:
        return staggered(style.stitch_mm)
    return Holes((shifts % 1 * style.stitch_mm)[:, None].tolist(), style.stitch_mm)
