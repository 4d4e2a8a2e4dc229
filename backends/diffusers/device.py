"""The device to work on, and fitting its memory."""

from typing import Any

import torch

from ...sdxl.conditioning import LATENT_SCALE
from ...support.libraries import require

VAE_BYTES_PER_PIXEL = 8700  # ComfyUI's estimate for a decode in fp32
_VAE_TILE = 512
_SAMPLING_BYTES_PER_PIXEL = 1500


def default_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def free_memory(device: torch.device) -> int:
    if device.type != "cuda":
        return int(require("psutil", "psutil").virtual_memory().available)
    torch.cuda.empty_cache()
    return torch.cuda.mem_get_info(device)[0]


def offload(pipeline: Any, device: torch.device, pixels: int) -> None:
    """One model on the device at a time. The ControlNets count with the UNet; if they do not fit, one layer."""
    pipeline.to("cpu", silence_dtype_warnings=True)
    free = free_memory(device)
    if free < _size(pipeline.controlnet) + VAE_BYTES_PER_PIXEL * pixels:
        tile_vae(pipeline.vae)
    if free < _size(pipeline.unet) + _size(pipeline.controlnet) + _SAMPLING_BYTES_PER_PIXEL * pixels:
        pipeline.enable_sequential_cpu_offload(device=device)
    else:
        pipeline.enable_model_cpu_offload(device=device)


def tile_vae(vae: Any) -> None:
    vae.tile_sample_min_size, vae.tile_latent_min_size = _VAE_TILE, _VAE_TILE // LATENT_SCALE
    vae.enable_tiling()


def _size(model: torch.nn.Module) -> int:
    return sum(weight.nbytes for weight in model.parameters())
