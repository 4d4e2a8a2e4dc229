"""The presale heatmaps, each over a bar for every style's total."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...imaging.types import Picture
from ...plots.figure import ACCENT, new_figure, to_picture
from ...plots.fonts import font_file
from .tally import ALL_STYLES, Round, Tally

_LONGEST_LABEL = 22
_MOST_NUMBERS = 600


def draw_points(result: Tally, least_width: int) -> Picture:
    designs, styles = _labels(result.survey.designs), _labels(result.survey.styles)
    rows = max(120, min(44 * len(designs), max(900, 18 * len(designs))))
    figure = new_figure(max(least_width, 260 + 36 * len(styles) * len(result.rounds)), rows + 380)
    panels = figure.subplots(
        2, len(result.rounds), sharex="col", sharey="row", squeeze=False, height_ratios=[rows, 170]
    )
    names = {"parse_math": False, "font": font_file("".join([*designs, *styles])), "fontsize": 9}
    highest = max(answered.points.max() for answered in result.rounds)
    slanted = max(map(len, styles)) * 9 * len(styles) * len(result.rounds) > least_width - 250
    for answered, (cells, bars) in zip(result.rounds, panels.T, strict=True):
        _draw_cells(cells, answered.points, highest)
        _mark_best(cells, result, answered)
        cells.set_title(f"{answered.name.capitalize()} ({answered.answers} answers)", fontsize=11)
        cells.set_yticks(range(len(designs)), designs, **names)
        bars.bar_label(bars.bar(range(len(styles)), answered.points.sum(axis=0), color="#3470a8"), fontsize=8)
        turn = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if slanted else {}
        bars.set_xticks(range(len(styles)), styles, **names, **turn)
        bars.set(xlim=(-0.5, len(styles) - 0.5), ymargin=0.18)
        bars.locator_params("y", integer=True, nbins=4)
        bars.spines[["top", "right"]].set_visible(False)
    panels[1, 0].set_ylabel("Total points", fontsize=9)
    figure.suptitle(f"3, 2 and 1 points for first, second and third choice. Red marks the top {result.top_counts[0]}.")
    return to_picture(figure)


def _labels(names: Sequence[str]) -> list[str]:
    half = _LONGEST_LABEL // 2
    return [name if len(name) <= _LONGEST_LABEL else f"{name[:half]}…{name[1 - half :]}" for name in names]


def _draw_cells(axes: Any, points: NDArray, highest: int) -> None:
    axes.imshow(points, cmap="Blues", vmin=0, vmax=highest, aspect="auto", interpolation="nearest")
    axes.tick_params(length=0)
    if points.size <= _MOST_NUMBERS:
        for (row, column), value in np.ndenumerate(points):
            ink = "white" if value > 0.6 * highest else "black"
            axes.text(column, row, value, ha="center", va="center", color=ink, fontsize=9)


def _mark_best(axes: Any, result: Tally, answered: Round) -> None:
    best = result.best(answered, ALL_STYLES, result.top_counts[0])[:_MOST_NUMBERS]
    rows = np.array([result.survey.designs.index(item[1]) for item in best])
    columns = [result.survey.styles.index(item[2]) for item in best]
    limits = axes.get_ylim()
    axes.bar(columns, 0.92, 0.94, rows - 0.46, fill=False, edgecolor=ACCENT, linewidth=2.5)
    axes.set_ylim(limits)
