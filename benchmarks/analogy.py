"""Patch synthesis on StyLit's example, beside ebsynth if its binary is given.

python benchmarks/analogy.py STYLIT_FOLDER [--ebsynth BINARY] [--size 512] [--output FOLDER]
"""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from sheen.analogy import Guide, synthesize
from sheen.imaging.files import read_picture, write_picture
from sheen.imaging.filters import blur
from sheen.imaging.geometry import resize

PASSES = ("fullgi", "dirdif", "dirspc", "indirb")
WEIGHT = 0.5
SAMPLES = 3000


def load(folder, name):
    return read_picture(folder / f"{name}.png")[0]


def load_guides(folder):
    return [Guide(load(folder, f"source_{name}"), load(folder, f"target_{name}"), WEIGHT) for name in PASSES]


def run_sheen(folder):
    style = load(folder, "source_style")
    write_picture(folder / "sheen.png", synthesize(style, load_guides(folder)).apply(style))


def run_ebsynth(folder, binary):
    guides = [["-guide", f"source_{name}.png", f"target_{name}.png", "-weight", str(WEIGHT)] for name in PASSES]
    command = [binary.resolve(), "-style", "source_style.png", *np.ravel(guides), "-output", "ebsynth.png"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)


def patches(picture):
    windows = sliding_window_view(picture, (5, 5), axis=(0, 1))
    return torch.from_numpy(windows.reshape(windows.shape[0] * windows.shape[1], -1).copy())


def judge(result, style, guides):
    """ebsynth gives no field, so each result's is recovered from its picture: the exact nearest style patch."""
    made, known = patches(result), patches(style)
    sample = torch.randperm(len(made), generator=torch.Generator().manual_seed(0))[:SAMPLES]
    norms = known.square().sum(dim=1)
    found = torch.cat([torch.addmm(norms, part, known.T, alpha=-2).min(dim=1)[1] for part in made[sample].split(100)])
    errors = [(patches(guide.source)[found] - patches(guide.target)[sample]).square().mean() for guide in guides]
    rows, columns = np.divmod(found.numpy(), style.shape[1] - 4)
    uses = np.histogram2d(rows, columns, 16, [(0, side - 4) for side in style.shape[:2]])[0].ravel()
    return {
        "guide error": 255 * np.sqrt(np.mean(errors)),
        "style error": 255 * (made[sample] - known[found]).square().mean().sqrt().item(),
        "patch reuse": np.square(uses).mean() / uses.mean() ** 2,
        "grain kept": (result - blur(result, 1.5)).std() / (style - blur(style, 1.5)).std(),
    }


def compare(options, folder):
    for name in ["source_style", *(f"{side}_{name}" for side in ("source", "target") for name in PASSES)]:
        write_picture(folder / f"{name}.png", resize(load(options.stylit, name), (options.size, options.size)))
    runs = {"sheen": lambda: run_sheen(folder)}
    if options.ebsynth:
        runs["ebsynth"] = lambda: run_ebsynth(folder, options.ebsynth)
    for name, run in runs.items():
        start = time.perf_counter()
        run()
        figures = {"seconds": time.perf_counter() - start}
        figures |= judge(load(folder, name), load(folder, "source_style"), load_guides(folder))
        print(f"{name:8}", "  ".join(f"{label} {value:.2f}" for label, value in figures.items()))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stylit", type=Path, help="The folder with source_style.png and the light passes.")
    parser.add_argument("--ebsynth", type=Path, help="An ebsynth binary to compare with.")
    parser.add_argument("--size", type=int, default=512)
    parser.add_argument("--output", type=Path, help="Keep the pictures in this folder.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        compare(options, options.output or Path(scratch))


if __name__ == "__main__":
    main()
