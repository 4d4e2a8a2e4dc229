"""Tileable sheets of light and shade: reading them, and restoring the shape that a poor photo has lost."""

import numpy as np
from numpy.typing import NDArray

from ..support.libraries import cv2, ndimage, require

SHEET_PITCH = 5.0
"""Pixels of a sheet from one thread to the next."""

LIGHT = np.complex64(np.exp(1j * np.radians(55)))
"""The way the light travels, as x + iy: from the top left."""

_BEAD, _SEQUIN = 8.5, 17.5  # their radii in pixels


def standard(values: NDArray) -> NDArray:
    """With mean 0 and deviation 1."""
    return ((values - values.mean()) / max(values.std(), 1e-6)).astype(np.float32)


def smoothed(sheet: NDArray, sigma: float | tuple[float, float]) -> NDArray:
    return standard(np.fft.ifft2(ndimage.fourier_gaussian(np.fft.fft2(sheet), sigma)).real)


def read_sheet(sheet: NDArray, places: NDArray) -> NDArray:
    """The values at a row of complex `places`, in threads."""
    row = 256  # OpenCV takes no side beyond 32,767, so the places are folded
    row *= 1 + len(places) // row // 30_000
    points = np.zeros(-(-len(places) // row) * row, np.complex64)
    points[: len(places)] = places * SHEET_PITCH
    grid = points.view(np.float32).reshape(-1, row, 2)
    grid -= np.floor(grid / len(sheet)) * len(sheet)
    values = cv2.remap(sheet, grid[..., 0], grid[..., 1], cv2.INTER_CUBIC, borderMode=cv2.BORDER_WRAP)
    return values.ravel()[: len(places)]


def thread_rows(across: NDArray) -> tuple[NDArray, NDArray]:
    """Which thread each place lies on, and that thread's round profile, with mean 0 and deviation 1."""
    row = np.rint(across)
    return row.astype(np.int32), (np.cos(np.float32(np.pi) * (across - row)) - 0.637) / 0.308


def long_and_short(side: int, random: np.random.Generator) -> NDArray:
    """Rows of drawn stitches of uneven length."""
    count, per_row = round(side / SHEET_PITCH), round(side / SHEET_PITCH / 9)
    y, x = np.indices((side, side), np.float32) / side
    row, profile = thread_rows(y * count + 0.2 * smoothed(random.standard_normal((side, side)), (4, 14)))
    phases = random.random((2, count))[:, row % count]
    stitch, along = np.divmod((x + phases[0]) * per_row + 0.3 * np.sin(6 * np.pi * (x + phases[1])), 1)
    tone = random.standard_normal((count, per_row))[row % count, stitch.astype(int) % per_row]
    return standard(0.7 * profile + 2.2 * np.sin(np.pi * along).clip(0) ** 0.6 + 0.35 * tone)


def beaded(sheet: NDArray) -> NDArray:
    """Put a round, lit bead on each bright spot. Pearls and knots come out of most photos as flat dots."""
    centres = _jostled(np.array(_spots(smoothed(sheet, 2.2)), float), len(sheet)).astype(int)
    reach = np.arange(-int(_BEAD) - 1, int(_BEAD) + 2)
    offset = (reach + 1j * reach[:, None]) / _BEAD
    dome = np.sqrt(np.maximum(1 - np.abs(offset) ** 2, 0))
    shade = 2.4 * dome - 1.1 * (offset / LIGHT).real + 2.6 * np.exp(-(np.abs(offset + 0.38 * LIGHT) ** 2) / 0.05)
    height, light = np.zeros((2, *sheet.shape), np.float32)
    for row, column in centres:
        window = np.ix_((row + reach) % len(sheet), (column + reach) % len(sheet))
        light[window] = np.where(dome > height[window], shade, light[window])
        height[window] = np.maximum(height[window], dome)
    return standard(smoothed(light, 0.5) + 0.2 * sheet)


def sequined(side: int, random: np.random.Generator) -> NDArray:
    """Staggered rows of flat discs that overlap like scales. Each tilts its own way, and a stitch holds it down."""
    per_row, rows = round(side / (1.7 * _SEQUIN)), 2 * round(side / (3 * _SEQUIN))
    reach = np.arange(-int(_SEQUIN) - 4, int(_SEQUIN) + 5)
    offset = (reach + 1j * reach[:, None]) / _SEQUIN
    cover, shadow = (((1 - np.abs(offset - shift * LIGHT)) * _SEQUIN + 0.5).clip(0, 1) for shift in (0, 0.14))
    light = np.full((side, side), -2.0)
    for number in np.argsort(np.arange(rows * per_row) % per_row + random.random(rows * per_row)):
        row, place = divmod(int(number), per_row)
        y, x = np.array([row / rows, (place + row % 2 / 2) / per_row]) * side + random.normal(0, 1.2, 2)
        window = np.ix_((round(y) + reach) % side, (round(x) + reach) % side)
        light[window] = (light[window] - 1.6 * shadow) * (1 - cover) + _sequin(offset, random) * cover
    return standard(smoothed(light, 0.5))


def _sequin(offset: NDArray, random: np.random.Generator) -> NDArray:
    radius, tilt, light = np.abs(offset), complex(*random.normal(0, 0.6, 2)), complex(LIGHT)
    face = (tilt / -light).real + (offset * tilt.conjugate()).real + 2.2 * np.exp(-8 * abs(tilt + light) ** 2)
    rim = (radius > 0.88) * -1.3 * (offset / LIGHT).real
    along = offset * np.exp(1j * random.normal(0, 0.4))
    stitch = (along.real > 0) & (np.abs(along.imag) < 0.07)
    return np.where(radius < 0.19, -2.6, face + rim - 0.9 * stitch)


def _spots(sheet: NDArray) -> list[tuple[int, int]]:
    """Places a bead apart, each as near to the last ones and as bright as can be, so that they pack closely."""
    free, spots = np.ones(sheet.shape, bool), []
    reach = np.arange(-2 * int(_BEAD), 2 * int(_BEAD) + 1)
    clear = np.hypot(reach, reach[:, None]) > 1.6 * _BEAD
    rows, columns = np.divmod(np.argsort((35 * smoothed(sheet, 40) - sheet).ravel()), len(sheet))
    for row, column in zip(rows.tolist(), columns.tolist(), strict=True):
        if free[row, column]:
            free[np.ix_((row + reach) % len(sheet), (column + reach) % len(sheet))] &= clear
            spots.append((row, column))
    return spots


def _jostled(centres: NDArray, side: int) -> NDArray:
    """Beads push each other into the gaps."""
    for _ in range(25):
        tree = require("scipy.spatial", "scipy").cKDTree(centres, boxsize=side)
        distances, neighbours = (values[:, 1:] for values in tree.query(centres, 7))
        away = (centres[:, None] - centres[neighbours] + side / 2) % side - side / 2
        pushes = (2.1 * _BEAD / (distances + 0.1) - 1).clip(0)
        centres = (centres + side + 0.25 * (away * pushes[..., None]).sum(axis=1)) % side
    return centres
