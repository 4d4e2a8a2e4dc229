"""Watching a training: the held-out loss, and pictures."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import torch

from ...imaging.types import Picture
from ...plots.sheet import Cell, draw_sheet
from .examples import Example, Examples
from .model import FrozenSDXL


@torch.no_grad()
def held_out_losses(
    sdxl: FrozenSDXL, controlnet: Any, examples: Examples, positions: Sequence[int], count: int, at_once: int
) -> torch.Tensor:
    """Summed over `positions` of the first `count`: the loss, and the loss with the next example's condition.

    The noise is the same in both and at every step, so the gap between them shows how much the condition is used.
    """
    totals = torch.zeros(2)
    for part in in_parts(positions, at_once):
        own = [examples.at(position) for position in part]
        others = [examples.at((position + 1) % count) for position in part]
        shuffled = [replace(example, condition=other.condition) for example, other in zip(own, others, strict=True)]
        totals += torch.stack([sdxl.losses(controlnet, batch).sum().cpu() for batch in (own, shuffled)])
    return totals


def validation_sheet(sdxl: FrozenSDXL, controlnet: Any, examples: Sequence[Example], held_out: bool) -> Picture:
    target = "held-out picture" if held_out else "training picture"
    rows = [
        [
            Cell(item.condition, "condition"),
            Cell(sdxl.paint(controlnet, item), item.caption),
            Cell(item.picture, target),
        ]
        for item in examples
    ]
    return draw_sheet(rows, max(256, len(examples[0].picture)))


def in_parts(items: Sequence[Any], size: int) -> Iterator[Sequence[Any]]:
    return (items[start : start + size] for start in range(0, len(items), size))
