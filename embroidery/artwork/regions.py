"""A page as regions of flat colour."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...imaging.geometry import scaled_shape
from ...support.libraries import cv2
from .labels import label, relabelled
from .merging import merge_colours, true_colours, without_crumbs
from .mixing import unmix
from .pixels import CLEAR, Pixels, sharpness
from .separation import find_colours

_WORKING_PIXELS = 1_000_000
_LONGEST_SIDE = 2000
_SHARP_ENOUGH = 0.9
_MOST_COLOURS = 18
_MOST_MIXED = 400_000  # pixels
_FEW_PIXELS = 200  # along a side: in so small a picture, detail looks like blur
_FRINGE, _FRINGE_SHARE = 2.5, 0.004  # pixels, or of the long side if that is more


@dataclass(frozen=True)
class Regions:
    labels: NDArray
    lead: NDArray
    colours: NDArray
    """Of each label: red, green and blue as seen on white, and opacity."""
    steps: NDArray
    """How much the picture changes across each place."""
    is_lossy: bool


def find_regions(page: NDArray, backdrop: NDArray | None) -> Regions:
    pixels = _at_true_size(page)
    given = [CLEAR] * int(page[..., 3].min() == 0) + ([] if backdrop is None else [np.append(backdrop, 255)])
    colours, counts = find_colours(pixels, given)
    colours = colours[np.unique(merge_colours(colours, counts, _MOST_COLOURS))]
    source = pixels.steps.shape
    shape = scaled_shape(source, max(min(_LONGEST_SIDE, (_WORKING_PIXELS * max(source) / min(source)) ** 0.5), *source))
    labels, lead = label(unmix(pixels, colours).coverage, len(colours), shape)
    steps, zoom = cv2.resize(pixels.steps, shape[::-1], interpolation=cv2.INTER_NEAREST), max(shape) / max(source)
    fringe, is_lossy = max(_FRINGE * zoom, _FRINGE_SHARE * max(shape)), pixels.noise > 0
    labels = relabelled(labels, true_colours(labels, steps, colours, len(given), fringe, is_lossy))
    labels = without_crumbs(labels, colours, zoom**2, fringe, is_lossy)
    return Regions(labels, lead, colours.round().astype(int), steps, is_lossy)


def _at_true_size(page: NDArray) -> Pixels:
    """An enlarged picture is scaled back until its edges are sharp, and a very busy one until they are few enough."""
    scale = min(max(sharpness(page), _FEW_PIXELS / max(page.shape[:2])), 1)
    while True:
        size = scaled_shape(page.shape, max(page.shape[:2]) * scale)[::-1]
        pixels = Pixels.of(page if scale > _SHARP_ENOUGH else cv2.resize(page, size, interpolation=cv2.INTER_AREA))
        if (mixed := pixels.flat.size - np.count_nonzero(pixels.flat)) <= _MOST_MIXED:
            return pixels
        scale *= _SHARP_ENOUGH * (_MOST_MIXED / mixed) ** 0.5
