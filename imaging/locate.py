"""Find the embroidery in a photo: it is what the plain ground surrounds."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..support.errors import SheenError
from ..support.libraries import cv2
from .filters import blur, length
from .geometry import stretch
from .ground import Scene, candidate_grounds
from .masks import Region, border, erode, fill_holes, grow, pieces, without_specks

_LEAST_SHARE = 0.002  # of the photo; anything smaller is lint
_STITCHED_GRAIN = 0.075  # woven and knitted cloth stay below this
_DYED_CHROMA = 40  # wood and undyed cloth stay below this


class Find(NamedTuple):
    embroidery: Region
    ground: Region


def locate_embroidery(scene: Scene) -> Find | None:
    """The embroidery and the ground around it, or None if embroidery fills the frame."""
    everywhere = np.ones(scene.slope.shape, bool)
    if found := _search(scene, everywhere):
        return None if _is_close_up(scene, found) else _innermost(scene, found)
    ground = next((ground for ground, _ in candidate_grounds(scene, everywhere)), ~everywhere)
    if found := _tone_on_tone(scene, ground):
        return found
    if ground.mean() < 0.9 or np.median(scene.grain) > _STITCHED_GRAIN:
        return None
    raise SheenError(
        "Found no embroidery in the reference: nothing stands out from the background. "
        "Give a mask that hides all but the stitches, or turn cut_out off to use the whole photo."
    )


def _search(scene: Scene, within: Region) -> Find | None:
    """What the first ground that surrounds anything surrounds."""
    for ground, unlike in candidate_grounds(scene, within):
        islands = _islands(ground & within, within, unlike)
        if islands.sum() >= _LEAST_SHARE * islands.size:
            mended = _mend(islands, unlike)
            return Find(mended & ~_bare_patches(scene, mended, ground, unlike), ground & within & ~mended)
    return None


def _innermost(scene: Scene, found: Find) -> Find:
    """A table may hold a hoop or a piece of cloth, and that the embroidery."""
    outer = fill_holes(found.embroidery)
    inner = _search(scene, erode(outer, 2))
    return _innermost(scene, inner) if inner and _is_carrier(scene, outer, inner) else found


def _islands(ground: Region, within: Region, unlike: NDArray) -> Region:
    """The pieces that lie in the ground. A hand, a hoop or the room lies beside it, and a fold barely differs."""
    labels, areas = pieces(grow(erode(~ground, 1), 1))
    shore = grow(ground, 2) & ~ground
    edge = ~erode(np.pad(within, 1), 1)[1:-1, 1:-1]
    on_ground, on_edge, distinct = (np.bincount(labels[at], minlength=len(areas)) for at in (shore, edge, unlike > 1.6))
    areas = areas * (distinct > 0.2 * areas)
    enclosed = areas * (on_edge < 0.08 * on_ground)
    cropped = areas * (on_edge < 0.25 * on_ground) * (areas > max(3 * enclosed.max(), 0.03 * ground.size))
    areas = np.maximum(enclosed, cropped)
    return fill_holes((areas > max(0.01 * areas.max(), 0.1 * _LEAST_SHARE * ground.size))[labels])


def _mend(islands: Region, unlike: NDArray) -> Region:
    """Close the narrow bays where thread of nearly the ground's colour let the ground in."""
    bays, areas = pieces(fill_holes(erode(grow(islands, 7), 7)) & ~islands)
    doubtful = np.bincount(bays[~grow(islands, 2) & (unlike > 0.45)], minlength=len(areas))
    inland = np.bincount(bays[~grow(islands, 2)], minlength=len(areas))
    return islands | ((doubtful > 0.5 * inland) & (areas > 0))[bays]


def _bare_patches(scene: Scene, islands: Region, ground: Region, unlike: NDArray) -> Region:
    """Ground that shows inside the embroidery: it has the ground's colour and the ground's grain."""
    labels, areas = pieces(without_specks(islands & (unlike < 0.6), _LEAST_SHARE * islands.size))
    bare, grain = np.zeros_like(islands), np.median(scene.grain[ground]) + 1e-4
    for index in np.flatnonzero(areas):
        core = erode(labels == index, 4)
        if core.any() and 0.7 < np.median(scene.grain[core]) / grain < 1.3:
            bare |= labels == index
    return grow(bare, 2) & (unlike < 1)


def _tone_on_tone(scene: Scene, ground: Region) -> Find | None:
    """Stitches of the cloth's own colour still have more grain than the cloth."""
    relative = scene.grain / (np.percentile(scene.grain, 30) + 0.004)
    rough = grow(erode(relative > 2, 4), 3) & ground
    islands = _islands(~rough, np.ones_like(rough), relative - 1)
    return Find(islands, ground & ~islands) if islands.mean() > 5 * _LEAST_SHARE and ground.mean() > 0.9 else None


def _is_carrier(scene: Scene, outer: Region, inner: Find) -> bool:
    """Whether `outer` is a hoop or a piece of cloth. Along the rim of a patch, stitch follows stitch."""
    if max(scene.detail.shape) < 400 or (inner.ground | inner.embroidery).sum() < 0.5 * outer.sum():
        return False
    depth = blur(cv2.distanceTransform(np.pad(outer, 1).astype(np.uint8), cv2.DIST_L2, 5)[1:-1, 1:-1], 2)
    rim = (depth > 2) & (depth < max(5, 0.07 * depth.max()))
    if not rim.any():
        return False
    wooden_ring = _is_oval(outer) and 8 < np.median(length(scene.colours[rim][:, 1:])) < _DYED_CHROMA
    return _rim_roughness(scene, depth, rim, inner.embroidery) < (0.65 if wooden_ring else 0.2)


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


def _is_close_up(scene: Scene, found: Find) -> bool:
    """Whether the supposed ground is only the gaps between stitches, or one more area of them."""
    if found.ground.mean() < 0.25 and border(found.ground).mean() < 0.5:
        return True
    chroma = np.median(length(scene.colours[found.ground][:, 1:]))
    return bool(np.median(scene.grain[found.ground]) > _STITCHED_GRAIN and chroma > _DYED_CHROMA / 2)
