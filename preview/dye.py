"""Put light and shade on thread colours without moving any part's mean colour."""

import numpy as np
from numpy.typing import NDArray

from ..imaging.color import ciede2000, rgb_to_lab
from ..imaging.filters import grey, length
from ..imaging.types import Picture
from ..support.libraries import cv2
from ..support.parallel import each

_GAINS = np.array([1, 0.85, 0.72, 0.6, 0.5, 0.4, 0.3], np.float32)
_LIFTS = np.linspace(-0.8, 1.2, 21, dtype=np.float32)
_QUANTILES = (np.arange(32) + 0.5) / 32
_STRIP = 64


def dye(colour: Picture, shade: NDArray, owner: NDArray, relief: float, tolerance: float) -> Picture:
    """Each part, by its number in `owner`, gets as much contrast as keeps its mean colour.

    That may stray by the `tolerance`, in CIEDE2000.
    """
    counted = _interiors(owner)
    gain, offset = np.ones((2, owner.max() + 1), np.float32) * np.array([[relief], [0]], np.float32)
    step = max(1, round((counted.sum() / 60_000) ** 0.5))
    owners, colours, shades = (plane[::step, ::step][counted[::step, ::step]] for plane in (owner, colour, shade))
    order = np.argsort(owners, kind="stable")
    numbers, starts = np.unique(owners[order], return_index=True)
    for number, own in zip(numbers, np.split(order, starts[1:]), strict=False):
        gain[number], offset[number] = _exposure(_range_of(colours[own]), shades[own], relief, tolerance)
    strips = [slice(top, top + _STRIP) for top in range(0, len(shade), _STRIP)]
    return np.vstack(
        each(lambda at: _lit(colour[at], shade[at] * gain.take(owner[at]) + offset.take(owner[at])), strips)
    )


def _lit(colour: NDArray, shade: NDArray) -> NDArray:
    """Shade darkens the dye. Light brightens it and adds a white glint, which is all that black thread shows."""
    luma, peak = grey(colour), np.maximum(np.maximum(colour[..., 0], colour[..., 1]), colour[..., 2])
    wanted = np.exp((0.25 - 0.14 * luma**2) * np.minimum(shade, 0.55 * shade))
    # A vivid dye cannot get brighter without changing its hue, so it whitens instead.
    body = np.minimum(wanted, 0.7 / (peak + 1e-3) + 0.3 * wanted)
    glint = (0.007 + 0.006 * (1 - luma) ** 8) * np.maximum(shade + 1.4, 0) ** 2 + 1.3 * luma * (wanted - body)
    rest = body - 0.6 * glint  # NumPy is slow along an axis of three, so the planes stay apart
    dyed = [colour[..., channel] * rest + glint for channel in range(3)]
    gain = 1 / np.maximum(1, 0.4 + 0.6 * np.maximum(np.maximum(dyed[0], dyed[1]), dyed[2]))
    return np.stack([(plane * gain).clip(0, 1) for plane in dyed], axis=-1)


def _range_of(colours: NDArray) -> NDArray:
    """The one colour of a flat part, or a dark and a light one of a gradient."""
    ends = colours[np.argsort(grey(colours))[[len(colours) // 20, -1 - len(colours) // 20]]]
    return ends if length(ends[0] - ends[1]) > 0.03 else ends.mean(axis=0, keepdims=True)


def _exposure(colours: NDArray, shades: NDArray, relief: float, tolerance: float) -> tuple[float, float]:
    """The gain and offset for a part's shades. Black, white and vivid threads have room on one side only."""
    mean = shades.mean()
    typical = np.sort(shades)[(_QUANTILES * len(shades)).astype(int)] - mean
    gains = _GAINS * relief
    trials = gains[:, None, None] * (typical + _LIFTS[:, None])
    errors = np.max([ciede2000(lab, rgb_to_lab(c)) for c in colours for lab in _mean_colours(_lit(c, trials))], axis=0)
    row = int(np.argmax(errors.min(axis=1) <= max(tolerance, errors.min())))
    # Of the lifts that are near enough, the one nearest to 0 clips least.
    lift = _LIFTS[np.argmin(np.maximum(errors[row], 0.7 * tolerance) + 0.05 * np.abs(_LIFTS) + 0.02 * errors[row])]
    return gains[row], gains[row] * (lift - mean)


def _mean_colours(trials: NDArray) -> tuple[NDArray, NDArray]:
    """In Lab, averaged before and after the conversion."""
    return rgb_to_lab(trials.mean(axis=-2)), rgb_to_lab(trials).mean(axis=-2)


def _interiors(owner: NDArray) -> NDArray:
    """Where a part's colour is judged: inside its outline, or all over if it is nothing but outline."""
    inner = cv2.morphologyEx(owner, cv2.MORPH_GRADIENT, np.ones((7, 7), np.uint8)) == 0
    count = int(owner.max()) + 1
    inside, whole = (cv2.calcHist([owner], [0], at, [count], [0, count]) for at in (inner.view(np.uint8), None))
    return (inner | (inside < 0.2 * whole + 10).ravel().take(owner)) & (owner > 0)
