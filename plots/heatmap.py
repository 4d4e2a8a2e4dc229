"""The block similarity heatmap."""

from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from ..imaging.types import Picture
from .figure import ACCENT, new_figure, to_picture


def draw_heatmap(matrix: NDArray[np.float32], row_names: Sequence[str], marked: Collection[int]) -> Picture:
    """Blocks down, sections across and each block's mean at the right. `marked` are row indices."""
    figure = new_figure(1320, 800)
    sections, means = figure.subplots(1, 2, sharey=True, width_ratios=[matrix.shape[1], 1])
    low, high = matrix.min(), matrix.max()
    for axes, values in ((sections, matrix), (means, matrix.mean(1, keepdims=True))):
        image = axes.imshow(values, cmap="YlGnBu_r", vmin=low, vmax=high, aspect="auto")
        for (row, column), value in np.ndenumerate(values):
            ink = "white" if value < (low + high) / 2 else "black"
            axes.text(column, row, f"{value:.2f}", ha="center", va="center", color=ink, fontsize=9)
        right = values.shape[1] - 0.5
        for row in marked:
            axes.fill_between([-0.5, right], row - 0.48, row + 0.48, fc="none", ec=ACCENT, lw=2.5, clip_on=False)
        axes.set(xlim=(-0.5, right), ylim=(len(matrix) - 0.5, -0.5))
    sections.set_yticks(range(len(matrix)), row_names, family="monospace")
    for row in marked:
        sections.get_yticklabels()[row].set(color=ACCENT, weight="bold")
    sections.set(xticks=range(matrix.shape[1]), xlabel="Section of the inversion (0 is the noisiest)")
    means.set_xticks([0], ["mean"])
    figure.colorbar(image, ax=means, fraction=0.3, aspect=30, label="Cosine similarity")
    figure.suptitle("Styled against plain, by attention block. The least similar (red) carry the style.")
    return to_picture(figure)
