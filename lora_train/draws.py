"""What an iteration trains on: for each pair one timestep and one noise, which all its updates use."""

import random
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from ..sdxl.backend import Backend
from ..sdxl.conditioning import Conditioning, joined, on_device
from ..sdxl.schedule import Schedule
from .pairs import EncodedPair


class Draw(NamedTuple):
    timestep: int
    noise: Tensor  # (1, 4, height, width)
    latents: Tensor
    """The plain and the styled half, drawn from the VAE's posterior: (2, 4, height, width)."""


class Batch(NamedTuple):
    """One row for the reference pair and, in stage 2, one for a generated pair."""

    noise: Tensor
    plain: Tensor
    styled: Tensor
    """Both halves, noised."""
    told_plain: Conditioning
    told_styled: Conditioning
    base: tuple[Tensor, Tensor] | None = None
    """In stage 2, the base model's predictions on `plain` when told either."""


def draw(pair: EncodedPair, schedule: Schedule, name: str) -> Draw:
    """Depends only on `name`, so a resumed training draws what an unbroken one would. It is made on the device."""
    source, (mean, deviation) = random.Random(name), pair.halves
    generator = torch.Generator(mean.device).manual_seed(source.getrandbits(63))
    normal = torch.randn(3, *mean.shape[1:], generator=generator, device=mean.device)
    return Draw(source.randrange(len(schedule.alphas)), normal[:1], mean.addcmul(deviation, normal[1:]))


def make_batch(backend: Backend, pairs: Sequence[EncodedPair], draws: Sequence[Draw], blocks: Sequence[int]) -> Batch:
    """The styled prompts are heard in the `blocks` alone."""
    noised = [backend.schedule.add_noise(d.latents, d.noise, d.timestep) for d in draws]
    plain, styled = (joined([halves[half : half + 1] for halves in noised]) for half in (0, 1))
    timesteps = on_device([d.timestep for d in draws], plain.device)
    told = backend.unet.condition(timesteps, [pair.plain_prompt for pair in pairs], plain.shape[2:])
    told_styled = told.styled([pair.styled_prompt for pair in pairs], blocks)
    return Batch(joined([d.noise for d in draws]), plain, styled, told, told_styled)
