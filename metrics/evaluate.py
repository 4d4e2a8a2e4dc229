"""Scoring a batch, one picture at a time."""

import statistics
from collections.abc import Callable, Collection, Hashable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np

from ..imaging.align import find_placement
from ..imaging.geometry import same_aspect
from ..support.errors import SheenError
from ..support.libraries import require
from ..support.progress import Progress
from .catalog import Metric
from .config import ScoreConfig
from .distribution import FEWEST_PICTURES, FeatureSet
from .networks import Networks
from .scorers import Scorer
from .sources import Batch, Source, View
from .tensors import torch

T = TypeVar("T")


@dataclass
class Row:
    picture: str
    partners: dict[str, str] = field(default_factory=dict)
    scores: dict[str, float] = field(default_factory=dict)
    reasons: dict[str, str] = field(default_factory=dict)
    """Why a metric has no score."""


@dataclass
class Scores:
    name: str
    backbones: dict[Metric, str]
    rows: list[Row] = field(default_factory=list)
    of_set: dict[str, float] = field(default_factory=dict)
    references: int = 0

    def values(self, metric: Metric) -> list[float]:
        return [row.scores[metric.name] for row in self.rows if metric.name in row.scores]

    def mean(self, metric: Metric) -> float | None:
        """Over the pictures that have a score. For FID and KID, the score of the set."""
        return statistics.fmean(values) if (values := self.values(metric)) else self.of_set.get(metric.name)

    def deviation(self, metric: Metric) -> float | None:
        return statistics.stdev(values) if len(values := self.values(metric)) > 1 else None


def evaluate(
    batches: Sequence[Batch],
    metrics: Collection[Metric],
    config: ScoreConfig,
    progress: Progress | None = None,
) -> list[Scores]:
    """Check every batch, load the weights, then score. A picture that a metric cannot score gets a reason."""
    require("cv2", "opencv-python-headless")  # here its absence is an error; later it would be a reason in each cell
    for batch in batches:
        _check(batch, metrics)
    networks, progress = Networks(config), progress or Progress()
    with torch.inference_mode() if any(metric.pretrained for metric in metrics) else nullcontext():
        scorers = {metric: metric.scorer(networks) for metric in metrics}
        progress.expect("pictures", sum(len(batch.pictures) + len(batch.reference_set) for batch in batches))
        return [_Run(batch, scorers, progress).score() for batch in batches]


def _check(batch: Batch, metrics: Collection[Metric]) -> None:
    if any(metric.of_set for metric in metrics):
        _check_counts(len(batch.pictures), len(batch.reference_set))
    if any(metric.aligned for metric in metrics):
        for picture, design in zip(batch.pictures, batch.design, strict=True):
            if not _can_align(design.shape, picture.shape):  # look closer: either may be stored on its side
                try:
                    find_placement(design.open().as_design, picture.open().as_design)
                except SheenError as error:
                    raise SheenError(f"Cannot compare {picture.name} with {design.name}. {error}") from error


def _check_counts(pictures: int, references: int) -> None:
    if min(pictures, references) < FEWEST_PICTURES:
        raise SheenError(
            f"FID and KID compare sets, and need at least {FEWEST_PICTURES} pictures and {FEWEST_PICTURES} "
            f"references. Got {pictures} and {references}."
        )


@lru_cache(maxsize=64)
def _can_align(design: tuple[int, ...], picture: tuple[int, ...]) -> bool:
    try:
        blanks = (np.broadcast_to(np.float32(1), (*shape[:2], 3)) for shape in (design, picture))
        return same_aspect(design, picture) or bool(find_placement(*blanks))
    except SheenError:
        return False


class _Run:
    """Holds one picture, its partners and their descriptions; a partner that repeats is described once."""

    def __init__(self, batch: Batch, scorers: dict[Metric, Scorer], progress: Progress) -> None:
        self._batch, self._scorers, self._progress = batch, scorers, progress
        self._of_set = [metric for metric in scorers if metric.of_set]
        self._features = FeatureSet()
        self._latest: dict[str, tuple[Hashable, Any]] = {}

    def score(self) -> Scores:
        scores = Scores(self._batch.name, {metric: scorer.backbone for metric, scorer in self._scorers.items()})
        references = FeatureSet()
        for source in self._batch.reference_set:
            references.add(self._scorers[self._of_set[0]].describe(source.open()))
            self._progress.advance(1, "Reading the references")
        for index in range(len(self._batch.pictures)):
            scores.rows.append(self._row(index))
            self._progress.advance(1, f"Scoring {index + 1} of {len(self._batch.pictures)}")
        for metric in self._of_set:
            _check_counts(self._features.count, references.count)  # some pictures may have been damaged
            scores.of_set[metric.name] = self._scorers[metric].compare(self._features, references)
        scores.references = references.count
        return scores

    def _row(self, index: int) -> Row:
        source, partners = self._batch.pictures[index], self._batch.partners(index)
        row = Row(source.name, {role: p if isinstance(p, str) else p.name for role, p in partners.items()})
        for metric, scorer in self._scorers.items():
            try:
                view = self._open("picture", source)
                if not metric.of_set:
                    wanted = self._describe_partner(metric, partners[metric.against], source)
                    row.scores[metric.name] = scorer.compare(scorer.describe(view), wanted)
                elif metric is self._of_set[0]:  # FID and KID share their features
                    self._features.add(scorer.describe(view))
            except SheenError as error:
                row.reasons[metric.name] = str(error)
        return row

    def _describe_partner(self, metric: Metric, partner: Source | str, picture: Source) -> Any:
        scorer = self._scorers[metric]
        describe = scorer.describe_partner or scorer.describe
        if isinstance(partner, str):
            return self._recall(metric.name, partner, lambda: describe(partner))
        view = self._open(metric.against, partner)
        if not metric.aligned:
            return self._recall(metric.name, partner, lambda: describe(view))
        result = self._open("picture", picture)
        placement = self._recall(
            "placement", (partner, picture), lambda: find_placement(view.as_design, result.as_design)
        )
        placed = self._recall("placed", (partner, placement), lambda: view.placed(placement))
        return self._recall(metric.name, (partner, placement), lambda: describe(placed))

    def _open(self, role: str, source: Source) -> View:
        return self._recall(role, source, source.open)

    def _recall(self, slot: str, key: Hashable, make: Callable[[], T]) -> T:
        """A cache of one value for each slot. The old value goes first: VGG's features are large."""
        if slot not in self._latest or self._latest[slot][0] != key:
            self._latest.pop(slot, None)
            self._latest[slot] = key, make()
        return self._latest[slot][1]
