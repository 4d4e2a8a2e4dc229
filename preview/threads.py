"""The threads of one part, at any pixels: where they run and how light falls on each."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..support.libraries import cv2
from .parts import Part
from .satin import Stitches, lay_stitches, nearest_stitch
from .sheets import read_sheet, thread_rows

_FILL_SHOULDER = 3.5  # threads over which a fill rises from its edge


@dataclass(frozen=True)
class Threads:
    relief: NDArray
    """Light and shade, with a deviation of about 1."""
    overshoot: NDArray
    """How far, in threads, this one runs past the part's outline, or stops short of it."""
    direction: NDArray
    shoulder: NDArray
    """The distance from the outline, in pixels, at which the part reaches its full height."""
    gloss: float


def fill_threads(part: Part, places: NDArray, pitch: float, turn: int, random: np.random.Generator) -> Threads:
    """The reference's sheet, turned to suit the shape. Crosses and beads keep one grid across the whole design."""
    corner = complex(part.window[1].start, part.window[0].start)
    direction = np.complex64(_fill_direction(part, turn) if part.material.directed else 1)
    local = (places + corner) / (direction * np.float32(pitch))
    relief = 1.1 * read_sheet(part.material.sheet, local)
    if part.material.directed:
        row, profile = thread_rows(local.imag / 1.2)
        relief += 0.12 * np.sin(local.real / 9 + local.imag / 23 + turn)  # cloth is never quite flat, and thread shines
        overshoot = 0.1 * relief.clip(-2, 1) + 0.13 * profile + 0.13 * _chance(row, random)
    else:
        overshoot = 0.05 + 0.3 * read_sheet(part.material.swell, local)
    gloss = 0.5 if part.material.directed else 0.1
    return Threads(relief, overshoot, np.asarray(direction), np.asarray(np.float32(_FILL_SHOULDER * pitch)), gloss)


def satin_threads(
    part: Part, depth: NDArray, places: NDArray, pitch: float, turn: int, random: np.random.Generator
) -> Threads:
    """Each pixel continues its nearest stitch with parallel ones, which mitres corners and fills tips."""
    stitches = _stitches(part, depth, pitch, turn)
    number = nearest_stitch(stitches, depth.shape)[places.imag.astype(np.int32), places.real.astype(np.int32)]
    # A line too thin for satin gets slanting stitches, like stem stitch.
    slant = np.interp(stitches.reach / pitch, (0.45, 0.9), (0.9, 0)) + random.normal(0, 0.015, len(stitches.reach))
    direction = (stitches.direction * np.exp(1j * slant)).astype(np.complex64)[number]
    local = (places - stitches.middle.astype(np.complex64)[number]) / (direction * np.float32(pitch))
    row, profile = thread_rows(local.imag)
    tone, stretch = (_chance(row + 31 * number, random) for _ in range(2))
    fibres = read_sheet(part.material.sheet, local.real / 2.5 + 40 * tone + 1j * (local.imag + 40 * stretch))
    twist = np.sin(5 * local.real + 7 * local.imag + 20 * tone)
    relief = 0.72 * profile + 0.3 * tone + 0.14 * twist + (0.38 if part.material.directed else 0.2) * fibres
    reach = stitches.reach.astype(np.float32)[number]
    overshoot = (0.13 * profile + 0.09 * stretch) * np.minimum(reach / pitch, 1)
    return Threads(relief, overshoot, direction, reach * (1 + 0.12 * stretch) + 1, gloss=1)


def _stitches(part: Part, depth: NDArray, pitch: float, turn: int) -> Stitches:
    widest = float(depth.max())
    if part.area.sum() > 7 * widest**2 and len((stitches := lay_stitches(part.area, depth, pitch)).reach):
        return stitches
    row, column = np.unravel_index(depth.argmax(), depth.shape)
    return Stitches(np.array([column + 1j * row]), np.array([_fill_direction(part, turn)]), np.array([widest]))


def _fill_direction(part: Part, turn: int) -> complex:
    """Across a long shape. Round ones take turns at the diagonals, so that neighbours catch the light differently."""
    moments = cv2.moments(part.area.view(np.uint8), True)
    elongation = complex(moments["mu20"] - moments["mu02"], 2 * moments["mu11"])
    if abs(elongation) <= 0.35 * (moments["mu20"] + moments["mu02"]):
        return np.exp(1j * np.radians((-25, 40, -55, 20)[turn % 4]))
    across = np.angle(elongation) / 2 + np.pi / 2
    return np.exp(1j * (across + 0.45 * (abs(np.sin(2 * across)) < 0.25)))  # rows along the pixel grid look printed


def _chance(keys: NDArray, random: np.random.Generator) -> NDArray:
    """A normal random number for each key."""
    return random.standard_normal(1021, np.float32).clip(-2, 2)[keys % 1021]
