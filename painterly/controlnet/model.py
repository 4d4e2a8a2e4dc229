"""The frozen SDXL around the ControlNet: the loss, and painting with it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from einops import rearrange
from torch import Tensor

from ...imaging.types import Picture
from ...support.errors import SheenError
from ...support.libraries import LazyModule
from ..settings import GUIDANCE, STEPS
from .examples import Example

PACKAGES = "diffusers transformers accelerate"
diffusers = LazyModule("diffusers", PACKAGES)

_DOWN, _MIDDLE = "down_block_additional_residuals", "mid_block_additional_residual"


def new_controlnet(unet: Any, seed: int) -> Any:
    """A copy of the UNet's encoder in fp32, whose zero convolutions leave SDXL as it is at first."""
    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(seed)
        controlnet = diffusers.ControlNetModel.from_unet(unet)
        # With PyTorch's default start the condition all but vanishes in these seven layers, and is long ignored.
        for layer in (controlnet.controlnet_cond_embedding.conv_in, *controlnet.controlnet_cond_embedding.blocks):
            torch.nn.init.kaiming_normal_(layer.weight)
    return controlnet


def _narrow_residuals(unet: Any, inputs: tuple, named: dict[str, Any]) -> tuple[tuple, dict[str, Any]]:
    """The ControlNet answers in fp32 and the UNet may be in 16 bits; diffusers' pipeline does not convert."""
    return inputs, named | {_DOWN: [r.to(unet.dtype) for r in named[_DOWN]], _MIDDLE: named[_MIDDLE].to(unet.dtype)}


class FrozenSDXL:
    def __init__(self, pipeline: Any, device: torch.device) -> None:
        self._noiser = diffusers.DDPMScheduler.from_config(pipeline.scheduler.config)
        if self._noiser.config.prediction_type != "epsilon":
            raise SheenError("This model uses v-prediction; ControlNet training needs one that predicts noise.")
        if pipeline.unet.config.in_channels != pipeline.vae.config.latent_channels:
            raise SheenError("This is an inpainting model; ControlNet training needs a text-to-image SDXL.")
        if pipeline.text_encoder is None:
            raise SheenError("This is a refiner; ControlNet training needs an SDXL base model.")
        self._pipeline, self._device, self.unet = pipeline, device, pipeline.unet
        self._vae = pipeline.vae.float()  # SDXL's own VAE overflows in fp16
        for model in (self.unet, self._vae, pipeline.text_encoder, pipeline.text_encoder_2):
            model.requires_grad_(False).to(device)
        self.unet.register_forward_pre_hook(_narrow_residuals, with_kwargs=True)

    def losses(self, controlnet: Any, examples: Sequence[Example]) -> Tensor:
        """Each example's mean squared error in the predicted noise."""
        clean, noise, timesteps = self._draw(examples)
        context, added = self._encode_captions(examples)
        inputs = (self._noiser.add_noise(clean, noise, timesteps), timesteps, context)
        conditions = self._stack([example.condition for example in examples])
        with self._autocast():
            down, middle = controlnet(*inputs, conditions, added_cond_kwargs=added, return_dict=False)
            predicted = self.unet(*inputs, added_cond_kwargs=added, **{_DOWN: down, _MIDDLE: middle}).sample
        return (predicted.float() - noise).square().mean((1, 2, 3))

    @torch.no_grad()
    def paint(self, controlnet: Any, example: Example) -> Picture:
        """With the settings of the authors' demo."""
        pipeline = diffusers.StableDiffusionXLControlNetPipeline(
            **self._pipeline.components, controlnet=controlnet, add_watermarker=False
        )
        pipeline.set_progress_bar_config(disable=True)
        with self._autocast():
            latent = pipeline(
                example.caption,
                image=example.condition[None],
                num_inference_steps=STEPS,
                guidance_scale=GUIDANCE,
                generator=torch.Generator().manual_seed(example.seed),
                output_type="latent",
            ).images
        pixels = self._vae.decode(latent.float() / self._vae.config.scaling_factor).sample
        return (
            (rearrange(pixels[0], "rgb y x -> y x rgb") / 2 + 0.5).nan_to_num().clamp(0, 1).contiguous().cpu().numpy()
        )

    def _autocast(self) -> torch.autocast:
        return torch.autocast(self._device.type, self.unet.dtype, enabled=self.unet.dtype != torch.float32)

    def _stack(self, pictures: Sequence[Picture]) -> Tensor:
        return rearrange(torch.from_numpy(np.stack(pictures)).to(self._device), "n y x rgb -> n rgb y x").contiguous()

    @torch.no_grad()
    def _draw(self, examples: Sequence[Example]) -> tuple[Tensor, Tensor, Tensor]:
        """Latents, noise and timesteps, each from its example's own generator."""
        generators = [torch.Generator().manual_seed(example.seed) for example in examples]
        posterior = self._vae.encode(self._stack([example.picture for example in examples]) * 2 - 1).latent_dist
        clean = posterior.sample(generators) * self._vae.config.scaling_factor
        noise = torch.stack([torch.randn(clean.shape[1:], generator=source) for source in generators])
        timesteps = torch.stack([torch.randint(len(self._noiser), (), generator=source) for source in generators])
        return clean, noise.to(self._device), timesteps.to(self._device)

    @torch.no_grad()
    def _encode_captions(self, examples: Sequence[Example]) -> tuple[Tensor, dict[str, Tensor]]:
        """Batch by batch: the embeddings of a million captions would take 300 GB."""
        captions, side = [example.caption for example in examples], len(examples[0].picture)
        context, _, pooled, _ = self._pipeline.encode_prompt(captions, None, self._device, 1, False)
        sizes = torch.tensor([[side, side, 0, 0, side, side]] * len(examples), device=self._device)
        return context, {"text_embeds": pooled, "time_ids": sizes}
