"""Gradient checkpointing, only as far as memory requires."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.utils.checkpoint import checkpoint


@dataclass
class Allowance:
    """The bytes of activations that one pass may still keep. Layers beyond that are recomputed."""

    left: float = math.inf

    def run(self, layer: Callable[..., Tensor], *inputs: Tensor, kept: int) -> Tensor:
        if not (torch.is_grad_enabled() and any(tensor.requires_grad for tensor in inputs)):
            return layer(*inputs)
        if kept > self.left:
            return checkpoint(layer, *inputs, use_reentrant=False, preserve_rng_state=False)
        self.left -= kept
        return layer(*inputs)
