"""Light, shade and height at each pixel of the marks."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..embroidery.shapes import Points
from .marks import STITCH, Frame, Marks
from .ornaments import KINDS, shade_ornament
from .surface import LIGHT, Surface

_CHUNK = 24_576
_TWIST_MM = 0.55
_FILL_HEIGHT_MM = 0.3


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
    rises = np.where(marks.arched, 0.2 + 0.09 * lengths, 0.025 * lengths).clip(0, 0.75)
    vectors = np.array([marks.starts - frame.corner, steps / lengths, chance, skin.anchors, skin.turns], np.complex64)
    scalars = np.array([lengths, marks.widths / 2, rises, skin.weights, skin.shadows], np.float32)
    groups, covered = marks.kinds * len(surfaces) + skin.zones, np.flatnonzero(top >= 0)
    numbers, present = top.ravel()[covered], np.unique(groups)
    for group in present:
        kind, zone = divmod(int(group), len(surfaces))
        own = covered if len(present) == 1 else covered[groups[numbers] == group]
        for pixels in np.array_split(own, 1 + len(own) // _CHUNK) if len(own) else []:
            rows, columns = np.divmod(pixels.astype(np.int32), top.shape[1])
            places = (np.stack([columns, rows], axis=1).astype(np.float32) + 0.5) / np.float32(frame.scale)
            mark = top.ravel()[pixels]
            shade[pixels], height[pixels] = _pixels(
                places.view(np.complex64)[:, 0], vectors.take(mark, 1), scalars.take(mark, 1), kind, surfaces[zone]
            )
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
