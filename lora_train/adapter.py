"""The LoRA being trained: one flat fp32 tensor for the style blocks and one for the rest, so a step is few kernels."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence

import torch
from torch import Tensor

from ..sdxl.lora import Factors, LowRank, Stack
from ..sdxl.transformer import TEXT_LAYERS, TOKEN_LAYERS, Transformer
from ..sdxl.unet import UNet
from .files import Tensors
from .keys import block_of, kohya_name


class Part:
    """The LoRA of some blocks. Passes read a copy in the compute type, which follows the weights on `refresh`."""

    def __init__(self, unet: UNet, blocks: Sequence[Transformer], rank: int, generator: torch.Generator) -> None:
        self._groups = [[b for b in blocks if b.width == width] for width in sorted({b.width for b in blocks})]
        self._shapes = [shape for group in self._groups for shape in _shapes(group, rank)]
        start = torch.zeros(sum(map(math.prod, self._shapes)))
        for factors in self._split(start):
            for lora in factors:
                lora.down.normal_(std=1 / rank, generator=generator)
        self.weights = start.to(unet.device)
        self._working = self.weights.to(unet.dtype, copy=True)
        self.gradient = torch.zeros_like(self.weights)
        self.last_gradient = torch.zeros_like(self._working)
        self.stacks = list(map(Stack, self._groups, self._split(self._working), self._split(self.last_gradient)))
        self.is_stale = False

    def refresh(self) -> None:
        if self.is_stale:
            self._working.copy_(self.weights)
            self.is_stale = False
            for stack in self.stacks:
                stack.version += 1

    def matrices(self, flat: Tensor) -> Iterator[tuple[str, Tensor, Tensor]]:
        for group, factors in zip(self._groups, self._split(flat), strict=True):
            levels = [f"{b.block.path}.transformer_blocks.{index}" for b in group for index in range(len(b.levels))]
            for layers, lora in zip((TOKEN_LAYERS, TEXT_LAYERS), factors, strict=True):
                yield from zip((f"{level}.{layer}" for level in levels for layer in layers), *lora, strict=True)

    def _split(self, flat: Tensor) -> list[Factors]:
        pieces = map(Tensor.view, flat.split(list(map(math.prod, self._shapes))), self._shapes)
        return [Factors(*(LowRank(next(pieces), next(pieces)) for _ in Factors._fields)) for _ in self._groups]


def _shapes(blocks: Sequence[Transformer], rank: int) -> Iterator[tuple[int, int, int]]:
    for names in (TOKEN_LAYERS, TEXT_LAYERS):
        count = len(names) * sum(len(block.levels) for block in blocks)
        outputs, inputs = blocks[0].levels[0][names[0]].shape
        yield from ((count, rank, inputs), (count, outputs, rank))


class Adapter:
    """Starts as the identity. Alpha equals the rank, so the scale is 1."""

    def __init__(self, unet: UNet, style_blocks: Collection[int], rank: int, seed: int) -> None:
        self.rank = rank
        generator = torch.Generator().manual_seed(seed)
        style = [block for number, block in unet.blocks.items() if number in style_blocks]
        rest = [block for block in unet.blocks.values() if block not in style]
        self.parts = [Part(unet, blocks, rank, generator) for blocks in (style, rest) if blocks]
        self.style = self.parts[0]

    @property
    def stacks(self) -> list[Stack]:
        return [stack for part in self.parts for stack in part.stacks]

    def refresh(self, *, changed: bool = False) -> None:
        """Bring the passes' copy up to date. Say `changed` if anything but the optimiser has written the weights."""
        for part in self.parts:
            part.is_stale |= changed
            part.refresh()

    def matrices(self, values: Mapping[Part, Tensor] | None = None) -> Iterator[tuple[str, Tensor, Tensor]]:
        """Each layer's name in the UNet with its down and up matrix, out of the weights or of other `values`."""
        for part, flat in (values or {part: part.weights for part in self.parts}).items():
            yield from part.matrices(flat)

    def export(self) -> Tensors:
        """Kohya keys, in fp16."""
        tensors = {}
        for name, down, up in self.matrices({part: part.weights.cpu() for part in self.parts}):
            key = kohya_name(name)
            tensors[f"{key}.lora_down.weight"] = down.half()
            tensors[f"{key}.lora_up.weight"] = up.half()
            tensors[f"{key}.alpha"] = torch.tensor(self.rank, dtype=torch.float16)
        return tensors


def only_blocks(tensors: Tensors, blocks: Collection[int]) -> Tensors:
    """The part of an exported LoRA that lies in `blocks`."""
    return {key: tensor for key, tensor in tensors.items() if block_of(key) in blocks}
