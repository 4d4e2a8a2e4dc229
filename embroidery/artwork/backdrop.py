"""Which parts of a design are left to the cloth."""

import numpy as np
from numpy.typing import NDArray

from ...imaging.counters import counters
from ...imaging.masks import Region
from ...support.libraries import cv2

BACKGROUNDS = ("auto", "around", "everywhere", "none")
BACKGROUND_HELP = (
    "Where an opaque design's backdrop colour stays bare: auto (around the artwork and inside letters), around, "
    "everywhere or none."
)


def bare_backdrop(
    labels: NDArray, backdrop: Region, outside: Region, background: str, zoom: float, is_garment: bool
) -> Region:
    """The part of the `backdrop` colour that is not sewn, when `outside` is known to be bare.

    A backdrop that is not white shows the garment, so it also stays bare between the lines of a drawing.
    """
    if background == "everywhere":
        return backdrop
    if background == "around":
        return outside
    return outside | (backdrop & counters(labels, ~outside, ~backdrop, zoom, is_garment))


def strays(sewn: Region) -> tuple[Region | None, int]:
    """Specks that lie far outside the rest, where they would set the size and the centre, and their number."""
    _, numbers, stats, _ = cv2.connectedComponentsWithStats(sewn.view(np.uint8))
    starts, ends, areas = stats[1:, :2], stats[1:, :2] + stats[1:, 2:4], stats[1:, 4]
    main = (areas >= 3e-3 * areas.sum()) | (areas > areas.max() / 20)
    low, high = starts[main].min(axis=0), ends[main].max(axis=0)
    gaps = np.maximum(low - starts, ends - high).max(axis=1)
    lost = ~main & ((gaps > 0.15 * (high - low).max()) | ((gaps > 0) & (areas < 5e-5 * areas.sum())))
    return np.append(False, lost).take(numbers.astype(np.intp)) if lost.any() else None, int(lost.sum())
