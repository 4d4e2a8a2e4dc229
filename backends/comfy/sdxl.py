"""The SDXL interface on ComfyUI's MODEL, CLIP and VAE."""

import copy
import re
from collections.abc import Iterator
from functools import cached_property, partial
from types import SimpleNamespace
from typing import Any

import comfy.model_base
import comfy.model_management as management
import comfy.model_sampling
import comfy.ops
import torch
from comfy.weight_adapter import WeightAdapterBase
from torch import Tensor

from ...imaging.types import Picture
from ...sdxl.backend import Posterior, choose_dtype
from ...sdxl.blocks import BLOCKS
from ...sdxl.conditioning import Prompt
from ...sdxl.ops import Layer, Weights
from ...sdxl.schedule import Schedule
from ...sdxl.unet import UNet, check_layout
from ...support.errors import SheenError
from ...support.prompts import escape_prompt
from .lora_gate import has_gate

# No result depends on these, and their values vary. SDXL's files lack clip_l's projection, which stays uninitialised;
# the host recasts logit_scale; and the sampling buffers belong to whichever clone was loaded last.
_UNUSED = re.compile(r"^clip_l\.transformer\.text_projection\.|\.logit_scale$|^model_sampling\.")


class _Weights:
    """Reads weights as the host's own layers do: cast, moved and patched on demand."""

    def __init__(self, model: Any, dtype: torch.dtype) -> None:
        self._model, self._dtype = model, dtype

    @cached_property
    def patcher(self) -> Any:
        if not self._model.is_dynamic():
            return self._model
        # Dynamic VRAM may evict a weight between reading and using it. The host keeps one static copy for each model.
        management.unload_model_and_clones(self._model)
        return self._model.get_non_dynamic_delegate()

    @cached_property
    def _modules(self) -> dict[str, Any]:
        return dict(self.patcher.model.diffusion_model.named_modules())

    def load(self, name: str) -> Weights:
        dtype, device = self._dtype, self._model.load_device
        return comfy.ops.cast_bias_weight(self._modules[name], dtype=dtype, bias_dtype=dtype, device=device)


class ComfyBackend:
    """Use it outside inference mode; it re-enters that mode whenever it calls the host."""

    def __init__(self, model: Any, clip: Any, vae: Any, precision: str = "auto") -> None:
        _check_supported(model, clip, vae)
        self._model, self._clip, self._vae = model, clip, vae
        dtype = choose_dtype(precision, model.load_device, model.model.get_dtype_inference())
        self._weights = _Weights(model, dtype)
        modules = dict(model.model.diffusion_model.named_modules())
        layers = {
            name: Layer(tuple(module.weight.shape), partial(self._weights.load, name))
            for name, module in modules.items()
            if getattr(module, "weight", None) is not None
        }
        check_layout(layers)
        heads = {block.number: modules[f"{block.path}.transformer_blocks.0"].n_heads for block in BLOCKS}
        self.unet = UNet(layers, heads, model.load_device, dtype)
        sigmas = model.get_model_object("model_sampling").sigmas
        self.schedule = Schedule([1 / (1 + sigma**2) for sigma in sigmas.tolist()])

    def fits(self, text: str) -> bool:
        return all(len(chunks) == 1 for chunks in self._clip.tokenize(escape_prompt(text)).values())

    def encode_prompt(self, text: str) -> Prompt:
        with torch.inference_mode():
            tokens = {name: chunks[:1] for name, chunks in self._clip.tokenize(escape_prompt(text)).items()}
            context, pooled = self._clip.encode_from_tokens(tokens, return_pooled=True)
        return Prompt(self._own(context[0]), self._own(pooled[0]))

    def encode(self, picture: Picture) -> Posterior:
        latent_format = self._model.model.latent_format
        with torch.inference_mode():
            moments = _with_variance(self._vae).encode(torch.from_numpy(picture)[None].contiguous())
        mean, log_variance = self._own(moments).tensor_split([4], 1)
        # A tiny autoencoder gives no variance.
        deviation = (log_variance.clamp(-30, 20) / 2).exp() if log_variance.numel() else torch.zeros_like(mean)
        return Posterior(latent_format.process_in(mean), deviation * latent_format.scale_factor)

    def decode(self, latent: Tensor) -> Picture:
        with torch.inference_mode():
            return self._vae.decode(self._model.model.process_latent_out(latent))[0].float().cpu().numpy()

    def make_room(self, wanted: int, needed: int) -> int:
        device = self.unet.device
        with torch.inference_mode():
            patcher = self._weights.patcher
            own = [loaded for loaded in management.current_loaded_models if patcher.is_clone(loaded.model)]
            management.free_memory(wanted + patcher.model_size() - patcher.loaded_size(), device, own)
            management.load_models_gpu([patcher], memory_required=needed)
        return int(management.get_free_memory(device) - management.extra_reserved_memory())

    def contents(self) -> Iterator[Any]:
        for patcher in (self._model, self._clip.patcher, self._vae.patcher):
            yield _hashable({key: value for key, value in patcher.get_key_patches().items() if not _UNUSED.search(key)})
        yield self._clip.layer_idx, self._clip.tokenizer_options

    def _own(self, tensor: Tensor) -> Tensor:
        return tensor.to(self.unet.device, torch.float32, copy=True)


def _with_variance(vae: Any) -> Any:
    """A stand-in for the host's VAE, with its loading and tiling, that also gives the posterior's log variance."""
    model = vae.first_stage_model
    if not hasattr(model, "quant_conv"):
        return vae
    twin = copy.copy(vae)
    twin.first_stage_model = SimpleNamespace(encode=lambda pixels: model.quant_conv(model.encoder(pixels)))
    twin.latent_channels = 2 * vae.latent_channels
    return twin


def _hashable(thing: Any) -> Any:
    """The host's unpatched weights and their patches, as tensors and plain values."""
    if isinstance(thing, WeightAdapterBase):
        return thing.name, _hashable(thing.weights)
    if isinstance(thing, dict):
        return {key: _hashable(value) for key, value in thing.items()}
    if isinstance(thing, list | tuple):
        return [_hashable(item) for item in thing]
    return getattr(thing, "__qualname__", type(thing).__name__) if callable(thing) else thing


def _check_supported(model: Any, clip: Any, vae: Any) -> None:
    if not isinstance(model.model, comfy.model_base.SDXL):
        kind = type(model.model.model_config).__name__
        raise SheenError(f"This needs an SDXL base model, and the model is {kind}.")
    if clip is None or vae is None or not {"clip_l", "clip_g"} <= vars(clip.tokenizer).keys():
        raise SheenError("This needs SDXL's CLIP, with both text encoders, and its VAE.")
    sampling = model.get_model_object("model_sampling")
    if getattr(sampling.calculate_denoised, "__func__", None) is not comfy.model_sampling.EPS.calculate_denoised:
        raise SheenError("This model uses v-prediction or another objective; EmoLoRA needs one that predicts noise.")
    if not isinstance(sampling, comfy.model_sampling.ModelSamplingDiscrete) or sampling.zsnr:
        raise SheenError("This model has an EDM or zero-terminal-SNR schedule; EmoLoRA needs SDXL's own schedule.")
    weights = model.model.diffusion_model.parameters()
    if any(type(weight) not in (Tensor, torch.nn.Parameter) for weight in weights):
        raise SheenError("This model is quantised (GGUF or scaled fp8). Use an fp16, bf16 or plain fp8 checkpoint.")
    if model.is_dynamic() and model.cached_patcher_init is None:
        raise SheenError(
            "Training needs a static copy of the model, which this model's loader cannot give under dynamic VRAM. "
            "Use Load Checkpoint or Load Diffusion Model, or start ComfyUI with --disable-dynamic-vram."
        )
    if model.injections or model.weight_wrapper_patches or has_gate(model):
        raise SheenError(
            "The model carries a bypass, regional or timestep-gated LoRA. Apply that after training, not before."
        )
