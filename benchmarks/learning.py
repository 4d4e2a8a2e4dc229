"""Does the method learn a style? A small SDXL-shaped model is shown one purple kite in a texture new to it.

The product's trainer then runs with its usual counts. On other shapes and colours we measure the texture gained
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
from sheen.lora_train.adapter import Adapter
from sheen.lora_train.config import TrainConfig
from sheen.lora_train.generation import Sampling, generate
from sheen.lora_train.keys import kohya_name
from sheen.lora_train.pairs import make_pair
from sheen.lora_train.presets import styled_prompt
from sheen.lora_train.similarity import block_similarity, least_similar
from sheen.lora_train.store import Store
from sheen.lora_train.training import Training
from sheen.plots.sheet import Cell, draw_sheet
from sheen.sdxl.blocks import ALL_BLOCKS, format_blocks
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
FULL = TrainConfig(f"{COLOUR} {SHAPE}", resolution=world.PIXELS, learning_rate=3e-4)
METHODS = {
    "DB-LoRA": {"method": "db-lora"},
    "stage 1 only": {"stage2_steps": 0},
    "fast": {},
    "exact": {"schedule": "exact"},
    "fast, ten ranked": {"candidates": 10},
    "paper": {"schedule": "paper"},
}
SHORTCUTS = {"fast": "exact", "fast, ten ranked": "paper"}
"""Each of these differs from its twin only by the fast schedule's shortcuts, and starts from the same stage 1."""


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
    adapter = Adapter(backend.unet, ALL_BLOCKS, FULL.rank, 0)
    for name, down, up in adapter.matrices():
        if trained and f"{kohya_name(name)}.alpha" in trained.style:
            down.copy_(trained.style[f"{kohya_name(name)}.lora_down.weight"])
            up.copy_(trained.style[f"{kohya_name(name)}.lora_up.weight"])
    adapter.refresh(changed=True)
    sampling = Sampling(world.PIXELS, FULL.sampling_steps)
    return [
        generate(backend, adapter.stacks, styled_prompt(subject), sampling, 100 * seed + index, Progress())[0]
        for index, subject in enumerate(SUBJECTS)
    ]


def run_seed(backend, painter, common, methods, folder):
    """The reference pair and, by method, the scores and the pictures' latents."""
    seed = common.training_seed
    reference = world.draw(SHAPE, COLOUR, world.UNSEEN, random.Random(seed))
    pair = make_pair(world.decode(reference), None, common.description, common)
    blocks, without_shortcuts = (
        least_similar(block_similarity(backend, [pair], replace(common, schedule=name), Progress()), common.block_count)
        for name in ("fast", "exact")
    )
    print(f"seed {seed}: blocks {blocks}; by the exact analysis {without_shortcuts}", file=sys.stderr)
    without_lora = paint(painter, None, seed)
    results = {"no LoRA": (scores(without_lora, without_lora, reference), without_lora)}
    for name in methods:
        config = replace(common, blocks=format_blocks(blocks), **METHODS[name])
        latents = paint(painter, Training(backend, [pair], config, Store(folder, folder), Progress()).run(), seed)
        results[name] = scores(latents, without_lora, reference), latents
        print(f"seed {seed}, {name}: {results[name][0]}", file=sys.stderr, flush=True)
    return pair, results


def print_table(table):
    """Means and standard deviations over the seeds, then the shortcuts' mean effect and its standard error."""
    values = {name: torch.tensor([list(scored.values()) for scored in seeds]) for name, seeds in table.items()}
    rows = {name: (by_seed.mean(0), by_seed.std(0)) for name, by_seed in values.items()}
    for name, twin in SHORTCUTS.items():
        if {name, twin} <= values.keys():
            effect = values[name] - values[twin]
            rows[f"{name} − {twin}"] = effect.mean(0), effect.std(0) / len(effect) ** 0.5
    print(f"{'':26}" + "".join(f"{column:>18}" for column in table["no LoRA"][0]))
    for name, columns in rows.items():
        print(f"{name:26}" + "".join(f"{mean:10.3f} ± {spread:.3f}" for mean, spread in zip(*columns, strict=True)))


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
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--description", default=FULL.description)
    parser.add_argument("--cache", type=Path, default=Path.home() / ".cache" / "sheen", help="For the pretrained model")
    parser.add_argument("--sheet", type=Path, default=Path("sheen-output/learning.png"), help="Seed 0's pictures")
    options = parser.parse_args()
    backend, painter = (model.ToyBackend(model.pretrained(options.cache), d) for d in (model.DTYPE, torch.float32))
    table = {}
    for seed in range(options.first_seed, options.first_seed + options.seeds):
        common = replace(FULL, description=options.description, training_seed=seed)
        with tempfile.TemporaryDirectory() as folder:
            pair, results = run_seed(backend, painter, common, options.methods, Path(folder))
        if seed == 0:
            write_picture(options.sheet, contact_sheet(pair, results))
        for name, (scored, _) in results.items():
            table.setdefault(name, []).append(scored)
    print_table(table)
    print(json.dumps(table))


if __name__ == "__main__":
    main()
