"""Find plain stitching in a photo: areas of one thread, free of the photo's own drawing."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..imaging.color import rgb_to_lab
from ..imaging.filters import blur, grey, length, median
from ..imaging.geometry import resize, shrink, stretch
from ..imaging.masks import Region, bounds, depth_in, erode, grow, pieces, without_specks
from ..imaging.types import Mask, Picture
from ..support.errors import SheenError

_MAP_SIDE = 400
_DETAIL_SIDE = 1600
_MOST_SWATCHES = 6
_MOST_THREADS = 24
_SAME_THREAD = 9
_LEAST_CONTRAST = 0.003
_CLEAR = 0.025  # more contrast than this is no better


@dataclass(frozen=True)
class Swatch:
    tone: Mask
    """A crop of the photo, in grey."""
    usable: Region


def find_swatches(reference: Picture, foreground: Mask) -> list[Swatch]:
    """The broadest and most clearly stitched area, then others in the same thread."""
    photo, small = shrink(reference, _DETAIL_SIDE), shrink(reference, _MAP_SIDE)
    tone, inside = grey(photo), erode(shrink(foreground, _MAP_SIDE) > 0.9 * foreground.max(), 2)
    colours = blur(rgb_to_lab(median(small, 5)), 1) * np.array([0.55, 1, 1], np.float32)
    contrast = blur(resize(np.abs(blur(tone, 0.7) - blur(tone, 3)), small.shape), 1)
    mottle = _mottle(small)
    threads = [
        _scored(_area_of(colours, colour, inside), contrast, mottle, colour[0])
        for colour in _common_colours(colours[inside])
    ]
    best = max(threads, key=lambda areas: sum(score**2 for score, _ in areas), default=[])
    if not best:
        raise SheenError("The reference shows no stitches. Give a sharp photo of embroidery, not flat artwork.")
    return [_crop(tone, area) for score, area in best if score > 0.4 * best[0][0]]


def _mottle(picture: Picture) -> Mask:
    """Fine changes of hue. Stitches of one thread differ in light alone; veins and outlines differ in hue too."""
    hue = picture / (grey(picture)[..., None] + 0.05)
    return length(hue - blur(hue, 2))


def _common_colours(colours: NDArray) -> Iterator[NDArray]:
    """The most crowded places of colour space, one after another."""
    rest = colours[:: max(1, len(colours) // 1000)]
    for _ in range(_MOST_THREADS):
        if not len(rest):
            return
        near = length(rest[:, None] - rest) < 0.7 * _SAME_THREAD
        crowd = near[near.sum(axis=1).argmax()]
        yield rest[crowd].mean(axis=0)
        rest = rest[~crowd]


def _area_of(colours: NDArray, colour: NDArray, inside: Region) -> Region:
    """Needle holes do not break an area; anything drawn on it does."""
    gap = length(colours - colour) / (_SAME_THREAD + 0.06 * length(colour[1:]))
    foreign = grow(without_specks(gap > 1.6, 8), 1)
    return grow(erode((blur(gap < 1, 1.5) > 0.55) & ~foreign & inside, 3), 2)


def _scored(area: Region, contrast: Mask, mottle: Mask, lightness: float) -> list[tuple[float, Region]]:
    """Its best pieces. Pale thread shows its shape best; dark thread is mostly the camera's noise."""
    labels, sizes = pieces(area)
    depth = depth_in(area, 3)
    scored = []
    for number in np.argsort(-sizes)[: min(_MOST_SWATCHES, len(sizes) - 1)]:
        piece = labels == number
        faint, strong = np.percentile(contrast[piece], (15, 90))
        if faint > _LEAST_CONTRAST:
            quality = min(faint, _CLEAR) ** 2 * faint / strong * (lightness + 5) / (mottle[piece].mean() + 0.01)
            scored.append((float(depth[piece].sum() ** 0.45 * quality), piece))
    return sorted(scored, key=lambda item: -item[0])


def _crop(tone: Mask, area: Region) -> Swatch:
    usable = stretch(area.astype(np.float32), tone.shape) > 0.5
    window = bounds(usable)
    return Swatch(tone[window], usable[window])
