"""Put light and shade on thread colours without moving any part's mean colour."""

import numpy as np
from numpy.typing import NDArray

from ..imaging.color import rgb_to_lab
from ..imaging.filters import grey, length
from ..imaging.types import Picture

_TOLERANCE = 2.3  # CIEDE2000
_GAINS = np.array([1, 0.85, 0.72, 0.6, 0.5, 0.4, 0.3], np.float32)
_LIFTS = np.linspace(-0.8, 1.2, 21, dtype=np.float32)
_QUANTILES = (np.arange(32) + 0.5) / 32
_STRIP = 64


def dye(colour: Picture, shade: NDArray, owner: NDArray, counted: NDArray, relief: float) -> Picture:
    """Each part, by its number in `owner`, gets as much contrast as its colour allows where `counted`."""
    gain, offset = np.ones((2, owner.max() + 1), np.float32) * np.array([[relief], [0]], np.float32)
    step = max(1, round((counted.sum() / 400_000) ** 0.5))
    owners, colours, shades = (plane[::step, ::step][counted[::step, ::step]] for plane in (owner, colour, shade))
    order = np.argsort(owners, kind="stable")
    numbers, starts = np.unique(owners[order], return_index=True)
    for number, own in zip(numbers, np.split(order, starts[1:]), strict=False):
        gain[number], offset[number] = _exposure(colours[own].mean(axis=0), shades[own], relief)
    shade = shade * gain[owner] + offset[owner]
    return np.vstack([_lit(colour[top:][:_STRIP], shade[top:][:_STRIP]) for top in range(0, len(shade), _STRIP)])


def _lit(colour: NDArray, shade: NDArray) -> NDArray:
    """Shade darkens the dye. Light brightens it and adds a white glint, which is all that black thread shows."""
    luma, peak = grey(colour), np.maximum(np.maximum(colour[..., 0], colour[..., 1]), colour[..., 2])
    wanted = np.exp((0.25 - 0.14 * luma**2) * np.minimum(shade, 0.55 * shade))
    # A vivid dye cannot get brighter without changing its hue, so it whitens instead.
    body = np.minimum(wanted, 0.7 / (peak + 1e-3) + 0.3 * wanted)
    glint = (0.032 + 0.014 * (1 - luma) ** 4) * np.maximum(shade + 0.3, 0) ** 1.5 + 1.3 * luma * (wanted - body)
    return (colour * body[..., None] + glint[..., None] * (1 - 0.6 * colour)).clip(0, 1)


def _exposure(colour: NDArray, shades: NDArray, relief: float) -> tuple[float, float]:
    """The gain and offset for a part's shades. Black, white and vivid threads have room on one side only."""
    mean = shades.mean()
    typical = np.sort(shades)[(_QUANTILES * len(shades)).astype(int)] - mean
    gains = _GAINS * relief
    trials = _lit(colour, gains[:, None, None] * (typical + _LIFTS[:, None]))
    errors = np.maximum(*(_difference(lab, rgb_to_lab(colour)) for lab in _mean_colours(trials)))
    row = int(np.argmax(errors.min(axis=1) <= max(_TOLERANCE, errors.min())))
    # Of the lifts that are near enough, the one nearest to 0 clips least.
    lift = _LIFTS[np.argmin(np.maximum(errors[row], 0.85 * _TOLERANCE) + 0.05 * np.abs(_LIFTS) + 0.02 * errors[row])]
    return gains[row], gains[row] * (lift - mean)


def _mean_colours(trials: NDArray) -> tuple[NDArray, NDArray]:
    """In Lab, averaged before and after the conversion."""
    return rgb_to_lab(trials.mean(axis=-2)), rgb_to_lab(trials).mean(axis=-2)


def _difference(lab: NDArray, wanted: NDArray) -> NDArray:
    """CIEDE2000's weights of lightness and chroma, with a cautious one for hue."""
    chroma, gap = length(wanted[1:]), lab - wanted
    middle = np.square(wanted[0] + gap[..., 0] / 2 - 50)
    lightness = gap[..., 0] / (1 + 0.015 * middle / np.sqrt(20 + middle))
    radial = length(lab[..., 1:]) - chroma
    sideways = np.maximum(np.square(length(gap[..., 1:])) - radial**2, 0)
    return np.sqrt(lightness**2 + (radial / (1 + 0.043 * chroma)) ** 2 + sideways / (1 + 0.007 * chroma) ** 2)
