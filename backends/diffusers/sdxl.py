"""The SDXL interface on a diffusers pipeline."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, TypeVar

import torch
from einops import rearrange
from torch import Tensor

from ...imaging.types import Picture
from ...sdxl.backend import Posterior
from ...sdxl.blocks import BLOCKS
from ...sdxl.conditioning import LATENT_SCALE, MAX_PROMPT_TOKENS, Prompt
from ...sdxl.names import unet_modules
from ...sdxl.ops import Layer, Weights
from ...sdxl.schedule import Schedule
from ...sdxl.unet import UNet
from ...sdxl.workspace import is_out_of_memory
from ...support.errors import SheenError
from .device import VAE_BYTES_PER_PIXEL, free_memory, tile_vae
from .loading import diffusers

T = TypeVar("T")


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

    def fits(self, text: str) -> bool:
        return len(self._pipeline.tokenizer.tokenize(text)) <= MAX_PROMPT_TOKENS

    @torch.no_grad()
    def encode_prompt(self, text: str) -> Prompt:
        self._bring(self._encoders, 0)
        context, _, pooled, _ = self._pipeline.encode_prompt(text, None, self._device, 1, False)
        return Prompt(context[0].float(), pooled[0].float())

    @torch.no_grad()
    def encode(self, picture: Picture) -> Posterior:
        pixels = rearrange(torch.from_numpy(picture).to(self._device), "y x rgb -> 1 rgb y x").contiguous() * 2 - 1
        found = self._run_vae(lambda: self._vae.encode(pixels).latent_dist, pixels[0, 0].numel())
        return Posterior(*(moment * self._vae.config.scaling_factor for moment in (found.mean, found.std)))

    @torch.no_grad()
    def decode(self, latent: Tensor) -> Picture:
        latent = latent / self._vae.config.scaling_factor
        pixels = self._run_vae(lambda: self._vae.decode(latent).sample, latent[0, 0].numel() * LATENT_SCALE**2)
        return (rearrange(pixels, "1 rgb y x -> y x rgb") / 2 + 0.5).clamp(0, 1).cpu().numpy()

    def _run_vae(self, work: Callable[[], T], pixels: int) -> T:
        self._bring(self._vae, VAE_BYTES_PER_PIXEL * pixels)
        try:
            return work()
        except (RuntimeError, MemoryError) as error:
            if not is_out_of_memory(error):
                raise
        tile_vae(self._vae)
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
