"""Instant Paint at 1024 px beside version 0.1.0: python benchmarks/paint.py [DRAWING ...]

Each figure is one run of `sheen paint` in this process, from file to file. The drawings take the five media in turn,
so the first five runs also draw a medium's sphere. A refusal shows as nan.
"""

import contextlib
import io
import math
import statistics
import sys
import tempfile
import time
from itertools import cycle
from pathlib import Path

from released import released
from sheen.cli import main
from sheen.imaging.files import write_picture
from sheen.imaging.samples import sample_sketch
from sheen.painterly.prompts import MEDIA


def timed(command, drawing, medium, size):
    start = time.perf_counter()
    with contextlib.redirect_stdout(io.StringIO()):
        status = command(["paint", str(drawing), "--medium", medium, "--size", str(size), "-o", f"{folder}/out.png"])
    return math.nan if status else time.perf_counter() - start


with tempfile.TemporaryDirectory() as folder:
    write_picture(sample := Path(folder) / "sample.png", sample_sketch())
    commands, ratios = (released("cli").main, main), []
    for command in commands:
        timed(command, sample, MEDIA[0], 64)  # imports
    print("| drawing | medium | 0.1.0, seconds | now | times as fast |\n|---|---|---|---|---|")
    for drawing, medium in zip([sample, *map(Path, sys.argv[1:])], cycle(MEDIA)):
        old, new = (timed(command, drawing, medium, 1024) for command in commands)
        ratios += [old / new] * math.isfinite(old / new)
        print(f"| {drawing.stem} | {medium} | {old:.2f} | {new:.2f} | {old / new:.1f} |", flush=True)
    print(f"Times as fast as 0.1.0: median {statistics.median(ratios):.1f}, worst {min(ratios):.1f}")
