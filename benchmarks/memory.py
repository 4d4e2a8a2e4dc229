"""Peak device memory of the training at 1024 px in fp16, estimated by counting live tensors. Needs no GPU.

The real trainer runs on tensors that have shapes but no data. The count leaves out what a GPU adds: its context,
the kernels' workspaces and the allocator's fragmentation.
"""

import argparse
import sys
import weakref
from pathlib import Path

import torch
from torch._subclasses import FakeTensorMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

from contenders import RandomBackend, Sheen
from harness import tiny_diffusers
from sheen.lora_train.generation import generate
from sheen.lora_train.similarity import Probe
from sheen.lora_train.tasks import SUBJECTS
from sheen.sdxl.blocks import EMBROIDERY_BLOCKS
from sheen.sdxl.schedule import Schedule
from sheen.support.progress import Progress

SET_ASIDE = 1e9
"""For the GPU's context and the host's own reserve."""


class LiveBytes(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.live = self.peak = 0
        self._seen = weakref.WeakSet()

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        if function is torch.ops.aten._local_scalar_dense.default:
            return True if args[0].dtype == torch.bool else 1.0  # there is no data to read
        result = function(*args, **(kwargs or {}))
        for storage in (leaf.untyped_storage() for leaf in tree_leaves(result) if isinstance(leaf, torch.Tensor)):
            if storage not in self._seen:
                self._seen.add(storage)
                self._add(storage.nbytes())
                weakref.finalize(storage, self._add, -storage.nbytes())
        return result

    def _add(self, size):
        self.live += size
        self.peak = max(self.peak, self.live)


def peaks(card_bytes, resolution):
    with torch.device("meta"):
        model = torch.nn.Module.to(tiny_diffusers.unet(**tiny_diffusers.FULL_SIZE), torch.float16)
    with FakeTensorMode(), LiveBytes() as count:
        for module in model.modules():
            for name, weight in module.named_parameters(recurse=False):
                module._parameters[name] = torch.empty(weight.shape, dtype=weight.dtype)
        backend = RandomBackend(model, torch.device("cpu"))
        backend.schedule = Schedule([0.5] * 1000)
        backend.make_room = lambda wanted: card_bytes - SET_ASIDE - count.live
        job, found = Sheen(backend, resolution, "fast"), {}
        prompt, lora = backend.encode_prompt(""), job.trainer.adapter.weights(EMBROIDERY_BLOCKS)
        parts = {
            "stage 1": job.stage1,
            "generation": lambda: generate(backend, lora, SUBJECTS, job.one_sampling_step, Progress()),
            "ranking": lambda: Probe(backend, job.memory(), prompt, EMBROIDERY_BLOCKS, id).predict(
                job.latent(11), 500, compare=True
            ),
            "stage 2": job.stage2,
        }
        for name, part in parts.items():
            count.peak = 0
            part()
            found[name] = count.peak / 1e9
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cards", type=float, nargs="+", default=[10, 12, 24], help="Their memory in GB")
    parser.add_argument("--resolution", type=int, default=1024)
    options = parser.parse_args()
    for card in options.cards:
        found = peaks(card * 1e9, options.resolution)
        print(f"{card:g} GB card:", ", ".join(f"{part} {peak:.1f} GB" for part, peak in found.items()), flush=True)


if __name__ == "__main__":
    main()
