"""An EmoLoRA iteration: which updates, on which draws, with one AdamW state."""

import math
from collections.abc import Sequence
from functools import partial
from itertools import compress
from typing import NamedTuple, TypeAlias

import torch
from torch import Tensor

from ..sdxl.backend import Backend
from ..sdxl.schedule import CLEAN
from ..sdxl.workspace import Workspace
from ..support.errors import SheenError
from .adapter import Adapter
from .config import TrainConfig
from .draws import Batch, draw, make_batch
from .files import Tensors
from .objectives import FP16_HEADROOM, Objectives, Update
from .pairs import EncodedPair

BANK_DRAWS = 48
"""In the fast schedule, the iterations after which stage 2 repeats its draws."""

_HEADROOM_STEP = 2**-5
_LEAST_HEADROOM = FP16_HEADROOM * _HEADROOM_STEP**2


class Outcome(NamedTuple):
    loss: Tensor
    checksum: Tensor
    """Of this update's gradients and those before it. Unless it is finite, the device skipped the step."""


Outcomes: TypeAlias = dict[str, Outcome]


class DivergedError(SheenError):
    """A loss or a gradient is not a number."""


class Trainer:
    def __init__(self, backend: Backend, config: TrainConfig, style_blocks: Sequence[int]) -> None:
        self._backend, self._config = backend, config
        self._blocks = config.baseline.trained_blocks if config.baseline else style_blocks
        self.adapter = Adapter(backend.unet, self._blocks, config.rank, config.training_seed)
        self.objectives = Objectives(self.adapter, config, backend.unet.dtype)
        self._fused = backend.unet.device.type in ("cpu", "cuda")
        parameters = [part.weights for part in self.adapter.parts]
        self.optimizer = torch.optim.AdamW(parameters, config.learning_rate, weight_decay=0.01, fused=self._fused)
        for weights in parameters:  # now, so that memory is planned around them
            moments = {name: torch.zeros_like(weights) for name in ("exp_avg", "exp_avg_sq")}
            count = torch.zeros((), device=weights.device if self._fused else "cpu")
            self.optimizer.state[weights] = {"step": count} | moments
        self._bank: dict[int, tuple[Tensor, Tensor]] = {}
        self._last_style: tuple[Tensor, Tensor] | None = None
        self._timestep = 0

    def workspace(self, like: EncodedPair) -> Workspace:
        return Workspace(self._backend, like.halves.mean[0, 0].numel(), self.adapter.stacks)

    def iterate(
        self, workspace: Workspace, step: int, references: Sequence[EncodedPair], generated: Sequence[EncodedPair] = ()
    ) -> dict[str, float]:
        """One iteration of stage 1 or, given generated pairs, of stage 2. Returns the losses."""
        batch = workspace.attempt(partial(self.batch, workspace, step, references, generated))
        outcomes: Outcomes = {}
        while True:
            workspace.attempt(partial(self.update, workspace, batch, outcomes))
            values = torch.stack([value for outcome in outcomes.values() for value in outcome]).tolist()
            losses = dict(zip(outcomes, values[::2], strict=True))
            if not all(map(math.isfinite, losses.values())):
                raise DivergedError("the loss is NaN or infinite")
            if math.isfinite(values[-1]):
                return losses
            self._lower_headroom()
            outcomes = dict(compress(outcomes.items(), map(math.isfinite, values[1::2])))  # the rest are done again

    def batch(
        self, workspace: Workspace, step: int, references: Sequence[EncodedPair], generated: Sequence[EncodedPair]
    ) -> Batch:
        """Pairs take turns."""
        pairs = [references[step % len(references)]]
        if generated:
            pairs.append(generated[step // len(references) % len(generated)])
        if banked := generated and self._config.takes_shortcuts:
            turns = len(references) * len(generated)
            step %= turns * math.ceil(BANK_DRAWS / turns)  # whole turns, so that a draw always meets the same pairs
        name = f"{self._config.training_seed}/{len(pairs)}/{step}"
        draws = [draw(pair, self._backend.schedule, f"{name}/{side}") for side, pair in enumerate(pairs)]
        self._timestep = draws[0].timestep
        batch = make_batch(self._backend, pairs, draws, self._blocks)
        if not generated:
            return batch
        predict = partial(workspace.predict, batch.plain, base=True)
        base = self._bank.get(step) or (predict(batch.told_plain), predict(batch.told_styled))
        if banked:
            self._bank[step] = base
        return batch._replace(base=base)

    def update(self, workspace: Workspace, batch: Batch, outcomes: Outcomes) -> None:
        """Queue the iteration's updates on the device. Those that have an outcome already are not applied again."""
        objectives, contrastive = self.objectives, None
        self.adapter.refresh()
        if not self._config.baseline:
            content = self._step("content", objectives.content(workspace, batch), outcomes)
            if batch.base and self._config.takes_shortcuts:  # passes still read the weights that gave `content`
                contrastive = objectives.contrastive(workspace, batch, content)
            self.adapter.refresh()
        self._last_style = batch.styled, self._step("style", objectives.style(workspace, batch), outcomes)
        if batch.base:
            if contrastive is None:
                self.adapter.refresh()
                contrastive = objectives.contrastive(workspace, batch)
            self._step("contrastive", contrastive, outcomes)

    def _step(self, name: str, update: Update, outcomes: Outcomes) -> Tensor:
        """One AdamW step, in which parts without a gradient neither move nor decay. Returns the prediction."""
        if name not in outcomes:
            sums = [gradient.sum() for gradient in update.gradients.values()]
            sums += [outcome.checksum for outcome in outcomes.values()][-1:]
            checksum = sum(sums[1:], sums[0])
            for part, gradient in update.gradients.items():
                part.weights.grad, part.is_stale = gradient, True
            if self._fused:  # as with a GradScaler, the kernel itself skips the step
                vars(self.optimizer)["found_inf"] = (checksum * 0).nan_to_num_(1.0)
            if self._fused or checksum.isfinite():
                self.optimizer.step()
            self.optimizer.zero_grad()
            outcomes[name] = Outcome(update.loss, checksum)
        return update.predicted

    def _lower_headroom(self) -> None:
        if (self.objectives.headroom or 0) <= _LEAST_HEADROOM:
            raise DivergedError("a gradient is NaN or infinite")
        self.objectives.headroom = (self.objectives.headroom or 0) * _HEADROOM_STEP

    def preview(self) -> Tensor | None:
        """The clean reference as the last style update predicted it."""
        if self._last_style is None:
            return None
        noisy, predicted = self._last_style
        return self._backend.schedule.move(noisy[:1], predicted[:1], self._timestep, CLEAN)

    def state(self) -> Tensors:
        """The weights, AdamW's state and the headroom."""
        state = {"headroom": torch.tensor(self.objectives.headroom or 0.0)}
        for index, part in enumerate(self.adapter.parts):
            state |= {f"{index}.{name}": value for name, value in self.optimizer.state[part.weights].items()}
            state[f"{index}.weights"] = part.weights
        return state

    def restore(self, state: Tensors) -> None:
        for name, value in self.state().items():
            value.copy_(state[name])
        self.objectives.headroom = state["headroom"].item() or None
        self.adapter.refresh(changed=True)
