"""The SDXL interface on a diffusers pipeline, and embroidering a design with one."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..imaging.color import ColorConfig, color_correct
from ..imaging.control import canny, tile
from ..imaging.types import Picture
from ..lora_train.files import Tensors
from ..lora_train.presets import NEGATIVE_PROMPT, TRIGGER, Preset
from ..sdxl.backend import choose_dtype, prompt_too_long
from ..sdxl.blocks import BLOCKS
from ..sdxl.conditioning import MAX_PROMPT_TOKENS, Prompt
from ..sdxl.names import unet_modules
from ..sdxl.ops import Layer
from ..sdxl.schedule import Schedule
from ..sdxl.unet import UNet
from ..support.errors import SheenError
from ..support.libraries import LazyModule, require

_PACKAGES = "diffusers peft transformers accelerate"
diffusers = LazyModule("diffusers", _PACKAGES)


@dataclass(frozen=True)
class ControlNets:
    canny: str = "xinsir/controlnet-canny-sdxl-1.0"
    tile: str = "xinsir/controlnet-tile-sdxl-1.0"


def default_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def _load(kind: Any, source: str, dtype: torch.dtype, **options: Any) -> Any:
    """From a single file, a diffusers folder or a name on the Hugging Face hub."""
    single = Path(source).suffix.lower() in (".safetensors", ".ckpt")
    if single and not Path(source).is_file():
        raise SheenError(f"There is no file {source}.")
    try:
        return (kind.from_single_file if single else kind.from_pretrained)(source, dtype=dtype, **options)
    except Exception as error:  # the hub client and each file format have errors of their own
        raise SheenError(f"Cannot load {source} as a {kind.__name__}: {error}") from error


def load_pipeline(checkpoint: str, device: torch.device, precision: str = "auto") -> Any:
    dtype = choose_dtype(precision, device, torch.float32 if device.type == "cpu" else torch.float16)
    return _load(diffusers.StableDiffusionXLPipeline, checkpoint, dtype, add_watermarker=False)


def load_controlnets(sources: ControlNets, preset: Preset, dtype: torch.dtype) -> dict[str, Any]:
    """Only those that the preset uses."""
    wanted = {"canny": (sources.canny, preset.canny_strength), "tile": (sources.tile, preset.tile_strength)}
    return {name: _load(diffusers.ControlNetModel, source, dtype) for name, (source, on) in wanted.items() if on}


class DiffusersBackend:
    """The text encoders and the VAE are on the device only while the UNet is not at work."""

    def __init__(self, pipeline: Any, device: torch.device) -> None:
        if pipeline.scheduler.config.prediction_type != "epsilon":
            raise SheenError("This model uses v-prediction; EmoLoRA needs one that predicts noise.")
        self._pipeline, self._device = pipeline, device
        self._vae = pipeline.vae.float()  # SDXL's own VAE overflows in fp16
        self._encoders = torch.nn.ModuleList([pipeline.text_encoder, pipeline.text_encoder_2])
        self.unet = borrow_unet(pipeline.unet.requires_grad_(False), device)
        self.schedule = Schedule(diffusers.DDPMScheduler.from_config(pipeline.scheduler.config).alphas_cumprod.tolist())

    @torch.no_grad()
    def encode_prompt(self, text: str) -> Prompt:
        if len(self._pipeline.tokenizer.tokenize(text)) > MAX_PROMPT_TOKENS:
            raise prompt_too_long(text)
        self._encoders.to(self._device)
        context, _, pooled, _ = self._pipeline.encode_prompt(text, None, self._device, 1, False)
        return Prompt(context[0].float(), pooled[0].float())

    @torch.no_grad()
    def encode(self, picture: Picture) -> Tensor:
        pixels = torch.from_numpy(picture).to(self._device).movedim(-1, 0)[None] * 2 - 1
        return self._vae.to(self._device).encode(pixels).latent_dist.mode() * self._vae.config.scaling_factor

    @torch.no_grad()
    def decode(self, latent: Tensor) -> Picture:
        pixels = self._vae.to(self._device).decode(latent / self._vae.config.scaling_factor).sample
        return (pixels[0].movedim(0, -1) / 2 + 0.5).clamp(0, 1).cpu().numpy()

    def make_room(self, working_bytes: int) -> int:
        self._encoders.cpu()
        self._vae.cpu()
        self._pipeline.unet.to(self._device)
        if self._device.type != "cuda":
            return int(require("psutil", "psutil").virtual_memory().available)
        torch.cuda.empty_cache()
        return torch.cuda.mem_get_info(self._device)[0]

    def contents(self) -> Iterator[Any]:
        yield from (model.state_dict() for model in (self._pipeline.unet, self._encoders, self._vae))
        yield self._vae.config.scaling_factor


def borrow_unet(model: Any, device: torch.device) -> UNet:
    """Our UNet on the weights of a UNet2DConditionModel."""
    modules = dict(model.named_modules())
    layers = {
        ours: Layer(tuple(modules[theirs].weight.shape), partial(_weights, modules[theirs]))
        for ours, theirs in unet_modules()
        if theirs in modules
    }
    attention = {block.number: modules.get(f"{block.diffusers}.transformer_blocks.0.attn1") for block in BLOCKS}
    return UNet(layers, {number: layer.heads for number, layer in attention.items() if layer}, device, model.dtype)


def _weights(module: Any) -> tuple[Tensor, Tensor | None]:
    return module.weight, module.bias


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
    require("peft", _PACKAGES)
    base.vae.to(base.unet.dtype)  # the pipeline raises it to fp32 where needed
    pipeline = diffusers.StableDiffusionXLControlNetImg2ImgPipeline(
        **base.components, controlnet=list(controlnets.values()), add_watermarker=False
    )
    try:
        pipeline.load_lora_weights(dict(lora))
    except (ValueError, RuntimeError) as error:
        raise SheenError(f"diffusers cannot apply this LoRA: {str(error)[:300]}") from error
    if device.type != "cpu":
        pipeline.enable_model_cpu_offload(device=device)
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
    return color_correct(result, design, ColorConfig(preset.color_correction))
