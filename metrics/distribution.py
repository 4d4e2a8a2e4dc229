"""Distances between two sets of feature vectors: FID and KID."""

import random

from .tensors import Tensor, torch

FEWEST_PICTURES = 10
KID_SAMPLE = 2000
_ROWS_BETWEEN_FOLDS = 1024


class FeatureSet:
    """What FID and KID need to know of a stream of vectors, in memory that does not grow with their number."""

    def __init__(self) -> None:
        self.count = 0
        self.sample: list[Tensor] = []
        """All the vectors or, past `KID_SAMPLE`, a fair draw."""
        self._rows: list[Tensor] = []
        self._random = random.Random(0)

    def add(self, vector: Tensor) -> None:
        self.count += 1
        if len(self.sample) < KID_SAMPLE:
            self.sample.append(vector)
        elif (slot := self._random.randrange(self.count)) < KID_SAMPLE:
            self.sample[slot] = vector
        self._rows.append(torch.cat([torch.ones(1), vector]).double()[None])
        if len(self._rows) > _ROWS_BETWEEN_FOLDS:
            self._rows = [self._folded()]

    def moments(self) -> tuple[Tensor, Tensor]:
        """The mean, and a matrix A for which AᵀA is the covariance."""
        folded = self._folded()
        return folded[0, 1:] / folded[0, 0], folded[1:, 1:] / (self.count - 1) ** 0.5

    def _folded(self) -> Tensor:
        """R of the rows' QR keeps all their products. The leading column of ones splits off the mean."""
        return torch.linalg.qr(torch.cat(self._rows), mode="r").R


def fid(first: FeatureSet, second: FeatureSet) -> float:
    """The trace of √(AᵀA BᵀB) is the nuclear norm of ABᵀ, which stays exact with fewer pictures than features."""
    (first_mean, a), (second_mean, b) = first.moments(), second.moments()
    spread = a.square().sum() + b.square().sum() - 2 * torch.linalg.svdvals(a @ b.T).sum()
    return max(0.0, float((first_mean - second_mean).square().sum() + spread))


def kid(first: FeatureSet, second: FeatureSet) -> float:
    """The unbiased squared MMD under the cubic kernel. It can fall below 0 for like sets."""
    x, y = torch.stack(first.sample).double(), torch.stack(second.sample).double()
    return float(_mean_within(x) + _mean_within(y) - 2 * _kernel(x, y).mean())


def _kernel(x: Tensor, y: Tensor) -> Tensor:
    return (x @ y.T / x.shape[1] + 1) ** 3


def _mean_within(x: Tensor) -> Tensor:
    return _kernel(x, x).fill_diagonal_(0).sum() / (len(x) * (len(x) - 1))
