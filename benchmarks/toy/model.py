"""Pretraining the small model, and the trainer's back end on it."""

import random
import sys
from pathlib import Path

import torch
from diffusers import DDPMScheduler
from harness import tiny_diffusers
from harness.literal import SCHEDULER
from safetensors.torch import load_file, save_file
from sheen.backends.diffusers import borrow_unet, free_memory
from sheen.sdxl.backend import Posterior, choose_dtype
from sheen.sdxl.conditioning import Prompt
from sheen.sdxl.schedule import Schedule
from sheen.support.files import atomic_write
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from . import world

STEPS, BATCH, SEED = 4000, 32, 0
POOLED = 8
CPU = torch.device("cpu")
DTYPE = choose_dtype("auto", CPU, torch.float32)
ALPHAS = DDPMScheduler(**SCHEDULER).alphas_cumprod


def build():
    torch.manual_seed(SEED)
    return tiny_diffusers.unet(depths=(1, 1), context=world.TEXT_WIDTH, pooled=POOLED)


def pretrain():
    unet, source = build(), random.Random(SEED)
    average = AveragedModel(unet, multi_avg_fn=get_ema_multi_avg_fn(0.99))
    optimizer = torch.optim.AdamW(unet.parameters(), betas=(0.9, 0.99), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 2e-3, STEPS, pct_start=0.05, cycle_momentum=False)
    size = torch.tensor([[world.PIXELS, world.PIXELS, 0, 0, world.PIXELS, world.PIXELS]] * BATCH)
    added = {"text_embeds": torch.zeros(BATCH, POOLED), "time_ids": size}
    for step in range(STEPS):
        latents, captions = zip(*(world.example(source) for _ in range(BATCH)), strict=True)
        clean, context = torch.stack(latents), torch.stack([world.embed(caption) for caption in captions])
        # Noisy timesteps get more draws and more weight: they are where the caption matters.
        timesteps, noise = (torch.rand(BATCH) ** 0.7 * 1000).long(), torch.randn_like(clean)
        alpha = ALPHAS[timesteps].view(-1, 1, 1, 1)
        noisy = alpha.sqrt() * clean + (1 - alpha).sqrt() * noise
        narrow = torch.autocast("cpu", torch.bfloat16, enabled=torch.bfloat16 == DTYPE)
        with narrow, sdpa_kernel(SDPBackend.MATH):  # the fastest at this size
            predicted = unet(noisy, timesteps, context, added_cond_kwargs=added).sample
        loss = ((predicted - noise).square() / alpha.clamp_min(0.03)).mean()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(unet.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
        average.update_parameters(unet)
        if step % 100 == 0:
            print(f"pretraining step {step} of {STEPS}: loss {loss.item():.3f}", file=sys.stderr, flush=True)
    return {name: weight.contiguous() for name, weight in average.module.state_dict().items()}


def pretrained(cache: Path):
    path = cache / f"toy-{STEPS}-{BATCH}-{SEED}.safetensors"
    if not path.exists():
        weights = pretrain()
        with atomic_write(path) as scratch:
            save_file(weights, scratch)
    unet = build()
    unet.load_state_dict(load_file(path))
    return unet.requires_grad_(False)


class ToyBackend:
    """The pooled vector is zero, so all text goes through cross-attention."""

    def __init__(self, model, dtype):
        self.model = torch.nn.Module.to(model, dtype)
        self.unet = borrow_unet(model, CPU)
        self.schedule = Schedule(ALPHAS.tolist())

    def fits(self, text):
        return True

    def encode_prompt(self, text):
        return Prompt(world.embed(text), torch.zeros(POOLED))

    def encode(self, picture):
        mean = world.encode(picture)[None]
        return Posterior(mean, torch.zeros_like(mean))

    def decode(self, latent):
        return world.decode(latent[0])

    def make_room(self, wanted, needed):
        return free_memory(CPU)

    def contents(self):
        return [self.model.state_dict()]
