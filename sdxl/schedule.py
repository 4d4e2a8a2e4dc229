"""The discrete noise schedule."""

from collections.abc import Sequence
from dataclasses import dataclass

from torch import Tensor

CLEAN = -1
"""The timestep of a latent with no noise at all."""


@dataclass(frozen=True)
class Schedule:
    alphas: Sequence[float]
    """The cumulative product of alphas: the share of variance that is signal at each timestep."""

    def _mix(self, timestep: int) -> tuple[float, float]:
        alpha = 1.0 if timestep == CLEAN else self.alphas[timestep]
        return alpha**0.5, (1 - alpha) ** 0.5

    def add_noise(self, clean: Tensor, noise: Tensor, timestep: int) -> Tensor:
        signal, spread = self._mix(timestep)
        return (signal * clean).add_(noise, alpha=spread)

    def move(self, latents: Tensor, noise: Tensor, start: int, end: int) -> Tensor:
        """One DDIM step in either direction, given the noise in `latents`. It equals an Euler step in sigma."""
        signal, spread = self._mix(start)
        return self.add_noise((latents - spread * noise) / signal, noise, end)

    def timesteps(self, count: int) -> list[int]:
        """From the noisiest down, spaced as in SDXL's own scheduler settings."""
        return [index * (len(self.alphas) // count) + 1 for index in reversed(range(count))]
