"""The training job's units of work, as the released trainer and as Sheen do them, on one set of full-size weights."""

import platform
import random
import tempfile
import time
from collections.abc import Callable
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import NamedTuple

import torch
from harness import tiny_diffusers
from harness.literal import Example, Literal, Text
from harness.stand_in import StandInBackend, random_pair
from sheen.backends.diffusers import borrow_unet
from sheen.imaging.samples import sample_reference
from sheen.lora_train.config import TrainConfig
from sheen.lora_train.pairs import make_pair
from sheen.lora_train.store import Store
from sheen.lora_train.trainer import BANK_DRAWS, Trainer
from sheen.lora_train.training import Training
from sheen.sdxl.blocks import EMBROIDERY_BLOCKS
from sheen.sdxl.workspace import Workspace
from sheen.support.progress import Progress

RECIPE = TrainConfig()
PICTURES = RECIPE.candidate_count
SAMPLING_STEPS = PICTURES * RECIPE.sampling_steps
"""Of the base model, and as many again with the LoRA."""


class Unit(NamedTuple):
    ready: Callable[[], object]
    """Gives a context whose value does the work once."""
    counts: dict[str, float]
    """How often each part of the job does the work."""
    setups: dict[str, float] = {}  # noqa: RUF012
    """How often it enters the context."""


def simple(work, counts):
    return Unit(partial(nullcontext, work), counts)


def hardware(device):
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    name = getattr(torch.cpu, "get_capabilities", dict)().get("cpu_name") or platform.processor()
    return f"{name}, {torch.get_num_threads()} threads"


def full_size_unet(device, dtype):
    with torch.device("meta"):
        unet = tiny_diffusers.unet(**tiny_diffusers.FULL_SIZE)
    unet = torch.nn.Module.to(unet, dtype).to_empty(device=device).requires_grad_(False)
    pool = torch.randn(2**25, generator=torch.Generator().manual_seed(0)).to(device, unet.dtype)
    for index, (name, weight) in enumerate(unet.named_parameters()):
        noise = pool[997 * index :][: weight.numel()].view_as(weight)
        torch.mul(noise, weight[0].numel() ** -0.5 if weight.ndim > 1 else 0.1, out=weight)
        if weight.ndim == 1 and name.endswith("weight"):
            weight += 1
    return unet


def full_size_models(device, dtype):
    unet = full_size_unet(device, dtype)
    backend = StandInBackend(borrow_unet(unet, device))  # before peft wraps the layers
    return Literal(unet, RECIPE.rank), backend


class Vae:
    """SDXL's, in the UNet's precision. Both contenders use the same, so it is timed once."""

    def __init__(self, resolution, device, dtype):
        self.model = torch.nn.Module.to(tiny_diffusers.vae(full_size=True), device, dtype).requires_grad_(False)
        self.pixels = torch.randn(1, 3, resolution, resolution).to(device, dtype)
        self.latent = torch.randn(1, 4, resolution // 8, resolution // 8).to(device, dtype)

    def units(self, stage1, stage2):
        """With this many encodes in the stages. Each picture takes two decodes and one encode."""
        encodes = {"stage 1": stage1, "complementary pictures": PICTURES, "stage 2": stage2}
        return {
            "VAE encode": simple(lambda: self.model.encode(self.pixels).latent_dist.sample(), encodes),
            "VAE decode": simple(lambda: self.model.decode(self.latent), {"complementary pictures": 2 * PICTURES}),
        }


class Released:
    def __init__(self, literal, vae):
        self.literal, self.vae = literal, vae
        self.latent = partial(torch.randn_like, vae.latent, dtype=torch.float32)
        shapes = (1, 77, 2048), (1, 1280)
        self.texts = [Text(*(torch.randn(s).to(literal.device, literal.dtype) for s in shapes)) for _ in range(4)]
        for name, parameter in literal.whole.items():
            if "lora_B" in name:  # as after stage 1: the contrastive loss needs a LoRA that does something
                parameter.data.normal_(std=0.01)

    def iteration(self, pairs):
        texts = [self.texts[:2], self.texts[2:]][:pairs]
        self.literal.iteration(
            [Example(self.latent(), self.latent(), *two, random.randrange(1000), self.latent()) for two in texts]
        )

    def sample(self, base):
        with self.literal.base_model() if base else nullcontext():
            self.literal.sample(self.latent(), *self.texts[:2], RECIPE.sampling_steps, only=1)

    def units(self):
        return self.vae.units(2 * RECIPE.stage1_steps, 4 * RECIPE.stage2_steps) | {
            "stage 1 iteration": simple(partial(self.iteration, 1), {"stage 1": RECIPE.stage1_steps}),
            "stage 2 iteration": simple(partial(self.iteration, 2), {"stage 2": RECIPE.stage2_steps}),
            "base sampling step": simple(partial(self.sample, True), {"complementary pictures": SAMPLING_STEPS}),
            "LoRA sampling step": simple(partial(self.sample, False), {"complementary pictures": SAMPLING_STEPS}),
        }


class Sheen:
    def __init__(self, backend, vae, resolution, schedule="fast", trainer=Trainer):
        self.backend, self.vae = backend, vae
        self.config = replace(RECIPE, resolution=resolution, schedule=schedule)
        self.pairs = [random_pair(backend, resolution // 8, subject) for subject in ("patch", "dog")]
        self.trainer, self.steps = trainer(backend, self.config, EMBROIDERY_BLOCKS), count()
        for _, _, up in self.trainer.adapter.matrices():
            up.normal_(std=0.01)
        self.trainer.adapter.refresh(changed=True)

    @contextmanager
    def iteration(self, pairs):
        """In stage 2 always the same step, so that the fast schedule has its base predictions from the first."""
        with self.trainer.workspace(self.pairs[0]) as workspace:
            steps = self.steps if pairs == 1 else iter(int, 1)
            yield lambda: self.trainer.iterate(workspace, next(steps), self.pairs[:1], self.pairs[1:pairs])

    @contextmanager
    def two_predictions(self, base):
        """A guided sampling step, or half of one draw's base predictions."""
        latents, prompts = self.pairs[0].halves.mean, [pair.plain_prompt for pair in self.pairs]
        with Workspace(self.backend, latents[0, 0].numel(), () if base else self.trainer.adapter.stacks) as workspace:
            yield lambda: workspace.predict(latents, self.backend.unet.condition(500, prompts, latents.shape[2:]))

    def units(self):
        pictures = "complementary pictures"
        base_steps = {pictures: SAMPLING_STEPS, "stage 2": 2 * BANK_DRAWS * self.config.takes_shortcuts}
        return self.vae.units(2, 2 + 2 * PICTURES) | {
            "stage 1 iteration": Unit(partial(self.iteration, 1), {"stage 1": RECIPE.stage1_steps}, {"stage 1": 1}),
            "stage 2 iteration": Unit(partial(self.iteration, 2), {"stage 2": RECIPE.stage2_steps}, {"stage 2": 1}),
            "base sampling step": Unit(partial(self.two_predictions, True), base_steps, {pictures: PICTURES}),
            "LoRA sampling step": Unit(
                partial(self.two_predictions, False), {pictures: SAMPLING_STEPS}, {pictures: PICTURES}
            ),
        }


def whole_job(backend, resolution):
    """Sheen's trainer itself with its checkpoints, on a GPU. The VAE is a stand-in."""
    config = replace(RECIPE, resolution=resolution)
    pair = make_pair(sample_reference(resolution), None, "patch", config)
    torch.cuda.reset_peak_memory_stats()
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        Training(backend, [pair], config, Store(Path(folder), Path(folder)), Progress()).run()
        return {"seconds": time.perf_counter() - start, "peak_gb": torch.cuda.max_memory_allocated() / 1e9}
