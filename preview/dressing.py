"""What a plan adds to bare stitches: ornaments, the photo's texture and the design's own colours."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ..embroidery.artwork.reader import Artwork
from ..embroidery.shapes import Points, shapely, to_pairs
from ..embroidery.stitches.crosses import cell_size
from ..embroidery.stitches.plan import Plan
from ..embroidery.style import ORNAMENT_MM, THREAD_MM
from ..imaging.filters import to_bytes
from ..support.libraries import cv2, require
from .marks import STITCH, Marks, path_marks
from .ornaments import lay_ornaments
from .shading import Skin
from .surface import Surface

_STRAY_MM = 0.13
_ON_SATIN = 0.55  # a fill's texture has needle holes, which a satin stitch has not
_BENEATH = 2.0
_CALM = 16  # of 255
_NEAR_MM = 5.0


def patch_numbers(plan: Plan, marks: Marks) -> NDArray:
    """For each stitch, the patch that it helps to fill, or -1."""
    numbers, middles = np.full(len(marks), -1), marks.middles - plan.origin
    for number, patch in enumerate(plan.patches):
        own = np.flatnonzero(marks.blocks == patch.block)
        own = own[shapely.contains_xy(patch.area, middles[own].real, middles[own].imag)]
        if plan.styles[patch.zone].fill != "cross":
            starts, ends = (patch.grain.straighten(end[own] - plan.origin) for end in (marks.starts, marks.ends))
            own = own[np.abs((ends - starts).imag) < 0.15 + 0.1 * np.abs(ends - starts)]
        numbers[own] = number
    return numbers


def with_ornaments(
    plan: Plan, marks: Marks, patches: NDArray, surfaces: Sequence[Surface], random: np.random.Generator
) -> tuple[Marks, NDArray]:
    """They lie on the fills that stand in for them, and each block's outlines and strokes are laid again on top."""
    if not any(style.fill in ORNAMENT_MM for style in plan.styles):
        return marks, patches
    details = path_marks([(path + plan.origin, block) for block, paths in enumerate(plan.details) for path in paths])
    laid, numbers = [details], [np.full(len(details), -1)]
    for number, patch in enumerate(plan.patches):
        if (fill := plan.styles[patch.zone].fill) in ORNAMENT_MM:
            drawn = shapely.transform(plan.blocks[patch.block].outline, lambda xy: xy - to_pairs(np.array(plan.origin)))
            own = lay_ornaments(patch.area & drawn, fill, patch.block, surfaces[patch.zone].unevenness, random)
            own = replace(own, starts=own.starts + plan.origin, ends=own.ends + plan.origin)
            laid.append(own[~_under(own.middles, details[details.arched & (details.blocks >= patch.block)])])
            numbers.append(np.full(len(laid[-1]), number))
    above = sum(laid[1:], details)
    order = np.lexsort((above.kinds == STITCH, above.blocks))
    return marks + above[order], np.append(patches, np.concatenate(numbers)[order])


def _under(points: Points, satin: Marks) -> NDArray:
    """Which points lie beneath these stitches. An ornament there would only peep out on the wrong side."""
    places = np.concatenate([satin.starts + (satin.ends - satin.starts) * share for share in (0.1, 0.37, 0.63, 0.9)])
    return require("scipy.spatial", "scipy").cKDTree(to_pairs(places)).query(to_pairs(points))[0] < THREAD_MM


def by_hand(marks: Marks, unevenness: float, random: np.random.Generator) -> Marks:
    """Each stitch lies a little off its line, by less than a third of a thread."""
    starts, ends = random.uniform(-1, 1, (2, len(marks))) * 1j * _STRAY_MM * unevenness
    heading = np.exp(1j * np.angle(marks.ends - marks.starts)) * (marks.kinds == STITCH)
    return replace(marks, starts=marks.starts + starts * heading, ends=marks.ends + ends * heading)


def plain_skin(marks: Marks) -> Skin:
    nothing = np.zeros(len(marks))
    return Skin(nothing.astype(int), nothing.astype(complex), nothing.astype(complex), nothing, nothing.copy())


def photo_skin(
    plan: Plan, marks: Marks, patches: NDArray, surfaces: Sequence[Surface], random: np.random.Generator
) -> Skin:
    """A fill takes the texture as one sheet along its grain, and a cross or ornament takes one of the photo's own."""
    skin, steps = plain_skin(marks), marks.ends - marks.starts
    if (texture := surfaces[0].texture) and plan.styles[0].has_rows:
        skin.anchors[:] = random.random((len(marks), 2)) @ np.array([1, 1j]) * len(texture.pixels)
        skin.turns[:], skin.weights[:] = texture.per_mm * np.abs(steps) / steps, _ON_SATIN * texture.weight
    for number, patch in enumerate(plan.patches):
        own, style, texture = np.flatnonzero(patches == number), plan.styles[patch.zone], surfaces[patch.zone].texture
        skin.zones[own], starts = patch.zone, marks.starts[own] - plan.origin
        if (is_ornament := marks.kinds[own] != STITCH).any():
            skin.shadows[own[~is_ornament]] = _BENEATH
        if texture is None:
            skin.weights[own] = 0
        elif texture.stamps is None:
            anchors, ends = (patch.grain.straighten(points) for points in (starts, starts + steps[own]))
            skin.anchors[own] = to_pairs(anchors * texture.per_mm) % len(texture.pixels) @ np.array([1, 1j])
            skin.turns[own] = (ends - anchors) / steps[own] * texture.per_mm
            skin.weights[own] = texture.weight * (style.has_rows | is_ornament)
        else:
            middles = starts + steps[own] / 2
            middles = _cell_middles(middles, cell_size(plan.extent)) if style.fill == "cross" else middles
            _, unit = np.unique(middles, return_inverse=True)
            stamps = random.choice(texture.stamps, len(own))[unit]
            skin.anchors[own], skin.turns[own] = stamps + (starts - middles) * texture.per_mm, texture.per_mm
            skin.weights[own] = texture.weight * ((style.fill == "cross") | is_ornament)
    return skin


def _cell_middles(points: Points, cell: complex) -> NDArray:
    return (points.real // cell.real + 0.5) * cell.real + 1j * (points.imag // cell.imag + 0.5) * cell.imag


def design_colours(plan: Plan, marks: Marks, artwork: Artwork, colours: NDArray) -> NDArray:
    """Each mark takes the design's colour beneath it, which blends gradients stitch by stitch.

    One on an edge takes that of a mark sewn about then, or else its region's. `colours` are the threads'.
    """
    pixels, middles = to_bytes(artwork.source), marks.middles - plan.origin
    steps = cv2.morphologyEx(pixels, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    labels, colours = _beneath(artwork.labels, middles, plan.extent), colours.copy()
    found, calm = _beneath(pixels, middles, plan.extent), _beneath(steps, middles, plan.extent).max(axis=1) < _CALM
    for block, label in enumerate(plan.labels):
        if label is not None:
            own = np.flatnonzero(marks.blocks == block)
            colours[own] = next(match.rgb for match in artwork.matches if match.thread == artwork.threads[label])
            if len(known := own[calm[own] & (labels[own] == label)]):
                donors = known[np.interp(own, known, np.arange(len(known))).round().astype(int)]
                near = np.abs(middles[donors] - middles[own]) < _NEAR_MM
                colours[own[near]] = found[donors[near]]
    return colours


def _beneath(plane: NDArray, points: Points, extent: complex) -> NDArray:
    rows = (points.imag / extent.imag * plane.shape[0]).astype(int).clip(0, plane.shape[0] - 1)
    return plane[rows, (points.real / extent.real * plane.shape[1]).astype(int).clip(0, plane.shape[1] - 1)]
