"""ControlNet training: python benchmarks/controlnet.py [learning] [sameness] [million] [loader]

The first two train on a small SDXL with random weights, so they show that training works, not how well SDXL paints.
"""

import json
import sys
import tempfile
import time
from pathlib import Path

import psutil
import torch
from safetensors.torch import load_file
from sheen.cli import main
from sheen.painterly.controlnet.model import new_controlnet
from sheen.painterly.controlnet.output import WEIGHTS, Output
from sheen.painterly.folder import ImageFolder, Record, find_splits, write_shard

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

from harness import tiny_diffusers, use_host
from harness.controlnet_runs import on_two_processes, write_dataset, write_sdxl

SMALL = "--resolution 64 --precision fp32 --learning-rate 1e-3 --validation-pictures 0"


def command(folder, name, options):
    if not (folder / "sdxl").exists():
        write_sdxl(folder / "sdxl")
        write_dataset(folder / "data", 400, 64)
    paths = [str(folder / "data"), f"--checkpoint={folder / 'sdxl'}", f"--output={folder / name}"]
    return ["train-controlnet", *paths, *f"{SMALL} {options}".split()]


def learning(folder):
    assert main(command(folder, "run", "--steps 400 --validate-every 100")) == 0
    for row in map(json.loads, (folder / "run" / "log.jsonl").read_text().splitlines()):
        if "held_out_loss" in row:
            print(f"step {row['step']}: held out {row['held_out_loss']:.4f}, shuffled {row['shuffled_loss']:.4f}")


def sameness(folder):
    def weights(name):
        return torch.cat([t.flatten() for t in load_file(folder / name / "controlnet" / WEIGHTS).values()])

    for name, steps in (("one", 20), ("resumed", 10), ("resumed", 20)):
        assert main(command(folder, name, f"--steps {steps} --validate-every 0")) == 0
        if steps == 10:
            halfway = weights(name)
    on_two_processes(command(folder, "two", "--steps 20 --validate-every 0"))
    for name, other in (("resumed", weights("resumed")), ("two processes", weights("two")), ("at step 10", halfway)):
        difference = (other - weights("one")).abs()
        print(f"{name} against one process at step 20: mean {difference.mean():.1e}, largest {difference.max():.1e}")


def million(folder):
    """A thousand shards of a thousand lines, which all name the same 2,000 empty files."""
    caption = "A somewhat glossy teapot hand painted with an orange soft crayon on a white background."
    records = [Record(f"../../files/{n}.png", f"../../files/{n}.edges.png", caption, "teapot") for n in range(1000)]
    (folder / "files").mkdir()
    for shard in range(1000):
        write_shard(folder / "train" / str(shard), records)
        for ending in (".png", ".edges.png"):
            (folder / "files" / f"{shard}{ending}").touch()
    memory, started = psutil.Process().memory_info().rss, time.process_time()
    dataset = ImageFolder(find_splits(folder)[0])
    opened, grown = time.process_time(), psutil.Process().memory_info().rss - memory
    looked_up = [dataset[n * 7919 % len(dataset)] for n in range(10_000)]
    each = (time.process_time() - opened) / len(looked_up)
    print(f"{len(dataset):,} lines: {opened - started:.1f} s to check, {grown / 1e6:.0f} MB, {each * 1e6:.0f} µs each")


@torch.no_grad()
def loader(_):
    """A full-size ControlNet of random bf16 weights, saved as training saves it and read by Load ControlNet Model."""
    base = use_host()
    from comfy.cli_args import args
    from harness.tiny_models import randomize

    import nodes

    with torch.device("meta"):
        ours = new_controlnet(tiny_diffusers.unet(**tiny_diffusers.FULL_SIZE), 0)
    randomize(ours.bfloat16().to_empty(device="cpu"), 0)
    shapes = ((1, 4, 8, 8), (1, 3, 64, 64), (1, 77, 2048), (1, 1280))
    latent, hint, context, pooled = (torch.randn(shape).bfloat16() for shape in shapes)
    sizes, timestep = torch.tensor([64, 64, 0, 0, 64, 64]), torch.tensor([500.0])
    added = {"text_embeds": pooled, "time_ids": sizes[None]}
    down, middle = ours(latent, timestep, context, hint, added_cond_kwargs=added, return_dict=False)
    vector = torch.cat([pooled, ours.add_time_proj(sizes).view(1, -1).bfloat16()], 1)
    Output(base / "models", {}).export(ours)
    del ours
    args.bf16_unet = True
    (loaded,) = nodes.ControlNetLoader().load_controlnet(WEIGHTS)
    theirs = loaded.control_model(latent, hint, timestep, context, vector)
    pairs = list(zip([*down, middle], theirs["output"] + theirs["middle"], strict=True))
    worst = max(float((a - b).float().norm() / a.float().norm()) for a, b in pairs)
    print(f"{len(pairs)} outputs, largest relative difference {worst:.3f}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (learning, sameness, million, loader)}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](Path(scratch))
