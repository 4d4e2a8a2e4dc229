"""Sampling, for the complementary pictures."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from ..sdxl.backend import Backend
from ..sdxl.conditioning import LATENT_SCALE, Prompt
from ..sdxl.lora import Stack
from ..sdxl.sampling import denoise
from ..sdxl.schedule import Schedule
from ..sdxl.workspace import Workspace
from ..support.progress import Progress
from .presets import COMPLEMENTARY_NEGATIVE, DEFAULT_PRESET, PRESETS


@dataclass(frozen=True)
class Sampling:
    resolution: int
    steps: int
    guidance: float = PRESETS[DEFAULT_PRESET].guidance
    negative: str | None = COMPLEMENTARY_NEGATIVE
    """None is zeroed conditioning, as in diffusers."""
    highest_timestep: int | None = None

    def timesteps(self, schedule: Schedule) -> list[int]:
        highest = self.highest_timestep
        return [t for t in schedule.timesteps(self.steps) if highest is None or t <= highest]


def generate(
    backend: Backend,
    lora: Sequence[Stack],
    text: str,
    sampling: Sampling,
    seed: int,
    progress: Progress,
    start: Tensor | None = None,
) -> Tensor:
    """One latent, from pure noise or from the `start` latent noised to the first timestep."""
    prompt = backend.encode_prompt(text)
    nothing = Prompt(torch.zeros_like(prompt.context), torch.zeros_like(prompt.pooled))
    prompts = [prompt, nothing if sampling.negative is None else backend.encode_prompt(sampling.negative)]
    side, timesteps = sampling.resolution // LATENT_SCALE, sampling.timesteps(backend.schedule)
    noise = torch.randn(1, 4, side, side, generator=torch.Generator().manual_seed(seed)).to(backend.unet.device)
    with Workspace(backend, side * side, lora) as workspace:

        def guided(latent: Tensor, timestep: int) -> Tensor:
            told = backend.unet.condition(timestep, prompts, (side, side))
            wanted, unwanted = workspace.attempt(lambda: workspace.predict(torch.cat([latent] * 2), told)).chunk(2)
            progress.advance(2, "Generating complementary pictures", latent)
            return torch.lerp(unwanted, wanted, sampling.guidance)

        first = noise if start is None else backend.schedule.add_noise(start, noise, timesteps[0])
        return denoise(guided, backend.schedule, first, timesteps)
