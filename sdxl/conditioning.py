"""What a UNet pass is told: prompts, which blocks hear which, and the picture's size."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import torch
from torch import Tensor

MAX_PROMPT_TOKENS = 75
LATENT_SCALE = 8
"""Pixels per latent cell, along each side."""


@dataclass(eq=False)
class Prompt:
    context: Tensor  # (77, width)
    pooled: Tensor  # (width,)
    keys_values: dict[int, Tensor] = field(default_factory=dict, repr=False)
    """The base model's cross-attention keys and values by block, filled on first use."""


@dataclass(frozen=True)
class Conditioning:
    """One prompt per latent, and optionally others for the style blocks.

    With k times as many `style_prompts` as latents, the batch is repeated k times on reaching the first style
    block, so the layers before it run once. The pooled vector always comes from `prompts`.
    """

    prompts: Sequence[Prompt]
    style_prompts: Sequence[Prompt] = ()
    style_blocks: Collection[int] = ()

    def of_block(self, number: int) -> Sequence[Prompt]:
        return self.style_prompts if number in self.style_blocks else self.prompts


def sinusoid(values: Tensor, width: int) -> Tensor:
    half = width // 2
    frequencies = torch.exp(-math.log(10000) * torch.arange(half, device=values.device) / half)
    angles = values.float()[:, None] * frequencies
    return torch.cat([angles.cos(), angles.sin()], -1)


def pooled_with_size(prompts: Sequence[Prompt], latents: Tensor) -> Tensor:
    """SDXL's added conditioning for an uncropped picture at its original size."""
    height, width = (side * LATENT_SCALE for side in latents.shape[-2:])
    size = sinusoid(torch.tensor([height, width, 0, 0, height, width], device=latents.device), 256).flatten()
    return torch.stack([torch.cat([prompt.pooled.to(size), size]) for prompt in prompts])
