"""Decide, as a digitiser would, what is filled, what is a satin column, and what is sewn first."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from ..imaging.masks import Region, depth_in, distance_to, pieces, touching
from ..support.libraries import cv2, ndimage
from .material import Material

# In threads.
_WIDEST_SATIN = 14
_WIDEST_SATIN_AMONG_CROSSES = 6
_LINE = 1.5  # half its width
_MARGIN = 3


@dataclass(frozen=True)
class Part:
    window: tuple[slice, ...]
    area: Region
    """Within the window."""
    material: Material
    satin: bool


def plan_parts(labels: NDArray, zones: NDArray, materials: Sequence[Material], pitch: float, edge: float) -> list[Part]:
    """Large fills first, fine columns last. `edge` is the width of the outer satin border, in threads."""
    rim, wholes = depth_in(labels > 0), list(_wholes(labels, zones, materials, round(_MARGIN * pitch)))
    widths = np.array([depth_in(whole.area).max() / _satin_reach(whole, pitch) for whole in wholes])
    narrow = widths <= _clearest_cut(widths)
    broad = [whole for whole, satin in zip(wholes, narrow, strict=True) if not satin]
    parts = [part for whole in broad for part in _divided(whole, rim, pitch, edge)] + list(compress(wholes, narrow))
    return sorted(parts, key=lambda part: (part.satin, -part.area.size))


def _wholes(labels: NDArray, zones: NDArray, materials: Sequence[Material], margin: int) -> Iterator[Part]:
    for number, box in enumerate(ndimage.find_objects(labels), 1):
        window = tuple(slice(max(0, side.start - margin), side.stop + margin) for side in box)
        area = labels[window] == number
        yield Part(window, area, materials[int(np.bincount(zones[window][area]).argmax())], satin=True)


def _satin_reach(part: Part, pitch: float) -> float:
    fits_narrow_shapes = not (part.material.directed or part.material.coarse)
    return pitch / 2 * (_WIDEST_SATIN_AMONG_CROSSES if fits_narrow_shapes else _WIDEST_SATIN)


def _clearest_cut(widths: NDArray) -> float:
    """The limit for satin moves into a gap between the widths, so that two eyes or the letters of a word match."""
    marks = np.sort(np.r_[0.85, widths[(widths > 0.85) & (widths < 1.4)], 1.4])
    return float(marks[np.diff(marks).argmax()])


def _divided(whole: Part, rim: NDArray, pitch: float, edge: float) -> Iterator[Part]:
    """A broad region is a fill, then columns on its limbs and along the outer edge."""
    depth, rim = depth_in(whole.area), rim[whole.window]
    radius = 0.55 * _satin_reach(whole, pitch)
    lines, limbs = _limbs(whole.area, depth, _LINE * pitch), _limbs(whole.area, depth, radius)
    # A strip in the midst of the region is background between two shapes, unless it is as thin as a line.
    jutting = (rim < 2) | (distance_to(_hull(depth > radius)) > 3 * radius)
    columns = lines | touching(limbs, jutting) | _border(whole.area, rim, edge * pitch)
    if (whole.area & ~columns).any():
        yield replace(whole, area=whole.area & ~columns, satin=False)
    if columns.any():
        yield replace(whole, area=columns)


def _hull(area: Region) -> Region:
    outlines = cv2.findContours(area.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return cv2.fillConvexPoly(np.zeros(area.shape, np.uint8), cv2.convexHull(np.vstack(outlines)), (1,)) > 0


def _limbs(area: Region, depth: NDArray, radius: float) -> Region:
    """What a disc of `radius` cannot get into, if it is longer than a mere corner."""
    away = distance_to(depth > radius)
    return touching(area & (away > radius + 2), away > 6 * radius)


def _border(area: Region, rim: NDArray, width: float) -> Region:
    """Only where the region itself forms the outer edge, not where it lies just behind an outline."""
    labels, areas = pieces(area & (rim <= width))
    outermost = np.bincount(labels[rim < 2], minlength=len(areas))
    return ((outermost * width > 0.4 * areas) & (areas > 2 * width**2))[labels]
