"""Frozen layers that pass gradients on without holding their weights or inputs.

Weights are asked for again in the backward pass, so they may be fp8, offloaded or inference tensors.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any, TypeAlias

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn.grad import conv2d_input

from .conditioning import joined

Weights: TypeAlias = tuple[Tensor, Tensor | None]

_CACHE_BYTES = 2**25


@dataclass(eq=False)
class Layer:
    shape: tuple[int, ...]
    fetch: Callable[[], Weights]
    """Weight and bias on the device, in the compute type: the module's own parameters, or else copies."""
    held: Weights | None = None
    learn: Callable[[Tensor, Tensor], None] | None = None
    """Is shown a linear layer's input and the gradient of its output."""

    def load(self) -> Weights:
        return self.held or self.fetch()

    @cached_property
    def affine(self) -> list[Tensor | None]:
        """A norm's own copy of its two small vectors, which autograd is allowed to keep."""
        return [None if vector is None else vector.detach().clone() for vector in self.load()]


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, layer: Layer) -> Tensor:
        ctx.layer = layer
        if layer.learn:
            ctx.save_for_backward(x)
        return F.linear(x, *layer.load())

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Any:
        if ctx.layer.learn:
            ctx.layer.learn(*ctx.saved_tensors, grad)
        return grad @ ctx.layer.load()[0], None


def linear(x: Tensor, layer: Layer) -> Tensor:
    """On the rows of `x`."""
    return _Linear.apply(x, layer)


def _pieces(weight: Tensor) -> int:
    """A CPU's convolution copies its weights on each call, which is slow once they outgrow the processor's cache."""
    return math.ceil(weight.nbytes / _CACHE_BYTES) if weight.is_cpu else 1


class _Convolve(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, layer: Layer, stride: int) -> Tensor:
        ctx.layer, ctx.size = layer, x.shape
        ctx.geometry = {"stride": stride, "padding": layer.shape[-1] // 2}
        weight, bias = layer.load()
        assert bias is not None
        pieces = zip(weight.chunk(_pieces(weight)), bias.chunk(_pieces(weight)), strict=True)
        return joined([F.conv2d(x, *piece, **ctx.geometry) for piece in pieces], 1)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Any:
        weight, _ = ctx.layer.load()
        pieces = zip(weight.chunk(_pieces(weight)), grad.chunk(_pieces(weight), 1), strict=True)
        return reduce(Tensor.add_, (conv2d_input(ctx.size, *piece, **ctx.geometry) for piece in pieces)), None, None


def convolve(x: Tensor, layer: Layer, stride: int = 1) -> Tensor:
    return _Convolve.apply(x, layer, stride)


def doubling_kernel(layer: Layer) -> Weights:
    """Doubling a map and convolving it 3 × 3 is one transposed 4 × 4 convolution, at 4/9 of the work."""
    weight, bias = layer.load()
    sums = F.avg_pool2d(weight.detach().float(), 2, stride=1, padding=1, divisor_override=1)
    kernel = sums.flip(2, 3).transpose(0, 1).to(weight.dtype).contiguous()
    return kernel, None if bias is None else bias.detach().clone()


def layer_norm(x: Tensor, layer: Layer) -> Tensor:
    weight, bias = layer.affine
    return F.layer_norm(x, layer.shape, weight, bias)


def group_norm(x: Tensor, layer: Layer, eps: float = 1e-5) -> Tensor:
    weight, bias = layer.affine
    return F.group_norm(x, 32, weight, bias, eps)
