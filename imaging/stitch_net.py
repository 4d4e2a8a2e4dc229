"""The small network that tells stitches from everything else in a photo, and one kind of stitch from another.

Its weights lie beside it. `tools/train_stitch_net.py` makes them.
"""

from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from einops import rearrange
from numpy.typing import NDArray
from safetensors.torch import load_file
from torch import nn
from torch.nn import functional as F

from .geometry import resize, scaled_shape
from .types import Picture

WEIGHTS = Path(__file__).with_suffix(".safetensors")
STRIDE = 8
HEADS = {"sewn": 1, "fill": 9, "outline": 3, "around": 2, "pixels_per_mm": 1, "outline_mm": 1, "stitch_mm": 1}
"""Logits, in the order of the words in `embroidery.style`, and natural logarithms."""

_ANGLES = np.arange(6) * np.pi / 6
_OCTAVES = 4
_WIDTHS = (32, 64, 96, 96)  # at 1/4, 1/8, 1/16 and 1/32 of the size


def _layer(before: int, after: int, stride: int = 1, size: int = 3) -> nn.Sequential:
    convolution = nn.Conv2d(before, after, size, stride, size // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(after), nn.ReLU())


class _Stage(nn.Module):
    def __init__(self, before: int, after: int) -> None:
        super().__init__()
        self.down, self.refine = _layer(before, after, 2), nn.Sequential(_layer(after, after), _layer(after, after)[:2])

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        features = self.down(features)
        return F.relu(features + self.refine(features))


class StitchNet(nn.Module):
    """Fixed filters measure the threads' strength and direction, which makes a few hundred photos enough."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(_layer(1, 12, 2, 5), _layer(12, _WIDTHS[0], 2))
        self.fine = nn.Sequential(nn.BatchNorm2d(23), _layer(23, _WIDTHS[0]))
        self.coarse = nn.Sequential(nn.BatchNorm2d(29), _layer(29, _WIDTHS[1])[:2])
        self.stages = nn.ModuleList(_Stage(*pair) for pair in pairwise(_WIDTHS))
        self.merges = nn.ModuleList(nn.Conv2d(width, _WIDTHS[1], 1) for width in _WIDTHS[1:])
        self.head = nn.Sequential(_layer(_WIDTHS[1], _WIDTHS[1]), nn.Conv2d(_WIDTHS[1], sum(HEADS.values()), 1))

    def forward(self, detail: torch.Tensor, fine: torch.Tensor, coarse: torch.Tensor) -> dict[str, torch.Tensor]:
        """From `measure` to each head, at 1 / STRIDE of the size."""
        levels = [self.stages[0](self.stem(detail) + self.fine(fine)) + self.coarse(coarse)]
        for stage in self.stages[1:]:
            levels.append(stage(levels[-1]))
        merged = (merge(level) for merge, level in zip(self.merges, levels, strict=True))
        features = sum(F.interpolate(level, levels[0].shape[2:], mode="bilinear") for level in merged)
        return dict(zip(HEADS, self.head(features).float().split(list(HEADS.values()), 1), strict=True))


def measure(pictures: torch.Tensor) -> tuple[torch.Tensor, ...]:
    """The network's inputs, at 1, 1/4 and 1/8 of the size, for pictures whose sides are multiples of STRIDE."""
    tones = [torch.log(pictures.mean(1, keepdim=True) + 0.15)]  # so that dark thread shows as well as pale
    for _ in range(_OCTAVES - 1):
        tones.append(F.avg_pool2d(tones[-1], 2))
    energies = [_energy(tone, stride) for tone, stride in zip(tones, (2, 1, 1, 1), strict=True)]
    energies = [F.avg_pool2d(energy, 2) for energy in energies[:2]] + energies[2:]
    *logs, coarsest = (torch.log(energy + 1e-4) for energy in energies)
    logs = [log - 0.7 * log.mean(1, keepdim=True) for log in logs]
    fine = torch.cat([*logs, F.avg_pool2d(pictures, 4), tones[2], tones[2] - _smoothed(tones[2], 5)], 1)
    amplitudes = torch.stack([*(F.avg_pool2d(energy, 2) for energy in energies[:-1]), energies[-1]], 1).sqrt()
    strength = F.interpolate(
        _smoothed(amplitudes[:, :2].mean((1, 2))[:, None], 3), scale_factor=STRIDE, mode="bilinear"
    )
    detail = (tones[0] - F.interpolate(tones[3], scale_factor=STRIDE, mode="bilinear")) / (strength + 0.01)
    inputs = torch.tanh(detail / 6), fine, torch.cat([coarsest, _whichever_way_up(amplitudes)], 1)
    return tuple(planes.contiguous(memory_format=torch.channels_last) for planes in inputs)


def _energy(tone: torch.Tensor, stride: int) -> torch.Tensor:
    """The squared response to a Gabor filter at each angle."""
    y, x = np.mgrid[-3:4, -3:4]
    bell, waves = (
        np.exp(-(x * x + y * y) / 5.8),
        np.exp(1.7j * ((x + 1j * y) / np.exp(1j * _ANGLES)[:, None, None]).real),
    )
    filters = bell * (waves - (bell * waves).sum((1, 2), keepdims=True) / bell.sum()) * 3 / bell.sum()
    weights = torch.tensor(np.r_[filters.real, filters.imag], dtype=torch.float32)[:, None]
    real, imaginary = F.conv2d(F.pad(tone, (3, 3, 3, 3), "replicate"), weights, stride=stride).chunk(2, 1)
    return real * real + imaginary * imaginary


def _whichever_way_up(amplitudes: torch.Tensor) -> torch.Tensor:
    """For each octave: its strength, how much runs one way, how much runs crosswise, and how the octaves agree."""
    around = _smoothed(amplitudes.flatten(1, 2), 3).view_as(amplitudes)
    total = around.sum(2) + 3e-3
    phases = torch.tensor(np.exp(2j * np.outer((1, 2), _ANGLES)), dtype=torch.complex64)
    parallel, crosswise = torch.einsum("ha,boayx->hboyx", phases, around.to(torch.complex64)) / total
    agreement = (parallel[:, 1:] * parallel[:, :-1].conj()).real, (crosswise * parallel.conj().square()).real
    strength = total.log() - 0.8 * total.log().mean(1, keepdim=True)
    return torch.cat([strength, amplitudes.sum(2) / total, parallel.abs(), crosswise.abs(), *agreement], 1)


def _smoothed(planes: torch.Tensor, size: int) -> torch.Tensor:
    return F.avg_pool2d(planes, size, 1, size // 2, count_include_pad=False)


@cache
def _trained() -> StitchNet:
    with torch.inference_mode(False), torch.random.fork_rng(devices=[]):
        net = StitchNet().eval().requires_grad_(False)
        net.load_state_dict(load_file(WEIGHTS))
    return net


def read_maps(picture: Picture, long_side: float) -> dict[str, NDArray]:
    """Each head as channels × rows × columns, for the picture scaled to about `long_side`."""
    shape = tuple(STRIDE * max(side, 4) for side in scaled_shape(picture.shape, long_side / STRIDE))
    pictures = rearrange(torch.tensor(resize(picture, shape), dtype=torch.float32), "y x rgb -> 1 rgb y x")
    return {name: maps[0].numpy() for name, maps in _trained()(*measure(pictures)).items()}
