"""Reading the kind of fill, the outline and the scale from a photo of embroidery."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..embroidery.stitches.config import with_fill
from ..embroidery.style import AROUND, FILLS, OUTLINES, Style
from ..imaging.color import rgb_to_lab
from ..imaging.geometry import resize, scaled_shape, shrink, stretch
from ..imaging.masks import Region, depth_in
from ..imaging.segment import NO_EMBROIDERY
from ..imaging.stitch_net import read_maps
from ..imaging.types import Mask, Picture
from ..support.errors import SheenError
from ..support.libraries import cv2

_SIDES = (200, 280, 400, 560, 740)  # of a square as large as each view
_MOST_ENLARGED = 1.5
_LEAST_SIDE = 24
_MAP_SIDE = 400
_IN_DOUBT = np.array([0.3, 0, 0])  # no outline is a smaller mistake than one that the photo lacks
_STITCH_MM, _OUTLINE_MM = (2.5, 5.0), (1.0, 4.0)


@dataclass(frozen=True)
class Reading:
    style: Style
    pixels_per_mm: float
    odds: dict[str, float]
    """Of each fill."""
    typical: Mask
    """How plainly each place shows the fill that was read, at any size."""


def read_traits(reference: Picture, foreground: Mask) -> Reading:
    if min(foreground.shape) < _LEAST_SIDE:
        raise SheenError("The reference is too small to show its stitches. Give a closer or larger photo.")
    inside = shrink(foreground, _MAP_SIDE) / foreground.max()
    maps = _mean_maps(reference, scaled_shape(inside.shape, _MAP_SIDE / 4))
    within = resize(inside, maps["sewn"].shape[1:])
    sewn = within / (1 + np.exp(-maps["sewn"][0]))
    if np.quantile(maps["sewn"][0][within >= within.max() / 2], 0.95) < 0:
        raise SheenError(f"The reference shows no stitches. {NO_EMBROIDERY}")
    rim = sewn * (1.001 - cv2.erode(np.pad(sewn, 1, "edge"), np.ones((7, 7)))[1:-1, 1:-1] / sewn.max())
    means = {
        name: (planes * (where := rim if "outline" in name else sewn)).sum((1, 2)) / where.sum()
        for name, planes in maps.items()
    }
    fill, pixels_per_mm = FILLS[means["fill"].argmax()], float(np.exp(means["pixels_per_mm"][0]))
    outline = (
        OUTLINES[(means["outline"] + _IN_DOUBT).argmax()] if fill != "lines" and inside.min() < 0.5 else OUTLINES[0]
    )
    outline_mm = float(np.exp(means["outline_mm"][0]).clip(*_OUTLINE_MM))
    style = Style(
        outline=outline,
        outline_mm=outline_mm,
        outline_around=AROUND[means["around"].argmax()],
        contrast=_contrast(reference, inside, outline_mm * pixels_per_mm) if outline != OUTLINES[0] else 0,
        size_mm=_side(sewn > sewn.max() / 2) * len(reference) / len(sewn) / pixels_per_mm,
        stitch_mm=float(np.exp(means["stitch_mm"][0]).clip(*_STITCH_MM)),
    )
    odds = dict(zip(FILLS, _softmax(means["fill"]).tolist(), strict=True))
    return Reading(with_fill(style, fill), pixels_per_mm, odds, sewn * _softmax(maps["fill"])[FILLS.index(fill)])


def _mean_maps(reference: Picture, shape: tuple[int, ...]) -> dict[str, NDArray]:
    """The network's heads, averaged over views of several sizes. The scale is that of the reference's own pixels."""
    views, own_side = [], (reference.size / 3) ** 0.5
    large = shrink(reference, round(max(_SIDES) * max(reference.shape) / own_side))
    for zoom in sorted({min(side / own_side, _MOST_ENLARGED) for side in _SIDES}):
        maps = read_maps(large, zoom * max(reference.shape))
        maps["pixels_per_mm"] = maps["pixels_per_mm"] - np.log(zoom)
        views.append({name: np.array([stretch(plane, shape) for plane in planes]) for name, planes in maps.items()})
    return {name: np.mean([view[name] for view in views], axis=0) for name in views[0]}


def _side(region: Region) -> float:
    """Of a square as large as its box, or as its spread if a stray piece has widened that."""
    places = np.argwhere(region)
    spread = np.linalg.det(np.cov(places.T, bias=True) + np.eye(2) / 12)
    return float(min(np.prod(np.ptp(places, axis=0) + 1) ** 0.5, 4 * spread**0.25))


def _softmax(logits: NDArray) -> NDArray:
    raised = np.exp(logits - logits.max(axis=0))
    return raised / raised.sum(axis=0)


def _contrast(reference: Picture, inside: Mask, width: float) -> float:
    depth = depth_in(inside > 0.5) * len(reference) / len(inside) / width
    lightness = rgb_to_lab(resize(reference, inside.shape))[..., 0]
    outline, within = lightness[(depth > 0.25) & (depth < 0.9)], lightness[(depth > 1.5) & (depth < 4)]
    return float(np.median(outline) - np.median(within)) if len(outline) and len(within) else 0.0
