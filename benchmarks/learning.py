"""Does the method learn a style? A small SDXL-shaped model is shown one purple kite in a texture new to it.

The product's trainer then runs with the paper's counts. On other shapes and colours we measure the texture gained
and the purple leaked. This is a small model: it shows that the method works as written, not how SDXL's pictures look.
"""

import argparse
import json
import math
import random
import statistics
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import torch

ROOT = Path(__file__).resolve().parents[1]
sys.path.append(str(ROOT / "tests"))

from sheen.imaging.files import write_picture
from sheen.lora_train.adapter import Adapter, kohya_name
from sheen.lora_train.config import TrainConfig
from sheen.lora_train.generation import generate
from sheen.lora_train.pairs import make_pair, styled_prompt
from sheen.lora_train.store import Store
from sheen.lora_train.training import Training
from sheen.plots.sheet import Cell, draw_sheet
from sheen.sdxl.backend import PRECISIONS
from sheen.support.progress import Progress
from toy import model, world

SHAPE, COLOUR = "kite", "purple"
# None is among the complementary prompts.
SUBJECTS = [
    "orange egg",
    "teal house",
    "red tree",
    "green robot",
    "yellow boat",
    "blue dog",
    "orange rose",
    "green car",
]
# The layers are a tenth as wide as SDXL's, so a step of the same effect needs a higher rate.
FULL = TrainConfig(description=SHAPE, resolution=world.PIXELS, learning_rate=1e-3, precision="bf16")
METHODS = {
    "no LoRA": None,
    "DB-LoRA": replace(FULL, method="db-lora"),
    "stage 1 only": replace(FULL, stage2_steps=0),
    "full method": FULL,
    "literal, in fp32": replace(FULL, schedule="paper", precision="fp32"),
}


def shape_mask(latent):
    rgb, _ = world.from_latent(latent)
    return (1 - rgb).amax(0) > 0.3


def texture_strength(latent):
    """The local amplitude, inside the shape, of a grating with the unseen texture's angle and period."""
    mask, roughness = shape_mask(latent).float(), world.from_latent(latent)[1]
    signal = (roughness - (roughness * mask).sum() / mask.sum().clamp_min(1)) * mask
    phase = world.phase(world.UNSEEN)
    waves = torch.stack([signal * phase.cos(), signal * phase.sin()])
    local = torch.nn.functional.avg_pool2d(waves, 9, 1, 4).norm(dim=0)
    return float((local * mask).sum() / mask.sum().clamp_min(1))


def colour_leak(latent, asked):
    """How far the shape's colour has moved from the one asked for (0) towards the reference's (1)."""
    mask, rgb = shape_mask(latent), world.from_latent(latent)[0]
    wanted = torch.tensor(world.COLOURS[asked])
    towards = torch.tensor(world.COLOURS[COLOUR]) - wanted
    return float((rgb[:, mask].median(1).values - wanted) @ towards / (towards @ towards)) if mask.any() else math.nan


def paint(backend, trained, seed):
    """The subjects in the learned style, from the file's own tensors."""
    adapter = Adapter(backend.unet, FULL.rank, 0)
    for name, down, up in adapter.matrices():
        if trained and f"{kohya_name(name)}.alpha" in trained.style:
            down.copy_(trained.style[f"{kohya_name(name)}.lora_down.weight"])
            up.copy_(trained.style[f"{kohya_name(name)}.lora_up.weight"])
    config = replace(FULL, training_seed=1000 + seed)
    return generate(backend, adapter.weights(), [styled_prompt(subject) for subject in SUBJECTS], config, Progress())


def run_seed(backends, seed, methods, folder):
    """By method: texture, leak and the pictures' latents. Also the reference pair."""
    reference = world.draw(SHAPE, COLOUR, world.UNSEEN, random.Random(seed))
    pair, results = make_pair(world.decode(reference), None, SHAPE, FULL), {}
    for name in methods:
        trained = None
        if config := METHODS[name]:
            backend = backends[config.precision]
            training = Training(backend, [pair], replace(config, training_seed=seed), Store(folder, folder), Progress())
            trained = training.run() if config.stage2_steps else training.stage1()  # stage 1 stays for the full method
        latents = paint(backends["fp32"], trained, seed)
        texture = statistics.fmean(map(texture_strength, latents)) / texture_strength(reference)
        leak = statistics.fmean(
            colour_leak(z, subject.split()[0]) for z, subject in zip(latents, SUBJECTS, strict=True)
        )
        results[name] = texture, leak, latents
        print(f"seed {seed}, {name}: texture {texture:.2f}, leak {leak:.3f}", file=sys.stderr, flush=True)
    return pair, results


def contact_sheet(pair, results):
    rows = [[Cell(pair.styled, "reference"), Cell(pair.plain, "its design")]]
    for name, (_, _, latents) in results.items():
        rows.append([Cell(world.decode(z), f"{subject}\n{name}") for z, subject in zip(latents, SUBJECTS, strict=True)])
    return draw_sheet(rows, world.PIXELS)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--cache", type=Path, default=Path.home() / ".cache" / "sheen", help="For the pretrained model")
    parser.add_argument("--sheet", type=Path, default=Path("sheen-output/learning.png"), help="Seed 0's pictures")
    options = parser.parse_args()
    backends = {name: model.ToyBackend(model.pretrained(options.cache), PRECISIONS[name]) for name in ("bf16", "fp32")}
    scores = {name: [] for name in options.methods}
    for seed in range(options.seeds):
        with tempfile.TemporaryDirectory() as folder:
            pair, results = run_seed(backends, seed, options.methods, Path(folder))
        if seed == 0:
            write_picture(options.sheet, contact_sheet(pair, results))
        for name, (texture, leak, _) in results.items():
            scores[name].append((texture, leak))
    print(f"{'':24}{'texture gained':>18}{'colour leaked':>18}")
    for name, rows in scores.items():
        print(f"{name:24}" + "".join(f"{c.mean():11.2f} ± {c.std():.2f}" for c in torch.tensor(rows).T))
    print(json.dumps(scores))


if __name__ == "__main__":
    main()
