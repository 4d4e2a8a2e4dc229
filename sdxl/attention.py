"""Attention: PyTorch's fused kernel, except where plain matrix products are faster."""

import torch
import torch.nn.functional as F
from torch import Tensor

from .conditioning import joined

_MOST_PLAIN_SCORES = 2**20


def attend(queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    """On (batch, heads, tokens, channels)."""
    if not (scores := scores_kept(queries, queries.shape[2], keys.shape[2])):
        return F.scaled_dot_product_attention(queries, keys, values)
    # Softmax ignores a shift of all keys, and centred keys give smaller scores, which bf16 holds more exactly.
    keys = (keys - keys.detach().mean(2, keepdim=True)) * keys.shape[3] ** -0.5
    heads = 2 * _MOST_PLAIN_SCORES // scores  # as many as stay in the processor's cache
    groups = zip(*(part.flatten(0, 1).split(heads) for part in (queries, keys, values)), strict=True)
    return joined([(q @ k.mT).softmax(-1) @ v for q, k, v in groups]).view(queries.shape)


def scores_kept(like: Tensor, queries: int, keys: int) -> int:
    """For each head. In bf16 on a CPU, plain products take half the fused kernel's time, but keep their scores."""
    is_plain = like.is_cpu and like.dtype == torch.bfloat16 and queries * keys <= _MOST_PLAIN_SCORES
    return queries * keys if is_plain else 0
