"""Trim a rough find down to the thread."""

import numpy as np
from numpy.typing import NDArray

from ..support.libraries import cv2
from .filters import blur, length, median, spread, to_bytes
from .geometry import resize
from .masks import Region, erode, without_specks
from .types import Picture


def refine_outline(crop: Picture, rough: NDArray, certain: NDArray) -> Region:
    """GrabCut's colour models settle the pixels that are in `rough` but not `certain`; all three show one window."""
    inside, sure = rough >= 0.5 * rough.max(), certain > 0.5
    if min(inside.sum(), (~inside).sum()) < 50:
        return inside
    picture = median(resize(crop, rough.shape), 3)
    distance = length(picture - spread(picture, ~inside))
    ground_like = distance < min(np.percentile(distance[~inside], 75), 0.2 * np.percentile(distance[inside], 75))
    # A pocket of ground between two letters starts as ground; pale thread along the outline must not.
    likely = np.where(ground_like & erode(inside, 2) & (distance < 0.08), cv2.GC_PR_BGD, cv2.GC_PR_FGD)
    classes = np.select([sure & inside, inside], [cv2.GC_FGD, likely], cv2.GC_BGD).astype(np.uint8)
    cv2.setRNGSeed(0)  # GrabCut starts from a random clustering
    models = np.zeros((1, 65)), np.zeros((1, 65))
    cv2.grabCut(to_bytes(picture), classes, (0, 0, 0, 0), *models, 3, cv2.GC_INIT_WITH_MASK)
    thread = blur(np.isin(classes, (cv2.GC_FGD, cv2.GC_PR_FGD)), 1.2) > 0.5
    thread = without_specks(~without_specks(~thread, 0.0005 * thread.size), 0.0005 * thread.size)
    return thread if thread.sum() > 0.3 * inside.sum() else inside
