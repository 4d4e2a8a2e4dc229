"""What is to be synthesised, at each level of the pyramid."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from einops import rearrange
from numpy.typing import NDArray

from ..imaging.geometry import Shape, describe
from ..support.errors import SheenError


@dataclass(frozen=True)
class Guide:
    """One property, known in both pictures: height × width, with or without channels, in about 0..1."""

    source: NDArray
    target: NDArray
    weight: float = 1.0
    """Of this guide's mean squared error. The style's own counts 1."""


@dataclass(frozen=True)
class SynthesisConfig:
    patch: int = 5
    """The side of a patch, odd."""
    levels: int = 0
    """At most this many levels, each half the size of the last; 0 goes as coarse as the pictures allow."""
    iterations: int = 10
    """Rounds of search and vote on each level; the finest gets half as many."""
    uniformity: float = 1.0
    """How dearly a source patch pays for being used more than its share; 0 turns even use off."""
    coherence: float = 1.0
    """How much a patch gains by continuing its neighbours; more copies larger pieces and follows the guides less."""
    tileable: bool = False
    """The result's opposite edges continue each other."""
    seed: int = 0

    def __post_init__(self) -> None:
        if self.patch < 3 or self.patch % 2 == 0:
            raise SheenError(f"The patch size is {self.patch}. Give an odd number from 3.")
        if self.iterations < 1 or self.levels < 0 or not (self.uniformity >= 0 and self.coherence >= 0):
            raise SheenError("Synthesis needs at least one iteration, and no negative setting.")


@dataclass(frozen=True)
class Problem:
    """Channels × height × width, weighted so that plain squared differences are the cost."""

    source: torch.Tensor
    """The style's channels, then the guides'."""
    target: torch.Tensor
    """The guides' channels, of which there may be none."""
    allowed: torch.Tensor
    """One channel: the share of each source pixel that may be copied."""

    @classmethod
    def of(
        cls, style: NDArray, guides: Sequence[Guide], shape: Shape, mask: NDArray | None, device: torch.device | str
    ) -> "Problem":
        sources, targets = [_weighted(style, 1, style.shape, "The style")], [torch.empty(0, *shape[:2])]
        for number, guide in enumerate(guides, 1):
            sources.append(_weighted(guide.source, guide.weight, style.shape, f"The source of guide {number}"))
            targets.append(_weighted(guide.target, guide.weight, shape, f"The target of guide {number}"))
            if len(sources[-1]) != len(targets[-1]):
                raise SheenError(f"The source and target of guide {number} differ in their number of channels.")
        allowed = _weighted(np.ones(style.shape[:2]) if mask is None else mask, 1, style.shape, "The source mask")
        return cls(torch.cat(sources).to(device), torch.cat(targets).to(device), (allowed > 0.5).float().to(device))

    @property
    def style(self) -> torch.Tensor:
        return self.source[: len(self.source) - len(self.target)]

    def centres(self, patch: int) -> torch.Tensor:
        """Where a whole patch may be taken."""
        barred = F.pad((self.allowed < 0.7).float(), [patch // 2] * 4, value=1)
        return window_sums(barred[0], patch) == 0

    def pyramid(self, config: SynthesisConfig) -> list["Problem"]:
        """Coarsest first. It ends before the target, or the choice of source patches, gets too small."""
        if not self.centres(config.patch).any():
            raise SheenError(f"The style has no usable area of {config.patch} × {config.patch} pixels.")
        levels = [self]
        while len(levels) != config.levels and min(levels[0].target.shape[1:]) >= 4 * config.patch:
            coarser = Problem(_halved(levels[0].source), _halved(levels[0].target), _halved(levels[0].allowed))
            if coarser.centres(config.patch).sum() < 2 * config.patch**2:
                break
            levels.insert(0, coarser)
        return levels


def window_sums(plane: torch.Tensor, side: int) -> torch.Tensor:
    """The sum over each square that fits in the plane."""
    for axis in (0, 1):
        count = plane.shape[axis] - side + 1
        plane = sum((plane.narrow(axis, start, count) for start in range(1, side)), plane.narrow(axis, 0, count))
    return plane


def _weighted(values: NDArray, weight: float, shape: Shape, name: str) -> torch.Tensor:
    if values.shape[:2] != tuple(shape[:2]):
        raise SheenError(f"{name} is {describe(values.shape)} and must be {describe(shape)}.")
    if not (weight >= 0 and np.isfinite(values).all()):
        raise SheenError(f"{name} needs finite values and a weight of 0 or more.")
    planes = torch.from_numpy(np.array(rearrange(np.atleast_3d(values), "y x c -> c y x"), np.float32, order="C"))
    return planes * (weight / len(planes)) ** 0.5


def _halved(planes: torch.Tensor) -> torch.Tensor:
    size = [(side + 1) // 2 for side in planes.shape[1:]]
    if not len(planes):
        return planes.new_empty(0, *size)
    even = F.pad(planes, [0, planes.shape[2] % 2, 0, planes.shape[1] % 2], "replicate")
    return F.interpolate(even[None], size, mode="bilinear", antialias=True)[0]
