"""Loss curves."""

from collections.abc import Mapping, Sequence

import numpy as np

from ..imaging.types import Picture
from ..support.libraries import ndimage
from .figure import new_figure, to_picture


def draw_losses(stages: Mapping[str, Sequence[Mapping[str, float]]]) -> Picture:
    """One panel for each named loss, with the stages end to end."""
    names = list(dict.fromkeys(name for steps in stages.values() for name in steps[0]))
    figure = new_figure(1100, 140 + 220 * len(names))
    panels = dict(zip(names, figure.subplots(len(names), sharex=True, squeeze=False)[:, 0], strict=True))
    start = 1
    for index, (stage, steps) in enumerate(stages.items()):
        x = np.arange(start, start + len(steps))
        for name in steps[0]:
            values = np.array([step[name] for step in steps])
            panels[name].plot(x, values, ".", color=f"C{index}", alpha=0.3, markersize=4)
            trend = ndimage.uniform_filter1d(values, max(1, len(steps) // 10))
            panels[name].plot(x, trend, color=f"C{index}", label=stage)
        start += len(steps)
    for name, panel in panels.items():
        panel.set_ylabel(f"{name} loss")
        panel.grid(alpha=0.25)
    panels[names[0]].legend()
    panels[names[-1]].set_xlabel("Iteration (dots: each step, at a random timestep; line: running mean)")
    panels[names[-1]].xaxis.get_major_locator().set_params(integer=True)
    return to_picture(figure)
