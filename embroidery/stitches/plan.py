"""A pattern that still knows what its stitches stand for."""

from dataclasses import dataclass

import numpy as np

from ..artwork.reader import Artwork
from ..machine.pattern import Pattern
from ..shapes import Area, Points
from ..style import Style
from .config import StitchConfig


@dataclass(frozen=True)
class Grain:
    """The way that a fill's rows run: straight along `direction`, or as parabolas with their tops at `apex`."""

    direction: complex = 1
    curvature: float = 0.0
    apex: float = 0.0

    def straighten(self, points: Points) -> Points:
        """To places along and across the rows."""
        turned = points / self.direction
        return turned - self._rise(turned)

    def bend(self, places: Points) -> Points:
        return (places + self._rise(places)) * self.direction

    def _rise(self, places: Points) -> Points:
        return 1j * self.curvature * np.square(places.real - self.apex)


@dataclass(frozen=True)
class Patch:
    """A filled area."""

    block: int
    area: Area
    zone: int
    """The index of its style."""
    grain: Grain


@dataclass(frozen=True, eq=False, kw_only=True)
class Plan(Pattern):
    """Patches and details are in mm from the artwork's top left corner, which lies at `origin` among the stitches."""

    origin: complex
    extent: complex
    """The artwork's width and height."""
    styles: tuple[Style, ...]
    patches: tuple[Patch, ...]
    details: tuple[tuple[Points, ...], ...]
    """For each block, the paths of its strokes and outlines, which ornaments must not hide."""
    labels: tuple[int | None, ...]
    """For each block, its label in the artwork. An outline in a thread of its own has none."""
    kinds: tuple[str, ...]
    """For each block, its kinds of stitch in words."""
    artwork: Artwork
    config: StitchConfig
