"""Outlines as Shapely geometry. Points are complex numbers, x + iy, with y downwards."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..imaging.filters import blur
from ..imaging.masks import Region
from ..support.libraries import LazyModule, cv2, require

shapely = LazyModule("shapely", "shapely")

Area: TypeAlias = Any
"""A Shapely polygon, or several."""

Points: TypeAlias = NDArray[np.complex128]

_SUBPIXEL_BITS = 4


def trace(region: Region, lead: NDArray | None = None) -> Area:
    """The outline of a region. It passes between two pixels where `lead` would fall to 0, or else is smoothed."""
    left, top, width, height = cv2.boundingRect(region.view(np.uint8))
    if not width:
        return shapely.MultiPolygon()
    left, top = max(left - 3, 0), max(top - 3, 0)
    window = np.s_[top : top + height + 6, left : left + width + 6]
    if lead is None:
        field = blur(region[window], 0.8) - 0.48
    else:
        field = (lead[window] + np.float32(0.5)) * (2 * region[window].view(np.int8) - 1)
    field = np.pad(field, 1, "edge")
    for rim in (field[0], field[-1], field[:, 0], field[:, -1]):
        rim[:] = -np.abs(rim)
    contours = _contours(field).filled(0, 300)
    loops = (np.split(points + np.array([left, top]) - 0.5, ends[1:-1]) for points, ends in zip(*contours, strict=True))
    return (
        shapely.MultiPolygon([shapely.Polygon(shell, holes) for shell, *holes in loops])
        .simplify(0.35, preserve_topology=False)
        .buffer(0)
    )


def _contours(field: NDArray) -> Any:
    """contourpy, unlike scikit-image, pairs outlines with their holes. `contour_generator`'s checks would be slower."""
    library, (rows, columns) = require("contourpy", "contourpy"), np.indices(field.shape, float)
    kinds = {"line_type": library.LineType.Separate, "fill_type": library.FillType.OuterOffset}
    plain = {"corner_mask": False, "quad_as_tri": False, "z_interp": library.ZInterp.Linear}
    return library.SerialContourGenerator(columns, rows, field, None, **kinds, **plain)


def scaled(area: Area, factor: float) -> Area:
    return shapely.transform(area, lambda points: points * factor)


def parts(area: Area, least_area: float = 0.0) -> list[Area]:
    return [part for part in shapely.get_parts(area) if part.geom_type == "Polygon" and part.area > least_area]


def rings(area: Area) -> list[Points]:
    """Every closed outline, with its first point repeated at the end."""
    return [to_points(ring) for part in parts(area) for ring in shapely.get_rings(part)]


def to_points(geometry: Any) -> Points:
    return shapely.get_coordinates(geometry).view(complex)[:, 0]


def to_pairs(points: Points) -> NDArray:
    return np.array(points, complex)[..., None].view(float)


def offset(area: Area, distance: float) -> Area:
    return area.buffer(distance, quad_segs=5)


def opened(area: Area, width: float) -> Area:
    """What a disc of this diameter can reach. It is a hair larger, so that subtracting it leaves no slivers."""
    return offset(offset(area, -width / 2), 0.53 * width)


def box_sides(area: Area) -> list[complex]:
    """The long and the short side of the smallest rectangle round the area."""
    return sorted(np.diff(to_points(shapely.oriented_envelope(area))[:3]).tolist(), key=abs, reverse=True)


def paint(canvas: NDArray, outlines: list[Points], value: Any) -> None:
    """Fill outlines given in pixels, leaving their holes."""
    loops = [(to_pairs(ring - (0.5 + 0.5j)) * 2**_SUBPIXEL_BITS).round().astype(np.int32) for ring in outlines]
    if loops:
        cv2.fillPoly(canvas, loops, value, shift=_SUBPIXEL_BITS)
