"""Find the embroidery in a photo: it is what the plain ground, be that cloth or a table, surrounds."""

import numpy as np

from .color import rgb_to_lab
from .filters import blur, median, steepness
from .geometry import shrink
from .masks import Region, fill_holes, pieces, without_specks
from .types import Mask, Picture

WORKING_SIDE = 384


def locate_embroidery(picture: Picture) -> tuple[Mask | None, Region | None]:
    small = shrink(picture, WORKING_SIDE)
    lab = rgb_to_lab(median(small, 7)) * np.float32([0.5, 1, 1])
    labels, areas = pieces(steepness(blur(lab, 1)) < 1.0)
    ground = labels == areas.argmax()
    found = without_specks(fill_holes(ground) & ~ground, 0.004 * ground.size)
    if not found.any():
        return None, None
    return blur(found, 1), ground
