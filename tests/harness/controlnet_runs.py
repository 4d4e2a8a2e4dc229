"""What a small ControlNet training needs: drawn shapes, an SDXL, and a way to run on several processes."""

import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageDraw
from sheen.imaging.files import write_picture
from sheen.imaging.filters import from_bytes
from sheen.painterly.edges import edge_map
from sheen.painterly.folder import TEST, TRAIN, Record, write_shard
from sheen.painterly.prompts import GlossPromptConfig, gloss_prompt

from . import tiny_diffusers

SIDE = 64
CORNERS = {"triangle": 3, "square": 4, "disc": 24}
COLOURS = ("navy", "maroon", "green")
SHARD_SIZE = 5

# The processes meet in a file, not at a port that is open to the network as a launcher's is.
_PROCESS = """
import os, sys, torch.distributed
from sheen.cli import main
torch.distributed.init_process_group("gloo", sys.argv[1], rank=int(os.environ["RANK"]), world_size=2)
sys.exit(main(sys.argv[2:]))
"""


def write_dataset(root, training, held_out):
    """The caption gives a shape's colour; only the condition gives its place and size."""
    source = random.Random(0)
    for split, count in ((TRAIN, training), (TEST, held_out)):
        for first in range(0, count, SHARD_SIZE):
            shard = root / split / f"{first:05}"
            write_shard(shard, [_draw(shard, n, source) for n in range(first, min(first + SHARD_SIZE, count))])
    return root


def _draw(shard, number, source):
    subject, colour = source.choice(list(CORNERS)), source.choice(COLOURS)
    canvas, circle = Image.new("RGB", (SIDE, SIDE), "white"), [source.uniform(14, 50) for _ in "xy"]
    ImageDraw.Draw(canvas).regular_polygon((*circle, source.uniform(14, 26)), CORNERS[subject], number * 37, colour)
    picture, caption = (
        from_bytes(np.asarray(canvas)),
        gloss_prompt(subject, GlossPromptConfig(color=colour, template="short")),
    )
    record = Record(f"{number}.png", f"edges/{number}.png", caption, subject)
    write_picture(shard / record.file_name, picture)
    write_picture(shard / record.conditioning_image, edge_map(picture))
    return record


@torch.no_grad()
def write_sdxl(folder):
    """Random weights. As the real VAE's, the latents are of about unit size and have next to no posterior variance."""
    pipeline, blocks = tiny_diffusers.pipeline(), torch.ones(8, 3, SIDE, SIDE)
    blocks[..., 16:48, 16:48] = torch.rand(8, 3, 1, 1) - 1
    last, mean = pipeline.vae.quant_conv, pipeline.vae.encode(blocks).latent_dist.mean
    gain = 1 / (mean.std((0, 2, 3)) * pipeline.vae.config.scaling_factor)
    last.weight[:4] *= gain.view(4, 1, 1, 1)
    last.bias[:4], last.bias[4:] = (last.bias[:4] - mean.mean((0, 2, 3))) * gain, -20
    pipeline.save_pretrained(folder)
    return folder


def on_two_processes(arguments, timeout=300):
    """Run `sheen` on two CPU processes that talk over loopback."""
    shared = {"WORLD_SIZE": "2", "LOCAL_WORLD_SIZE": "2", "OMP_NUM_THREADS": "1", "CUDA_VISIBLE_DEVICES": ""}
    shared |= {"MASTER_ADDR": "127.0.0.1", "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-c", _PROCESS, (Path(folder) / "meeting").as_uri(), *arguments]
        processes = [
            subprocess.Popen(command, cwd=folder, env=os.environ | shared | {"RANK": rank, "LOCAL_RANK": rank})
            for rank in "01"
        ]
        try:
            assert [process.wait(timeout) for process in processes] == [0, 0]
        finally:
            for process in processes:
                process.kill()
