"""Ordering pictures by several scores at once."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Mapping

from ..support.errors import SheenError
from .catalog import Metric
from .evaluate import Scores

AUTO = "hfrd:2 histogram iou flat:8"
"""Style counts as much as content, and a flat picture comes last. Canny F1 would favour one without stitches."""


def check_rankable(weights: Mapping[Metric, float]) -> None:
    if of_set := [metric.title for metric in weights if metric.of_set]:
        raise SheenError(f"{of_set[0]} scores a whole set, so it cannot rank the pictures in it.")


def rank(scores: Scores, weights: Mapping[Metric, float]) -> list[tuple[int, float]]:
    """Each picture's index and mean place, best first. Places need no common scale; the first metric breaks ties."""
    if not any(row.scores for row in scores.rows):
        raise SheenError(f"No picture could be scored. {next(iter(scores.rows[0].reasons.values()))}")
    places = {metric: _places(scores, metric) for metric in weights if scores.values(metric)}
    total = sum(weights[metric] for metric in places)
    indices = range(len(scores.rows))
    means = [round(sum(weights[metric] * places[metric][n] for metric in places) / total, 9) for n in indices]
    return [(n, means[n]) for n in sorted(indices, key=lambda n: (means[n], *(place[n] for place in places.values())))]


def _places(scores: Scores, metric: Metric) -> list[float]:
    """From 1. Equal scores share their places, and a picture without a score comes last."""
    sign = -1 if metric.higher_is_better else 1
    costs = [sign * row.scores[metric.name] if metric.name in row.scores else math.inf for row in scores.rows]
    ordered = sorted(costs)
    return [(bisect_left(ordered, cost) + bisect_right(ordered, cost) + 1) / 2 for cost in costs]
