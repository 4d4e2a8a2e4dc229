"""Progress through a long job, with the time left."""

import time
from collections.abc import Callable
from dataclasses import dataclass

import torch


@dataclass(frozen=True)
class Status:
    label: str
    fraction: float
    seconds_left: float
    latent: torch.Tensor | None
    """Something to show as a preview."""

    def __str__(self) -> str:
        minutes, seconds = divmod(round(self.seconds_left), 60)
        return f"{self.label}, {minutes}:{seconds:02} left"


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

    def advance(self, work: float, label: str, latent: torch.Tensor | None = None) -> None:
        self._done += work
        fraction = self._done / max(sum(self._parts.values()), self._done)
        self._report(Status(label, fraction, (time.monotonic() - self._started) * (1 / fraction - 1), latent))
