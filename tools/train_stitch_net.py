"""Train the network of imaging/stitch_net.py, and replace its weights.

python tools/train_stitch_net.py [--photos FOLDER] [--steps N]

It learns from pieces that the pack draws, and from the photos of FOLDER. Its labels.csv has the columns file, fill and
outline; a fill that is none of the nine means no embroidery. masks/NAME.png is white on the embroidery.
"""

import argparse
import csv
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from sheen.embroidery.style import FILLS, OUTLINES
from sheen.imaging.files import read_picture
from sheen.imaging.filters import to_bytes
from sheen.imaging.geometry import resize, shrink
from sheen.imaging.stitch_net import HEADS, WEIGHTS, StitchNet, measure
from stitch_net.crops import Crops
from stitch_net.pieces import Piece, sample_pieces, sewn_piece
from torch.nn import functional as F

PIECES, BATCH = 1080, 24
LOSS_WEIGHTS = {
    "sewn": 3,
    "fill": 1,
    "outline": 0.8,
    "around": 0.15,
    "pixels_per_mm": 1.5,
    "outline_mm": 0.5,
    "stitch_mm": 0.7,
}


def read_photos(folder):
    for row in csv.DictReader((folder / "labels.csv").read_text(encoding="utf-8").splitlines()):
        picture = shrink(read_picture(folder / row["file"])[0], 1200)
        truth, mask = {}, np.zeros(picture.shape[:2], np.float32)
        if row["fill"] in FILLS:
            mask = resize(read_picture(folder / "masks" / f"{Path(row['file']).stem}.png")[0][..., 0], picture.shape)
            truth = {"fill": FILLS.index(row["fill"])}
            truth |= {"outline": OUTLINES.index(row["outline"])} if row["outline"] in OUTLINES else {}
        yield Piece(to_bytes(np.dstack([picture, mask])), truth, has_ground=True)


def losses(maps, truth):
    """Each trait is judged at every sewn place, and by its mean over a crop. An outline is judged along the rim."""
    sewn = truth["sewn"][:, None]
    rim = sewn * F.max_pool2d(1 - sewn, 5, 1, 2)
    found = {"sewn": F.binary_cross_entropy_with_logits(maps["sewn"], sewn)}
    for name in list(HEADS)[1:]:
        where, known = rim if name.startswith("outline") else sewn, ~truth[name].isnan()
        where, values, wanted = where[known], maps[name][known], truth[name][known]
        mean = (values * where).sum((2, 3), keepdim=True) / (where.sum((2, 3), keepdim=True) + 1e-3)
        trust = (where.sum((1, 2, 3)) / 30).clamp(max=1)
        everywhere = (_error(values, wanted) * where[:, 0]).sum((1, 2)) / (where.sum((1, 2, 3)) + 1e-3)
        found[name] = (trust * (everywhere + _error(mean, wanted)[:, 0, 0])).sum() / (2 * trust.sum() + 1)
    return found


def _error(values, wanted):
    wanted = wanted[:, None, None].expand(-1, *values.shape[2:])
    if values.shape[1] == 1:
        return F.smooth_l1_loss(values[:, 0], wanted.log(), reduction="none", beta=0.1)
    return F.cross_entropy(values, wanted.long(), reduction="none", label_smoothing=0.05)


class Muon(torch.optim.Optimizer):
    """Momentum made orthogonal, which learns textures several times sooner than Adam. PyTorch's takes no kernels."""

    def __init__(self, kernels, lr):
        super().__init__(kernels, {"lr": lr})

    @torch.no_grad()
    def step(self):
        (group,) = self.param_groups
        for kernel in group["params"]:
            momentum = self.state[kernel].setdefault("momentum", torch.zeros_like(kernel)).mul_(0.9).add_(kernel.grad)
            step = (kernel.grad + 0.9 * momentum).flatten(1)
            step /= step.norm() + 1e-7
            for _ in range(4):
                square = step @ step.T
                step = 3.4445 * step + (2.0315 * square @ square - 4.775 * square) @ step
            kernel.mul_(1 - 0.03 * group["lr"]).sub_(step.view(kernel.shape), alpha=group["lr"])


def train(crops, steps, output, start=None):
    net = StitchNet().to(memory_format=torch.channels_last)
    if start:
        net.load_state_dict(load_file(start))
    kernels, rest = (
        [item for item in net.parameters() if (item.shape[2:] == (3, 3)) == is_kernel] for is_kernel in (1, 0)
    )
    optimizers = Muon(kernels, 0.025), torch.optim.AdamW(rest, 3e-3)
    schedules = [torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0.01, steps) for optimizer in optimizers]
    recent = []
    for step in range(1, steps + 1):
        pictures, truth = crops.batch(BATCH)
        inputs = measure(pictures)
        with torch.autocast("cpu", enabled=torch.cpu._is_avx512_bf16_supported()):
            maps = net(*inputs)
        parts = losses(maps, truth)
        sum(LOSS_WEIGHTS[name] * loss for name, loss in parts.items()).backward()
        for part in (*optimizers, *schedules):
            part.step()
        net.zero_grad()
        recent.append([loss.item() for loss in parts.values()])
        if step % 200 == 0 or step == steps:
            print(
                step, *(f"{name} {loss:.3f}" for name, loss in zip(parts, np.mean(recent, 0), strict=True)), flush=True
            )
            save_file(
                {
                    key: value.to(torch.half if value.ndim == 4 else value.dtype).contiguous()
                    for key, value in net.state_dict().items()
                },
                output,
            )
            recent.clear()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--photos", type=Path)
    parser.add_argument("--steps", type=int, default=12_000)
    parser.add_argument("--start", type=Path, help="Weights to go on from.")
    options = parser.parse_args()
    torch.manual_seed(0)
    photos = 2 * sample_pieces() + list(read_photos(options.photos) if options.photos else [])
    train(Crops(list(map(sewn_piece, range(PIECES))), photos, 0), options.steps, WEIGHTS, options.start)


if __name__ == "__main__":
    main()
