"""The place, diameter and colour of sequins and beads, for a digitiser."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..imaging.color import lab_to_rgb, rgb_to_lab
from ..imaging.filters import length, to_bytes
from ..imaging.geometry import shrink
from ..imaging.types import Mask, Picture
from ..support.errors import SheenError
from ..support.settings import check_limits
from .circles import BATCH, SMALLEST_RADIUS, find_circles, rings, spatial
from .raised_patch import find_cut

LIMITS = {"width_mm": (5, 2000), "smallest_mm": (0.5, 50), "largest_mm": (0.5, 50), "sensitivity": (0, 1)}
_LARGEST = 3072
_SAME_COLOUR, _SAME_SIZE = 18, 0.15


@dataclass(frozen=True)
class SequinConfig:
    width_mm: float = 100.0
    """Of the artwork."""
    smallest_mm: float = 2.0
    largest_mm: float = 10.0
    sensitivity: float = 0.5

    def __post_init__(self) -> None:
        check_limits(self, LIMITS)
        if self.smallest_mm > self.largest_mm:
            raise SheenError(f"smallest_mm ({self.smallest_mm:g}) is above largest_mm ({self.largest_mm:g}).")


@dataclass(frozen=True)
class Piece:
    """A sequin or bead. Its place is from the middle of the artwork, with y down."""

    x_mm: float
    y_mm: float
    diameter_mm: float
    color: str
    kind: int
    """From 1, the commonest first."""


@dataclass(frozen=True)
class Kind:
    """Pieces of about one size and colour."""

    count: int
    diameter_mm: float
    color: str


@dataclass(frozen=True)
class Sequins:
    pieces: list[Piece]
    kinds: list[Kind]
    middle: complex
    """The artwork's, in pixels of the picture."""
    pixels_per_mm: float
    smallest_mm: float
    """The smallest diameter looked for, which a coarse picture raises."""


def measure_sequins(picture: Picture, foreground: Mask | None = None, config: SequinConfig = SequinConfig()) -> Sequins:
    small = shrink(picture, _LARGEST)
    alpha, (rows, columns) = find_cut(small, foreground)
    scale = (columns.stop - columns.start) / config.width_mm
    smallest, largest = max(config.smallest_mm * scale / 2, SMALLEST_RADIUS), config.largest_mm * scale / 2
    if smallest > largest:
        raise SheenError(
            f"At {config.width_mm:g} mm wide, a {config.largest_mm:g} mm sequin is {2 * largest:.1f} pixels here, and "
            f"{2 * SMALLEST_RADIUS:g} are needed. Give a larger picture, or check width_mm."
        )
    lab = rgb_to_lab(small).astype(np.float32)
    clear = 0.7 - 0.5 * config.sensitivity
    circles = _believed(find_circles(lab, smallest, largest, 0.7 * clear), lab, clear)
    x, y = (circles[:, axis].astype(int).clip(0, alpha.shape[1 - axis] - 1) for axis in (0, 1))
    circles = circles[alpha[y, x] > 0.5]
    circles = circles[np.lexsort((circles[:, 0], circles[:, 1]))]
    middle = complex(columns.start + columns.stop, rows.start + rows.stop) / 2
    measures = (circles[:, :3] - [middle.real, middle.imag, 0]) * [1, 1, 2] / scale
    colours = _face_colours(lab, circles)
    numbers, kinds = _sort_into_kinds(measures[:, 2], colours)
    pieces = [
        Piece(x, y, diameter, color, kind)
        for (x, y, diameter), color, kind in zip(measures.round(2).tolist(), _hex(colours), numbers, strict=True)
    ]
    enlarged = picture.shape[1] / small.shape[1]
    return Sequins(pieces, kinds, middle * enlarged, scale * enlarged, round(2 * smallest / scale, 2))


def _believed(circles: NDArray, lab: NDArray, clear: float) -> NDArray:
    """Sequins come in numbers: a half-hidden circle counts if several clear ones are like it, a lone one if perfect."""
    looks, scores = _looks(circles[:, 2], _face_colours(lab, circles)), circles[:, 3]
    models = spatial.cKDTree(looks[scores >= clear])
    third, eighth = models.query(looks, [3, 8])[0].T
    return circles[(eighth < 0.7) | (third < 0.8) & (scores >= clear) | (scores >= 1.45 * clear)]


def _looks(sizes: NDArray, colours: NDArray) -> NDArray:
    """Size and colour in units of about one kind's spread. Lightness counts less, as tilt changes it."""
    return np.column_stack([np.log(sizes) / _SAME_SIZE, colours * [0.6, 1, 1] / _SAME_COLOUR])


def _face_colours(lab: NDArray, circles: NDArray) -> NDArray:
    """The median between hole and rim, which passes over a gleam or a stitch."""
    reach, centred = np.array([0.4, 0.55, 0.7], np.float32), circles - [0.5, 0.5, 0, 0]
    batches = (centred[start : start + BATCH] for start in range(0, len(circles), BATCH))
    return np.vstack([np.empty((0, 3)), *(np.median(rings(lab, batch, reach), axis=(1, 2)) for batch in batches)])


def _sort_into_kinds(diameters: NDArray, colours: NDArray) -> tuple[list[int], list[Kind]]:
    """Take the densest cluster of size and colour, then the next."""
    points = _looks(diameters, colours)
    groups, left = [], np.arange(len(points))
    while len(left):
        sample = points[left[:: 1 + len(left) // 200]]
        centre = sample[(length(sample[:, None] - sample) < 0.7).sum(axis=1).argmax()]
        near = length(points[left] - centre) < 1.3
        groups.append(left[near])
        left = left[~near]
    numbers, kinds = np.zeros(len(points), int), []
    for number, group in enumerate(sorted(groups, key=len, reverse=True), 1):
        numbers[group] = number
        (color,) = _hex(np.median(colours[group], axis=0, keepdims=True))
        kinds.append(Kind(len(group), round(float(np.median(diameters[group])), 1), color))
    return numbers.tolist(), kinds


def _hex(colours: NDArray) -> Sequence[str]:
    return [f"#{rgb.tobytes().hex()}" for rgb in to_bytes(lab_to_rgb(colours.astype(np.float32)))]
