"""A back end that needs only a UNet, and one whose full-size UNet has shapes but no data."""

import weakref
from collections import Counter
from contextlib import contextmanager
from unittest.mock import patch

import torch
import torch.nn.functional as F
from diffusers import DDPMScheduler
from sheen.backends.diffusers import borrow_unet, free_memory
from sheen.lora_train.pairs import EncodedPair
from sheen.sdxl.backend import Posterior
from sheen.sdxl.conditioning import Prompt
from sheen.sdxl.schedule import Schedule
from torch._subclasses import FakeTensorMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from . import tiny_diffusers
from .literal import SCHEDULER

SCHEDULE = Schedule(DDPMScheduler(**SCHEDULER).alphas_cumprod.tolist())
SET_ASIDE = 1e9
"""Of a card's memory, for the GPU's context and the host's own reserve."""


class StandInBackend:
    """Random prompts, and a pooling in place of the VAE."""

    schedule = SCHEDULE

    def __init__(self, unet):
        self.unet = unet

    def fits(self, text):
        return True

    def encode_prompt(self, text):
        layers = self.unet.layers
        context = layers["middle_block.1.transformer_blocks.0.attn2.to_k"].shape[1]
        shapes = (77, context), layers["label_emb.0.0"].shape[1] - 6 * 256
        return Prompt(*(torch.randn(shape, device=self.unet.device) for shape in shapes))

    def encode(self, picture):
        mean = F.avg_pool2d(torch.from_numpy(picture).movedim(-1, 0)[None, [0, 1, 2, 0]], 8).to(self.unet.device)
        return Posterior(mean, torch.full_like(mean, 1e-3))

    def decode(self, latent):
        return F.interpolate(latent[:, :3].sigmoid(), scale_factor=8)[0].movedim(0, -1).contiguous().cpu().numpy()

    def make_room(self, wanted, needed):
        return free_memory(self.unet.device)

    def contents(self):
        return []


def random_pair(backend, side, subject):
    mean = torch.randn(2, 4, side, side, device=backend.unet.device)
    prompts = map(backend.encode_prompt, (subject, f"{subject} in [emb] style"))
    return EncodedPair(Posterior(mean, torch.full_like(mean, 1e-3)), *prompts)


class Tally(TorchDispatchMode):
    """Counts the bytes of live tensors, and the operations that do work: all but views and allocations."""

    def __init__(self):
        super().__init__()
        self.live = self.peak = 0
        self.operations = Counter()
        self._seen = weakref.WeakSet()

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        name = function.overloadpacket.__name__
        if function.namespace == "aten" and not (function.is_view or "empty" in name or name == "_unsafe_view"):
            self.operations[name] += 1
        if name == "_local_scalar_dense":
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


@contextmanager
def dry_run(card_bytes):
    """A back end on SDXL's shapes in fp16, which plans as on a card of this size, and the tally of what it does."""
    with torch.device("meta"):
        model = torch.nn.Module.to(tiny_diffusers.unet(**tiny_diffusers.FULL_SIZE), torch.float16)
    with FakeTensorMode(), Tally() as tally:
        for module in model.modules():
            for name, weight in module.named_parameters(recurse=False):
                setattr(module, name, torch.nn.Parameter(torch.empty(weight.shape, dtype=weight.dtype), False))
        backend = StandInBackend(borrow_unet(model, torch.device("cpu")))
        backend.make_room = lambda wanted, needed: card_bytes - SET_ASIDE - tally.live
        as_on_a_gpu = patch("sheen.sdxl.workspace.is_launch_bound", return_value=True)
        with as_on_a_gpu, patch("sheen.sdxl.ops._pieces", return_value=1):
            yield backend, tally
