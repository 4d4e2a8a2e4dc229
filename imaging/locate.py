"""Find the embroidery in a photo: it is what the plain ground surrounds."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..support.errors import SheenError
from .carrier import is_carrier
from .filters import length
from .ground import DYED_CHROMA, STITCHED_GRAIN, Scene, candidate_grounds, colour_unlikeness
from .masks import Region, border, erode, fill_holes, grow, pieces, touching, without_specks

_LEAST_SHARE = 0.002  # of the photo; anything smaller is lint
_SMOOTH_GRAIN = 0.03  # below this, no stitches can pass for the ground


class Find(NamedTuple):
    embroidery: Region
    ground: Region
    certain: Region
    """The part of the embroidery that cannot be ground."""


def locate_embroidery(scene: Scene) -> Find | None:
    """The embroidery and the ground around it, or None if embroidery fills the frame."""
    everywhere = np.ones(scene.slope.shape, bool)
    if found := _search(scene, everywhere):
        return None if _is_close_up(scene, found) else _innermost(scene, found)
    ground = next((ground for ground, _ in candidate_grounds(scene, everywhere)), ~everywhere)
    if found := _tone_on_tone(scene, ground):
        return found
    if ground.mean() < 0.75 or np.median(scene.grain) > STITCHED_GRAIN:
        return None
    raise SheenError(
        "Found no embroidery in the reference: nothing stands out from the background. "
        "Give a mask that hides all but the stitches, or turn cut_out off to use the whole photo."
    )


def _search(scene: Scene, within: Region) -> Find | None:
    """What the first ground that surrounds something sizeable surrounds, or else the largest find."""
    finds = []
    for ground, unlike in candidate_grounds(scene, within):
        islands = _islands(scene, ground & within, within, unlike)
        if not islands.any():
            continue
        bare = _bare_patches(scene, islands, ground)
        bare |= _bare_patches(scene, islands, ground | bare)  # each patch tells of the light on the next
        thread = islands & ~bare & ~_cast_shadows(scene, islands, ground)
        if (thread := without_specks(thread, 0.1 * _LEAST_SHARE * thread.size)).any():
            interior = grow(erode(thread, 18), 15)  # lettering, with cloth in its gaps, is too narrow to have any
            finds.append(Find(thread, ground & within & ~islands, interior | erode(unlike > 2.5, 1)))
        if thread.sum() > 0.03 * within.sum():
            break
    return max(finds, key=lambda find: find.embroidery.sum(), default=None)


def _innermost(scene: Scene, found: Find) -> Find:
    """A table may hold a hoop or a piece of cloth, and that the embroidery."""
    inner = _search(scene, erode(fill_holes(found.embroidery), 2))
    if inner and is_carrier(scene, found.embroidery, inner.embroidery, inner.ground):
        return _innermost(scene, inner)
    return found


def _islands(scene: Scene, ground: Region, within: Region, unlike: NDArray) -> Region:
    """The pieces that lie in the ground. A hand, a hoop or the room lies beside it, and a fold barely differs."""
    if not ground.any():
        return ground
    labels, areas = pieces(grow(erode(~ground, 1), 1))

    def count(region: Region) -> NDArray:
        return np.bincount(labels[region], minlength=len(areas))

    rough = count(scene.grain > 1.3 * np.median(scene.grain[ground])) > 0.35 * areas
    large = areas > 0.03 * ground.size
    distinct = (count(unlike > 3) > 0.2 * areas) | (rough & (large | (count(unlike > 1.6) > 0.3 * areas)))
    at_edge = count(~erode(np.pad(within, 1), 1)[1:-1, 1:-1]) / np.maximum(count(grow(ground, 1)), 1)
    cropped = rough & large & (at_edge < 0.55)
    areas = areas * (distinct & ((at_edge < 0.12) | cropped))
    if max(areas.max(), count(unlike > 3)[areas > 0].sum()) < _LEAST_SHARE * ground.size:
        return np.zeros_like(ground)
    return fill_holes((areas > max(0.01 * areas.max(), 0.1 * _LEAST_SHARE * ground.size))[labels])


def _cast_shadows(scene: Scene, islands: Region, ground: Region) -> Region:
    """A deep shadow beside a patch is darker than the ground and, unlike black thread, has less grain."""
    dark = scene.colours[..., 0] < np.median(scene.colours[ground, 0]) - 15
    blank = dark & (scene.grain < 0.6 * np.median(scene.grain[ground]))
    shadow = grow(without_specks(blank, 12), 4) & dark & islands
    return grow(touching(shadow, grow(~islands, 3)), 3) & ~grow(erode(islands & ~dark, 2), 4)


def _bare_patches(scene: Scene, islands: Region, ground: Region) -> Region:
    """Ground that shows inside the embroidery: it has the ground's colour and the ground's grain."""
    unlike = colour_unlikeness(scene, ground)
    # A coarse ground is much like stitches, so only a large stretch of it is believed.
    least_share, slack = (0.0002, 1.8) if np.median(scene.grain[ground]) < _SMOOTH_GRAIN else (0.03, 1.2)
    labels, areas = pieces(without_specks(islands & (unlike < 0.8), least_share * islands.size))
    cores = labels * erode(labels > 0, 1)
    bare, usual = np.zeros(len(areas), bool), np.median(scene.fine_grain[ground]) + 0.001
    for index in np.unique(cores)[1:]:
        bare[index] = 1 / slack < (np.median(scene.fine_grain[cores == index]) + 0.001) / usual < slack
    return grow(bare[labels], 2) & (unlike < 1.2)


def _tone_on_tone(scene: Scene, ground: Region) -> Find | None:
    """Stitches of the cloth's own colour still have more grain than the cloth."""
    relative = scene.grain / (np.percentile(scene.grain, 30) + 0.004)
    rough = grow(erode(relative > 2, 4), 3) & ground
    islands = _islands(scene, ~rough, np.ones_like(rough), relative - 1)
    if islands.mean() < 5 * _LEAST_SHARE or ground.mean() < 0.9:
        return None
    return Find(islands, ground & ~islands, islands)


def _is_close_up(scene: Scene, found: Find) -> bool:
    """Whether the supposed ground is only the gaps between stitches, or one more area of them."""
    at_frame = border(found.ground).mean()
    if found.ground.mean() < 0.25 and at_frame < 0.5:
        return True
    grain = np.median(scene.grain[found.ground])
    dyed = np.median(length(scene.colours[found.ground][:, 1:])) > DYED_CHROMA / 2
    runs_off_the_frame = 0.05 < at_frame < 0.9 and grain > max(0.05, 0.6 * np.median(scene.grain[found.embroidery]))
    return bool(dyed and (grain > STITCHED_GRAIN or runs_off_the_frame))
