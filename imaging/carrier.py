"""Tell a hoop or a piece of cloth, which carries embroidery, from a patch, which is embroidery."""

import numpy as np
from numpy.typing import NDArray

from .filters import blur, length
from .geometry import stretch
from .ground import DYED_CHROMA, STITCHED_GRAIN, Scene
from .masks import Region, depth_in, fill_holes


def is_carrier(scene: Scene, found: Region, embroidery: Region, ground: Region) -> bool:
    """Whether `found` is a hoop or a piece of cloth. Along the rim of a patch, stitch follows stitch."""
    outer = fill_holes(found)
    if max(scene.detail.shape) < 400 or (ground | embroidery).sum() < 0.5 * outer.sum():
        return False
    depth = blur(depth_in(outer), 2)
    rim = (depth > 2) & (depth < max(5, 0.07 * depth.max()))
    if not rim.any():
        return False
    wooden_ring = _is_oval(outer) and 8 < np.median(length(scene.colours[rim][:, 1:])) < DYED_CHROMA
    line_work = found.sum() < 0.6 * outer.sum()
    if not wooden_ring and (line_work or np.median(scene.grain[ground]) > STITCHED_GRAIN):
        return False
    return _rim_roughness(scene, depth, rim, embroidery) < (0.65 if wooden_ring else 0.2)


def _is_oval(region: Region) -> bool:
    """No shape has more area for its spread than an ellipse; a hexagon has 0.4% less and a square 4.5% less."""
    spread = np.sqrt(np.linalg.det(np.cov(np.nonzero(region))))
    return bool(region.sum() > 0.985 * 4 * np.pi * spread)


def _rim_roughness(scene: Scene, depth: NDArray, rim: Region, stitches: Region) -> float:
    """How much the picture changes along the rim, against how much it changes among the stitches."""
    depth, on_rim, on_stitches = (stretch(f.astype(np.float32), scene.detail.shape) for f in (depth, rim, stitches))
    (down, across), (dy, dx) = np.gradient(depth), np.gradient(blur(scene.detail, 0.8))
    along = np.abs(dx * down - dy * across) / (np.hypot(down, across) + 1e-6)
    return float((np.median(along[on_rim > 0.4]) + 0.001) / (np.median(np.hypot(dx, dy)[on_stitches > 0.4]) + 0.001))
