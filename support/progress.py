"""Progress through a long job, with the time left."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # every command reports progress, and not all need PyTorch
    import torch

CURVE_POINTS = 80


@dataclass(frozen=True)
class Curve:
    """A training stage's losses so far, by iteration and then by name."""

    stage: int
    steps: int
    losses: Sequence[Mapping[str, float]]

    @property
    def is_complete(self) -> bool:
        return len(self.losses) == self.steps

    def summary(self) -> dict[str, Any]:
        """For drawing: each loss as the means of at most CURVE_POINTS equal runs of iterations."""
        done = len(self.losses)
        count = min(done, CURVE_POINTS)
        runs = [self.losses[done * index // count : done * (index + 1) // count] for index in range(count)]
        means = {name: [fmean(step[name] for step in run) for run in runs] for name in (self.losses[0] if done else ())}
        return {"stage": self.stage, "done": done, "steps": self.steps, "losses": means}


@dataclass(frozen=True)
class Status:
    label: str
    fraction: float
    seconds_left: float
    latent: torch.Tensor | None
    """Something to show as a preview."""
    curve: Curve | None = None
    is_notice: bool = False
    """Said once, before the work, and meant to stay in view."""

    def __str__(self) -> str:
        minutes, seconds = divmod(round(self.seconds_left), 60)
        left = f"{minutes}:{seconds:02}" if minutes < 60 else f"{minutes // 60} h {minutes % 60:02} min"
        return f"{self.label}, {'done' if self.fraction >= 1 else f'{left} left'}"


class Progress:
    """Counts work in any unit that is roughly proportional to time. `report` may raise to cancel the job."""

    def __init__(self, report: Callable[[Status], None] = lambda status: None) -> None:
        self._report = report
        self._parts: dict[str, float] = {}
        self._done = 0.0
        self._started = time.monotonic()

    def expect(self, part: str, work: float) -> None:
        """Say, or correct, how much work a part of the job will take."""
        if not self._done:
            self._started = time.monotonic()
        self._parts[part] = work

    def announce(self, label: str, seconds_each: float) -> None:
        """Say how long the expected work will take, at this many seconds for each unit."""
        if work := sum(self._parts.values()):
            self._report(Status(label, 0.0, work * seconds_each, None, is_notice=True))

    def advance(self, work: float, label: str, latent: torch.Tensor | None = None, curve: Curve | None = None) -> None:
        self._done += work
        fraction = self._done / max(sum(self._parts.values()), self._done)
        seconds_left = (time.monotonic() - self._started) * (1 / fraction - 1)
        self._report(Status(label, fraction, seconds_left, latent, curve))
