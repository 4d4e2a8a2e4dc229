"""Every metric by name: what it compares with, its scale and its direction."""

import math
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass

from ..support.errors import SheenError
from . import scorers
from .networks import Networks

_WANTS = {"reference_set": "reference"}


@dataclass(frozen=True)
class Metric:
    name: str
    title: str
    against: str
    """The field of a `Batch` that the picture is compared with."""
    scorer: Callable[[Networks], scorers.Scorer]
    scale: int = 1
    higher_is_better: bool = False
    aligned: bool = False
    """Compares pixel with pixel, so the design is first placed where it lies in the picture."""
    decimals: int = 2
    pretrained: bool = True

    @property
    def of_set(self) -> bool:
        return self.against == "reference_set"


METRICS = {
    metric.name: metric
    for metric in (
        Metric("hfrd", "HFRD", "reference", scorers.hfrd, 100, pretrained=False),
        Metric("flat", "Unstitched", "reference", scorers.flat, decimals=0, pretrained=False),
        Metric("lpips", "LPIPS", "design", scorers.lpips, 100, aligned=True),
        Metric("histogram", "Histogram", "design", scorers.design_histogram, 100, aligned=True, pretrained=False),
        Metric("histogram_reference", "Histogram (ref.)", "reference", scorers.histogram, 100, pretrained=False),
        Metric("f1", "Canny F1", "design", scorers.f1, 100, higher_is_better=True, aligned=True, pretrained=False),
        Metric("iou", "IoU", "design", scorers.iou, higher_is_better=True, aligned=True, decimals=3, pretrained=False),
        Metric("gram", "Gram", "reference", scorers.gram, decimals=3),
        Metric("clip", "CLIP score", "prompt", scorers.clip, higher_is_better=True, decimals=3),
        Metric("dreamsim_style", "DreamSim style", "reference", scorers.dreamsim, decimals=3),
        Metric("dreamsim_content", "DreamSim content", "design", scorers.dreamsim, decimals=3),
        Metric("fid", "FID", "reference_set", scorers.fid),
        Metric("kid", "KID", "reference_set", scorers.kid, decimals=4),
    )
}
TABLES = {
    "embroidery": ("hfrd", "lpips", "histogram"),
    "artwork": ("dreamsim_style", "dreamsim_content"),
    "sketch": ("f1", "histogram_reference"),
    "appearance": ("iou", "gram"),
    "painting": ("fid", "kid", "clip"),
}
"""The columns of the papers' tables."""
AUTO = ("hfrd", "histogram", "f1", "iou")
CHOICES = f"{', '.join(METRICS)}; or a paper's table: {', '.join(TABLES)}"


def choose_metrics(text: str, given: Collection[str], auto: str = " ".join(AUTO)) -> dict[Metric, float]:
    """The metrics that text such as `hfrd:2, lpips` names, with their weights.

    `given` holds those of "reference", "design" and "prompt" that the user gave; `auto` takes what they allow.
    """
    chosen: dict[Metric, float] = {}
    for name, weight in _entries(text) or [("auto", 1.0)]:
        if name == "auto":
            chosen |= {METRICS[n]: weight * w for n, w in _entries(auto) if METRICS[n].against in given}
        elif name in METRICS or name in TABLES:
            chosen |= {METRICS[n]: weight for n in TABLES.get(name, [name])}
        else:
            raise SheenError(f"There is no metric {name!r}. Choose from auto, {CHOICES}.")
    if not chosen:
        raise SheenError("Give a reference or a design to compare the pictures with, or name clip for a prompt.")
    for metric in chosen:
        if (wanted := _WANTS.get(metric.against, metric.against)) not in given:
            raise SheenError(f"{metric.title} compares with a {wanted}, and none is given.")
    return chosen


def needs(metrics: Collection[Metric], role: str) -> bool:
    return any(metric.against == role for metric in metrics)


def _entries(text: str) -> list[tuple[str, float]]:
    words = re.findall(r"[^\s,;]+", re.sub(r"\s*:\s*", ":", text.lower().replace("-", "_")))
    return [(name, _weight(weight, name)) for name, _, weight in (word.partition(":") for word in words)]


def _weight(text: str, name: str) -> float:
    if text and not (re.fullmatch(r"\d*\.?\d+", text) and 0 < float(text) < math.inf):
        raise SheenError(f"The weight of {name} must be a number above 0, as in {name}:0.5.")
    return float(text or 1)
