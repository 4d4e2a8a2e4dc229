"""Threads, and the ones that come closest to a design's colours."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...imaging.color import ciede2000, rgb_to_lab, tint
from ...support.libraries import require

RUNNERS_UP = 3
POOR_MATCH = 15.0
"""From this ΔE a thread reads as another colour."""

_LIGHTNESS = 0.7  # it counts less, since a lighter or darker thread is still a shade of its colour
_SAME_HUE = 6.0  # in ΔE without lightness
_HUE_SLACK, _OFF_HUE = 0.035, 200  # in Oklab, and the ΔE that a unit beyond it costs
_ALIKE, _WORTH_A_SPOOL = 4.0, 12.0  # colours further apart than the first give up at most the second to stay distinct


@dataclass(frozen=True)
class Thread:
    rgb: tuple[int, int, int]
    code: str = ""
    name: str = ""
    brand: str = ""

    @property
    def hex(self) -> str:
        return to_hex(self.rgb)

    @property
    def label(self) -> str:
        return " ".join(filter(None, (self.brand, self.code, self.name))) or self.hex

    def describe(self) -> dict[str, Any]:
        return {"brand": self.brand, "code": self.code, "name": self.name, "hex": self.hex}


@dataclass(frozen=True)
class Match:
    """One colour of a design, its share of the area, and threads with their ΔE: the chosen one, then runners-up."""

    rgb: tuple[int, int, int]
    share: float
    candidates: tuple[tuple[Thread, float], ...]

    @property
    def thread(self) -> Thread:
        return self.candidates[0][0]

    @property
    def gap(self) -> float:
        return self.candidates[0][1]

    def describe(self) -> dict[str, Any]:
        chosen, *others = ({**thread.describe(), "delta_e": round(gap, 1)} for thread, gap in self.candidates)
        return {"design_color": to_hex(self.rgb), "share": round(self.share, 4), **chosen, "runners_up": others}


def to_hex(rgb: Sequence[int]) -> str:
    return "#" + bytes(rgb).hex()


def match_threads(
    colours: ArrayLike, shares: ArrayLike, chart: Sequence[Thread], wanted: Sequence[Thread | None] = ()
) -> list[Match]:
    """For each 8-bit colour its `wanted` thread or the nearest. Of two that want one thread, the smaller takes another
    if one of its hue is near."""
    colours, shares = np.asarray(colours), np.asarray(shares, float)
    gaps = colour_gaps(colours, [thread.rgb for thread in chart])
    choices = _choose(colours, shares, chart, wanted or [None] * len(colours))
    matches = []
    for colour, share, row, chosen in zip(colours, shares, gaps, choices, strict=True):
        others = [index for index in np.argsort(row, kind="stable")[: RUNNERS_UP + 1] if index != chosen]
        candidates = tuple((chart[index], float(row[index])) for index in [chosen, *others[:RUNNERS_UP]])
        matches.append(Match(tuple(colour.tolist()), float(share), candidates))
    return matches


def distinct_threads(threads: Sequence[Thread], chart: Sequence[Thread]) -> dict[Thread, Thread]:
    """A different thread of `chart` for each of `threads`, for formats that only know their maker's colours."""
    unique = list(dict.fromkeys(threads))
    gaps = colour_gaps([thread.rgb for thread in unique], [thread.rgb for thread in chart])
    for row, thread in enumerate(unique):  # the maker's own thread keeps its code, whatever colour a chart gave it
        if thread.code and chart[0].brand.lower() in thread.brand.lower():
            gaps[row, [own.code.lstrip("0") == thread.code.lstrip("0") for own in chart]] = -1000
    chosen = gaps.argmin(axis=1)
    rows, columns = require("scipy.optimize", "scipy").linear_sum_assignment(gaps)
    chosen[rows] = columns
    return {thread: chart[index] for thread, index in zip(unique, chosen, strict=True)}


def colour_gaps(first: ArrayLike, second: ArrayLike, lightness: float = 1.0) -> NDArray:
    """CIEDE2000 between each 8-bit colour of `first` (rows) and of `second` (columns)."""
    return ciede2000(rgb_to_lab(np.divide(first, 255))[:, None], rgb_to_lab(np.divide(second, 255))[None], lightness)


def _choose(colours: NDArray, shares: NDArray, chart: Sequence[Thread], wanted: Sequence[Thread | None]) -> list[int]:
    gaps, tints = (colour_gaps(colours, [thread.rgb for thread in chart], weight) for weight in (_LIGHTNESS, 0))
    gaps += _OFF_HUE * (_hue_gaps(colours, [thread.rgb for thread in chart]) - _HUE_SLACK).clip(0)
    between, chosen = colour_gaps(colours, colours), [chart.index(thread) if thread else -1 for thread in wanted]
    owners = {thread: index for index, thread in enumerate(chosen) if thread >= 0}
    for index in (index for index in np.argsort(-shares, kind="stable") if chosen[index] < 0):
        costs = np.where(tints[index] > max(tints[index, gaps[index].argmin()], _SAME_HUE), np.inf, gaps[index])
        for thread, owner in owners.items():
            costs[thread] += min(between[index, owner], _WORTH_A_SPOOL) * (between[index, owner] > _ALIKE)
        chosen[index] = int(costs.argmin())
        owners.setdefault(chosen[index], index)
    return chosen


def _hue_gaps(first: ArrayLike, second: ArrayLike) -> NDArray:
    own, other = tint(np.divide(first, 255))[:, None], tint(np.divide(second, 255))
    return np.sqrt((np.abs(own - other) ** 2 - (np.abs(own) - np.abs(other)) ** 2).clip(0))
