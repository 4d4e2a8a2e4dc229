"""The loss and gradients of each of EmoLoRA's three updates."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from ..sdxl.backend import Backend
from ..sdxl.blocks import ALL_BLOCKS
from ..sdxl.conditioning import Conditioning
from ..sdxl.memory import MemoryPlan
from ..sdxl.recompute import Allowance
from ..sdxl.schedule import CLEAN
from .adapter import Adapter
from .config import TrainConfig
from .losses import contrastive_loss, denoising_loss
from .pairs import EncodedPair


@dataclass(eq=False)
class Draw:
    timestep: int
    noise: Tensor
    base: Tensor | None = None
    """The base model's four contrastive predictions, once computed. A draw then serves only the same two pairs."""


class Update(NamedTuple):
    loss: float
    gradients: dict[Tensor, Tensor]
    """By parameter. Those that are absent must not move."""


class Objectives:
    """Of the `pairs`, the first is a reference and any other is generated. For `headroom`, see `_gradients`."""

    def __init__(self, backend: Backend, adapter: Adapter, config: TrainConfig, style_blocks: Collection[int]) -> None:
        self._backend, self._adapter, self._config, self._style_blocks = backend, adapter, config, style_blocks
        self.preview: Tensor | None = None
        """The clean reference as the last style update predicted it."""

    def content(self, memory: MemoryPlan, pairs: Sequence[EncodedPair], draw: Draw, headroom: float) -> list[Update]:
        """Update 1: the plain halves train the whole LoRA."""
        return [self._denoise(memory, pairs, draw, headroom, styled=False)]

    def style(self, memory: MemoryPlan, pairs: Sequence[EncodedPair], draw: Draw, headroom: float) -> list[Update]:
        """Update 2: the styled halves train the style blocks."""
        return [self._denoise(memory, pairs, draw, headroom, styled=True)]

    def contrastive(
        self, memory: MemoryPlan, pairs: Sequence[EncodedPair], draw: Draw, headroom: float
    ) -> list[Update]:
        """Update 3."""
        noisy = self._noisy([pair.plain for pair in pairs], draw)
        base = self._base(noisy, pairs, draw)
        predicted = self._predict(noisy, draw, self._both_prompts(pairs), self._style_blocks, memory.allowance(4))
        return [self._contrast([predicted], base, headroom, keep_graph=False)]

    def content_and_contrastive(
        self, memory: MemoryPlan, pairs: Sequence[EncodedPair], draw: Draw, headroom: float
    ) -> list[Update]:
        """Updates 1 and 3 at the same weights and draw, where they share the pass under the plain prompts."""
        noisy, allowance = self._noisy([pair.plain for pair in pairs], draw), memory.allowance(4)
        base = self._base(noisy, pairs, draw)
        plain = self._predict(noisy, draw, self._prompts(pairs, styled=False), ALL_BLOCKS, allowance)
        styled = self._predict(noisy, draw, self._prompts(pairs, styled=True), self._style_blocks, allowance)
        contrastive = self._contrast([plain, styled], base, headroom, keep_graph=True)
        loss = denoising_loss(plain, draw.noise, plain.new_tensor(self._weights(pairs)))
        return [Update(loss.item(), _gradients(loss, [plain], self._adapter.parameters(), headroom)), contrastive]

    def _denoise(
        self, memory: MemoryPlan, pairs: Sequence[EncodedPair], draw: Draw, headroom: float, *, styled: bool
    ) -> Update:
        trained, total = self._style_blocks if styled else ALL_BLOCKS, Update(0.0, {})
        for group in reversed(memory.batches(list(zip(pairs, self._weights(pairs), strict=True)), training=True)):
            batch, weights = zip(*group, strict=True)
            noisy = self._noisy([pair.styled if styled else pair.plain for pair in batch], draw)
            conditioning = self._prompts(batch, styled=styled)
            predicted = self._predict(noisy, draw, conditioning, trained, memory.allowance(len(batch)))
            loss = denoising_loss(predicted, draw.noise, predicted.new_tensor(weights))
            gradients = _gradients(loss, [predicted], self._adapter.parameters(trained), headroom)
            for parameter, earlier in total.gradients.items():
                gradients[parameter] += earlier
            total = Update(total.loss + loss.item(), gradients)
        if styled:
            self.preview = self._backend.schedule.move(noisy[:1], predicted[:1].detach(), draw.timestep, CLEAN)
        return total

    def _contrast(self, predicted: list[Tensor], base: Tensor, headroom: float, *, keep_graph: bool) -> Update:
        loss = contrastive_loss(torch.cat(predicted), base)
        weighted, parameters = self._config.contrastive_weight * loss, self._adapter.parameters(self._style_blocks)
        return Update(loss.item(), _gradients(weighted, predicted, parameters, headroom, keep_graph))

    def _base(self, noisy: Tensor, pairs: Sequence[EncodedPair], draw: Draw) -> Tensor:
        if draw.base is None:
            draw.base = self._backend.unet(noisy, draw.timestep, self._both_prompts(pairs))
        return draw.base

    def _weights(self, pairs: Sequence[EncodedPair]) -> list[float]:
        return [1.0] + [self._config.generated_weight] * (len(pairs) - 1)

    def _noisy(self, latents: list[Tensor], draw: Draw) -> Tensor:
        return self._backend.schedule.add_noise(torch.cat(latents), draw.noise, draw.timestep)

    def _prompts(self, pairs: Sequence[EncodedPair], *, styled: bool) -> Conditioning:
        plain, styled_prompts = [pair.plain_prompt for pair in pairs], [pair.styled_prompt for pair in pairs]
        if self._config.baseline:
            return Conditioning(styled_prompts)
        return Conditioning(plain, styled_prompts, self._style_blocks if styled else ())

    def _both_prompts(self, pairs: Sequence[EncodedPair]) -> Conditioning:
        plain = [pair.plain_prompt for pair in pairs]
        return Conditioning(plain, [*plain, *(pair.styled_prompt for pair in pairs)], self._style_blocks)

    def _predict(
        self, noisy: Tensor, draw: Draw, conditioning: Conditioning, trained: Collection[int], allowance: Allowance
    ) -> Tensor:
        lora = self._adapter.weights(trained=trained)
        return self._backend.unet(noisy, draw.timestep, conditioning, lora, allowance)


def _gradients(
    loss: Tensor, predicted: list[Tensor], parameters: list[Tensor], headroom: float, keep_graph: bool = False
) -> dict[Tensor, Tensor]:
    """With a `headroom`, the gradient is scaled to that size on its way through the UNet.

    This is fp16 loss scaling that skips no step and suits losses of very different sizes.
    """
    outer = torch.autograd.grad(loss, predicted)
    scale = headroom / torch.cat(outer).abs().max().clamp_min(1e-30) if headroom else 1.0
    inner = torch.autograd.grad(predicted, parameters, [part * scale for part in outer], retain_graph=keep_graph)
    return {parameter: grad.contiguous().div_(scale) for parameter, grad in zip(parameters, inner, strict=True)}
