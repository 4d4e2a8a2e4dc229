"""The LoRA being trained: fp32 weights, stacked per block so that a step needs few kernels."""

from collections.abc import Callable, Collection, Iterator

import torch
from torch import Tensor

from ..sdxl.blocks import ALL_BLOCKS, BLOCKS
from ..sdxl.ops import LowRank
from ..sdxl.transformer import PROJECTIONS, BlockLora
from ..sdxl.unet import UNet
from .files import Tensors
from .keys import UNET, block_of


class Adapter:
    """Starts as the identity. Alpha equals the rank, so the scale is 1."""

    def __init__(self, unet: UNet, rank: int, seed: int) -> None:
        self.rank, self._dtype = rank, unet.dtype
        generator = torch.Generator().manual_seed(seed)
        self._blocks: dict[int, dict[str, LowRank]] = {number: {} for number in ALL_BLOCKS}
        for number, block in unet.blocks.items():
            for group, names in PROJECTIONS.items():
                depth, (outputs, inputs) = len(block.levels), block.levels[0][names[0]].shape
                down = torch.empty(depth, len(names) * rank, inputs).uniform_(-1, 1, generator=generator) / inputs**0.5
                up = torch.zeros(depth, len(names), outputs, rank)
                self._blocks[number][group] = LowRank(*(t.to(unet.device).requires_grad_() for t in (down, up)))

    def parameters(self, blocks: Collection[int] = ALL_BLOCKS) -> list[Tensor]:
        return [tensor for number in blocks for pair in self._blocks[number].values() for tensor in pair]

    def weights(self, active: Collection[int] = ALL_BLOCKS, trained: Collection[int] = ()) -> dict[int, BlockLora]:
        """The `active` blocks in the compute type, with gradients for the `trained` ones alone."""

        def cast(number: int, pair: LowRank) -> LowRank:
            return LowRank(*((t if number in trained else t.detach()).to(self._dtype) for t in pair))

        return {n: {group: cast(n, pair) for group, pair in self._blocks[n].items()} for n in active}

    def matrices(self, read: Callable[[Tensor], Tensor] = Tensor.detach) -> Iterator[tuple[str, Tensor, Tensor]]:
        """Each layer's name in the UNet, with its down and up matrix out of what `read` gives for their stacks."""
        for block in BLOCKS:
            for group, (downs, ups) in self._blocks[block.number].items():
                for level, (down, up) in enumerate(zip(read(downs), read(ups), strict=True)):
                    names = [f"{block.path}.transformer_blocks.{level}.{name}" for name in PROJECTIONS[group]]
                    yield from zip(names, down.split(self.rank), up, strict=True)

    def export(self) -> Tensors:
        """Kohya keys, in fp16."""
        tensors = {}
        for name, down, up in self.matrices():
            key = kohya_name(name)
            tensors[f"{key}.lora_down.weight"] = down.to("cpu", torch.float16)
            tensors[f"{key}.lora_up.weight"] = up.to("cpu", torch.float16)
            tensors[f"{key}.alpha"] = torch.tensor(self.rank, dtype=torch.float16)
        return tensors


def kohya_name(layer: str) -> str:
    return UNET + layer.replace(".", "_")


def only_blocks(tensors: Tensors, blocks: Collection[int]) -> Tensors:
    """The part of an exported LoRA that lies in `blocks`."""
    return {key: tensor for key, tensor in tensors.items() if block_of(key) in blocks}
