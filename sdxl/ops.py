"""Frozen layers that pass gradients on without holding their weights or inputs.

Weights are asked for again in the backward pass, so they may be fp8, offloaded or inference tensors.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn.grad import conv2d_input


@dataclass
class Layer:
    shape: tuple[int, ...]
    load: Callable[[], tuple[Tensor, Tensor | None]]
    """Weight and bias on the device, in the compute type."""

    @cached_property
    def affine(self) -> list[Tensor | None]:
        """A norm's own copy of its two small vectors, which autograd is allowed to keep."""
        return [None if vector is None else vector.detach().clone() for vector in self.load()]


class LowRank(NamedTuple):
    """The LoRA of n linear layers that read the same input."""

    down: Tensor  # (n · rank, inputs)
    up: Tensor  # (n, outputs, rank)


class _Project(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, layers: Sequence[Layer], down: Tensor | None, up: Tensor | None) -> Any:
        ctx.layers = layers
        outputs = [F.linear(x, *layer.load()) for layer in layers]
        if down is not None and up is not None:
            hidden = x @ down.T
            for output, part, matrix in zip(outputs, hidden.chunk(len(layers), 1), up, strict=True):
                output.addmm_(part, matrix.T)
            ctx.save_for_backward(down, up, *((x, hidden) if ctx.needs_input_grad[2] else ()))
        return tuple(outputs)

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> Any:
        saved = ctx.saved_tensors
        grad_x = grad_down = grad_up = None
        if saved:
            down, up, *inputs = saved
            grad_hidden = torch.cat([grad @ matrix for grad, matrix in zip(grads, up, strict=True)], 1)
            if inputs:
                x, hidden = inputs
                grad_down = grad_hidden.T @ x
                parts = hidden.chunk(len(grads), 1)
                grad_up = torch.stack([grad.T @ part for grad, part in zip(grads, parts, strict=True)])
        if ctx.needs_input_grad[0]:
            grad_x = grad_hidden @ down if saved else None
            for grad, layer in zip(grads, ctx.layers, strict=True):
                weight = layer.load()[0]
                grad_x = grad @ weight if grad_x is None else grad_x.addmm_(grad, weight)
        return grad_x, None, grad_down, grad_up


def project(x: Tensor, layers: Sequence[Layer], lora: LowRank | None = None) -> tuple[Tensor, ...]:
    """Each linear layer, with its LoRA, applied to the rows of `x`."""
    return _Project.apply(x, layers, *(lora or (None, None)))


def linear(x: Tensor, layer: Layer, lora: LowRank | None = None) -> Tensor:
    return project(x, [layer], lora)[0]


class _Convolve(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, layer: Layer, stride: int) -> Tensor:
        ctx.layer, ctx.size = layer, x.shape
        ctx.geometry = {"stride": stride, "padding": layer.shape[-1] // 2}
        return F.conv2d(x, *layer.load(), **ctx.geometry)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Any:
        return conv2d_input(ctx.size, ctx.layer.load()[0], grad, **ctx.geometry), None, None


def convolve(x: Tensor, layer: Layer, stride: int = 1) -> Tensor:
    return _Convolve.apply(x, layer, stride)


class _Geglu(torch.autograd.Function):
    """Writes both halves of its gradient in place, where autograd would keep one more tensor and join two."""

    @staticmethod
    def forward(ctx: Any, both: Tensor) -> Tensor:
        ctx.save_for_backward(both)
        value, gate = both.chunk(2, -1)
        return F.gelu(gate).mul_(value)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Tensor:
        (both,) = ctx.saved_tensors
        value, gate = both.chunk(2, -1)
        result = torch.empty_like(both)
        grad_value, grad_gate = result.chunk(2, -1)
        torch.mul(grad, F.gelu(gate), out=grad_value)
        torch.ops.aten.gelu_backward.grad_input(grad * value, gate, grad_input=grad_gate)
        return result


def geglu(both: Tensor) -> Tensor:
    return _Geglu.apply(both)


def layer_norm(x: Tensor, layer: Layer) -> Tensor:
    weight, bias = layer.affine
    return F.layer_norm(x, layer.shape, weight, bias)


def group_norm(x: Tensor, layer: Layer, eps: float = 1e-5) -> Tensor:
    weight, bias = layer.affine
    return F.group_norm(x, 32, weight, bias, eps)
