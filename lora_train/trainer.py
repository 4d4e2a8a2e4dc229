"""An EmoLoRA iteration: which updates, on which noise, with one Adam state."""

import math
import random
from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import TypeAlias

import torch

from ..sdxl.backend import Backend
from ..sdxl.memory import MemoryPlan
from ..support.errors import SheenError
from .adapter import Adapter
from .config import TrainConfig
from .files import Tensors
from .objectives import Draw, Objectives, Update
from .pairs import EncodedPair, Pair, encode_pair

Objective: TypeAlias = Callable[[MemoryPlan, Sequence[EncodedPair], Draw, float], list[Update]]

BANK_DRAWS = 48
"""In the fast schedule, the noise draws that stage 2 cycles through on the plain halves."""

# The largest gradient that enters an fp16 backward pass, lowered after each overflow.
_FP16_HEADROOMS = (1.0, 2**-5, 2**-10)


class DivergedError(SheenError):
    """A loss or a gradient is not a number."""


class Trainer:
    def __init__(self, backend: Backend, config: TrainConfig, style_blocks: Collection[int]) -> None:
        self._backend, self._config = backend, config
        self.adapter = Adapter(backend.unet, config.rank, config.training_seed)
        trained = config.baseline.trained_blocks if config.baseline else style_blocks
        self.objectives = Objectives(backend, self.adapter, config, trained)
        fused = backend.unet.device.type in ("cpu", "cuda")
        self._optimizer = torch.optim.Adam(self.adapter.parameters(), config.learning_rate, fused=fused)
        self._bank: dict[int, Draw] = {}

    def encode(self, pair: Pair) -> EncodedPair:
        baseline = self._config.baseline
        return encode_pair(self._backend, pair, baseline.prompt if baseline else None)

    def iterate(
        self, memory: MemoryPlan, step: int, references: Sequence[EncodedPair], generated: Sequence[EncodedPair] = ()
    ) -> dict[str, float]:
        """One iteration of stage 1 or, given generated pairs, of stage 2. Pairs take turns. Returns the losses."""
        pairs = [references[step % len(references)]]
        if generated:
            pairs.append(generated[step // len(references) % len(generated)])

        def update(name: str) -> float:
            draw = self._draw(f"{len(pairs)}/{step}/{name}", pairs[0])
            return self._step(*self._compute(getattr(self.objectives, name), memory, pairs, draw))

        if self._config.baseline:
            return {"style": update("style")}
        if not generated or self._config.literal:
            return {name: update(name) for name in ("content", "style", "contrastive")[: len(pairs) + 1]}
        draw = self._banked_draw(step, len(references) * len(generated), pairs[0])
        content, contrastive = self._compute(self.objectives.content_and_contrastive, memory, pairs, draw)
        return {"content": self._step(content), "style": update("style"), "contrastive": self._step(contrastive)}

    def _draw(self, name: str, like: EncodedPair) -> Draw:
        """Depends only on the seed and `name`, so a resumed training draws what an unbroken one would."""
        source = random.Random(f"{self._config.training_seed}/{name}")
        noise = torch.randn(like.plain.shape, generator=torch.Generator().manual_seed(source.getrandbits(63)))
        return Draw(source.randrange(len(self._backend.schedule.alphas)), noise.to(like.plain.device))

    def _banked_draw(self, step: int, turns: int, like: EncodedPair) -> Draw:
        """The bank holds a whole number of turns, so that a draw always meets the same two pairs."""
        slot = step % (turns * math.ceil(BANK_DRAWS / turns))
        if slot not in self._bank:
            self._bank[slot] = self._draw(f"bank/{slot}", like)
        return self._bank[slot]

    def _compute(
        self, objective: Objective, memory: MemoryPlan, pairs: Sequence[EncodedPair], draw: Draw
    ) -> list[Update]:
        for headroom in _FP16_HEADROOMS if self._backend.unet.dtype == torch.float16 else (0.0,):
            updates = memory.attempt(partial(objective, memory, pairs, draw, headroom))
            if not all(math.isfinite(update.loss) for update in updates):
                raise DivergedError("the loss is NaN or infinite")
            if torch.stack([g.sum() for update in updates for g in update.gradients.values()]).isfinite().all():
                return updates
        raise DivergedError("a gradient is NaN or infinite")

    def _step(self, update: Update) -> float:
        """One Adam step. Parameters that get no gradient keep their values and their momentum."""
        while update.gradients:  # handed over, so that they are freed with the step
            parameter, gradient = update.gradients.popitem()
            parameter.grad = gradient
        self._optimizer.step()
        self._optimizer.zero_grad()
        return update.loss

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
