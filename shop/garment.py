"""Where a garment lies in its photo, which gives the photo its scale."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..imaging.filters import blur, length, median, spread, steepness
from ..imaging.geometry import shrink
from ..imaging.masks import Region, border, erode, fill_holes, grow, pieces, touching
from ..imaging.types import Mask, Picture
from ..support.libraries import ndimage

_SEARCH_SIDE = 384


@dataclass(frozen=True)
class Product:
    """A kind of garment and the usual place on it."""

    width_mm: float
    """Of the body: a shirt's below the arms, a cap's crown."""
    measured_at: float
    """The share of its height, from the top, at which the body has that width."""
    right: float
    """The place, from the body's middle as a share of its width."""
    down: float
    """The place, from the top as a share of its height."""
    curve: float
    """Half the body's width over the radius of its curve."""
    dome: bool = False
    give: float = 1.0
    """How far its shading stands for folds that bend the embroidery."""
    has_shoulders: bool = False


PRODUCTS = {
    "shirt, left chest": Product(520, 0.75, 0.2, 0.28, 0.4, has_shoulders=True),
    "shirt, centre": Product(520, 0.75, 0, 0.34, 0.4, has_shoulders=True),
    "cap": Product(190, 0.47, 0, 0.56, 0.92, dome=True, give=0.3),
    "bag": Product(380, 0.8, 0, 0.66, 0.3, give=0.7),
}


@dataclass(frozen=True)
class Body:
    """In pixels of the photo."""

    middle: float
    width: float
    top: float
    height: float


def find_body(photo: Picture, alpha: Mask | None, product: Product) -> Body | None:
    """The garment's body, from the photo's transparency or else against its plain backdrop.

    None if there is no outline, or if it is not that of one garment alone.
    """
    outline = _largest(_off_backdrop(photo) if alpha is None else shrink(alpha, _SEARCH_SIDE) > 0.9)
    if outline.mean() < 0.04:
        return None
    scale = photo.shape[1] / outline.shape[1]
    rows = np.flatnonzero(outline.any(axis=1))
    row = rows[int(product.measured_at * len(rows))]
    body = np.flatnonzero(_largest(outline[row : row + 1]))  # not the sleeves beside it
    if product.has_shoulders and _is_worn(shrink(photo, _SEARCH_SIDE), outline, rows, body):
        return None
    return Body(float(body.mean() + 0.5) * scale, len(body) * scale, int(rows[0]) * scale, len(rows) * scale)


def _is_worn(small: Picture, outline: Region, rows: NDArray, body: NDArray) -> bool:
    """There is a head for shoulders or a leg for a body, or the colours at the hem are not those of the chest."""

    def colours(start: float, stop: float) -> NDArray:
        window = np.s_[rows[int(start * len(rows))] : rows[int(stop * len(rows))], body[0] : body[-1] + 1]
        counts = np.histogramdd(small[window][outline[window]], 16, [(0, 1.001)] * 3)[0]
        return ndimage.gaussian_filter(counts, 1.5) / max(counts.sum(), 1)

    shoulders = outline[rows[int(0.14 * len(rows))]].sum()
    return bool(
        not 0.7 < shoulders / len(body) < 1.9 or np.minimum(colours(0.2, 0.4), colours(0.75, 0.95)).sum() < 0.45
    )


def _largest(region: Region) -> Region:
    labels, areas = pieces(region)
    return (labels == areas.argmax()) & region


def _off_backdrop(photo: Picture) -> Region:
    """What stands out from an even backdrop, without its soft shadow. Nothing, if the frame is busy."""
    small = median(shrink(photo, _SEARCH_SIDE), 3)
    slope = steepness(blur(small, 0.6))
    if np.percentile(border(slope), 70) > 0.006:
        return np.zeros(slope.shape, bool)
    frame = np.ones(slope.shape, bool)
    frame[2:-2, 2:-2] = False
    backdrop = spread(small, frame & (length(small - np.median(border(small), axis=0)) < 0.2))
    unlike = length(small - backdrop)
    solid = fill_holes(erode(grow((unlike > 0.035) | (slope > 0.008), 1), 1))
    tint = length(small / (small.mean(-1, keepdims=True) + 0.02) - backdrop / (backdrop.mean(-1, keepdims=True) + 0.02))
    # A shadow darkens the backdrop gently and keeps its hue; so does a grey garment, but behind an edge.
    shadow = touching(~solid | (tint < 0.025) & (unlike > 0.035) & (slope < 0.012) & (unlike < 0.5)) & solid
    kept = solid & ~shadow if shadow.sum() < 0.2 * solid.sum() else solid
    rim = kept & ~erode(kept, 1)
    if rim.any() and grow(slope > 0.008, 3)[rim].mean() < 0.8:  # a pool of light on the backdrop has no edge
        return np.zeros(slope.shape, bool)
    return erode(kept, 2)  # the edge itself was counted in
