"""Trim a rough find down to the thread."""

import numpy as np
from numpy.typing import NDArray

from ..support.libraries import cv2
from .filters import blur, median, to_bytes
from .geometry import resize
from .masks import Region, without_specks
from .types import Picture


def refine_outline(crop: Picture, rough: NDArray, certain: NDArray) -> Region:
    """GrabCut's colour models settle the pixels that are in `rough` but not `certain`; all three show one window."""
    inside, sure = rough >= 0.5 * rough.max(), certain > 0.5
    classes = np.select([sure & inside, inside], [cv2.GC_FGD, cv2.GC_PR_FGD], cv2.GC_BGD).astype(np.uint8)
    if min(inside.sum(), (~inside).sum()) < 50:
        return inside
    cv2.setRNGSeed(0)  # GrabCut starts from a random clustering
    models = np.zeros((1, 65)), np.zeros((1, 65))
    cv2.grabCut(
        to_bytes(median(resize(crop, rough.shape), 3)), classes, (0, 0, 0, 0), *models, 3, cv2.GC_INIT_WITH_MASK
    )
    thread = blur(np.isin(classes, (cv2.GC_FGD, cv2.GC_PR_FGD)), 1.2) > 0.5
    thread = without_specks(~without_specks(~thread, 0.0005 * thread.size), 0.0005 * thread.size)
    return thread if thread.sum() > 0.6 * inside.sum() else inside
