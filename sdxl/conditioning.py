"""What a UNet pass is told: timesteps, prompts, which blocks hear which, and the picture's size."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import torch
from torch import Tensor

MAX_PROMPT_TOKENS = 75
LATENT_SCALE = 8
"""Pixels per latent cell, along each side."""


@dataclass(eq=False)
class Prompt:
    context: Tensor  # (77, width)
    pooled: Tensor  # (width,)
    derived: dict[Any, Tensor] = field(default_factory=dict, repr=False)
    """What the base model makes of this prompt, kept from its first use."""


@dataclass(frozen=True)
class Conditioning:
    """Made by `UNet.condition`, with one row for each latent."""

    shifts: Mapping[str, Tensor]
    """What each residual block adds for the timestep, the size and the pooled vector of `prompts`."""
    prompts: Sequence[Prompt]
    style_prompts: Sequence[Prompt] = ()
    style_blocks: Collection[int] = ()

    def styled(self, prompts: Sequence[Prompt], blocks: Collection[int]) -> "Conditioning":
        """With other prompts in these blocks alone."""
        return replace(self, style_prompts=prompts, style_blocks=blocks)

    def of_block(self, number: int) -> Sequence[Prompt]:
        return self.style_prompts if number in self.style_blocks else self.prompts

    def __getitem__(self, rows: slice) -> "Conditioning":
        shifts = {name: shift[rows] for name, shift in self.shifts.items()}
        return Conditioning(shifts, self.prompts[rows], self.style_prompts[rows], self.style_blocks)


def frequencies(width: int, device: torch.device) -> Tensor:
    half = width // 2
    return torch.exp(-math.log(10000) * torch.arange(half, device=device) / half)


def sinusoid(values: Tensor, frequencies: Tensor) -> Tensor:
    angles = values[:, None] * frequencies
    return torch.cat([angles.cos(), angles.sin()], -1)


def on_device(values: Sequence[float], device: torch.device) -> Tensor:
    """A few numbers, filled in where they are needed: an upload would make the host wait."""
    return joined([torch.full((1,), value, dtype=torch.float32, device=device) for value in values])


def joined(parts: Sequence[Tensor], dim: int = 0) -> Tensor:
    """`torch.cat`, without copying a single part."""
    return parts[0] if len(parts) == 1 else torch.cat(list(parts), dim)


def pooled_with_size(prompt: Prompt, cells: Sequence[int]) -> Tensor:
    """SDXL's added conditioning for an uncropped picture at its original size."""
    device, (height, width) = prompt.pooled.device, (side * LATENT_SCALE for side in cells)
    size = sinusoid(on_device([height, width, 0, 0, height, width], device), frequencies(256, device))
    return torch.cat([prompt.pooled, size.flatten()])
