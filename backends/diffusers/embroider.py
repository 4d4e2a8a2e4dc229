"""Putting a design through a learned style."""

from typing import Any

import numpy as np
import torch

from ...imaging.color import ColorConfig, color_correct
from ...imaging.control import canny, tile
from ...imaging.types import Picture
from ...lora_train.files import Tensors
from ...lora_train.presets import NEGATIVE_PROMPT, TRIGGER, Preset
from ...support.errors import SheenError
from ...support.libraries import require
from .device import offload
from .loading import PACKAGES, diffusers


def embroider(
    base: Any,
    controlnets: dict[str, Any],
    lora: Tensors,
    design: Picture,
    preset: Preset,
    seed: int,
    device: torch.device,
) -> Picture:
    """The authors' inference: image to image under the ControlNets, then colour correction."""
    require("peft", PACKAGES)
    base.vae.to(base.unet.dtype)  # the pipeline raises it to fp32 where needed
    pipeline = diffusers.StableDiffusionXLControlNetImg2ImgPipeline(
        **base.components, controlnet=list(controlnets.values()), add_watermarker=False
    )
    try:
        pipeline.load_lora_weights(dict(lora))
    except (ValueError, RuntimeError) as error:
        raise SheenError(f"diffusers cannot apply this LoRA: {str(error)[:300]}") from error
    if device.type != "cpu":
        offload(pipeline, device, design.shape[0] * design.shape[1])
    hints = {"canny": (canny, preset.canny_strength), "tile": (tile, preset.tile_strength)}
    result = pipeline(
        prompt=TRIGGER,
        negative_prompt=NEGATIVE_PROMPT,
        image=design[None],
        control_image=[hints[name][0](design)[None] for name in controlnets],
        controlnet_conditioning_scale=[hints[name][1] for name in controlnets],
        strength=preset.denoise,
        num_inference_steps=preset.steps,
        guidance_scale=preset.guidance,
        generator=torch.Generator().manual_seed(seed),
        output_type="np",
    ).images[0]
    if not np.isfinite(result).all():
        raise SheenError("The result is NaN. The checkpoint or its VAE overflows; try --precision bf16.")
    return color_correct(result, design, ColorConfig(preset.color_correction, match_lightness=True))
