"""The training job's units of work, as the plain loop and as Sheen do them, on one set of full-size weights."""

import platform
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import NamedTuple

import psutil
import torch
import torch.nn.functional as F
from harness import tiny_diffusers
from harness.literal import Example, Literal, Text
from sheen.backends.diffusers import borrow_unet
from sheen.imaging.samples import sample_reference
from sheen.lora_train.config import TrainConfig
from sheen.lora_train.generation import generate
from sheen.lora_train.pairs import EncodedPair, make_pair
from sheen.lora_train.similarity import Inversion, Probe
from sheen.lora_train.store import Store
from sheen.lora_train.trainer import BANK_DRAWS, Trainer
from sheen.lora_train.training import Training
from sheen.sdxl.backend import PRECISIONS
from sheen.sdxl.blocks import ALL_BLOCKS, EMBROIDERY_BLOCKS
from sheen.sdxl.conditioning import Conditioning, Prompt
from sheen.sdxl.memory import MemoryPlan
from sheen.sdxl.schedule import Schedule
from sheen.support.progress import Progress

PAPER = TrainConfig()
RANKED_PICTURES = 10 + 5 + 2
"""The candidates, the finalists' designs and the reference pair."""


class Unit(NamedTuple):
    run: Callable[[], object]
    counts: dict[str, float]
    """How often each part of the job does this."""


def hardware(device):
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    name = getattr(torch.cpu, "get_capabilities", dict)().get("cpu_name") or platform.processor()
    return f"{name}, {torch.get_num_threads()} threads"


def full_size_models(device, precision):
    with torch.device("meta"):
        unet = tiny_diffusers.unet(**tiny_diffusers.FULL_SIZE)
    unet = torch.nn.Module.to(unet, PRECISIONS[precision]).to_empty(device=device).requires_grad_(False)
    pool = torch.randn(2**25, generator=torch.Generator().manual_seed(0)).to(device, unet.dtype)
    for index, (name, weight) in enumerate(unet.named_parameters()):
        noise = pool[997 * index :][: weight.numel()].view_as(weight)
        torch.mul(noise, weight[0].numel() ** -0.5 if weight.ndim > 1 else 0.1, out=weight)
        if weight.ndim == 1 and name.endswith("weight"):
            weight += 1
    backend = RandomBackend(unet, device)  # before peft wraps the layers
    literal = Literal(unet, PAPER.rank)
    backend.schedule = Schedule(literal.noiser.alphas_cumprod.tolist())
    return literal, backend


class RandomBackend:
    """The real UNet's shape, with random prompts and a pooling in place of the VAE."""

    def __init__(self, unet, device):
        self.unet, self._prompts = borrow_unet(unet, device), {}

    def encode_prompt(self, text):
        if text not in self._prompts:
            self._prompts[text] = Prompt(*(torch.randn(shape, device=self.unet.device) for shape in ((77, 2048), 1280)))
        return self._prompts[text]

    def encode(self, picture):
        return F.avg_pool2d(torch.from_numpy(picture).movedim(-1, 0)[None, [0, 1, 2, 0]], 8).to(self.unet.device)

    def decode(self, latent):
        return F.interpolate(latent[:, :3].sigmoid(), scale_factor=8)[0].movedim(0, -1).contiguous().cpu().numpy()

    def make_room(self, working_bytes):
        if self.unet.device.type == "cuda":
            torch.cuda.empty_cache()
            return torch.cuda.mem_get_info()[0]
        return psutil.virtual_memory().available

    def contents(self):
        return []


def latent(resolution, device, rows=1):
    return torch.randn(rows, 4, resolution // 8, resolution // 8, device=device)


class Plain:
    def __init__(self, literal, resolution, checkpointing):
        self.literal, self.checkpointing = literal, checkpointing
        self.latent = partial(latent, resolution, literal.device)
        texts = [
            Text(*(torch.randn(s).to(literal.device, literal.dtype) for s in ((1, 77, 2048), (1, 1280))))
            for _ in range(4)
        ]
        self.examples = [Example(self.latent(), self.latent(), *texts[i : i + 2]) for i in (0, 2)]
        for name, parameter in literal.whole.items():
            if "lora_B" in name:  # as after stage 1: the contrastive loss needs a LoRA that does something
                parameter.data.normal_(std=0.01)

    def iteration(self, pairs):
        unet = self.literal.unet
        (unet.enable_gradient_checkpointing if self.checkpointing else unet.disable_gradient_checkpointing)()
        self.literal.iteration(self.examples[:pairs], [(500, self.latent()) for _ in range(3)])

    def units(self):
        units = {
            "stage 1 iteration": Unit(partial(self.iteration, 1), {"stage 1": PAPER.stage1_steps}),
            "stage 2 iteration": Unit(partial(self.iteration, 2), {"stage 2": PAPER.stage2_steps}),
        }
        if self.checkpointing:
            text, steps = self.examples[0].des, PAPER.inversion_steps
            compare = partial(self.literal.similarity_by_step, self.latent(), self.latent(), text, steps, only=1)
            sample = partial(self.literal.sample, self.latent(), text, text, PAPER.sampling_steps, only=1)
            units["comparison step"] = Unit(
                compare, {"analysis": steps, "complementary data": steps * RANKED_PICTURES / 2}
            )
            units["sampling step"] = Unit(sample, {"complementary data": PAPER.candidates * PAPER.sampling_steps})
        return units


class Sheen:
    def __init__(self, backend, resolution, schedule):
        self.backend, self.config = backend, replace(PAPER, resolution=resolution, schedule=schedule)
        self.latent = partial(latent, resolution, backend.unet.device)
        self.pairs = [
            EncodedPair(self.latent(), self.latent(), *map(backend.encode_prompt, texts)) for texts in ("ab", "cd")
        ]
        self.one_sampling_step = replace(self.config, sampling_steps=1)
        self.trainer, self.steps = Trainer(backend, self.config, EMBROIDERY_BLOCKS), count()
        for _, _, up in self.trainer.adapter.matrices():
            up.normal_(std=0.01)

    def memory(self):
        return MemoryPlan(self.backend, (self.config.resolution // 8) ** 2)

    def stage1(self):
        self.trainer.iterate(self.memory(), next(self.steps), self.pairs[:1])

    def stage2(self):
        """Always the same step, so in the fast schedule the base predictions are banked by the warm-up."""
        self.trainer.iterate(self.memory(), 0, self.pairs[:1], self.pairs[1:])

    def fill_bank(self):
        prompts = [pair.plain_prompt for pair in self.pairs]
        both = [*prompts, *(pair.styled_prompt for pair in self.pairs)]
        self.backend.unet(self.latent(2), 500, Conditioning(prompts, both, EMBROIDERY_BLOCKS))

    def compare(self):
        """One compared pass on a pair. Other passes of an inversion do the same or less for each picture."""
        probe = Probe(self.backend, self.memory(), self.pairs[0].plain_prompt, ALL_BLOCKS, lambda passes: None)
        probe.predict(self.latent(2), 500, compare=True)

    def sample(self):
        lora = self.trainer.adapter.weights(EMBROIDERY_BLOCKS)
        generate(self.backend, lora, ["a", "b"], self.one_sampling_step, Progress())

    def units(self):
        comparisons = {
            "analysis": Inversion.for_analysis(self.config).passes,
            "complementary data": Inversion.for_ranking(self.config).passes * RANKED_PICTURES / 2,
        }
        units = {
            "stage 1 iteration": Unit(self.stage1, {"stage 1": PAPER.stage1_steps}),
            "stage 2 iteration": Unit(self.stage2, {"stage 2": PAPER.stage2_steps}),
            "comparison step": Unit(self.compare, comparisons),
            "sampling step": Unit(self.sample, {"complementary data": PAPER.candidates * PAPER.sampling_steps / 2}),
        }
        if not self.config.literal:
            units["stage 2 bank"] = Unit(self.fill_bank, {"stage 2": BANK_DRAWS})
        return units

    def whole_job(self):
        """The trainer itself, block analysis and checkpoints included."""
        del self.trainer
        pair = make_pair(sample_reference(self.config.resolution), None, "patch", self.config)
        torch.cuda.reset_peak_memory_stats()
        with tempfile.TemporaryDirectory() as folder:
            start, store = time.perf_counter(), Store(Path(folder), Path(folder))
            Training(self.backend, [pair], replace(self.config, blocks="auto"), store, Progress()).run()
            return {"seconds": time.perf_counter() - start, "peak_gb": torch.cuda.max_memory_allocated() / 1e9}
