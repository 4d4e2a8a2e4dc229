"""Guides that keep rows straight and crosses on their grid while a sheet is synthesised."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..analogy import Guide
from ..imaging.filters import blur
from .sheets import smoothed, standard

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


def square_grid(waves: Sequence[complex]) -> list[complex]:
    """The two waves of a square grid, or none. Along one side the grid may show as its second harmonic."""
    if len(waves) < 2:
        return []
    slow, fast = sorted(waves, key=abs)
    square = min(abs(fast / (slow * turn) - 1) for turn in (1j, -1j, 2j, -2j)) < 0.2
    return [slow, fast / round(abs(fast / slow))] if square else []


def crosses(waves: Sequence[complex], side: int) -> NDArray:
    """Light and shade of a cross in each cell of a square grid, which photos show too faintly to survive dyeing."""
    u, v = (np.angle(_carrier((side, side), np.round(wave * side) / side)) / np.pi for wave in waves)
    shade = np.zeros((side, side))
    for along, across, light in ((u + v, u - v, 0.65), (u - v, u + v, 1)):
        body = 1 - (across / 0.62) ** 2 - (along / 1.9) ** 4
        strands = 0.14 * np.cos(17 * across + 2.5 * along)
        leg = light * np.sqrt(body.clip(0)) * (1 + strands - 0.08 * along**2)
        shade = np.where(body > 0, leg, shade * (0.5 - 1.2 * body).clip(0, 1))
    return smoothed(shade, 0.5)


def needle_holes(wave: complex, side: int, random: np.random.Generator) -> NDArray:
    """Light and shade that split the rows along `wave` into staggered stitches, as no thread can span a whole fill."""
    cycles, per_row = np.round(wave * side), 9
    y, x = np.indices((side, side)) / side
    row = np.rint(cycles.real * x + cycles.imag * y).astype(int) % max(1, abs(int(cycles.imag)))
    stitch, along = np.divmod(x * per_row + 0.39 * row + random.normal(0, 0.05, side)[row], 1)
    tone = random.standard_normal((side, per_row))[row, stitch.astype(int) % per_row]
    return standard(np.sin(np.pi * along).clip(0) ** 0.45 + 0.08 * tone)


def _carrier(shape: tuple[int, ...], wave: complex) -> NDArray:
    rows, columns = np.indices(shape)
    return np.exp(2j * np.pi * (wave.real * columns + wave.imag * rows))


def _planes(values: NDArray) -> NDArray:
    return np.dstack([values.real, values.imag]).astype(np.float32)
