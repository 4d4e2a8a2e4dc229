"""One of the 11 attention blocks, with a LoRA on its attention layers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import torch
from torch import Tensor

from .attention import attend
from .blocks import Block
from .conditioning import Prompt
from .ops import Layer, LowRank, geglu, group_norm, layer_norm, linear, project
from .recompute import Allowance

PROJECTIONS = {
    "self_in": ("attn1.to_q", "attn1.to_k", "attn1.to_v"),
    "self_out": ("attn1.to_out.0",),
    "cross_query": ("attn2.to_q",),
    "cross_text": ("attn2.to_k", "attn2.to_v"),
    "cross_out": ("attn2.to_out.0",),
}
"""The attention layers, grouped by the input that they share."""

BlockLora: TypeAlias = Mapping[str, LowRank]
"""A LoRA for each group of `PROJECTIONS`, stacked over the block's depth."""

Observer: TypeAlias = Callable[[int, Tensor], None]
"""Is shown a block's number and one self-attention output, as (batch, tokens, channels)."""

# Tensors the size of the tokens that one layer keeps for its backward pass.
_KEPT_PER_LAYER = 20


@dataclass(frozen=True)
class _Level:
    """One layer of the block's depth, as a single pass needs it."""

    layers: Mapping[str, Layer]
    lora: Mapping[str, LowRank]
    batch: int
    observe: Callable[[Tensor], None] | None

    def project(self, group: str, x: Tensor) -> tuple[Tensor, ...]:
        return project(x, [self.layers[name] for name in PROJECTIONS[group]], self.lora.get(group))


class Transformer:
    def __init__(self, block: Block, layers: Mapping[str, Layer], heads: int) -> None:
        self.block, self.heads = block, heads
        self.layers = _under(layers, f"{block.path}.")
        self.levels: list[dict[str, Layer]] = []
        while level := _under(self.layers, f"transformer_blocks.{len(self.levels)}."):
            self.levels.append(level)

    def __call__(
        self,
        x: Tensor,
        prompts: Sequence[Prompt],
        lora: BlockLora | None,
        allowance: Allowance,
        observe: Observer | None,
    ) -> Tensor:
        batch, channels, height, width = x.shape
        rows = group_norm(x, self.layers["norm"], eps=1e-6).movedim(1, -1).reshape(-1, channels)
        rows = linear(rows, self.layers["proj_in"])
        report = observe and partial(observe, self.block.number)
        texts = self._keys_values(prompts, lora, x).flatten(0, 1).unbind()
        kept = _KEPT_PER_LAYER * rows.nbytes
        for index, (layers, level_lora) in enumerate(zip(self.levels, self._unstack(lora), strict=True)):
            run = partial(self._layer, _Level(layers, level_lora, batch, report))
            rows = allowance.run(run, rows, *texts[2 * index : 2 * index + 2], kept=kept)
        return x + linear(rows, self.layers["proj_out"]).view(batch, height, width, channels).movedim(-1, 1)

    def _layer(self, level: _Level, x: Tensor, text_keys: Tensor, text_values: Tensor) -> Tensor:
        layers = level.layers
        attended = self._attend(level.batch, *level.project("self_in", layer_norm(x, layers["norm1"])))
        (update,) = level.project("self_out", attended)
        if level.observe:
            level.observe(update.unflatten(0, (level.batch, -1)))
        x = x + update
        (queries,) = level.project("cross_query", layer_norm(x, layers["norm2"]))
        x = x + level.project("cross_out", self._attend(level.batch, queries, text_keys, text_values))[0]
        hidden = geglu(linear(layer_norm(x, layers["norm3"]), layers["ff.net.0.proj"]))
        return x + linear(hidden, layers["ff.net.2"])

    def _attend(self, batch: int, *queries_keys_values: Tensor) -> Tensor:
        channels = queries_keys_values[0].shape[-1]
        q, k, v = (
            t.reshape(batch, -1, self.heads, channels // self.heads).transpose(1, 2) for t in queries_keys_values
        )
        return attend(q, k, v).transpose(1, 2).reshape(-1, channels)

    def _keys_values(self, prompts: Sequence[Prompt], lora: BlockLora | None, like: Tensor) -> Tensor:
        """The prompts' keys and values for every layer at once: (depth, 2, batch · tokens, channels)."""
        base = torch.cat([self._base_keys_values(prompt, like) for prompt in prompts], 2)
        if lora is None:
            return base
        down, up = lora["cross_text"]
        context = torch.cat([prompt.context for prompt in prompts]).to(like)
        hidden = (down.flatten(0, 1) @ context.T).unflatten(0, (2 * len(down), -1))
        return torch.baddbmm(base.flatten(0, 1), hidden.mT, up.flatten(0, 1).mT).view_as(base)

    def _base_keys_values(self, prompt: Prompt, like: Tensor) -> Tensor:
        if self.block.number not in prompt.keys_values:
            layers = [level[name] for level in self.levels for name in PROJECTIONS["cross_text"]]
            stacked = torch.stack(project(prompt.context.to(like), layers))
            prompt.keys_values[self.block.number] = stacked.unflatten(0, (-1, 2))
        return prompt.keys_values[self.block.number]

    def _unstack(self, lora: BlockLora | None) -> list[dict[str, LowRank]]:
        groups = {name: (down.unbind(), up.unbind()) for name, (down, up) in (lora or {}).items()}
        return [
            {name: LowRank(downs[index], ups[index]) for name, (downs, ups) in groups.items()}
            for index in range(len(self.levels))
        ]


def _under(layers: Mapping[str, Layer], prefix: str) -> dict[str, Layer]:
    return {name.removeprefix(prefix): layer for name, layer in layers.items() if name.startswith(prefix)}
