"""Knots, beads, sequins and chenille's loops: where they lie on a filled area, and how light falls on one."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ..embroidery.shapes import Area, Points, offset, parts, rings, shapely, to_pairs, to_points
from ..embroidery.stitches.paths import along, distances
from ..embroidery.style import ORNAMENT_MM
from ..support.libraries import require
from .marks import STITCH, Marks
from .surface import LIGHT

KINDS = {name: number for number, name in enumerate(ORNAMENT_MM, STITCH + 1)}

# In diameters: from one to the next along a row, from row to row, and how far each strays.
_LAYOUT = {"knots": (0.82, 0.74, 0.1), "beads": (0.92, 0.88, 0.01), "sequins": (0.66, 0.76, 0.02)}
_LAYOUT["chenille"] = (0.55, 0.55, 0.17)


def lay_ornaments(area: Area, fill: str, block: int, unevenness: float, random: np.random.Generator) -> Marks:
    """In rows that follow the outline inwards. The outermost row is laid last, so that the shape stays clear."""
    size, (step, gap, stray) = ORNAMENT_MM[fill], _LAYOUT[fill]
    rows = [row for part in parts(area) for row in _rows(part, size, step * size, gap * size)]
    middles, headings = (np.concatenate([np.zeros(0, complex), *(row[index] for row in rows)]) for index in (0, 1))
    order = _uncrowded(middles, 0.6 * step * size)[::-1]
    if stray > 0.05:  # knots and loops lie any way
        order, headings = random.permutation(order), np.exp(2j * np.pi * random.random(len(middles)))
    count = len(order)
    middles = middles[order] + random.normal(0, (stray + 0.03 * unevenness) * size, (count, 2)) @ np.array([1, 1j])
    widths = size * (1 + (stray + 0.1 * unevenness) * random.uniform(-1, 1, count))
    arms = headings[order] * widths / 2
    numbers = np.full(count, block), np.full(count, KINDS[fill])
    return Marks(middles - arms, middles + arms, widths, *numbers, np.zeros(count, bool))


def _rows(part: Area, size: float, step: float, gap: float) -> Iterator[tuple[Points, Points]]:
    """Each row's middles and headings. Where no further row fits, one closer in covers the last of the ground."""
    depth, last = 0.4 * size, part
    while not last.is_empty:
        inner = offset(last, -depth).simplify(0.05 * size)
        for ring in rings(inner) + rings(_left_over(last, inner, depth)):
            length = distances(ring)[-1]
            places = np.linspace(0, length, max(1, round(length / step)), endpoint=False)
            yield along(ring, places), np.exp(1j * np.angle(along(ring, places + step / 2) - along(ring, places)))
        depth, last = gap, inner
    if offset(part, -0.2 * size).is_empty and part.area > 0.3 * size**2:
        yield to_points(part.point_on_surface()), np.ones(1, complex)


def _left_over(last: Area, inner: Area, depth: float) -> Area:
    return shapely.MultiPolygon(parts(offset(last, -0.5 * depth).difference(offset(inner, 1.1 * depth))))


def _uncrowded(middles: Points, least: float) -> NDArray:
    """Where two rows meet, those of the earlier one stay."""
    kept = np.ones(len(middles), bool)
    for first, second in sorted(require("scipy.spatial", "scipy").cKDTree(to_pairs(middles)).query_pairs(least)):
        kept[second] &= not kept[first]
    return np.flatnonzero(kept)


def shade_ornament(fill: str, place: NDArray, heading: NDArray, chance: NDArray, gloss: float) -> NDArray:
    """Light and shade at a `place` in radii from the middle. `chance` is a normal complex number for each ornament."""
    radius, local = np.abs(place), place / heading
    dome, lit = np.sqrt(np.maximum(1 - radius**2, 0)), -(place / LIGHT).real
    if fill == "beads":
        glint = np.exp(-(np.abs(place + 0.42 * LIGHT) ** 2) / 0.045)
        glow = np.exp(-(np.abs(place - 0.55 * LIGHT) ** 2) / 0.12)
        return 3.4 * dome - 2.5 + lit + gloss * (6 * glint + 1.6 * glow) + 0.25 * chance.real
    if fill == "sequins":
        tilt = 0.6 * chance
        face = 1.3 * (tilt / -LIGHT).real + (place * tilt.conj()).real + 5 * gloss * np.exp(-6 * abs(tilt + LIGHT) ** 2)
        held = (local.real > 0) & (np.abs(local.imag) < 0.06)
        return np.where(radius < 0.17, -3.5, face + (radius > 0.88) * (1.8 * lit - 0.7) - 1.1 * held)
    if fill == "knots":  # two or three wraps of stranded thread around the place where it goes down
        turn = np.angle(local)
        wraps = np.abs(np.sin(np.float32(np.pi) * (2.1 * np.abs(local - 0.25) + turn / (2 * np.pi))))
        return 2.8 * dome - 3.1 + lit + 1.7 * np.sqrt(wraps) + 0.35 * np.sin(7 * turn + 19 * radius) + 0.3 * chance.real
    loop = np.abs(local.real + 1.25j * local.imag)
    ridge = np.exp(-np.square((loop - 0.6) / 0.34))
    return 2.3 * ridge - 1.4 + 0.7 * lit + 0.3 * np.sin(9 * np.angle(local) + 9 * loop) + 0.45 * chance.real
