"""The whole EmoLoRA job on the full-size UNet with random weights: Sheen against the authors' released trainer.

Each unit of work is timed, the contenders taking turns, and weighted by the recipe's counts. A unit's time is its
fastest run, as other load only adds; what its first run takes beyond that counts once. The text encoders and the
making of designs are left out on both sides.
"""

import argparse
import json
import sys
import time
from itertools import pairwise
from pathlib import Path

import torch

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

from contenders import Released, Sheen, Vae, full_size_models, hardware, whole_job
from cuda_graph import GraphTrainer
from sheen.backends.diffusers import default_device
from sheen.sdxl.backend import PRECISIONS, choose_dtype

PARTS = ("stage 1", "complementary pictures", "stage 2")
BASELINE, EXACT = "released trainer", "sheen, exact schedule"
LEAST_SECONDS = {True: 25, False: 1}
"""Short units are run more often: for this long on a CPU, and on a GPU."""


def now(device):
    if device.type != "cpu":
        torch.accelerator.synchronize()
    return time.perf_counter()


def time_unit(unit, repeats, device):
    """Seconds for the work once it is warm, for entering its context, and for the rest of warming up."""
    marks = [now(device)]
    with unit.ready() as work:
        marks.append(now(device))
        while len(marks) < 3 + repeats or marks[-1] - marks[1] < LEAST_SECONDS[device.type == "cpu"]:
            work()
            marks.append(now(device))
    setup, first, *rest = (end - start for start, end in pairwise(marks))
    steady = min(first, *rest)
    return steady, setup, first - steady


def measure(contenders, repeats, device):
    """Seconds by contender and part."""
    units = {name: contender.units() for name, contender in contenders.items()}
    seconds, timings = {name: dict.fromkeys(PARTS, 0.0) for name in units}, {}
    for kind in units[BASELINE]:
        for name in units:
            unit = units[name][kind]
            if kind.startswith("VAE") and name != BASELINE:  # the same work is timed once
                timings[name] = timings[BASELINE]
            elif name == EXACT and kind != "stage 2 iteration":
                timings[name] = timings["sheen"]
            else:
                timings[name] = time_unit(unit, repeats, device)
            steady, setup, warm_up = timings[name]
            print(f"{kind}, {name}: {steady:.3f} s", file=sys.stderr, flush=True)
            for part, count in unit.counts.items():
                seconds[name][part] += count * steady + unit.setups.get(part, 0) * (setup + warm_up)
            if not unit.setups:
                seconds[name][part] += warm_up
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--resolution", type=int, help="Default: 1024 on a GPU, 512 on a CPU")
    parser.add_argument("--repeats", type=int, default=1, help="The least runs of each unit after its first")
    parser.add_argument("--precision", choices=PRECISIONS, help="Default: fp16; on a CPU, bf16 if it has it or fp32")
    parser.add_argument("--quick", action="store_true", help="Only the baseline and Sheen's default")
    parser.add_argument("--json", action="store_true", help="End with one JSON line")
    options = parser.parse_args()
    device = default_device()
    resolution = options.resolution or (512 if device.type == "cpu" else 1024)
    dtype = choose_dtype(options.precision or "auto", device, torch.float16)
    (literal, backend), vae = full_size_models(device, dtype), Vae(resolution, device, dtype)
    contenders = {BASELINE: Released(literal, vae), "sheen": Sheen(backend, vae, resolution)}
    if not options.quick:
        contenders[EXACT] = Sheen(backend, vae, resolution, "exact")
    if device.type == "cuda":
        contenders["sheen, CUDA graphs"] = Sheen(backend, vae, resolution, trainer=GraphTrainer)
    seconds = measure(contenders, options.repeats, device)
    whole = {name: parts | {"whole job": sum(parts.values())} for name, parts in seconds.items()}
    ratios = {name: {part: whole[BASELINE][part] / took for part, took in whole[name].items()} for name in whole}
    print(f"\n{hardware(device)}, {resolution} px, {dtype}; seconds, and times as fast as the {BASELINE}")
    print(f"{'':24}" + "".join(f"{part:>24}" for part in whole[BASELINE]))
    for name, parts in whole.items():
        print(f"{name:24}" + "".join(f"{took:16.0f} {ratios[name][part]:6.2f}×" for part, took in parts.items()))
    result = {"speedup": ratios["sheen"]["whole job"], "baseline": BASELINE, "speedups": ratios, "seconds": seconds}
    if device.type == "cuda":
        del literal, contenders
        result["whole_job"] = whole_job(backend, resolution)
        print("Sheen's whole job, run once:", result["whole_job"])
    if options.json:
        print(json.dumps(result | {"resolution": resolution, "precision": str(dtype), "hardware": hardware(device)}))


if __name__ == "__main__":
    main()
