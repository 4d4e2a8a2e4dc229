"""Sampling and ReNoise inversion, given a function that predicts noise."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import TypeAlias

from torch import Tensor

from .schedule import CLEAN, Schedule

Predict: TypeAlias = Callable[[Tensor, int], Tensor]


def denoise(predict: Predict, schedule: Schedule, latents: Tensor, timesteps: Sequence[int]) -> Tensor:
    """Deterministic (Euler, DDIM) sampling of latents that are at the first of the `timesteps`."""
    for start, end in pairwise([*timesteps, CLEAN]):
        latents = schedule.move(latents, predict(latents, start), start, end)
    return latents


def invert(
    estimate: Predict | None, refine: Predict, schedule: Schedule, latents: Tensor, steps: int
) -> Iterator[Tensor]:
    """ReNoise: each DDIM inversion step is taken again with the noise predicted at its own first estimate.

    Without `estimate`, each step's first estimate uses the noise that the step before it ended on.
    """
    noise = None
    for start, end in pairwise([0, *reversed(schedule.timesteps(steps))]):
        if estimate:
            noise = estimate(latents, end)
        noise = refine(latents if noise is None else schedule.move(latents, noise, start, end), end)
        latents = schedule.move(latents, noise, start, end)
        yield latents
