"""Find the embroidery in a photo: the network says where stitches are, and the photo's own colours sharpen that."""

import numpy as np
from numpy.typing import NDArray

from ..support.errors import SheenError
from ..support.libraries import ndimage
from .color import rgb_to_lab
from .filters import blur, median
from .geometry import fit_long_side, stretch
from .masks import Region, border, depth_in, pieces, touching, without_specks
from .types import Picture

NO_EMBROIDERY = "Give a sharp photo of stitches, or a mask that hides all but the stitches."

_WORKING_SIDE = 512
_VIEWS = (224, 448, 704)
_LIKELY, _SURE = 0.5, 1.2  # in log odds, as is the next
_MOST_SWAY = 3.0
_FRAME, _FRAME_WEIGHT = 0.04, 10  # what lines the frame and is not sure to be stitches tells most about the ground
_LEAST_SHARE = 0.002  # of the photo; anything smaller is lint
_LESSER_PIECE, _CUT_OFF_PIECE = 0.01, 0.1  # of the largest; the second for one that the frame cuts
_BINS, _BIN_SIZES = (15, 25, 25), (7, 8, 8)  # in Lab


def locate_embroidery(picture: Picture) -> Region:
    """At a working size: the likely pieces that hold a sure place."""
    from .stitch_net import read_maps  # with PyTorch, which takes a second to import

    small, large = fit_long_side(picture, _WORKING_SIDE), fit_long_side(picture, max(_VIEWS))
    odds = np.mean([stretch(read_maps(large, side)["sewn"][0], small.shape) for side in _VIEWS], axis=0)
    found = touching(_by_colour(small, odds) > _LIKELY, blur(odds, 2) > _SURE / 2)
    if found.mean() < _LEAST_SHARE or np.quantile(odds, 1 - _LEAST_SHARE) < _SURE:
        raise SheenError(f"Found no embroidery in the reference. {NO_EMBROIDERY} To use all of it, turn cut_out off.")
    return _tidied(found)


def locate_subject(picture: Picture) -> Region | None:
    """Whatever differs in colour from the frame, sewn or not. None if nothing does."""
    small = fit_long_side(picture, _WORKING_SIDE)
    found = _by_colour(small, np.zeros(small.shape[:2], np.float32)) > 1.5 * _SURE
    return _tidied(found) if without_specks(found, _LEAST_SHARE * found.size).any() else None


def _tidied(found: Region) -> Region:
    labels, areas = pieces(found)
    least = np.where(np.isin(np.arange(len(areas)), border(labels)), _CUT_OFF_PIECE, _LESSER_PIECE)
    found = (areas > least * areas.max())[labels]
    return ~without_specks(~found, _LEAST_SHARE * found.sum())


def _by_colour(picture: Picture, odds: NDArray) -> NDArray:
    """Add to each pixel's log odds how much more its colour belongs to the stitches than to the ground, in rounds."""
    places = ((rgb_to_lab(median(picture, 3)) + np.array([0, 100, 100])) / _BIN_SIZES).astype(int)
    bins = np.ravel_multi_index(tuple(np.moveaxis(places, -1, 0)), _BINS, mode="clip")
    frame = _FRAME_WEIGHT * (depth_in(np.ones(odds.shape, bool)) < _FRAME * max(odds.shape)) * _chance(_SURE - odds)
    sharpened = odds
    for _ in range(3):
        stitches, ground = (
            _spread(bins, weights) for weights in (_chance(sharpened) ** 2, _chance(-sharpened) ** 2 + frame)
        )
        sharpened = odds + blur(np.log(stitches / ground).clip(-_MOST_SWAY, _MOST_SWAY)[bins], 1)
    return sharpened


def _chance(odds: NDArray) -> NDArray:
    return 0.5 + 0.5 * np.tanh(odds / 2)


def _spread(bins: NDArray, weights: NDArray) -> NDArray:
    """How common each colour is. A trace of weight counts for little, so a close-up gets no ground of its own."""
    counts = ndimage.gaussian_filter(np.bincount(bins.ravel(), weights.ravel(), np.prod(_BINS)).reshape(_BINS), 0.7)
    return counts.ravel() / (counts.sum() + 0.01 * bins.size) + 1e-5
