"""How different two colours look."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def ciede2000(first: NDArray, second: NDArray, lightness: float = 1.0) -> NDArray:
    """The colour difference between Lab values along the last axis, as Sharma, Wu and Dalal (2005) state it.

    `lightness` weights that part: it is 1 / kL.
    """
    stretch = 1.5 - _vividness(sum(np.hypot(lab[..., 1], lab[..., 2]) for lab in (first, second)) / 2) / 2
    c1, c2 = (np.hypot(stretch * lab[..., 1], lab[..., 2]) for lab in (first, second))
    h1, h2 = (np.degrees(np.arctan2(lab[..., 2], stretch * lab[..., 1])) % 360 for lab in (first, second))
    wraps = np.abs(h2 - h1) > 180 + 1e-9
    turn = h2 - h1 - 360 * np.sign(h2 - h1) * wraps
    hue, chroma = ((h1 + h2) / 2 + 180 * wraps) % 360, (c1 + c2) / 2
    off_grey = ((first[..., 0] + second[..., 0]) / 2 - 50) ** 2
    waves = ((-0.17, 1, -30), (0.24, 2, 0), (0.32, 3, 6), (-0.2, 4, -63))
    hue_weight = 1 + sum(size * np.cos(np.radians(cycles * hue + phase)) for size, cycles, phase in waves)
    d_light = lightness * (second[..., 0] - first[..., 0]) / (1 + 0.015 * off_grey / np.sqrt(20 + off_grey))
    d_chroma = (c2 - c1) / (1 + 0.045 * chroma)
    d_hue = 2 * np.sqrt(c1 * c2) * np.sin(np.radians(turn / 2)) / (1 + 0.015 * chroma * hue_weight)
    rotation = -2 * _vividness(chroma) * np.sin(np.radians(60 * np.exp(-(((hue - 275) / 25) ** 2))))
    return np.sqrt(d_light**2 + d_chroma**2 + d_hue**2 + rotation * d_chroma * d_hue)


def _vividness(chroma: Any) -> NDArray:
    return np.sqrt(chroma**7 / (chroma**7 + 25.0**7))
