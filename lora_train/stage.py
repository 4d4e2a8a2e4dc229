"""Running one stage's iterations, with checkpoints from which a cancelled or killed training goes on."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from ..sdxl.backend import Backend
from ..sdxl.memory import MemoryPlan
from ..support.errors import SheenError
from ..support.progress import Curve, Progress
from .pairs import Pair
from .store import Losses, Store
from .trainer import DivergedError, Trainer

# What an iteration costs, in UNet passes without gradients.
_PASSES = {1: 4.4, 2: 17.0}


@dataclass(frozen=True)
class Stage:
    number: int
    steps: int
    key: str

    def expect(self, progress: Progress, done: int = 0) -> None:
        progress.expect(f"stage {self.number}", (self.steps - done) * _PASSES[self.number])

    def resume(self, trainer: Trainer, store: Store) -> Losses | None:
        """Put the last checkpoint, if there is one, into `trainer`."""
        if saved := store.load(self.key, "checkpoint"):
            trainer.restore(saved[0])
        return saved[1] if saved else None

    def run(
        self,
        backend: Backend,
        trainer: Trainer,
        losses: Losses,
        references: Sequence[Pair],
        generated: Sequence[Pair],
        store: Store,
        progress: Progress,
    ) -> None:
        """Do the iterations that `losses` does not hold yet, and add theirs."""
        self.expect(progress, len(losses))
        if len(losses) == self.steps:
            return
        encoded = [[trainer.encode(pair) for pair in pairs] for pairs in (references, generated)]
        memory = MemoryPlan(backend, encoded[0][0].plain[0, 0].numel())
        saved_at = time.monotonic()
        for step in range(len(losses), self.steps):
            try:
                losses.append(trainer.iterate(memory, step, *encoded))
            except DivergedError as error:
                store.discard(self.key, "checkpoint")
                raise SheenError(
                    f"Training stopped at step {step + 1} of stage {self.number}: {error}. No LoRA was saved. "
                    "Check the model, its VAE and any LoRA before it, or lower learning_rate."
                ) from error
            if time.monotonic() - saved_at >= store.checkpoint_seconds or step + 1 == self.steps:
                store.save(self.key, "checkpoint", trainer.state(), losses)
                saved_at = time.monotonic()
            label = f"Stage {self.number}: step {step + 1} of {self.steps}"
            curve = Curve(self.number, self.steps, losses)
            progress.advance(_PASSES[self.number], label, trainer.objectives.preview, curve)
