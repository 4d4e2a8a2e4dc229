"""Attention: PyTorch's fused kernel, except where plain matrix products are faster."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

_SCORES_IN_CACHE = 2**21


def attend(queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    """On (batch, heads, tokens, channels)."""
    heads_at_once = _SCORES_IN_CACHE // (queries.shape[2] * keys.shape[2])
    if not (keys.is_cpu and keys.dtype == torch.bfloat16 and heads_at_once):
        return F.scaled_dot_product_attention(queries, keys, values)
    # Softmax ignores a shift of all keys, and centred keys give smaller scores, which bf16 holds more exactly.
    keys = (keys - keys.detach().mean(2, keepdim=True)) * keys.shape[3] ** -0.5
    return _ByHeads.apply(*(t.flatten(0, 1) for t in (queries, keys, values)), heads_at_once).view(queries.shape)


class _ByHeads(torch.autograd.Function):
    """In bf16 on a CPU, about twice as fast as the fused kernel. Like it, this keeps no scores."""

    @staticmethod
    def forward(ctx: Any, queries: Tensor, keys: Tensor, values: Tensor, heads: int) -> Tensor:
        ctx.save_for_backward(queries, keys, values)
        ctx.heads = heads
        groups = zip(queries.split(heads), keys.split(heads), values.split(heads), strict=True)
        return torch.cat([(q @ k.mT).softmax(-1) @ v for q, k, v in groups])

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Any:
        parts = []
        for q, k, v, g in zip(*(t.split(ctx.heads) for t in (*ctx.saved_tensors, grad)), strict=True):
            weights = (q @ k.mT).softmax(-1)
            scores = torch.ops.aten._softmax_backward_data(g @ v.mT, weights, -1, weights.dtype)
            parts.append((scores @ k, scores.mT @ q, weights.mT @ g))
        return *(torch.cat(part) for part in zip(*parts, strict=True)), None
