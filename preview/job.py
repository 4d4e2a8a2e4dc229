"""One design in one photo's embroidery. The nodes and the commands all come through here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..embroidery.artwork.reader import Artwork
from ..embroidery.machine.hoops import AUTO, MAX_SIDE_MM, MIN_WIDTH_MM, largest_width
from ..embroidery.shapes import Area
from ..embroidery.stitches.config import StitchConfig
from ..embroidery.stitches.plan import Plan
from ..embroidery.stitches.planner import plan_stitches
from ..embroidery.style import Style
from ..imaging.masks import distance_to
from ..imaging.types import Picture
from ..plots.sheet import Cell, draw_sheet
from ..support.libraries import cv2
from .drawing import Look
from .surface import Material, Surface

_SIZES_MM = (42, 130)
_LEAST_UNITS = 30  # crosses or ornaments across a design
_FINE_STROKE_MM = 1.3
_FINE_SHARE = 0.15  # of the design's strokes and gaps, that may be finer


@dataclass(frozen=True)
class Embroidery:
    artwork: Artwork
    plan: Plan
    materials: Sequence[Material]
    """One for each of the plan's styles, with the user's changes; none without a photo."""

    @property
    def as_sewn(self) -> Look:
        """What the machine files hold, in their threads' colours."""
        return Look([material.surface for material in self.materials] or [Surface()])

    @property
    def as_designed(self) -> Look:
        return replace(self.as_sewn, artwork=self.artwork)

    def describe(self) -> dict[str, Any]:
        style = self.materials[0].describe() if self.materials else self.plan.styles[0].describe()
        return {"style": style | {"words": self.words()}} | ({"note": self.plan.note} if self.plan.note else {})

    def words(self, zone: int = 0) -> str:
        words = [self.plan.styles[zone].words()]
        for material in self.materials[zone : zone + 1]:
            doubt = f"The fill might also be {material.alternative}." * bool(material.alternative)
            words += [material.surface.words(), doubt]
        return " ".join(filter(None, words))

    def card(self) -> Picture:
        """For each photo, the stitches that were copied and what was read."""
        cells = [Cell(material.crop, self.words(zone)) for zone, material in enumerate(self.materials)]
        return draw_sheet([cells or [Cell(self.artwork.paint(), self.words())]], 480)


def embroider(
    artwork: Artwork,
    config: StitchConfig,
    material: Material | None = None,
    zones: Sequence[tuple[Area, Material]] = (),
    on_piece: Callable[[], None] = lambda: None,
) -> Embroidery:
    """`zones` are parts of the artwork, in its pixels, that take other materials."""
    styles = [(area, own.style) for area, own in zones]
    plan = plan_stitches(artwork, config, material.style if material else Style(), styles, on_piece)
    materials = [material, *(own for _, own in zones)] if material else []
    return Embroidery(artwork, plan, list(map(_restyled, materials, plan.styles)))


def _restyled(material: Material, style: Style) -> Material:
    fits = style.fill == material.style.fill
    return replace(material, style=style, surface=material.surface if fits else replace(material.surface, texture=None))


def natural_width(artwork: Artwork, style: Style, hoop: str = AUTO, stitch_scale: float = 1.0) -> float:
    """The width at which the stitches are as coarse as the photo's, unless the design's detail needs finer ones."""
    least = max(_SIZES_MM[0], _LEAST_UNITS * style.unit_mm)
    width = np.clip(style.size_mm, least, max(least, _SIZES_MM[1])) / artwork.aspect**0.5
    legible = _FINE_STROKE_MM * artwork.labels.shape[1] / _fine_stroke(artwork)
    width = max(width, min(legible, _SIZES_MM[1] / max(1, artwork.aspect))) / stitch_scale
    largest = min(largest_width(hoop, artwork.aspect), MAX_SIDE_MM / max(1, artwork.aspect))
    return max(float(np.floor(min(width, largest))), MIN_WIDTH_MM)


def _fine_stroke(artwork: Artwork) -> float:
    """In pixels, along the middle lines of all shapes and of the gaps between them."""
    edges = cv2.morphologyEx(artwork.labels.astype(np.int16), cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)) > 0
    depth = distance_to(np.pad(edges, 1, constant_values=True))
    middles = depth[(depth > 0) & (depth > cv2.dilate(depth, np.ones((3, 3), np.uint8)) - 0.3)]
    spared = int(max(_FINE_SHARE * len(middles), max(depth.shape)))  # every corner has a short middle line
    return 2 * float(np.sort(middles)[spared]) + 1 if len(middles) > spared else np.inf
