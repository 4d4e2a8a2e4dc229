"""Guides that keep rows straight and patterns regular while a tile is synthesised."""

import numpy as np
from numpy.typing import NDArray

from ..analogy import Guide
from ..imaging.filters import blur

_LEAST_SHARE = 0.03  # of the contrast, that one wave must explain
_WEIGHT = 0.006


def strongest_waves(relief: NDArray, count: int) -> list[complex]:
    """Up to `count` waves that run different ways, each in cycles per pixel, x + iy. `relief` is 0 where unknown."""
    side = max(512, *relief.shape)
    power = np.abs(np.fft.fft2(relief, (side, side))) ** 2
    waves = np.fft.fftfreq(side) + 1j * np.fft.fftfreq(side)[:, None]
    # A wave has two peaks, and the blur leaves 1 / 8π of each at its top.
    shares = 16 * np.pi * np.fft.ifftshift(blur(np.fft.fftshift(power / (power.sum() + 1e-9)), 2))
    found: list[complex] = []
    while len(found) < count and shares.max() > _LEAST_SHARE:
        found.append(complex(waves.flat[shares.argmax()]))
        shares[np.abs(np.sin(np.angle(waves / found[-1]))) < 0.7] = 0
    return found


def wave_guide(relief: NDArray, wave: complex, side: int) -> Guide:
    """The wave's phase as it wanders in `relief`, and as it should be on a tile of `side`."""
    carrier = _carrier(relief.shape, wave)
    local = blur(_planes(relief / carrier), 1.2 / abs(wave))
    phase = carrier * np.exp(1j * np.arctan2(local[..., 1], local[..., 0]))
    return Guide(_planes(phase), _planes(_carrier((side, side), np.round(wave * side) / side)), _WEIGHT)


def _carrier(shape: tuple[int, ...], wave: complex) -> NDArray:
    rows, columns = np.indices(shape)
    return np.exp(2j * np.pi * (wave.real * columns + wave.imag * rows))


def _planes(values: NDArray) -> NDArray:
    return np.dstack([values.real, values.imag]).astype(np.float32)
