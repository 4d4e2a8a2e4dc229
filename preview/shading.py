"""Light and shade: on each mark, between regions, and on loose fibres."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..embroidery.shapes import Points, to_pairs
from ..imaging.filters import blur, cast_shadow, steepness
from ..imaging.geometry import Shape, scaled_shape, stretch
from ..imaging.types import Picture
from ..support.libraries import cv2
from ..support.parallel import each
from .marks import STITCH, Frame, Marks
from .ornaments import KINDS, shade_ornament
from .surface import LIGHT, Surface

_CHUNK = 65_536
_TWIST_MM = 0.55
_FILL_HEIGHT_MM, _SATIN_RISE_MM = 0.3, 0.2
_FIBRES_PER_MM2 = 0.9
_LAND_PER_MM = 7.0  # pixels that the shadows between regions need


@dataclass(frozen=True)
class Skin:
    """For each mark: its surface, and where it lies on that surface's texture."""

    zones: NDArray
    anchors: Points
    """Its start, in the texture's pixels."""
    turns: Points
    """What a step on the cloth is multiplied by to become one on the texture."""
    weights: NDArray
    """How much the texture shows."""
    shadows: NDArray
    """What ornaments above it take from its shade."""


def shade_marks(
    top: NDArray, frame: Frame, marks: Marks, skin: Skin, surfaces: Sequence[Surface], random: np.random.Generator
) -> tuple[NDArray, NDArray]:
    """Shade with a deviation of about 1, and height in mm. Both are 0 on bare cloth."""
    shade, height = np.zeros((2, top.size), np.float32)
    steps, chance = marks.ends - marks.starts, random.standard_normal((len(marks), 2)).clip(-2, 2) @ np.array([1, 1j])
    lengths = np.abs(steps)
    rises = np.where(marks.arched, _SATIN_RISE_MM + 0.09 * lengths, np.minimum(0.025 * lengths, 0.19)).clip(0, 0.75)
    vectors = np.array([marks.starts - frame.corner, steps / lengths, chance, skin.anchors, skin.turns], np.complex64)
    scalars = np.array([lengths, marks.widths / 2, rises, skin.weights, skin.shadows], np.float32)
    groups = marks.kinds * len(surfaces) + skin.zones
    present, rows = np.unique(groups), max(1, _CHUNK // top.shape[1])
    xs = ((np.arange(top.shape[1]) + 0.5) / frame.scale).astype(np.complex64)
    grid = (xs + (1j * (np.arange(rows) + 0.5) / frame.scale).astype(np.complex64)[:, None]).ravel()

    def shade_strip(first: int) -> None:
        strip = top[first : first + rows].ravel()
        covered = np.flatnonzero(strip >= 0)
        for group in present:
            kind, zone = divmod(int(group), len(surfaces))
            if len(own := covered if len(present) == 1 else covered[groups[strip[covered]] == group]):
                places, pixels = grid[own] + np.complex64(1j * first / frame.scale), own + first * top.shape[1]
                tables = vectors.take(strip[own], 1), scalars.take(strip[own], 1)
                shade[pixels], height[pixels] = _pixels(places, *tables, kind, surfaces[zone])

    each(shade_strip, range(0, len(top), rows))
    return shade.reshape(top.shape), height.reshape(top.shape)


def _pixels(
    places: NDArray, vectors: NDArray, scalars: NDArray, kind: int, surface: Surface
) -> tuple[NDArray, NDArray]:
    (start, heading, chance, anchor, turn), (length, radius, rise, weight, shadow) = vectors, scalars
    offset = places - start
    if kind == STITCH:
        drawn, height = _thread(offset * heading.conj(), LIGHT * heading.conj(), length, radius, rise, chance, surface)
    else:
        place, fill = offset / radius - heading, next(name for name, number in KINDS.items() if number == kind)
        drawn = shade_ornament(fill, place, heading, chance, surface.gloss)
        height = _FILL_HEIGHT_MM + 0.3 + 0.25 * np.sqrt(np.maximum(1 - np.abs(place) ** 2, 0)) * (fill != "sequins")
    if surface.texture is None:
        return drawn - shadow, height
    if surface.texture.stamps is None and kind == STITCH:  # satin has no holes along it, so there it is drawn out
        offset -= (rise > _SATIN_RISE_MM) * np.float32(0.7) * (offset * heading.conj()).real * heading
    photo = surface.texture.read(anchor + offset * turn)
    return np.sqrt(1 - weight**2) * drawn + 1.15 * weight * photo - shadow, height


def _thread(
    local: NDArray, light: NDArray, length: NDArray, radius: NDArray, rise: NDArray, chance: NDArray, surface: Surface
) -> tuple[NDArray, NDArray]:
    """A twisted cylinder that arches between its holes. Its fibres shine when square to the light."""
    along, across = np.ascontiguousarray(local.real), (local.imag / radius).clip(-1, 1)
    tone, facing = np.ascontiguousarray(chance.real), np.ascontiguousarray(light.real)
    centred = (2 * along / length - 1).clip(-1, 1)
    dip = np.exp(np.minimum(along, length - along).clip(0) * np.float32(-1 / 0.24))
    slope = centred * (0.2 + 0.55 * rise + 0.8 * dip)
    roundness = np.sqrt(1.001 - across * across)
    twist = np.sin(along * np.float32(2 * np.pi / _TWIST_MM) + 3 * chance.imag + 12 * radius * across)
    mirror = 0.4 * facing + slope + 0.07 * twist + 0.05 * tone
    sheen = np.exp(mirror * mirror * np.float32(-1 / 0.07)) * roundness
    shade = 2.6 * roundness - 2 - 0.4 * across * light.imag - 1.3 * slope * facing - 1.5 * dip
    shade += (0.25 + 0.5 * surface.unevenness) * tone + 0.3 * twist + 2.2 * surface.gloss * sheen
    return shade, _FILL_HEIGHT_MM + rise * np.sqrt(1.001 - centred * centred)


def shade_regions(height: NDArray, colour: Picture, scale: float) -> NDArray:
    """Each colour is a cushion on those before it: lit on one side, and shading what lies lower beside it."""
    shape, zoom = height.shape, min(1.0, _LAND_PER_MM / scale)
    small, scale = scaled_shape(shape, zoom * max(shape)), zoom * scale
    height, steps = stretch(height, small), steepness(stretch(colour, small))
    seams = scale * blur((14 * steps - 0.6).clip(0, 1), 0.3 * scale) / 1.5
    height = height - (0.2 * seams).clip(0, 0.3)
    away = complex(LIGHT) * scale
    lower = (cast_shadow(height, 0.3 * away, 0.3 * scale) - height).clip(0, 0.5)
    rounded = blur(height, 0.45 * scale)
    lit = 3.5 * (rounded - cast_shadow(rounded, 0.5 * away, 0))
    return stretch(2.4 * np.tanh((lit - 5 * lower - seams.clip(0, 1.3)) / 2.4), shape)


def loose_fibres(shape: Shape, scale: float, fuzz: float, random: np.random.Generator) -> NDArray:
    """The light that they catch."""
    count = int(_FIBRES_PER_MM2 * fuzz**2 * shape[0] * shape[1] / scale**2)
    headings = np.exp(1j * (random.uniform(0, 2 * np.pi, (count, 1)) + random.normal(0, 0.5, (count, 5)).cumsum(1)))
    roots = random.random((count, 2)) * shape[::-1] @ np.array([1, 1j])
    paths, fibres = roots[:, None] + 0.25 * scale * headings.cumsum(1), np.zeros(shape, np.uint8)
    cv2.polylines(fibres, list((to_pairs(paths) * 16).astype(np.int32)), False, (255,), 1, cv2.LINE_AA, 4)
    return fibres * np.float32(1.1 / 255)
