"""Find plain stitching in a photo: areas of one thread, free of the photo's own drawing."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..imaging.color import rgb_to_lab
from ..imaging.filters import blur, grey, length, median
from ..imaging.geometry import resize, scaled_shape, shrink, stretch
from ..imaging.masks import Region, bounds, depth_in, erode, grow, pieces, without_specks
from ..imaging.types import Mask, Picture
from ..support.libraries import cv2

_MAP_SIDE = 320
_MOST_SWATCHES = 4
_MOST_THREADS = 10
_SAME_THREAD = 9
_LEAST_UNITS = 25
_CLEAR = 0.025  # more contrast than this is no better


@dataclass(frozen=True)
class Swatch:
    picture: Picture
    usable: Region

    @cached_property
    def tone(self) -> Mask:
        return grey(self.picture)

    def window(self, side: int) -> "Swatch":
        """The square of at most `side` that holds most of the usable area."""
        share = cv2.blur(self.usable.astype(np.float32), (side, side), borderType=cv2.BORDER_CONSTANT)
        middle = np.unravel_index(share.argmax(), share.shape)
        starts = (max(0, min(int(at) - side // 2, whole - side)) for at, whole in zip(middle, share.shape, strict=True))
        window = tuple(slice(start, start + side) for start in starts)
        return Swatch(self.picture[window], self.usable[window])

    def turned(self, angle: float, zoom: float = 1.0) -> "Swatch":
        """So that the direction `angle`, in radians, lies along the rows."""
        height, width = self.usable.shape
        matrix = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), np.degrees(angle), zoom)
        extent = np.ceil(np.abs(matrix[:, :2]) @ (width, height))
        matrix[:, 2] += (extent - (width, height)) / 2
        size = int(extent[0]), int(extent[1])
        picture = cv2.warpAffine(self.picture, matrix, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
        return Swatch(
            np.asarray(picture, np.float32), cv2.warpAffine(self.usable.astype(np.float32), matrix, size) > 0.5
        )

    def mean(self, values: NDArray, sigma: float) -> NDArray:
        """The local mean over what is usable."""
        return blur(values * self.usable, sigma) / np.maximum(blur(self.usable, sigma), 1e-4)


def find_swatches(
    reference: Picture, foreground: Mask, typical: Mask, unit: float, zoom: float, side: int
) -> list[Swatch]:
    """The broadest and most clearly stitched area, then others in the same thread, scaled by `zoom`.

    Colours are judged over a `unit` of pixels, so that a bead's own light and shade do not break an area.
    """
    small = shrink(reference, min(_MAP_SIDE, round(4 * max(reference.shape) / unit)))
    inside = erode(resize(foreground, small.shape) > 0.9 * foreground.max(), 1)
    tone, typical = grey(shrink(reference, 3 * _MAP_SIDE)), stretch(typical, small.shape)
    colours = blur(rgb_to_lab(median(small, 5)), 1) * np.array([0.55, 1, 1], np.float32)
    contrast = blur(resize(np.abs(blur(tone, 0.7) - blur(tone, 3)), small.shape), 1)
    least = _LEAST_UNITS * (unit * len(small) / len(reference)) ** 2
    threads = [
        _scored(without_specks(_area_of(colours, colour, inside), least), contrast, typical, colour[0])
        for colour in _common_colours(colours[inside])
    ]
    best = max(threads, key=lambda areas: sum(score**2 for score, _ in areas), default=[])
    areas = [area for score, area in best if score > 0.4 * best[0][0]] or [typical >= typical.max() / 2]
    return [_crop(reference, area, zoom, side) for area in areas]


def _common_colours(colours: NDArray) -> Iterator[NDArray]:
    """The most crowded places of colour space, one after another."""
    rest = colours[:: max(1, len(colours) // 400)]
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


def _scored(area: Region, contrast: Mask, typical: Mask, lightness: float) -> list[tuple[float, Region]]:
    """Its best pieces. Pale thread shows its shape best; dark thread is mostly the camera's noise."""
    labels, sizes = pieces(area)
    depth, scored = depth_in(area, 3), []
    for number in np.argsort(-sizes)[: min(_MOST_SWATCHES, len(sizes) - 1)]:
        piece = labels == number
        faint, strong = np.percentile(contrast[piece], (15, 90)) + 1e-6
        quality = min(faint, _CLEAR) ** 2 * faint / strong * (lightness + 5) * typical[piece].mean()
        scored.append((float(depth[piece].sum() ** 0.45 * quality), piece))
    return sorted(scored, key=lambda item: -item[0])


def _crop(reference: Picture, area: Region, zoom: float, side: int) -> Swatch:
    usable = stretch(area.astype(np.float32), reference.shape) > 0.5
    window = bounds(usable)
    whole = Swatch(reference[window], usable[window]).window(max(2, round(side / zoom)))
    shape = scaled_shape(whole.usable.shape, zoom * max(whole.usable.shape))
    return Swatch(resize(whole.picture, shape), stretch(whole.usable.astype(np.float32), shape) > 0.5)
