"""PyTorch, imported on first use: the default metrics need none, and `sheen score` would wait a second for it."""

from typing import TYPE_CHECKING, Any

from ..support.libraries import LazyModule

if TYPE_CHECKING:
    import torch as torch
    from torch import Tensor as Tensor
else:
    torch, Tensor = LazyModule("torch", "torch"), Any
