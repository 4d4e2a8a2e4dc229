"""Histogram loss beside a straightforward numpy version, and the memory that `sheen score` takes as folders grow."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import psutil
from pictures import report
from PIL import Image
from sheen.imaging.files import write_picture
from sheen.imaging.filters import to_bytes
from sheen.imaging.geometry import fit_square
from sheen.imaging.reference import prepare_reference
from sheen.imaging.samples import sample_design, sample_reference
from sheen.metrics.histogram import hellinger, uv_histogram

DISTINCT = 10


def plain_histogram(picture):
    rgb = np.asarray(Image.fromarray(picture).resize((256, 256), Image.Resampling.BILINEAR), np.float32) / 255
    rgb, bins = rgb.reshape(-1, 3), np.linspace(-3, 3, 64, dtype=np.float32)
    logs, intensity = np.log(rgb + 1e-6), np.linalg.norm(rgb, axis=1, keepdims=True)
    layers = []
    for own, others in enumerate([(1, 2), (0, 2), (0, 1)]):
        u, v = (1 / (1 + ((logs[:, [own]] - logs[:, [other]] - bins) / 0.02) ** 2) for other in others)
        layers.append((u * intensity).T @ v)
    return np.array(layers) / np.sum(layers)


def plain_loss(first, second):
    return np.linalg.norm(np.sqrt(plain_histogram(first)) - np.sqrt(plain_histogram(second))) / np.sqrt(2)


def speed():
    noise = np.random.default_rng(0).random((2, 1024, 1024, 3), np.float32)
    for name, pair in {"samples": (sample_reference(1024), sample_design(1024)), "noise": noise}.items():
        ours, plain = (
            partial(lambda *both: hellinger(*map(uv_histogram, both)), *pair),
            partial(plain_loss, *map(to_bytes, pair)),
        )
        report(f"Histogram loss, 1024 px {name}", ours, plain)


def fill(folder, picture, count):
    """Hard links to a few files: each is still read and scored anew."""
    for number in range(count):
        if number < DISTINCT:
            write_picture(folder / f"{number}.png", np.roll(picture, number, axis=1))
        else:
            os.link(folder / f"{number % DISTINCT}.png", folder / f"{number}.png")


def memory(count, side, metrics):
    with tempfile.TemporaryDirectory() as name:
        patch = fit_square(prepare_reference(sample_reference(side))[0], side)
        fill(Path(name, "results"), patch, count)
        fill(Path(name, "designs"), sample_design(side), count)
        write_picture(Path(name, "photo.png"), patch)
        reference = "designs" if "fid" in metrics else "photo.png"
        command = [sys.executable, "-m", "sheen", "score", "results", "-d", "designs", "-r", reference, "-m", metrics]
        started, peak = time.perf_counter(), 0
        process = psutil.Popen(command, cwd=name, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.02)
        if process.returncode:
            sys.exit(f"{' '.join(command)} failed.")
        print(f"{count:5} pictures, {side} px, {metrics}: {time.perf_counter() - started:.1f} s, {peak / 1e6:.0f} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--counts", type=int, nargs="*", default=[10, 1000])
    parser.add_argument("--side", type=int, default=512)
    parser.add_argument("--metrics", default="auto")
    options = parser.parse_args()
    speed()
    for count in options.counts:
        memory(count, options.side, options.metrics)


if __name__ == "__main__":
    main()
