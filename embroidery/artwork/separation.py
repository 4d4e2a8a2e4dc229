"""The flat colours of a picture: as few as explain its pixels, each pure or mixed with what lies around it."""

import numpy as np
from numpy.typing import NDArray

from ...imaging.filters import length
from .pixels import Pixels, signals

_MOST_FLAT, _MOST_THIN = 120, 6
_SAMPLES = 40_000
_TRIALS = 48
_LEAST_FLAT, _LEAST_THIN, _LEAST_SHARE = 3, 6, 1e-4  # the pixels that must show a colour, and their share of all
_CLEARLY = 1.5  # times a pixel's slack
_OVERSHOOT = 1.15


def find_colours(pixels: Pixels, given: list[NDArray]) -> tuple[NDArray, NDArray]:
    """Colours, and how many pixels show each. The `given` ones come first, and count for the whole picture."""
    least = _LEAST_SHARE * pixels.flat.size
    colours, counts = _flat_colours(pixels, given, max(_LEAST_FLAT, least))
    colours, more = _thin_colours(pixels, colours, max(_LEAST_THIN, least))
    return np.array(colours, np.float32), np.array(counts + more, np.float32)


def _sample(region: NDArray, most: int) -> tuple[NDArray, float]:
    places = np.flatnonzero(region)
    step = max(1.0, len(places) / most)
    return places[np.arange(0, len(places) - 0.5, step).astype(int)], step


def _flat_colours(pixels: Pixels, colours: list[NDArray], least: float) -> tuple[list[NDArray], list[float]]:
    """The best attested colour among the flat pixels, then the best among those that are clearly another."""
    places, step = _sample(pixels.flat, _SAMPLES)
    seen, slack = pixels.pooled(places)
    bins = np.unique(seen.view(np.uint32)[:, 0] & 0xF0FCFCFC, return_inverse=True)[1]
    heard, trust = signals(seen) / slack, (slack[:, 0] * slack[:, 1]) ** -2
    colours, found, left = list(colours), [float(pixels.flat.size)] * len(colours), np.arange(len(seen))

    def misses(colour: NDArray) -> NDArray:
        return length(heard[left] - signals(colour) / slack[left])

    for colour in colours:
        left = left[misses(colour) > _CLEARLY]
    while len(left) * step >= least and len(colours) < _MOST_FLAT:
        members = is_commonest = bins[left] == np.bincount(bins[left], trust[left]).argmax()
        for _ in range(2):
            colour = np.average(seen[left[members]], 0, trust[left[members]])
            members = is_commonest | ((miss := misses(colour)) < 1)
        if members.sum() * step >= least:
            colours.append(colour)
            found.append(members.sum() * step)
            members |= miss <= _CLEARLY
        left = left[~members]
    return colours, found


def _thin_colours(pixels: Pixels, colours: list[NDArray], least: float) -> tuple[list[NDArray], list[float]]:
    """A line too thin to be flat lies on the way from the colour around it to its own."""
    places, step = _sample(pixels.peaks, _SAMPLES // 4)
    seen = pixels.at(places).astype(np.float32)
    ground = signals(pixels.around(places))
    rise = signals(seen) - ground
    slack = pixels.slack(places) * 1.3 + (0.14 if pixels.noise else 0.1) * length(rise)[:, None]
    ground, rise, colours = ground / slack, rise / slack, list(colours)
    found: list[float] = []

    def fit(colour: NDArray) -> tuple[NDArray, NDArray]:
        """Which pixels the colour explains, and how far each goes towards it."""
        way = signals(colour) / slack - ground
        share = np.einsum("pc,pc->p", rise, way) / np.maximum(np.einsum("pc,pc->p", way, way), 1e-6)
        return length(rise - share.clip(0, _OVERSHOOT)[:, None] * way) < 1, share

    tried = 0
    while True:
        for colour in colours[tried:]:
            waiting = ~fit(colour)[0]
            seen, ground, rise, slack = seen[waiting], ground[waiting], rise[waiting], slack[waiting]
        tried = len(colours)
        if len(found) == _MOST_THIN or not len(seen):
            return colours, found
        trials = seen[:: 1 + len(seen) // _TRIALS]
        members, share = fit(trials[np.argmax([fit(trial)[0].sum() for trial in trials])])
        if members.sum() * step < least and colours:
            return colours, found
        purest = members & (share >= np.percentile(share[members], 60))
        colours.append(np.median(seen[purest], axis=0))
        found.append(members.sum() * step)
