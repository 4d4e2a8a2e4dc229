"""Sampling, for the complementary pictures."""

from collections.abc import Mapping, Sequence
from functools import partial

import torch
from torch import Tensor

from ..sdxl.backend import Backend
from ..sdxl.conditioning import LATENT_SCALE, Conditioning, Prompt
from ..sdxl.memory import MemoryPlan
from ..sdxl.sampling import denoise
from ..sdxl.schedule import Schedule
from ..sdxl.transformer import BlockLora
from ..support.progress import Progress
from .config import TrainConfig
from .presets import DEFAULT_PRESET, NEGATIVE_PROMPT, PRESETS


def sampled_timesteps(schedule: Schedule, config: TrainConfig, highest: int | None = None) -> list[int]:
    return [t for t in schedule.timesteps(config.sampling_steps) if highest is None or t <= highest]


def generate(
    backend: Backend,
    lora: Mapping[int, BlockLora] | None,
    texts: Sequence[str],
    config: TrainConfig,
    progress: Progress,
    start: Tensor | None = None,
) -> Tensor:
    """One latent for each text, with the authors' guidance and negative prompt.

    Sampling begins from pure noise, or from the `start` latents noised as far as the task says.
    """
    negative, prompts = backend.encode_prompt(NEGATIVE_PROMPT), [backend.encode_prompt(text) for text in texts]
    side = config.resolution // LATENT_SCALE
    memory = MemoryPlan(backend, side * side)

    def run(rows: Sequence[tuple[Tensor, Prompt]], timestep: int) -> Tensor:
        batches = (tuple(zip(*batch, strict=True)) for batch in memory.batches(rows))
        return torch.cat([backend.unet(torch.stack(z), timestep, Conditioning(told), lora) for z, told in batches])

    def guided(latents: Tensor, timestep: int) -> Tensor:
        rows = list(zip([*latents, *latents], [*prompts, *[negative] * len(prompts)], strict=True))
        wanted, unwanted = memory.attempt(partial(run, rows, timestep)).chunk(2)
        progress.advance(len(rows), "Generating complementary pictures", latents[:1])
        return torch.lerp(unwanted, wanted, PRESETS[DEFAULT_PRESET].guidance)

    generator = torch.Generator().manual_seed(config.training_seed)
    noise = torch.randn(len(texts), 4, side, side, generator=generator).to(backend.unet.device)
    if start is None:
        return denoise(guided, backend.schedule, noise, sampled_timesteps(backend.schedule, config))
    timesteps = sampled_timesteps(backend.schedule, config, config.recipe.restyle_from)
    return denoise(guided, backend.schedule, backend.schedule.add_noise(start, noise, timesteps[0]), timesteps)
