"""The whole EmoLoRA job on the full-size UNet with random weights: Sheen against a plain diffusers + peft loop.

Each part is timed briefly, the contenders taking turns, and weighted by the paper's counts. The first run of a part
is its warm-up and counts once. VAE and text encoders are left out of every contender's time.
"""

import argparse
import json
import statistics
import sys
import time
from pathlib import Path

import torch

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

from contenders import Plain, Sheen, full_size_models, hardware
from sheen.backends.diffusers import default_device

PARTS = ("analysis", "stage 1", "complementary data", "stage 2")


def timed(work, device):
    def now():
        if device.type != "cpu":
            torch.accelerator.synchronize()
        return time.perf_counter()

    start = now()
    work()
    return now() - start


def measure(contenders, repeats, device):
    """Seconds by contender and part."""
    units = {name: contender.units() for name, contender in contenders.items()}
    samples = {(name, unit): [] for name in units for unit in units[name]}
    for round_ in range(1 + repeats):
        for name, unit in sorted(samples, key=lambda key: key[1]):
            samples[name, unit].append(timed(units[name][unit].run, device))
            print(f"round {round_}: {unit}, {name}: {samples[name, unit][-1]:.2f} s", file=sys.stderr, flush=True)
    seconds = {name: dict.fromkeys(PARTS, 0.0) for name in units}
    for (name, unit), (first, *rest) in samples.items():
        steady = statistics.median(rest)
        for part, count in units[name][unit].counts.items():
            seconds[name][part] += count * steady
        seconds[name][part] += max(0.0, first - steady)
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--resolution", type=int, help="Default: 1024 on a GPU, 512 on a CPU")
    parser.add_argument("--repeats", type=int, default=1, help="Timed rounds after the warm-up")
    parser.add_argument("--precision", choices=("bf16", "fp16"), default="bf16")
    parser.add_argument("--quick", action="store_true", help="Only the baseline and Sheen's default")
    parser.add_argument("--json", action="store_true", help="End with one JSON line")
    options = parser.parse_args()
    device = default_device()
    resolution = options.resolution or (512 if device.type == "cpu" else 1024)
    literal, backend = full_size_models(device, options.precision)
    contenders = {
        "baseline": Plain(literal, resolution, checkpointing=True),
        "sheen": Sheen(backend, resolution, "fast"),
    }
    if not options.quick:
        contenders["baseline without checkpointing"] = Plain(literal, resolution, checkpointing=False)
        contenders["sheen, paper schedule"] = Sheen(backend, resolution, "paper")
    seconds = measure(contenders, options.repeats, device)
    # Passes without gradients do not depend on checkpointing, so they are timed once.
    for parts in seconds.values():
        parts |= {part: seconds["baseline"][part] for part in PARTS if not parts[part]}
    totals = {name: sum(parts.values()) for name, parts in seconds.items()}
    print(f"\n{hardware(device)}, {resolution} px, {options.precision}; seconds")
    print(f"{'':32}" + "".join(f"{part:>20}" for part in (*PARTS, "whole job", "speed-up")))
    for name, parts in seconds.items():
        cells = [f"{value:20.0f}" for value in (*parts.values(), totals[name])]
        print(f"{name:32}{''.join(cells)}{totals['baseline'] / totals[name]:19.2f}×")
    result = {"speedup": totals["baseline"] / totals["sheen"], "resolution": resolution, "seconds": seconds}
    if device.type == "cuda":
        del literal, contenders
        result["whole_job"] = Sheen(backend, resolution, "fast").whole_job()
        print("Sheen's whole job, run once:", result["whole_job"])
    if options.json:
        print(json.dumps(result | {"hardware": hardware(device)}))


if __name__ == "__main__":
    main()
