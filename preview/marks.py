"""Stitches and ornaments as marks on the cloth, and which of them is on top at each pixel."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import NDArray

from ..embroidery.machine.pattern import Pattern
from ..embroidery.shapes import Points, to_pairs
from ..embroidery.style import THREAD_MM
from ..support.libraries import cv2

STITCH = 0
"""The kind of a mark that is no ornament."""

_NEIGHBOURS = [(y, x) for y in (-1, 0, 1) for x in (-1, 0, 1)]
_PULL_MM = 0.17  # satin draws the cloth in on each side
_BULK_MM = (THREAD_MM, 0.82, 0.86)  # one, two and more passes straight back through the same holes


@dataclass(frozen=True)
class Frame:
    """A picture's place on the cloth."""

    shape: tuple[int, ...]
    corner: complex
    scale: float
    """Pixels in a mm."""

    def zoomed(self, factor: float) -> "Frame":
        return Frame(tuple(max(1, round(side * factor)) for side in self.shape), self.corner, self.scale * factor)


@dataclass(frozen=True)
class Marks:
    """In the order that they are laid, in mm. An ornament's ends are those of its diameter."""

    starts: Points
    ends: Points
    widths: NDArray
    blocks: NDArray
    kinds: NDArray
    arched: NDArray
    """Whether it spans a satin column."""

    @property
    def middles(self) -> Points:
        return (self.starts + self.ends) / 2

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, chosen: NDArray) -> "Marks":
        return Marks(*(getattr(self, field.name)[chosen] for field in fields(self)))

    def __add__(self, other: "Marks") -> "Marks":
        return Marks(*(np.append(getattr(self, item.name), getattr(other, item.name)) for item in fields(self)))


def stitch_marks(pattern: Pattern) -> Marks:
    return path_marks([(run, index) for index, block in enumerate(pattern.blocks) for run in block.runs])


def path_marks(runs: Sequence[tuple[Points, int]]) -> Marks:
    """From runs of needle points, each with the number of its block."""
    runs = [(np.zeros(1, complex), 0), *runs]
    starts, ends = np.concatenate([run[:-1] for run, _ in runs]), np.concatenate([run[1:] for run, _ in runs])
    blocks = np.concatenate([np.full(len(run) - 1, index) for run, index in runs])
    moving = starts != ends
    starts, ends, blocks = starts[moving], ends[moving], blocks[moving]
    steps = ends - starts
    returns = np.abs(steps + np.roll(steps, 1)) < 1e-6
    passes = returns * (1 + np.roll(returns, 1))
    widths = np.minimum(np.take(_BULK_MM, passes), 0.4 * np.abs(steps)).clip(THREAD_MM)
    turns_back = np.abs(np.angle(steps / np.roll(steps, 1))) > np.radians(135)
    arched = turns_back & np.roll(turns_back, -1) & ~returns
    pull = steps / np.abs(steps) * ((np.abs(steps) - 2 * THREAD_MM) / 2).clip(0, _PULL_MM)
    pull *= np.any([np.roll(arched, shift) for shift in range(-2, 3)], axis=0)  # with the rungs at its ends
    return Marks(starts + pull, ends - pull, widths, blocks, np.full(len(starts), STITCH), arched)


def topmost(marks: Marks, frame: Frame) -> NDArray:
    """The number of the last mark on each pixel, or -1."""
    top, fill = np.full(frame.shape, -1, np.int32), cv2.fillConvexPoly
    bounds = np.flatnonzero(np.diff(marks.kinds == STITCH)) + 1
    for numbers in np.split(np.arange(len(marks)), bounds):
        shape = _spindles if marks.kinds[numbers[0]] == STITCH else _discs
        corners = (shape(marks[numbers], 0.5 / frame.scale) - frame.corner) * frame.scale
        for number, outline in zip(numbers.tolist(), (to_pairs(corners) * 16 - 8).astype(np.int32), strict=True):
            fill(top, outline, number, shift=4)
    return _without_pinholes(top)


def _without_pinholes(top: NDArray) -> NDArray:
    """Thread spreads into a gap of a pixel or two."""
    covered = (top >= 0).view(np.uint8)
    closed = cv2.morphologyEx(covered, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
    rows, columns = np.divmod(np.flatnonzero(closed > covered), top.shape[1])
    around = (top[(rows + y).clip(0, len(top) - 1), (columns + x).clip(0, top.shape[1] - 1)] for y, x in _NEIGHBOURS)
    top[rows, columns] = np.max(list(around), axis=0)
    return top


def _spindles(marks: Marks, slack: float) -> Points:
    """A stitch narrows where it enters the cloth. `slack` is what filling adds to each side."""
    steps = marks.ends - marks.starts
    heading, radius = steps / np.abs(steps), np.maximum(marks.widths / 2 - slack, 0.02)
    taper = np.minimum(np.abs(steps) / 2, 0.6 * marks.widths) * heading
    side, tip = 1j * heading * radius, heading * radius / 2
    near, far, first, last = marks.starts + taper, marks.ends - taper, marks.starts - tip, marks.ends + tip
    corners = [first + side / 2, near + side, far + side, last + side / 2]
    return np.stack([*corners, last - side / 2, far - side, near - side, first - side / 2], axis=1)


def _discs(marks: Marks, slack: float) -> Points:
    return marks.middles[:, None] + (marks.widths[:, None] / 2 - slack) * np.exp(2j * np.pi * np.arange(24) / 24)
