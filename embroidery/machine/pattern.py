"""Stitches as a machine sews them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..shapes import Area, Points, shapely
from .threads import Thread


@dataclass(frozen=True, eq=False)
class Block:
    """One thread's turn. The thread is trimmed after each run of needle points, which are in mm."""

    thread: Thread
    runs: tuple[Points, ...]
    outline: Area | None = None
    """The shapes that the stitches were planned from."""

    @property
    def stitches(self) -> int:
        return sum(map(len, self.runs))


@dataclass(frozen=True, eq=False)
class Pattern:
    blocks: tuple[Block, ...]
    hoop: str = ""
    note: str = ""
    """What the customer must know about these stitches."""

    @cached_property
    def corners(self) -> tuple[complex, complex]:
        points = np.concatenate([run for block in self.blocks for run in block.runs])
        return complex(points.real.min(), points.imag.min()), complex(points.real.max(), points.imag.max())

    @property
    def size(self) -> tuple[float, float]:
        """Width and height in mm."""
        span = self.corners[1] - self.corners[0]
        return round(span.real, 1), round(span.imag, 1)

    @property
    def stitches(self) -> int:
        return sum(block.stitches for block in self.blocks)

    @property
    def trims(self) -> int:
        """Those within a colour; each colour change is a trim as well."""
        return sum(len(block.runs) - 1 for block in self.blocks)

    @property
    def centre(self) -> complex:
        return complex(np.round(sum(self.corners) / 2, 1))

    def centred(self) -> "Pattern":
        centre = self.centre

        def move(block: Block) -> Block:
            outline = shapely.transform(block.outline, lambda points: points - np.array([centre.real, centre.imag]))
            return Block(block.thread, tuple(run - centre for run in block.runs), outline)

        return replace(self, blocks=tuple(map(move, self.blocks)))
