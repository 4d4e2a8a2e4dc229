"""From a picture to every production file at 100 mm: python benchmarks/stitch.py [DESIGN ...]

Each figure is the median of three runs of `sheen stitch` in this process. The last line starts Python afresh.
"""

import contextlib
import io
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from sheen.cli import main
from sheen.imaging.files import write_picture
from sheen.imaging.samples import sample_design

ROUNDS = 3


def timed(action):
    seconds = []
    for _ in range(ROUNDS):
        start, result = time.perf_counter(), action()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds), result


def stitch(design, folder, width):
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        main(["stitch", str(design), "--width-mm", str(width), "-o", folder, "--json"])
    return json.loads(printed.getvalue())


with tempfile.TemporaryDirectory() as folder:
    sample = Path(folder) / "sample.png"
    write_picture(sample, sample_design())
    print("| design | width | seconds | stitches | trims | per cm² | passes the check |\n|---|---|---|---|---|---|---|")
    for design, width in [(sample, 30), (sample, 100), (sample, 300), *((Path(name), 100) for name in sys.argv[1:])]:
        seconds, report = timed(lambda design=design, width=width: stitch(design, folder, width))
        figures = [report["stitches"], report["trims"], report["stitches_per_cm2"], report["check"]["passes"]]
        print("|", " | ".join(map(str, [design.stem, width, f"{seconds:.1f}", *figures])), "|", flush=True)
    command = [sys.executable, "-m", "sheen", "stitch", str(sample), "-o", folder]
    seconds, _ = timed(lambda: subprocess.run(command, capture_output=True, check=True))
    print(f"The sample, with Python's start: {seconds:.1f} s")
