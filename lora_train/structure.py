"""The outlines that hold a picture's structure in appearance transfer."""

import numpy as np

from ..imaging.filters import blur, median
from ..imaging.geometry import resize, shrink
from ..imaging.types import Picture
from ..painterly.edges import find_edges
from ..support.errors import SheenError

COARSENESS = 4
"""Detail narrower than about this many pixels of a 384 px copy is left out."""

_TRACED_AT = 384


def coarse_edges(picture: Picture, coarseness: int = COARSENESS) -> Picture:
    """Soft white outlines on black, without fur or weave, in the manner of HED."""
    small = shrink(picture, _TRACED_AT)
    smooth = median(small, 2 * coarseness + 1)
    lines = blur(resize(find_edges(smooth).astype(np.float32), picture.shape), 0.7 * len(picture) / len(small))
    return np.dstack([(2.2 * lines).clip(0, 1)] * 3)


def fit_edges(edges: Picture, picture: Picture) -> Picture:
    """Another detector's map at the picture's size, white on black."""
    if abs(np.log(_aspect(edges) / _aspect(picture))) > 0.15:  # detectors round their sides to 64
        raise SheenError("The edge map and the picture differ in shape. Make the map from the same picture.")
    return resize(1 - edges if np.median(edges) > 0.5 else edges, picture.shape)


def _aspect(picture: Picture) -> float:
    return picture.shape[1] / picture.shape[0]
