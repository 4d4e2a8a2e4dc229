"""Histogram loss: the Hellinger distance between HistoGAN's RGB-uv histograms, with StyleID's settings."""

import numpy as np
from numpy.typing import NDArray

from ..imaging.filters import length
from ..imaging.geometry import stretch
from ..imaging.types import Picture

BINS = 64
REACH = 3.0
SIGMA = 0.02
SIDE = 256
_EPSILON = 1e-6
_CENTRES = np.linspace(-REACH / SIGMA, REACH / SIGMA, BINS, dtype=np.float32)[:, None]
_BLOCK = 64  # pixels in one matrix product. BLAS shares larger ones among threads, which crawl if a core is busy.
_CHUNK = 32  # blocks whose kernels fit in the processor's cache


def hellinger(first: NDArray, second: NDArray) -> float:
    """× 100. 0 for the same colours in the same shares."""
    return float(100 * np.sqrt(np.square(np.sqrt(first) - np.sqrt(second)).sum() / 2))


def uv_histogram(picture: Picture) -> NDArray:
    """3 × 64 × 64, summing to 1: for each channel, the logs of its ratios to the other two."""
    colours, counts = _runs(stretch(picture, (SIDE, SIDE)) if max(picture.shape[:2]) > SIDE else picture)
    red, green, blue = np.log(colours.T + np.float32(_EPSILON))
    ratios = np.stack([red - green, red - blue, green - blue]) / np.float32(SIGMA)
    roots = np.sqrt(counts * np.sqrt(length(colours) ** 2 + _EPSILON), dtype=np.float32)
    blocks = np.pad([*ratios, roots], ((0, 0), (0, -len(roots) % _BLOCK))).reshape(4, -1, 1, _BLOCK)
    chunks = [_count(blocks[:3, n : n + _CHUNK], blocks[3, n : n + _CHUNK]) for n in range(0, blocks.shape[1], _CHUNK)]
    of_red, of_green, of_blue = np.array(chunks, np.float64).sum(axis=0)
    # The six ratios are three and their negatives, and the bins are symmetric about 0.
    histogram = np.stack([of_red, of_green[::-1], of_blue[::-1, ::-1]])
    return histogram / histogram.sum()


def _runs(picture: Picture) -> tuple[NDArray, NDArray]:
    """Each run of equal pixels once, with its length: most of a design, and any backdrop, is such runs."""
    pixels = picture.reshape(-1, 3).clip(0, 1)
    changed = pixels[1:] != pixels[:-1]
    starts = np.flatnonzero(np.concatenate([[True], changed[:, 0] | changed[:, 1] | changed[:, 2]]))
    return pixels[starts], np.diff(starts, append=len(pixels))


def _count(ratios: NDArray, roots: NDArray) -> NDArray:
    """Each kernel carries the root of its pixel's weight, so that a product of two carries the weight."""
    kernels = ratios - _CENTRES
    np.square(kernels, out=kernels)
    kernels += 1
    red_green, red_blue, green_blue = np.divide(roots, kernels, out=kernels)
    pairs = (red_green, red_blue), (red_green, green_blue), (red_blue, green_blue)
    return np.stack([(down @ across.swapaxes(1, 2)).sum(axis=0) for down, across in pairs])
