"""One plain LoRA step on the full-size UNet: Sheen against ComfyUI's Train LoRA node, at equal rank and size.

Sheen trains the 560 attention layers. The host's node has no choice of layers: it trains every linear and convolution
layer, and all norms and biases. It runs at its defaults, and tuned: in bypass mode without checkpointing.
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
from comfy_extras.nodes_train import TrainLoraNode
from harness import tiny_models
from harness.stand_in import random_pair
from sheen.backends.comfy.sdxl import ComfyBackend
from sheen.lora_train.config import TrainConfig
from sheen.lora_train.trainer import Trainer
from sheen.sdxl.blocks import ALL_BLOCKS
from torch.optim.optimizer import register_optimizer_step_post_hook


def seconds_per_step(train):
    """The median time between optimiser steps, which leaves out setting up and the first step."""
    marks = []

    def mark(*_):
        comfy.model_management.synchronize()
        marks.append(time.perf_counter())

    with register_optimizer_step_post_hook(mark):
        train()
    comfy.model_management.unload_all_models()
    return statistics.median(torch.tensor(marks, dtype=torch.float64).diff().tolist())


def sheen(latent, options):
    backend = ComfyBackend(*tiny_models.checkpoint(full_size=True))
    pair = random_pair(backend, latent.shape[-1], "a patch")
    trainer = Trainer(backend, TrainConfig(rank=options.rank, method="db-lora"), ALL_BLOCKS)
    with trainer.workspace(pair) as workspace:
        for step in range(1 + options.steps):
            trainer.iterate(workspace, step, [pair])


def host(latent, options, **settings):
    def fresh(**_):  # the node loads a copy of its own, outside inference mode
        return tiny_models.model.__wrapped__(full_size=True)

    model = tiny_models.model()  # only its recipe for that copy is used
    model.cached_patcher_init = fresh, ()
    inputs = {spec.id: getattr(spec, "default", None) for spec in TrainLoraNode.define_schema().inputs}
    inputs |= {"rank": options.rank, "steps": 1 + options.steps} | settings
    inputs |= {"model": model, "latents": {"samples": latent}}
    inputs["positive"] = [[torch.randn(1, 77, 2048), {"pooled_output": torch.randn(1, 1280)}]]
    TrainLoraNode.execute(**{name: [value] for name, value in inputs.items()})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--resolution", type=int, default=1024 if torch.cuda.is_available() else 512)
    parser.add_argument("--rank", type=int, default=32)
    parser.add_argument("--steps", type=int, default=2)
    options = parser.parse_args()
    latent = torch.randn(1, 4, options.resolution // 8, options.resolution // 8)
    contenders = {
        "Sheen": lambda: sheen(latent, options),
        "Train LoRA": lambda: host(latent, options),
        "Train LoRA, tuned": lambda: host(latent, options, bypass_mode=True, gradient_checkpointing=False),
    }
    for name, train in contenders.items():
        print(f"{name}: {seconds_per_step(train):.2f} s a step at {options.resolution} px", flush=True)


if __name__ == "__main__":
    main()
