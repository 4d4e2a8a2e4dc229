"""One of the 11 attention blocks."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple, TypeAlias

import torch
import torch.nn.functional as F
from torch import Tensor

from .attention import attend, scores_kept
from .blocks import Block
from .conditioning import Prompt, joined
from .ops import Layer, group_norm, layer_norm, linear
from .recompute import Allowance

TOKEN_LAYERS = ("attn1.to_q", "attn1.to_k", "attn1.to_v", "attn1.to_out.0", "attn2.to_q", "attn2.to_out.0")
"""The attention layers that read the picture's tokens. All are square."""
TEXT_LAYERS = ("attn2.to_k", "attn2.to_v")

Observer: TypeAlias = Callable[[int, Tensor], None]
"""Is shown a block's number and one self-attention output, as (batch, tokens, channels)."""

# Tensors the size of the tokens that one layer keeps for its backward pass.
_KEPT_PER_LAYER = 23


class Attention(NamedTuple):
    """What one level of a block attends with in one pass."""

    layers: Sequence[Layer]
    """As in `TOKEN_LAYERS`, though the first three may be joined into one."""
    keys: Tensor
    values: Tensor


class Transformer:
    def __init__(self, block: Block, layers: Mapping[str, Layer], heads: int) -> None:
        self.block, self.heads = block, heads
        self.layers = _under(layers, f"{block.path}.")
        self.width = self.layers["proj_in"].shape[0]
        self.levels: list[dict[str, Layer]] = []
        while level := _under(self.layers, f"transformer_blocks.{len(self.levels)}."):
            self.levels.append(level)

    def __call__(
        self, x: Tensor, attention: Sequence[Attention], allowance: Allowance, observe: Observer | None
    ) -> Tensor:
        batch, channels, height, width = x.shape
        rows = group_norm(x, self.layers["norm"], eps=1e-6).flatten(2).mT.reshape(-1, channels)
        rows = linear(rows, self.layers["proj_in"])
        if attention[0].layers[0].learn:
            rows.requires_grad_()  # the backward pass must come this far
        report = observe and partial(observe, self.block.number)
        tokens, words = height * width, len(attention[0].keys) // batch
        scores = batch * self.heads * (scores_kept(x, tokens, tokens) + scores_kept(x, tokens, words))
        kept = _KEPT_PER_LAYER * rows.nbytes + scores * rows.itemsize
        for level, (layers, keys, values) in zip(self.levels, attention, strict=True):
            rows = allowance.run(partial(self._level, level, layers, batch, report), rows, keys, values, kept=kept)
        return x + linear(rows, self.layers["proj_out"]).view(batch, height, width, channels).movedim(-1, 1)

    def plain_attention(self, prompts: Sequence[Prompt], dtype: torch.dtype) -> list[Attention]:
        """The base model's."""
        text = self.keys_values(prompts, dtype).unbind()
        return [
            Attention([level[name] for name in TOKEN_LAYERS], *text[2 * index : 2 * index + 2])
            for index, level in enumerate(self.levels)
        ]

    def keys_values(self, prompts: Sequence[Prompt], dtype: torch.dtype) -> Tensor:
        """The base model's, for every level at once: (2 · depth, batch · tokens, channels)."""
        for prompt in prompts:
            if self.block not in prompt.derived:
                context = prompt.context.to(dtype)
                parts = [linear(context, level[name]) for level in self.levels for name in TEXT_LAYERS]
                prompt.derived[self.block] = torch.stack(parts)
        return joined([prompt.derived[self.block] for prompt in prompts], 1)

    def _level(
        self,
        level: Mapping[str, Layer],
        projections: Sequence[Layer],
        batch: int,
        observe: Callable[[Tensor], None] | None,
        x: Tensor,
        text_keys: Tensor,
        text_values: Tensor,
    ) -> Tensor:
        *self_in, self_out, cross_in, cross_out = projections
        normed = layer_norm(x, level["norm1"])
        parts = [linear(normed, layer) for layer in self_in]
        update = linear(self._attend(batch, *(parts if len(parts) == 3 else parts[0].chunk(3, 1))), self_out)
        if observe:
            observe(update.unflatten(0, (batch, -1)))
        x = update.add_(x)
        queries = linear(layer_norm(x, level["norm2"]), cross_in)
        x = linear(self._attend(batch, queries, text_keys, text_values), cross_out).add_(x)
        value, gate = linear(layer_norm(x, level["norm3"]), level["ff.net.0.proj"]).chunk(2, 1)
        return linear(value * F.gelu(gate), level["ff.net.2"]).add_(x)

    def _attend(self, batch: int, *queries_keys_values: Tensor) -> Tensor:
        shape = batch, -1, self.heads, self.width // self.heads
        attended = attend(*(rows.view(shape).transpose(1, 2) for rows in queries_keys_values))
        return attended.transpose(1, 2).reshape(-1, self.width)


def _under(layers: Mapping[str, Layer], prefix: str) -> dict[str, Layer]:
    return {name.removeprefix(prefix): layer for name, layer in layers.items() if name.startswith(prefix)}
