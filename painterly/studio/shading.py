"""The passes of shapes that need no renderer: the reference sphere, and an inflated silhouette."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from ...imaging.filters import blur, length
from ...imaging.masks import pieces
from ...imaging.types import Mask
from ...support.libraries import cv2
from ..inflate import inflate
from ..light import shadow_on_ground
from .passes import Passes
from .stage import ALBEDO, FLOOR_ALBEDO, LAMP, LAMP_SOLID_ANGLE, SPHERE_CENTRE, SPHERE_RADIUS, UP, lamp_axes

_VIEW = np.array([0, 0, 1])
_TABLE = 200
_LIT_FLOOR = 0.95  # the share of the floor, as the object sees it, that is outside its shadow


def light_sphere(side: int, light: NDArray, roughness: Iterable[float]) -> Passes:
    steps = (np.arange(side) + 0.5) / side
    x, y = np.meshgrid((steps - SPHERE_CENTRE[0]) / SPHERE_RADIUS, (SPHERE_CENTRE[1] - steps) / SPHERE_RADIUS)
    radius = np.hypot(x, y)
    mask = (0.5 + (1 - radius) * SPHERE_RADIUS * side).clip(0, 1)
    normals = np.dstack([x, y, np.sqrt((1 - radius**2).clip(1e-3))])
    floor = np.dstack([x, y, -(1 + y * UP[1]) / UP[2]])
    gap, reach = length(np.cross(floor, light)) - 1, np.maximum(-(floor @ light), 0.05)
    shadow = (0.5 - gap / (2 * np.mean(LAMP) * reach)).clip(0, 1)
    return _lit(mask, normals / length(normals)[..., None], shadow, np.zeros_like(mask), light, roughness)


def light_silhouette(silhouette: Mask, contours: Mask, light: NDArray, roughness: Iterable[float]) -> Passes:
    relief = inflate(silhouette)
    areas = pieces(relief.inside)[1]
    # Behind lettering and thin shapes a shadow would read as more strokes.
    is_one_body = areas.max() > 0.7 * areas.sum() and (areas > areas.sum() / 200).sum() < 4
    is_plump = relief.height.max() > max(2, len(silhouette) / 16)
    shadow = shadow_on_ground(relief, light) if is_one_body and is_plump else np.zeros_like(silhouette)
    return _lit(silhouette, relief.normals, blur(shadow, len(silhouette) / 90), contours, light, roughness)


def _lit(
    mask: Mask, normals: NDArray, shadow: Mask, contours: Mask, light: NDArray, roughness: Iterable[float]
) -> Passes:
    mask, normals, inside = mask.astype(np.float32), normals.astype(np.float32), mask > 0

    def spread_out(values: NDArray) -> NDArray:
        plane = np.zeros_like(mask)
        plane[inside] = values
        return plane * mask

    seen = normals[inside]
    direct = (seen @ _lamp_points(light, 0.1)[0].T).clip(0).mean(axis=1)
    bounce = _LIT_FLOOR * FLOOR_ALBEDO * max(light @ UP, 0) * (1 - seen @ UP) / 2
    specular = {value: spread_out(_specular(seen, light, value)) for value in roughness}
    shadow, contours = (shadow * (1 - mask)).astype(np.float32), contours.astype(np.float32)
    return Passes(mask, normals, spread_out(direct), spread_out(bounce), specular, shadow, contours)


def _lamp_points(light: NDArray, spacing: float) -> tuple[NDArray, NDArray]:
    """Directions to a grid on the lamp, and each one's share of its light."""
    counts = [int(np.ceil(2 * half / spacing)) for half in LAMP]
    across, up = np.meshgrid(*(((np.arange(n) + 0.5) * 2 / n - 1) * half for n, half in zip(counts, LAMP, strict=True)))
    points = np.column_stack([across.ravel(), up.ravel(), np.ones(across.size)]) @ lamp_axes(light)
    distances = length(points)
    return (points / distances[:, None]).astype(np.float32), distances**-3 / (distances**-3).sum()


def _specular(normals: NDArray, light: NDArray, roughness: float) -> NDArray:
    """The GGX lobe of the principled BSDF, summed over the lamp."""
    if roughness == 0:
        return _mirrored(normals, light)
    if len(normals) > 2 * _TABLE**2:
        return _looked_up(normals, light, roughness)
    squared_width = roughness**4
    total = np.zeros(len(normals), np.float32)
    for point, share in zip(*_lamp_points(light, min(1.6 * roughness**2, 0.12)), strict=True):
        halfway = ((point + _VIEW) / length(point + _VIEW)).astype(np.float32)
        facets = squared_width / ((normals @ halfway) ** 2 * (squared_width - 1) + 1) ** 2
        total += facets * _unmasked(normals @ point, squared_width) * np.float32(share * _fresnel(halfway[2]))
    facing = normals[:, 2].clip(1e-3)
    return total * _unmasked(facing, squared_width) / (4 * facing * ALBEDO)


def _looked_up(normals: NDArray, light: NDArray, roughness: float) -> NDArray:
    """The lobe depends on the normal alone, so a large picture reads it from a small sphere's."""
    x, y = np.meshgrid(*[np.linspace(-1, 1, _TABLE, dtype=np.float32)] * 2)
    known = np.dstack([x, y, np.sqrt((1 - x * x - y * y).clip(1e-3))]).reshape(-1, 3)
    table = _specular(known / length(known)[:, None], light, roughness).reshape(_TABLE, _TABLE).astype(np.float32)
    places = np.resize((normals[:, :2] + 1) * np.float32((_TABLE - 1) / 2), (-(-len(normals) // 1024), 1024, 2))
    return cv2.remap(table, places[..., 0], places[..., 1], cv2.INTER_LINEAR).ravel()[: len(normals)]


def _mirrored(normals: NDArray, light: NDArray) -> NDArray:
    rays = (2 * normals[:, 2:] * normals - _VIEW) @ lamp_axes(light).T
    hits = (np.abs(rays[:, :2]) < rays[:, 2:] * LAMP).all(axis=1)
    return hits * _fresnel(normals[:, 2]) * np.pi / (ALBEDO * LAMP_SOLID_ANGLE)


def _unmasked(cosine: NDArray, squared_width: float) -> NDArray:
    cosine = np.maximum(cosine, 0)
    return 2 * cosine / (cosine + np.sqrt(squared_width + (1 - squared_width) * cosine**2))


def _fresnel(cosine: NDArray) -> NDArray:
    return 0.04 + 0.96 * (1 - cosine) ** 5
