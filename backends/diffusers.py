"""The SDXL interface on a diffusers pipeline, and embroidering a design with one."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from safetensors import safe_open
from torch import Tensor

from ..imaging.color import ColorConfig, color_correct
from ..imaging.control import canny, tile
from ..imaging.types import Picture
from ..lora_train.files import Tensors
from ..lora_train.presets import NEGATIVE_PROMPT, TRIGGER, Preset
from ..sdxl.backend import Posterior, choose_dtype, prompt_too_long
from ..sdxl.blocks import BLOCKS
from ..sdxl.conditioning import LATENT_SCALE, MAX_PROMPT_TOKENS, Prompt
from ..sdxl.names import unet_modules
from ..sdxl.ops import Layer, Weights
from ..sdxl.schedule import Schedule
from ..sdxl.unet import UNet
from ..sdxl.workspace import is_out_of_memory
from ..support.errors import SheenError
from ..support.libraries import LazyModule, require

_PACKAGES = "diffusers peft transformers accelerate"
diffusers = LazyModule("diffusers", _PACKAGES)

T = TypeVar("T")

# A single file marks these with a key, which diffusers does not read.
_OTHER_OBJECTIVES = {"v_pred", "ztsnr", "edm_mean", "edm_vpred.sigma_max"}
_VAE_BYTES_PER_PIXEL = 8700  # ComfyUI's estimate for a decode in fp32
_VAE_TILE = 512
_SAMPLING_BYTES_PER_PIXEL = 1500


@dataclass(frozen=True)
class ControlNets:
    canny: str = "xinsir/controlnet-canny-sdxl-1.0"
    tile: str = "xinsir/controlnet-tile-sdxl-1.0"


def default_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def free_memory(device: torch.device) -> int:
    if device.type != "cuda":
        return int(require("psutil", "psutil").virtual_memory().available)
    torch.cuda.empty_cache()
    return torch.cuda.mem_get_info(device)[0]


def _is_single_file(source: str) -> bool:
    single = Path(source).suffix.lower() in (".safetensors", ".ckpt")
    if single and not Path(source).is_file():
        raise SheenError(f"There is no file {source}.")
    return single


def _load(kind: Any, source: str, dtype: torch.dtype, **options: Any) -> Any:
    """From a single file, a diffusers folder or a name on the Hugging Face hub."""
    load = kind.from_single_file if _is_single_file(source) else kind.from_pretrained
    try:
        return load(source, dtype=dtype, **options)
    except Exception as error:  # the hub client and each file format have errors of their own
        raise SheenError(f"Cannot load {source} as a {kind.__name__}: {error}") from error


def load_pipeline(checkpoint: str, device: torch.device, precision: str = "auto") -> Any:
    if _is_single_file(checkpoint) and _stored_keys(Path(checkpoint)) & _OTHER_OBJECTIVES:
        raise SheenError(f"{Path(checkpoint).name} is a v-prediction or EDM model. Use one that predicts noise.")
    dtype = choose_dtype(precision, device, torch.float16)
    return _load(diffusers.StableDiffusionXLPipeline, checkpoint, dtype, add_watermarker=False)


def _stored_keys(path: Path) -> set[str]:
    try:
        if path.suffix.lower() == ".safetensors":
            with safe_open(path, "pt") as file:
                return set(file.keys())
        stored = torch.load(path, "meta", weights_only=True)
        return set(stored.get("state_dict", stored))
    except Exception as error:  # each format has errors of its own
        raise SheenError(f"Cannot read {path} as a checkpoint: {error}") from error


def load_controlnets(sources: ControlNets, preset: Preset, dtype: torch.dtype) -> dict[str, Any]:
    """Only those that the preset uses."""
    wanted = {"canny": (sources.canny, preset.canny_strength), "tile": (sources.tile, preset.tile_strength)}
    return {name: _load(diffusers.ControlNetModel, source, dtype) for name, (source, on) in wanted.items() if on}


class DiffusersBackend:
    """The text encoders and the VAE are on the device only while the UNet is not at work."""

    def __init__(self, pipeline: Any, device: torch.device) -> None:
        settings = pipeline.scheduler.config
        if settings.prediction_type != "epsilon":
            raise SheenError("This model uses v-prediction; EmoLoRA needs one that predicts noise.")
        if settings.get("rescale_betas_zero_snr") or "sigma_data" in settings:
            raise SheenError("This model has an EDM or zero-terminal-SNR schedule; EmoLoRA needs SDXL's own schedule.")
        self._pipeline, self._device = pipeline, device
        self._vae = pipeline.vae.float()  # SDXL's own VAE overflows in fp16
        self._encoders = torch.nn.ModuleList([pipeline.text_encoder, pipeline.text_encoder_2])
        self.unet = borrow_unet(pipeline.unet.requires_grad_(False), device)
        self.schedule = Schedule(diffusers.DDPMScheduler.from_config(settings).alphas_cumprod.tolist())

    @torch.no_grad()
    def encode_prompt(self, text: str) -> Prompt:
        if len(self._pipeline.tokenizer.tokenize(text)) > MAX_PROMPT_TOKENS:
            raise prompt_too_long(text)
        self._bring(self._encoders, 0)
        context, _, pooled, _ = self._pipeline.encode_prompt(text, None, self._device, 1, False)
        return Prompt(context[0].float(), pooled[0].float())

    @torch.no_grad()
    def encode(self, picture: Picture) -> Posterior:
        pixels = torch.from_numpy(picture).to(self._device).movedim(-1, 0)[None].contiguous() * 2 - 1
        found = self._run_vae(lambda: self._vae.encode(pixels).latent_dist, pixels[0, 0].numel())
        return Posterior(*(moment * self._vae.config.scaling_factor for moment in (found.mean, found.std)))

    @torch.no_grad()
    def decode(self, latent: Tensor) -> Picture:
        latent = latent / self._vae.config.scaling_factor
        pixels = self._run_vae(lambda: self._vae.decode(latent).sample, latent[0, 0].numel() * LATENT_SCALE**2)
        return (pixels[0].movedim(0, -1) / 2 + 0.5).clamp(0, 1).cpu().numpy()

    def _run_vae(self, work: Callable[[], T], pixels: int) -> T:
        self._bring(self._vae, _VAE_BYTES_PER_PIXEL * pixels)
        try:
            return work()
        except (RuntimeError, MemoryError) as error:
            if not is_out_of_memory(error):
                raise
        _tile(self._vae)
        return work()

    def _bring(self, model: torch.nn.Module, working_bytes: int) -> None:
        """Put a model on the device, and take the others off if it would be cramped."""
        arriving = sum(weight.nbytes for weight in model.parameters() if weight.device.type != self._device.type)
        if free_memory(self._device) < arriving + working_bytes:
            for other in {self._pipeline.unet, self._encoders, self._vae} - {model}:
                other.cpu()
        model.to(self._device)

    def make_room(self, wanted: int, needed: int) -> int:
        self._encoders.cpu()
        self._vae.cpu()
        self._pipeline.unet.to(self._device)
        return free_memory(self._device)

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


def _weights(module: Any) -> Weights:
    return module.weight, module.bias


def _offload(pipeline: Any, device: torch.device, pixels: int) -> None:
    """One model on the device at a time. The ControlNets count with the UNet; if they do not fit, one layer."""
    pipeline.to("cpu", silence_dtype_warnings=True)
    free = free_memory(device)
    if free < _size(pipeline.controlnet) + _VAE_BYTES_PER_PIXEL * pixels:
        _tile(pipeline.vae)
    if free < _size(pipeline.unet) + _size(pipeline.controlnet) + _SAMPLING_BYTES_PER_PIXEL * pixels:
        pipeline.enable_sequential_cpu_offload(device=device)
    else:
        pipeline.enable_model_cpu_offload(device=device)


def _tile(vae: Any) -> None:
    vae.tile_sample_min_size, vae.tile_latent_min_size = _VAE_TILE, _VAE_TILE // LATENT_SCALE
    vae.enable_tiling()


def _size(model: torch.nn.Module) -> int:
    return sum(weight.nbytes for weight in model.parameters())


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
        _offload(pipeline, device, design.shape[0] * design.shape[1])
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
