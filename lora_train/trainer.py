"""The three updates of an EmoLoRA iteration."""

import math
import random
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor

from ..sdxl.backend import Backend
from ..sdxl.blocks import ALL_BLOCKS
from ..sdxl.conditioning import Conditioning
from ..sdxl.memory import MemoryPlan
from ..sdxl.schedule import CLEAN
from ..support.errors import SheenError
from .adapter import Adapter
from .config import TrainConfig
from .files import Tensors
from .losses import contrastive_loss, denoising_loss
from .pairs import EncodedPair, Pair, encode_pair

BANK_DRAWS = 48
"""In the fast schedule, the noise draws that the contrastive update cycles through."""

# The largest gradient that enters an fp16 backward pass, lowered after each overflow.
_FP16_HEADROOMS = (1.0, 2**-5, 2**-10)


class DivergedError(SheenError):
    """A loss or a gradient is not a number."""


@dataclass(frozen=True, eq=False)
class Draw:
    timestep: int
    noise: Tensor


class Trainer:
    def __init__(self, backend: Backend, config: TrainConfig, style_blocks: Collection[int]) -> None:
        self._backend, self._config = backend, config
        self.style_blocks = config.baseline.trained_blocks if config.baseline else style_blocks
        self.adapter = Adapter(backend.unet, config.rank, config.training_seed)
        fused = backend.unet.device.type in ("cpu", "cuda")
        self._optimizer = torch.optim.Adam(self.adapter.parameters(), config.learning_rate, fused=fused)
        self._bank: dict[int, Tensor] = {}
        self.preview: Tensor | None = None
        """The clean latent that the last style update predicted."""

    def encode(self, pair: Pair) -> EncodedPair:
        baseline = self._config.baseline
        return encode_pair(self._backend, pair, baseline.prompt if baseline else None)

    def iterate(
        self, memory: MemoryPlan, step: int, references: Sequence[EncodedPair], generated: Sequence[EncodedPair] = ()
    ) -> dict[str, float]:
        """One iteration of stage 1 or, given generated pairs, of stage 2. Pairs take turns. Returns the losses."""
        reference = references[step % len(references)]
        if self._config.baseline:
            return self._denoising_updates(memory, f"1/{step}", [reference], ["style"])
        if not generated:
            return self._denoising_updates(memory, f"1/{step}", [reference])
        other = generated[step // len(references) % len(generated)]
        losses = self._denoising_updates(memory, f"2/{step}", [reference, other])
        turns = len(references) * len(generated)
        slot = None if self._config.literal else step % (turns * math.ceil(BANK_DRAWS / turns))
        draw = self._draw(f"2/{step if slot is None else slot}/contrastive", reference)
        gradients = partial(self.contrastive_gradients, memory, reference, other, draw, slot)
        return losses | {"contrastive": self._update(memory, gradients)}

    def _denoising_updates(
        self, memory: MemoryPlan, name: str, pairs: Sequence[EncodedPair], kinds: Sequence[str] = ("content", "style")
    ) -> dict[str, float]:
        losses = {}
        for loss in kinds:
            draw = self._draw(f"{name}/{loss}", pairs[0])
            losses[loss] = self._update(memory, partial(self.denoising_gradients, memory, pairs, draw, loss == "style"))
        return losses

    def _draw(self, name: str, like: EncodedPair) -> Draw:
        """Depends only on the seed and `name`, so a resumed training draws what an unbroken one would."""
        source = random.Random(f"{self._config.training_seed}/{name}")
        noise = torch.randn(like.plain.shape, generator=torch.Generator().manual_seed(source.getrandbits(63)))
        return Draw(source.randrange(len(self._backend.schedule.alphas)), noise.to(like.plain.device))

    def _update(self, memory: MemoryPlan, gradients: Callable[[float], float]) -> float:
        """One Adam step. Parameters that get no gradient keep their values and their momentum."""

        def attempt(headroom: float) -> float:
            self._optimizer.zero_grad()
            return gradients(headroom)

        scaled = self._backend.unet.dtype == torch.float16
        for headroom in _FP16_HEADROOMS if scaled else (0.0,):
            loss = memory.attempt(partial(attempt, headroom))
            grads = [p.grad for p in self.adapter.parameters() if p.grad is not None]
            if math.isfinite(loss) and torch.nn.utils.get_total_norm(grads).isfinite():
                self._optimizer.step()
                self._optimizer.zero_grad()
                return loss
        raise DivergedError("the loss is NaN or infinite" if not math.isfinite(loss) else "a gradient is NaN")

    def denoising_gradients(
        self, memory: MemoryPlan, pairs: Sequence[EncodedPair], draw: Draw, styled: bool, headroom: float = 0.0
    ) -> float:
        """Update 1 (plain half, whole LoRA) or update 2 (styled half, style blocks). Later pairs are generated."""
        trained = self.style_blocks if styled else ALL_BLOCKS
        weighted = [(pair, self._config.generated_weight if index else 1.0) for index, pair in enumerate(pairs)]
        total = torch.zeros((), device=draw.noise.device)
        for group in reversed(memory.batches(weighted, training=True)):
            batch, weights = zip(*group, strict=True)
            noisy = self._noisy([pair.styled if styled else pair.plain for pair in batch], draw)
            conditioning = self._conditioning(batch, styled=styled)
            predicted = self._predict(memory, noisy, draw, conditioning, trained, len(batch))
            loss = denoising_loss(predicted, draw.noise, total.new_tensor(weights))
            _backward(loss, predicted, self.adapter.parameters(trained), headroom)
            total += loss.detach()
        if styled:
            self.preview = self._backend.schedule.move(noisy[:1], predicted[:1].detach(), draw.timestep, CLEAN)
        return total.item()

    def contrastive_gradients(
        self,
        memory: MemoryPlan,
        reference: EncodedPair,
        generated: EncodedPair,
        draw: Draw,
        slot: int | None = None,
        headroom: float = 0.0,
    ) -> float:
        """Update 3. With a `slot`, the base model's predictions are kept for the next time."""
        noisy = self._noisy([reference.plain, generated.plain], draw)
        plain = [reference.plain_prompt, generated.plain_prompt]
        conditioning = Conditioning(
            plain, [*plain, reference.styled_prompt, generated.styled_prompt], self.style_blocks
        )
        base = None if slot is None else self._bank.get(slot)
        if base is None:
            base = self._backend.unet(noisy, draw.timestep, conditioning)
            if slot is not None:
                self._bank[slot] = base
        predicted = self._predict(memory, noisy, draw, conditioning, self.style_blocks, 4)
        loss = contrastive_loss(predicted, base)
        parameters = self.adapter.parameters(self.style_blocks)
        _backward(self._config.contrastive_weight * loss, predicted, parameters, headroom)
        return loss.item()

    def _noisy(self, latents: list[Tensor], draw: Draw) -> Tensor:
        return self._backend.schedule.add_noise(torch.cat(latents), draw.noise, draw.timestep)

    def _conditioning(self, pairs: Sequence[EncodedPair], *, styled: bool) -> Conditioning:
        plain, styled_prompts = [pair.plain_prompt for pair in pairs], [pair.styled_prompt for pair in pairs]
        if self._config.baseline:
            return Conditioning(styled_prompts)
        return Conditioning(plain, styled_prompts, self.style_blocks if styled else ())

    def _predict(
        self,
        memory: MemoryPlan,
        noisy: Tensor,
        draw: Draw,
        conditioning: Conditioning,
        trained: Collection[int],
        samples: int,
    ) -> Tensor:
        lora = self.adapter.weights(trained=trained)
        return self._backend.unet(noisy, draw.timestep, conditioning, lora, memory.allowance(samples))

    def state(self) -> Tensors:
        """The weights and Adam's state."""
        state: Tensors = {}
        for index, parameter in enumerate(self.adapter.parameters()):
            state |= {f"{index}.{name}": value for name, value in self._optimizer.state[parameter].items()}
            state[f"{index}.weight"] = parameter.detach()
        return state

    @torch.no_grad()
    def restore(self, state: Tensors) -> None:
        for index, parameter in enumerate(self.adapter.parameters()):
            parameter.copy_(state[f"{index}.weight"])
            names = [name for name in ("step", "exp_avg", "exp_avg_sq") if f"{index}.{name}" in state]
            self._optimizer.state[parameter] = {name: state[f"{index}.{name}"].to(parameter.device) for name in names}


def _backward(loss: Tensor, predicted: Tensor, parameters: list[Tensor], headroom: float) -> None:
    """Add the loss's gradients to `parameters`.

    With a `headroom`, the gradient is scaled to that size on its way through the UNet. This is fp16 loss scaling
    that skips no step and suits losses of very different sizes.
    """
    (outer,) = torch.autograd.grad(loss, predicted)
    scale = headroom / outer.abs().max().clamp_min(1e-30) if headroom else None
    grads = torch.autograd.grad(predicted, parameters, outer if scale is None else outer * scale)
    for parameter, grad in zip(parameters, grads, strict=True):
        grad = grad.contiguous() if scale is None else (grad / scale).contiguous()
        parameter.grad = grad if parameter.grad is None else parameter.grad.add_(grad)
