"""Lifting a painting off its paper, without the shadow that the model paints beside it."""

import numpy as np
from numpy.typing import NDArray

from ..imaging.filters import length, spread
from ..imaging.geometry import resize, same_aspect
from ..imaging.masks import Region, erode, fill_holes, grow, without_specks
from ..imaging.types import Mask, Picture
from ..support.errors import SheenError
from ..support.libraries import cv2

_SLACK = 0.012  # how far paint may stray from the drawn outline, as a share of the long side
_PAINT = 0.12  # the colour distance from what lies around the object at which a pixel is paint


def cut_out(painting: Picture, silhouette: Mask) -> Mask:
    """Opacity. Well inside the silhouette all is kept, white highlights too; near its outline the paint decides."""
    if not same_aspect(painting.shape, silhouette.shape):
        raise SheenError("The silhouette is not this painting's: their proportions differ.")
    shape, slack = resize(silhouette, painting.shape) >= 0.5, max(1, round(_SLACK * max(painting.shape)))
    if not shape.any():
        raise SheenError("The silhouette is empty, so there is nothing to cut out.")
    reach = grow(shape, slack)
    if reach.all():
        return np.ones(shape.shape, np.float32)
    distance = length(painting - spread(painting, ~reach, 1))
    painted = distance > _PAINT
    # Outside the outline only colour counts, because a cast shadow is grey.
    strayed = reach & painted & (np.ptp(painting, axis=-1) > _PAINT)
    kept = erode(shape, slack) | (shape & painted) | strayed
    kept |= fill_holes(kept) & shape
    return _without_halo(without_specks(kept, slack**2), distance)


def _without_halo(kept: Region, distance: NDArray) -> Mask:
    """A pixel on the rim is part paper: it counts as far as it has reached the colour of the paint beside it."""
    share = distance / np.maximum(cv2.dilate(distance * kept, np.ones((5, 5), np.uint8)), _PAINT)
    return np.where(erode(kept, 2), 1, kept * share**2).astype(np.float32)
