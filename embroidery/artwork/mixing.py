"""How much of each colour is in each pixel. A flat pixel has one colour, and any other is a mix of two."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from ...imaging.filters import length
from ...imaging.masks import distance_to
from ...imaging.palette import nearest
from ...support.libraries import cv2
from ...support.parallel import each
from .pixels import Pixels, signals, square

_MIXED = -1
_OVERSHOOT = 0.1  # of the step between two colours
_LOSSY_CHROMA = 0.7


@dataclass(frozen=True)
class Mixture:
    pure: NDArray
    """The colour of each flat pixel."""
    places: NDArray
    shares: NDArray
    """For each colour, its share of the other pixels, which lie at `places`."""

    def coverage(self, colour: int) -> NDArray:
        """From 0 to 255."""
        plane = (self.pure == colour).view(np.uint8) * np.uint8(255)
        plane.ravel()[self.places] = 255 * self.shares[colour] + 0.5
        return plane


def unmix(pixels: Pixels, colours: NDArray) -> Mixture:
    """Many pairs can give one pixel's colour. Those whose colours are plain to see nearby are preferred."""
    weights = np.array([1, *[_LOSSY_CHROMA if pixels.noise else 1] * 2, 1], np.float32)
    palette, places = signals(colours) * weights, np.flatnonzero(~pixels.flat)
    pure, seen = _closest(pixels.colours, palette, weights), signals(pixels.at(places)) * weights
    pure.ravel()[places] = _MIXED
    scale = np.square(3 + pixels.noise + 0.12 * length(seen - signals(pixels.around(places)) * weights))
    misses = np.stack([np.square(length(seen - colour)) for colour in palette])
    absences = each(lambda index: _absence(pure == index, places, misses[index] / scale), range(len(colours)))
    least, share = np.full(len(places), np.inf, np.float32), np.zeros(len(places), np.float32)
    firsts, seconds = np.zeros((2, len(places)), np.int8)
    for first, second in combinations(range(len(colours)), 2):
        span = max(np.square(palette[first] - palette[second]).sum(), np.float32(1))
        along = (misses[first] - misses[second] + span) / 2
        own = (along / span).clip(-_OVERSHOOT, 1 + _OVERSHOOT)
        cost = (misses[first] - own * (2 * along - own * span)) / scale + absences[first] + absences[second]
        better = np.flatnonzero(cost < least)
        least[better], share[better], firsts[better], seconds[better] = cost[better], own[better], first, second
    shares, every = np.zeros(misses.shape, np.float32), np.arange(len(places))
    shares[seconds, every] = share.clip(0, 1)
    shares[firsts, every] = 1 - share.clip(0, 1)
    return Mixture(pure, places, shares)


def _absence(pure: NDArray, places: NDArray, misses: NDArray) -> NDArray:
    """The cost of using a colour at each place: none beside its flat pixels, and less if a pixel there is like it."""
    far = (distance_to(pure, 3).ravel()[places] - 2).clip(0, 3)
    unlike = np.full(pure.shape, 250, np.uint8)
    unlike.ravel()[places] = 25 * np.sqrt(np.minimum(misses, 100))
    return far / 1.5 + (far > 0) * cv2.erode(unlike, square(5)).ravel()[places] / np.float32(250)


def _closest(colours: NDArray, palette: NDArray, weights: NDArray) -> NDArray:
    """Worked out once for each run of equal pixels."""
    packed = colours.view(np.uint32).ravel()
    starts = np.flatnonzero(np.append(True, packed[1:] != packed[:-1]))
    found = nearest(signals(packed[starts].view(np.uint8).reshape(-1, 4)) * weights, palette).astype(np.int8)
    return np.repeat(found, np.diff(starts, append=len(packed))).reshape(colours.shape[:2])
