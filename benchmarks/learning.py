"""Does the method learn a style? A small SDXL-shaped model is shown one purple kite in a texture new to it.

The product's trainer then runs with the paper's counts. On other shapes and colours we measure the texture gained
and the purple leaked. This is a small model: it shows that the method works as written, not how SDXL's pictures look.
"""

import argparse
import json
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
from sheen.lora_train.pairs import make_pair
from sheen.lora_train.presets import styled_prompt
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
# Blocks 2, 3, 7 and 8 are SDXL's; this model's come from the analysis. Its narrow layers need a higher rate.
FULL = TrainConfig(f"{COLOUR} {SHAPE}", "auto", resolution=world.PIXELS, learning_rate=3e-4, precision="bf16")
METHODS = {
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


def colour_leak(latent, without_lora, inside):
    """How far the LoRA moves the shape's colour, or the background's, towards the reference's: 1 is all the way."""

    def colour(z):
        rgb, mask = world.from_latent(z)[0], shape_mask(z)
        return rgb[:, mask == inside].median(1).values

    towards = torch.tensor(world.COLOURS[COLOUR]) - colour(without_lora)
    return float((colour(latent) - colour(without_lora)) @ towards / (towards @ towards))


def scores(latents, without_lora, reference):
    pictures = list(zip(latents, without_lora, strict=True))
    return {
        "texture gained": statistics.fmean(map(texture_strength, latents)) / texture_strength(reference),
        "leak in shape": statistics.fmean(colour_leak(*two, inside=True) for two in pictures),
        "leak around it": statistics.fmean(colour_leak(*two, inside=False) for two in pictures),
    }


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
    """The reference pair and, by method, the scores and the pictures' latents."""
    reference = world.draw(SHAPE, COLOUR, world.UNSEEN, random.Random(seed))
    without_lora = paint(backends["fp32"], None, seed)
    results = {"no LoRA": (scores(without_lora, without_lora, reference), without_lora)}
    for name, config in methods.items():
        config, store = replace(config, training_seed=seed), Store(folder, folder)
        pair = make_pair(world.decode(reference), None, config.description, config)
        training = Training(backends[config.precision], [pair], config, store, Progress())
        trained = training.run() if config.stage2_steps else training.stage1()  # stage 1 stays for the full method
        latents = paint(backends["fp32"], trained, seed)
        results[name] = scores(latents, without_lora, reference), latents
        print(f"seed {seed}, {name}, blocks {trained.style_blocks}: {results[name][0]}", file=sys.stderr, flush=True)
    return pair, results


def contact_sheet(pair, results):
    """Each picture above its roughness, in which the texture is easier to see."""

    def rows(latents, captions):
        roughness = [world.from_latent(z)[1].repeat_interleave(8, 0).repeat_interleave(8, 1) for z in latents]
        greys = [(1 - grey)[..., None].repeat(1, 1, 3).numpy() for grey in roughness]
        return [[Cell(world.decode(z)) for z in latents], list(map(Cell, greys, captions))]

    sheet = rows([world.encode(pair.styled), world.encode(pair.plain)], ["reference", "its design"])
    for name, (_, latents) in results.items():
        sheet += rows(latents, [f"{subject}\n{name}" for subject in SUBJECTS])
    return draw_sheet(sheet, world.PIXELS)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--description", default=FULL.description)
    parser.add_argument("--cache", type=Path, default=Path.home() / ".cache" / "sheen", help="For the pretrained model")
    parser.add_argument("--sheet", type=Path, default=Path("sheen-output/learning.png"), help="Seed 0's pictures")
    options = parser.parse_args()
    backends = {name: model.ToyBackend(model.pretrained(options.cache), PRECISIONS[name]) for name in ("bf16", "fp32")}
    methods = {name: replace(METHODS[name], description=options.description) for name in options.methods}
    table = {}
    for seed in range(options.seeds):
        with tempfile.TemporaryDirectory() as folder:
            pair, results = run_seed(backends, seed, methods, Path(folder))
        if seed == 0:
            write_picture(options.sheet, contact_sheet(pair, results))
        for name, (scored, _) in results.items():
            table.setdefault(name, []).append(scored)
    print(f"{'':20}" + "".join(f"{column:>18}" for column in scored))
    for name, seeds in table.items():
        columns = torch.tensor([list(scored.values()) for scored in seeds]).T
        print(f"{name:20}" + "".join(f"{column.mean():11.2f} ± {column.std():.2f}" for column in columns))
    print(json.dumps(table))


if __name__ == "__main__":
    main()
