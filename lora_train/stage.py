"""Running one stage's iterations, with checkpoints from which a cancelled or killed training goes on."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from ..support.errors import SheenError
from ..support.progress import Curve, Progress
from .pairs import EncodedPair
from .store import Losses, Store
from .trainer import DivergedError, Trainer

_WORK_PER_SAVE = 50  # checkpoints may take this small a share of the time


@dataclass(frozen=True)
class Stage:
    number: int
    steps: int
    key: str
    passes: float
    """What an iteration costs, in UNet passes without gradients."""

    def expect(self, progress: Progress, done: int = 0) -> None:
        progress.expect(f"stage {self.number}", (self.steps - done) * self.passes)

    def resume(self, trainer: Trainer, store: Store) -> Losses:
        """Put the last checkpoint, if there is one, into `trainer`, and return the losses so far."""
        if saved := store.load(self.key, "checkpoint"):
            trainer.restore(saved[0])
        return saved[1] if saved else []

    def run(
        self,
        trainer: Trainer,
        losses: Losses,
        references: Sequence[EncodedPair],
        generated: Sequence[EncodedPair],
        store: Store,
        progress: Progress,
    ) -> None:
        """Do the iterations that `losses` does not hold yet, and add theirs. `progress` may cancel after each."""

        def save() -> float:
            """Returns when the next checkpoint is due."""
            start = time.monotonic()
            store.save(self.key, "checkpoint", trainer.state(), losses)
            return time.monotonic() + min(store.checkpoint_seconds, _WORK_PER_SAVE * (time.monotonic() - start))

        due = 0.0
        with trainer.workspace(references[0]) as workspace:
            for step in range(len(losses), self.steps):
                try:
                    losses.append(trainer.iterate(workspace, step, references, generated))
                except DivergedError as error:
                    store.discard(self.key, "checkpoint")
                    raise SheenError(
                        f"Training stopped at step {step + 1} of stage {self.number}: {error}. No LoRA was saved. "
                        "Check the model, its VAE and any LoRA before it, or lower learning_rate."
                    ) from error
                if is_saved := time.monotonic() >= due or step + 1 == self.steps:
                    due = save()
                label = f"Stage {self.number}: step {step + 1} of {self.steps}"
                curve = Curve(self.number, self.steps, losses)
                try:
                    progress.advance(self.passes, label, trainer.preview(), curve)
                except BaseException:
                    if not is_saved:
                        save()
                    raise
