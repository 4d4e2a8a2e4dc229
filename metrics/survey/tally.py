"""EmoLoRA's presale scores and Artist-Inator's win rate and rank product."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...support.errors import SheenError
from .answers import Answer, Survey
from .words import name_key, tidy

POINTS = (3, 2, 1)
ALL_STYLES = "all styles"
ROUND_NAMES = {False: "without preview", True: "with preview", None: "all answers"}


@dataclass(frozen=True)
class TallyConfig:
    top: str = "3, 5, 10"
    """How many products a shop might make."""
    groups: str = ""
    """Sets of styles to choose within, as `simple: A, B; complex: C, D`."""

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[\s,;]*([1-9]\d{0,4}\b[\s,;]*)+", self.top):
            raise SheenError(f"top is {self.top!r}. Give whole numbers from 1, such as 3, 5, 10.")

    @property
    def top_counts(self) -> list[int]:
        return sorted({int(number) for number in re.findall(r"\d+", self.top)})


@dataclass(frozen=True)
class Round:
    """The answers given with, or without, a preview."""

    name: str
    answers: int
    points: NDArray
    """Designs × styles."""
    wins: NDArray
    """Styles × styles: how often the row's was ranked above the column's; NaN where no answer ranks either."""
    rank_product: NDArray

    @property
    def win_rate(self) -> NDArray:
        return np.nanmean(self.wins, axis=1)


@dataclass(frozen=True)
class Tally:
    survey: Survey
    rounds: list[Round]
    groups: dict[str, list[int]]
    """The styles' indices."""
    top_counts: list[int]
    compared: int
    """How many answers were given both without and with a preview."""
    customer_change: dict[int, float]
    """For k of 1 to 3, the mean share of a customer's top k that the preview replaced."""
    product_change: dict[str, dict[int, float]]
    """For each group and k, the share of the k best products that it replaced."""

    def best(self, answered: Round, group: str, count: int) -> list[tuple[int, str, str, int]]:
        """Place, design, style and points of the best products. Those that tie for the last place are all listed."""
        styles = self.groups[group]
        points = answered.points[:, styles].ravel()
        places = _better(points) + 1
        return [
            (int(places[n]), self.survey.designs[n // len(styles)], self.survey.styles[styles[n % len(styles)]], score)
            for n in np.argsort(places, kind="stable")
            if places[n] <= count and (score := int(points[n]))
        ]


def tally(survey: Survey, config: TallyConfig = TallyConfig()) -> Tally:
    groups = {ALL_STYLES: list(range(len(survey.styles))), **_groups(config.groups, survey.styles)}
    parts = {name: [a for a in survey.answers if a.preview is shown] for shown, name in ROUND_NAMES.items()}
    rounds = [_round(name, answers, survey) for name, answers in parts.items() if answers]
    pairs = _answered_twice(survey.answers)
    changes = {k: shares for k in (1, 2, 3) if (shares := [_replaced(*p, k) for p in pairs if min(map(len, p)) >= k])}
    products = {name: _product_change(rounds, styles, config.top_counts) for name, styles in groups.items()}
    customers = {k: float(np.mean(shares)) for k, shares in changes.items()}
    return Tally(survey, rounds, groups, config.top_counts, len(pairs), customers, products)


def _round(name: str, answers: Sequence[Answer], survey: Survey) -> Round:
    ranks, chosen = _ranks(answers, survey.styles)
    rows = {design: index for index, design in enumerate(survey.designs)}
    designs = np.array([rows[answer.design] for answer in answers])
    earned = sum(points * (chosen & (ranks == place)) for place, points in enumerate(POINTS, 1))
    points = np.zeros((len(survey.designs), len(survey.styles)), int)
    np.add.at(points, designs, earned)
    above = np.array([(ranks[:, [style]] < ranks).sum(axis=0) for style in range(len(survey.styles))])
    wins = np.divide(above, above + above.T, out=np.full(above.shape, np.nan), where=above + above.T > 0)
    mean_ranks = [ranks[designs == design].mean(axis=0, dtype=float) for design in np.unique(designs)]
    return Round(name, len(answers), points, wins, np.exp(np.log(mean_ranks).mean(axis=0)))


def _ranks(answers: Sequence[Answer], styles: Sequence[str]) -> tuple[NDArray, NDArray]:
    """Answers × styles, and which were chosen. The styles that an answer leaves out share the remaining places."""
    columns = {style: index for index, style in enumerate(styles)}
    ranks = np.zeros((len(answers), len(styles)), np.float32)
    for row, answer in zip(ranks, answers, strict=True):
        row[[columns[style] for style in answer.ranking]] = range(1, len(answer.ranking) + 1)
    return np.where(ranks > 0, ranks, (ranks.max(axis=1, keepdims=True) + 1 + len(styles)) / 2), ranks > 0


def _answered_twice(answers: Sequence[Answer]) -> list[tuple[Sequence[str], Sequence[str]]]:
    before = {(a.customer, a.design): a.ranking for a in answers if a.preview is False}
    return [(before[key], a.ranking) for a in answers if a.preview and (key := (a.customer, a.design)) in before]


def _replaced(before: Sequence[str], after: Sequence[str], count: int) -> float:
    return len(set(before[:count]) - set(after[:count])) / count


def _product_change(rounds: Sequence[Round], styles: list[int], counts: Sequence[int]) -> dict[int, float]:
    """Over the designs that both rounds cover."""
    if len(rounds) < 2:
        return {}
    shared = rounds[0].points.any(axis=1) & rounds[1].points.any(axis=1)
    before, after = (answered.points[shared][:, styles].ravel() for answered in rounds)
    kept = {k: np.minimum(_share_in_top(before, k), _share_in_top(after, k)).sum() for k in counts if k < before.size}
    return {k: max(0.0, float(1 - count / k)) for k, count in kept.items()}


def _better(points: NDArray) -> NDArray:
    return np.searchsorted(np.sort(-points), -points)


def _share_in_top(points: NDArray, count: int) -> NDArray:
    """1 inside the top and 0 outside; products that tie at its edge share the room, so no name decides."""
    better = _better(points)
    return ((count - better) / (len(points) - better - _better(-points))).clip(0, 1)


def _groups(text: str, styles: Sequence[str]) -> dict[str, list[int]]:
    known, groups = {name_key(style): index for index, style in enumerate(styles)}, {}
    for part in filter(str.strip, re.split(r"[;\n]", text)):
        name, _, members = part.partition(":")
        names = [tidy(member) for member in members.split(",") if member.strip()]
        if not names:
            raise SheenError(f"The group {part.strip()!r} names no style. Write groups as simple: A, B; complex: C, D.")
        if unknown := [member for member in names if name_key(member) not in known]:
            raise SheenError(f"The survey has no style {unknown[0]!r}. Its styles are {', '.join(styles)}.")
        groups[name.strip()] = sorted({known[name_key(member)] for member in names})
    return groups
