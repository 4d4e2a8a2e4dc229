"""Splitting flat artwork into a few colours, so that soft edges never become colours of their own."""

import numpy as np
from numpy.typing import NDArray

from ...imaging.color import rgb_to_lab
from ...imaging.filters import length, to_bytes
from ...imaging.geometry import Shape
from ...imaging.masks import Region, grow
from ...imaging.noise import strong_edges
from ...imaging.palette import nearest
from ...imaging.types import Mask, Picture
from ...support.libraries import cv2
from ..machine.threads import colour_gaps
from .labels import BARE, is_fringe, label

_ALIKE = 4.0  # in Lab: closer colours are one
_UNSEEN = 2.0  # in CIEDE2000, by which strong blues are much closer than in Lab
_NOISE = 8  # of 255
_MOST_SEEDS = 64
_LEAST_SHARE = 2e-4
_SHADED = 7.0
_SHADE, _HALO = 30, 75  # of 255


def separate(
    picture: Picture, alpha: Mask, backdrop: NDArray | None, most: int, shape: Shape, noise: float
) -> tuple[NDArray, NDArray, float]:
    """Labels of `shape`, the 8-bit colour of each label, and the share of the artwork that no flat colour explains."""
    pixels = to_bytes(picture)
    flat, settled = _calm(pixels, _NOISE + noise)
    solid = alpha > 0.9 * alpha.max()
    settled = settled & solid if (settled & solid).any() else solid
    clear = ~grow(strong_edges(pixels), 4) if noise else settled
    colours = _palette(pixels[settled], flat[settled], clear[settled], backdrop, most)
    closest = nearest(pixels.astype(np.float32), colours)
    sample = np.flatnonzero(settled)[:: 1 + settled.sum() // 20_000]
    error = length(_lab(pixels.reshape(-1, 3)[sample]) - _lab(colours)[closest.ravel()[sample]])
    labels = label(picture, alpha, colours, backdrop, np.where(settled, closest, BARE), shape)
    return labels, colours.round().astype(int), float((error > _SHADED + noise).mean())


def _lab(colours: NDArray) -> NDArray:
    return rgb_to_lab(np.divide(colours, 255, dtype=np.float32))


def _calm(pixels: NDArray, tolerance: float) -> tuple[Region, Region]:
    """Pixels like all their neighbours, and those that are at least not part-way between them, as a line's core."""
    low, high = (step(pixels, np.ones((3, 3), np.uint8)) for step in (cv2.erode, cv2.dilate))
    spread, between = high - low, np.minimum(pixels - low, high - pixels)
    flat, settled = (cv2.inRange(values, (0, 0, 0), (tolerance,) * 3) > 0 for values in (spread, between))
    return flat, settled


def _palette(pixels: NDArray, flat: NDArray, clear: NDArray, backdrop: NDArray | None, most: int) -> NDArray:
    """`clear` marks the pixels that are out of reach of JPEG's haloes."""
    step = 1 + len(pixels) // 60_000
    pixels, flat, clear = pixels[::step].astype(np.float32), flat[::step], clear[::step]
    colours = _seeds(pixels, np.where(flat & clear, 1, 0.2))
    owner = nearest(_lab(pixels), _lab(colours))
    exact = clear & (length(pixels - colours[owner]) < _NOISE / 2)
    counts, flats, exacts = (np.bincount(owner, weights, len(colours)) for weights in (None, flat, exact))
    kept, halo = list(range(len(colours))), _SHADE if clear.all() else _HALO
    for index in np.argsort(exacts + 1e-2 * flats + 1e-4 * counts):
        others, count = [other for other in kept if other != index], counts[index]
        # An artist's own shade is even; one that noise made is not.
        nearby = (length(colours[others] - colours[index]) < halo) & (exacts[others] >= 3 * exacts[index])
        is_noise = count < _LEAST_SHARE * len(pixels) or (exacts[index] < 0.2 * count and nearby.any())
        is_edge = others and flats[index] < 0.2 * count and is_fringe(colours[index], colours[others], backdrop)
        if others and (is_noise or is_edge):
            kept.remove(index)
    return _merge(colours[kept], counts[kept] + 1.0, most)


def _seeds(pixels: NDArray, weights: NDArray) -> NDArray:
    """The commonest colour, then the commonest that is unlike those so far, and so on."""
    _, bins = np.unique((pixels // 4) @ [4096, 64, 1], return_inverse=True)
    votes = np.bincount(bins, weights)
    colours = np.stack([np.bincount(bins, weights * channel) for channel in pixels.T], axis=1) / votes[:, None]
    lab = _lab(colours)
    seeds: list[NDArray] = []
    while votes.any() and len(seeds) < _MOST_SEEDS:
        best = votes.argmax()
        seeds.append(colours[best])
        # Flat colours may be close; the faint peaks of a gradient or of noise must be further apart.
        faint = votes < 0.004 * weights.sum()
        votes[length(lab - lab[best]) < np.where(faint, 2.5 * _ALIKE, _ALIKE)] = 0
    return np.array(seeds, np.float32)


def _merge(colours: NDArray, counts: NDArray, most: int) -> NDArray:
    """Join the two colours whose loss shows least, until few enough remain. A small vivid detail outlasts a shade."""
    while len(colours) > 1:
        lab = _lab(colours)
        cost = length(lab[:, None] - lab) * np.minimum.outer(counts, counts) ** 0.25
        cost[colour_gaps(colours, colours) < _UNSEEN] = 0
        np.fill_diagonal(cost, np.inf)
        if len(colours) <= most and cost.min() > 0:
            break
        minor, major = sorted(np.unravel_index(cost.argmin(), cost.shape), key=lambda index: counts[index])
        counts[major] += counts[minor]
        colours, counts = np.delete(colours, minor, axis=0), np.delete(counts, minor)
    return colours
