"""A LoRA on the attention layers, merged into copies of their weights, and its gradients.

Equally wide blocks are stacked, so that one operation merges them all and a few more give all their gradients.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor

from .conditioning import Prompt, joined
from .ops import Layer, Weights
from .transformer import TOKEN_LAYERS, Attention, Transformer


class LowRank(NamedTuple):
    down: Tensor  # (layers, rank, inputs)
    up: Tensor  # (layers, outputs, rank)

    def of(self, layers: int | slice) -> "LowRank":
        return LowRank(self.down[layers], self.up[layers])


class Factors(NamedTuple):
    """Level by level, in the order of `TOKEN_LAYERS` and of `TEXT_LAYERS`."""

    tokens: LowRank
    text: LowRank


@dataclass(eq=False)
class Stack:
    """The LoRA of equally wide blocks that hear the same prompts, in the compute type."""

    blocks: Sequence[Transformer]
    weights: Factors
    gradients: Factors
    """Overwritten by each backward pass that trains this stack."""
    version: int = 0
    """Goes up when the weights change."""

    @property
    def layers(self) -> list[Layer]:
        return [level[name] for block in self.blocks for level in block.levels for name in TOKEN_LAYERS]


class Merged:
    """A stack at work. If `kept`, it holds the merged weights; else it merges each layer as it is used.

    If also `batched`, it spends copies to save operations: it stacks the base weights, and a backward pass leaves
    the gradients to `finish`, which takes all layers' at once.
    """

    def __init__(self, stack: Stack, kept: bool, batched: bool) -> None:
        self.stack, self._layers, self._version = stack, stack.layers, -1
        self._seen: dict[int, tuple[Tensor, Tensor]] = {}
        self._text: tuple[Tensor, Tensor] | None = None
        self._base = torch.stack([layer.load()[0].detach() for layer in self._layers]) if batched else None
        self._merged = stack.weights.tokens.up.new_empty(len(self._layers), *self._layers[0].shape) if kept else None
        # Queries, keys and values have no bias, and one product serves them where their weights lie together.
        counts = (3, 1, 1, 1) if kept else (1,) * len(TOKEN_LAYERS)
        self._levels = [
            [(start + sum(counts[:place]), count) for place, count in enumerate(counts)]
            for start in range(0, len(self._layers), len(TOKEN_LAYERS))
        ]
        self._frozen = [[self._layer(first, count) for first, count in level] for level in self._levels]

    def attention(self, prompts: Sequence[Prompt], learning: bool) -> dict[int, list[Attention]]:
        """For one pass, by block. A pass that is `learning` must be finished before the next begins."""
        if self._merged is not None and self._version != self.stack.version:
            self._merge_all(self._merged)
        text = self.stack.weights.text
        context = joined([_context(prompt, text.down.dtype) for prompt in prompts])
        base = joined([block.keys_values(prompts, context.dtype) for block in self.stack.blocks])
        keys_values = torch.baddbmm(base, _hidden(text, context), text.up.mT).requires_grad_(learning)
        if learning:
            self._text = context, keys_values
        rows = keys_values.unbind()
        levels = map(Attention, self._learning() if learning else self._frozen, rows[::2], rows[1::2])
        return {block.block.number: [next(levels) for _ in block.levels] for block in self.stack.blocks}

    @torch.no_grad()
    def _merge_all(self, merged: Tensor) -> None:
        lora = self.stack.weights.tokens
        if self._base is not None:
            torch.baddbmm(self._base, lora.up, lora.down, out=merged)
        else:
            for index, layer in enumerate(self._layers):
                _merge(layer, lora.of(index), merged[index])
        self._version = self.stack.version

    def finish(self) -> None:
        """After a backward pass, complete the stack's gradients."""
        if self._text is None:
            return
        (context, keys_values), weights, gradients = self._text, self.stack.weights, self.stack.gradients
        assert keys_values.grad is not None
        _factor_gradients(weights.text, context, keys_values.grad, gradients.text)
        if self._seen:
            inputs, grads = (torch.stack([pair[side] for _, pair in sorted(self._seen.items())]) for side in (0, 1))
            _factor_gradients(weights.tokens, inputs, grads, gradients.tokens)
        self._seen, self._text = {}, None

    def _layer(self, first: int, count: int) -> Layer:
        base = self._layers[first]
        fetch = partial(_merge, base, self.stack.weights.tokens.of(first))
        held = None if self._merged is None else (self._merged[first : first + count].flatten(0, 1), base.load()[1])
        return Layer((count * base.shape[0], base.shape[1]), fetch, held)

    def _learning(self) -> list[list[Layer]]:
        return [
            [Layer(f.shape, f.fetch, f.held, self._learner(*place)) for f, place in zip(frozen, level, strict=True)]
            for frozen, level in zip(self._frozen, self._levels, strict=True)
        ]

    def _learner(self, first: int, count: int) -> Callable[[Tensor, Tensor], None]:
        def learn(x: Tensor, grad: Tensor) -> None:
            grads = grad.unflatten(1, (count, -1)).transpose(0, 1)
            if self._base is not None:
                self._seen |= {first + index: (x.detach(), part) for index, part in enumerate(grads)}
            else:
                own = slice(first, first + count)
                _factor_gradients(self.stack.weights.tokens.of(own), x, grads, self.stack.gradients.tokens.of(own))

        return learn


def _merge(base: Layer, lora: LowRank, out: Tensor | None = None) -> Weights:
    weight, bias = base.load()
    return torch.addmm(weight, lora.up, lora.down, out=out), bias


def _context(prompt: Prompt, dtype: torch.dtype) -> Tensor:
    if "context" not in prompt.derived:
        prompt.derived["context"] = prompt.context.to(dtype)
    return prompt.derived["context"]


def _hidden(lora: LowRank, x: Tensor) -> Tensor:
    """(layers, rows, rank), from one `x` for each layer or one for all."""
    if x.ndim == 3:
        return x @ lora.down.mT
    return (lora.down.flatten(0, 1) @ x.T).unflatten(0, (len(lora.down), -1)).mT


def _factor_gradients(lora: LowRank, x: Tensor, grads: Tensor, out: LowRank) -> None:
    """From the layers' inputs and their outputs' gradients, without forming the gradient of a whole weight."""
    torch.bmm(grads.mT, _hidden(lora, x), out=out.up)
    inner = torch.bmm(grads, lora.up).mT
    if x.ndim == 3:
        torch.bmm(inner, x, out=out.down)
    else:
        torch.mm(inner.flatten(0, 1), x, out=out.down.flatten(0, 1))
