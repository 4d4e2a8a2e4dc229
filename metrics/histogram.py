"""Histogram loss: the Hellinger distance between HistoGAN's RGB-uv histograms, with StyleID's settings."""

import numpy as np
import torch
from numpy.typing import NDArray

from ..imaging.geometry import stretch
from ..imaging.types import Picture

BINS = 64
REACH = 3.0
SIGMA = 0.02
SIDE = 256
_EPSILON = 1e-6
_CHUNK = 1024  # pixels whose kernels fit in the processor's cache


def histogram_loss(picture: Picture, other: Picture) -> float:
    """× 100. 0 for the same colours in the same shares."""
    return hellinger(uv_histogram(picture), uv_histogram(other))


def hellinger(first: NDArray, second: NDArray) -> float:
    return float(100 * np.sqrt(np.square(np.sqrt(first) - np.sqrt(second)).sum() / 2))


def uv_histogram(picture: Picture) -> NDArray:
    """3 × 64 × 64, summing to 1: for each channel, the logs of its ratios to the other two."""
    colours, counts = _runs(stretch(picture, (SIDE, SIDE)) if max(picture.shape[:2]) > SIDE else picture)
    red, green, blue = np.log(colours.T + np.float32(_EPSILON))
    ratios = torch.from_numpy(np.stack([red - green, red - blue, green - blue]) / np.float32(SIGMA))
    weights = torch.from_numpy((counts * np.sqrt(np.square(colours).sum(axis=1) + _EPSILON)).astype(np.float32))
    chunks = zip(ratios.split(_CHUNK, dim=1), weights.split(_CHUNK), strict=True)
    of_red, of_green, of_blue = np.array([_count(*chunk) for chunk in chunks], np.float64).sum(axis=0)
    # The six ratios are three and their negatives, and the bins are symmetric about 0.
    histogram = np.stack([of_red, of_green[::-1], of_blue[::-1, ::-1]])
    return histogram / histogram.sum()


def _runs(picture: Picture) -> tuple[NDArray, NDArray]:
    """Each run of equal pixels once, with its length: most of a design, and any backdrop, is such runs."""
    pixels = picture.reshape(-1, 3).clip(0, 1)
    changed = pixels[1:] != pixels[:-1]
    starts = np.flatnonzero(np.concatenate([[True], changed[:, 0] | changed[:, 1] | changed[:, 2]]))
    return pixels[starts], np.diff(starts, append=len(pixels))


def _count(ratios: torch.Tensor, weights: torch.Tensor) -> NDArray:
    centres = torch.linspace(-REACH / SIGMA, REACH / SIGMA, BINS)
    red_green, red_blue, green_blue = (ratios[..., None] - centres).square_().add_(1).reciprocal_()
    of_red = (red_green.mul_(weights[:, None])).T @ red_blue
    return torch.stack([of_red, red_green.T @ green_blue, red_blue.mul_(weights[:, None]).T @ green_blue]).numpy()
