"""The process-wide kernel settings that training depends on."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

ATTENTION_ORDER = [
    SDPBackend.FLASH_ATTENTION,
    SDPBackend.CUDNN_ATTENTION,
    SDPBackend.EFFICIENT_ATTENTION,
    SDPBackend.MATH,
]
"""ComfyUI's. PyTorch's own order passes over cuDNN on a build without flash attention."""

_NARROW_SUMS = (
    "allow_fp16_accumulation",
    "allow_fp16_reduced_precision_reduction",
    "allow_bf16_reduced_precision_reduction",
)


@contextmanager
def training_kernels(device: torch.device) -> Iterator[None]:
    """On CUDA, sum matrix products in fp32 whatever the host has chosen, and attend in its order."""
    with ExitStack() as undo:
        if device.type == "cuda":
            matmul = torch.backends.cuda.matmul
            for name in _NARROW_SUMS:
                if getattr(matmul, name, False):
                    undo.callback(setattr, matmul, name, True)
                    setattr(matmul, name, False)
            undo.enter_context(sdpa_kernel(ATTENTION_ORDER, set_priority=True))
        yield
