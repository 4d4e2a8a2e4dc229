"""How long a pass takes on the CPU, told before the first one."""

import shutil
import time

import torch

# Arithmetic of one pass at 1024 px for each of SDXL's weights: 6.76 TFLOP over 2.57 billion.
_OPERATIONS_PER_WEIGHT = 2630
_SHARE_OF_MATRIX_RATE = 0.85
_LEAST_PIXELS = 256  # below this, reading the weights takes the time
_SIDE = 512


def seconds_per_pass(parameters: int, dtype: torch.dtype, resolution: int) -> float:
    """Of a UNet with this many weights. It comes from the rate of a small matrix product, so it is a rough figure."""
    matrix, seconds = torch.ones(_SIDE, _SIDE, dtype=dtype), []
    for _ in range(3):
        start = time.perf_counter()
        matrix @ matrix.T
        seconds.append(time.perf_counter() - start)
    rate = _SHARE_OF_MATRIX_RATE * 2 * _SIDE**3 / min(seconds)
    return _OPERATIONS_PER_WEIGHT * parameters * (max(resolution, _LEAST_PIXELS) / 1024) ** 2 / rate


def cpu_notice() -> str:
    if torch.version.cuda is None and shutil.which("nvidia-smi"):
        return "Training on the CPU, as this PyTorch has no CUDA for your NVIDIA card (see pytorch.org)"
    return "Training on the CPU"
