"""Sampling time with ComfyUI's LoRA loader, with Sheen's, and with Sheen's between two timesteps.

The full-size SDXL UNet with random weights. The loaders take turns, and each figure is the median over all rounds.
"""

import argparse
import statistics
import sys
import time
from pathlib import Path

import torch

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
import harness

harness.use_host(cpu=not torch.cuda.is_available())

import comfy.model_management
import comfy.sample
import comfy.sd
from harness import loras, tiny_models
from sheen.backends.comfy.lora import apply_lora
from sheen.lora_train.selection import LoadConfig

PRESET_STEPS = 30


def now():
    comfy.model_management.synchronize()
    return time.perf_counter()


def time_sampling(load, options):
    """Seconds from the loader to the end of the first step, and for each later step."""
    comfy.model_management.unload_all_models()
    prompt = [[torch.randn(1, 77, 2048), {"pooled_output": torch.randn(1, 1280)}]]
    noise = torch.randn(1, 4, options.pixels // 8, options.pixels // 8)
    marks = [now()]
    settings = (options.steps, options.guidance, "euler", "simple", prompt, prompt, torch.zeros_like(noise))
    comfy.sample.sample(load(), noise, *settings, callback=lambda *_: marks.append(now()), disable_pbar=True)
    first, *later = torch.tensor(marks, dtype=torch.float64).diff().tolist()
    return first, later


@torch.inference_mode()
def main(options):
    model = tiny_models.model(full_size=True)
    lora = loras.random_lora(loras.unet_shapes(model, ".attn"), options.kind, rank=32, alpha=32.0, size=0.1)
    lora = {key: tensor.half() for key, tensor in lora.items()}
    loaders = {
        "stock": lambda: comfy.sd.load_lora_for_models(model, None, lora, 1.0, 0.0)[0],
        "Sheen": lambda: apply_lora(model, None, lora, {}, LoadConfig("all"))[0],
        # Open at every step, which is the gate's worst case.
        "Sheen, gated": lambda: apply_lora(model, None, lora, {}, LoadConfig("all", end_timestep=1))[0],
    }
    firsts, steps = {name: [] for name in loaders}, {name: [] for name in loaders}
    for turn in range(options.rounds):
        for name in list(loaders)[:: -1 if turn % 2 else 1]:
            first, later = time_sampling(loaders[name], options)
            firsts[name].append(first)
            steps[name] += later
    print(f"{vars(options)} on {model.load_device}")
    print(f"| loader | load and first step | each later step (range) | against stock | {PRESET_STEPS} steps |")
    for name, times in steps.items():
        first, step = statistics.median(firsts[name]), statistics.median(times)
        change, total = step / statistics.median(steps["stock"]) - 1, first + (PRESET_STEPS - 1) * step
        spread = f"{min(times):.2f}-{max(times):.2f}"
        print(f"| {name} | {first:.1f} s | {step:.2f} s ({spread}) | {change:+.1%} | {total:.0f} s |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kind", default="lora", choices=["lora", "loha", "lokr", "dora"])
    parser.add_argument("--pixels", type=int, default=256)
    parser.add_argument("--guidance", type=float, default=7.0)
    parser.add_argument("--steps", type=int, default=4)
    parser.add_argument("--rounds", type=int, default=3)
    main(parser.parse_args())
