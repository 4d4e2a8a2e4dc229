"""From a logo to every production file at 100 mm: python benchmarks/stitch.py [DESIGN ...]

Each figure is the median of three runs of `sheen stitch` in this process, taking turns with version 0.1.0. Then come
the sample logo at other sizes, and designs of many shapes and holes.
"""

import contextlib
import io
import json
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from released import released
from sheen.cli import main
from sheen.imaging.files import write_picture
from sheen.imaging.samples import sample_design

ROUNDS = 3


def timed(command, design, folder, width):
    start = time.perf_counter()
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        command(["stitch", str(design), "--width-mm", str(width), "-o", folder, "--json"])
    return time.perf_counter() - start, json.loads(printed.getvalue())["stitches"]


def dots(across, are_holes):
    """A grid of discs, 5 mm apart at the width that is returned."""
    offsets = np.square((np.arange(across * 20) % 20) - 9.5)
    inside = np.pad((offsets[:, None] + offsets < 36) != are_holes, 20)
    return np.where(inside[..., None], np.float32([0.8, 0.1, 0.1]), np.float32(1)), 5 * across


with tempfile.TemporaryDirectory() as folder:
    write_picture(sample := Path(folder) / "sample.png", sample_design())
    commands, ratios = (released("cli").main, main), []
    print("| design | 0.1.0, seconds | now | share |\n|---|---|---|---|")
    for design in [sample, *map(Path, sys.argv[1:])]:
        rounds = [[timed(command, design, folder, 100)[0] for command in commands] for _ in range(ROUNDS)]
        old, new = np.median(rounds, axis=0)
        ratios.append(new / old)
        print(f"| {design.stem} | {old:.2f} | {new:.2f} | {new / old:.2f} |", flush=True)
    print(f"Share of 0.1.0's time: median {statistics.median(ratios):.2f}, worst {max(ratios):.2f}\n")
    jobs = [(sample, width) for width in (30, 100, 300)]
    for across, kind in ((10, "shapes"), (20, "shapes"), (40, "shapes"), (16, "holes"), (32, "holes"), (64, "holes")):
        picture, width = dots(across, kind == "holes")
        write_picture(path := Path(folder) / f"{across**2} {kind}.png", picture)
        jobs.append((path, width))
    print("| design | width | seconds | stitches |\n|---|---|---|---|")
    for design, width in jobs:
        print("| {} | {} | {:.1f} | {:,} |".format(design.stem, width, *timed(main, design, folder, width)), flush=True)
