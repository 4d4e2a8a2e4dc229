"""Settings of a ControlNet training. The defaults are the paper's."""

import math
from dataclasses import dataclass

from ...sdxl.backend import PRECISIONS
from ...support.errors import SheenError

HELP = {
    "steps": "Optimiser steps. 0 is one pass over the dataset, as in the paper.",
    "batch_size": "Pictures per step, over all processes together.",
    "micro_batch": "The most pictures that a process takes at once. Lower it to save memory; the result is the same.",
    "learning_rate": "Adam's learning rate.",
    "resolution": "Pictures are scaled to this side and padded square.",
    "subject_dropout": "The share of captions that lose the object's name, from 0 to 1.",
    "precision": "auto, fp16, bf16 or fp32. auto is fp16 on a GPU. The ControlNet's weights stay in fp32.",
    "gradient_checkpointing": "Recompute activations, which saves memory and takes longer.",
    "seed": "Seeds the new layers, the order of the pictures and all noise.",
    "save_every": "Steps between the saved states that a run resumes from.",
    "validate_every": "Steps between validations. 0 turns them off.",
    "validation_examples": "Held-out examples to take the loss on.",
    "validation_pictures": "How many of them to paint at each validation.",
}
_LIMITS: dict[str, tuple[float, float]] = {
    "steps": (0, 10**9),
    "batch_size": (1, 65536),
    "micro_batch": (1, 65536),
    "learning_rate": (1e-9, 1),
    "resolution": (64, 2048),
    "subject_dropout": (0, 1),
    "seed": (0, 2**31 - 1),
    "save_every": (1, 10**9),
    "validate_every": (0, 10**9),
    "validation_examples": (1, 10**6),
    "validation_pictures": (0, 64),
}


@dataclass(frozen=True)
class ControlNetConfig:
    steps: int = 0
    batch_size: int = 8
    micro_batch: int = 8
    learning_rate: float = 1e-5
    resolution: int = 512
    subject_dropout: float = 0.0
    precision: str = "auto"
    gradient_checkpointing: bool = False
    seed: int = 0
    save_every: int = 1000
    validate_every: int = 1000
    validation_examples: int = 64
    validation_pictures: int = 4

    def __post_init__(self) -> None:
        for name, (least, most) in _LIMITS.items():
            if not least <= getattr(self, name) <= most:
                raise SheenError(f"{option(name)} must be between {least} and {most}, not {getattr(self, name)}.")
        if self.resolution % 8:
            raise SheenError(f"--resolution must be a multiple of 8, not {self.resolution}.")
        if self.precision not in ("auto", *PRECISIONS):
            raise SheenError(f"There is no precision {self.precision!r}. Choose from: auto, {', '.join(PRECISIONS)}.")

    def total_steps(self, pictures: int) -> int:
        return self.steps or math.ceil(pictures / self.batch_size)

    def recipe(self) -> dict[str, float]:
        """The settings that a resumed run must share with its start."""
        names = ("batch_size", "learning_rate", "resolution", "subject_dropout", "seed")
        return {option(name): getattr(self, name) for name in names}


def option(name: str) -> str:
    return f"--{name.replace('_', '-')}"
