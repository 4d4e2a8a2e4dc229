"""The authors' released trainer, written from its description on diffusers and peft: every pass that it makes.

It shares no code with the pack. The tests compare against it, and the benchmark times it.
"""

from contextlib import contextmanager
from typing import NamedTuple

import torch
import torch.nn.functional as F
from diffusers import DDIMScheduler, DDPMScheduler, EulerDiscreteScheduler
from peft import LoraConfig

BLOCKS = [
    *(f"down_blocks.{level}.attentions.{index}" for level in (1, 2) for index in (0, 1)),
    "mid_block.attentions.0",
    *(f"up_blocks.{level}.attentions.{index}" for level in (0, 1) for index in (0, 1, 2)),
]
SCHEDULER = {
    "beta_start": 0.00085,
    "beta_end": 0.012,
    "beta_schedule": "scaled_linear",
    "steps_offset": 1,
    "timestep_spacing": "leading",
}


class Text(NamedTuple):
    context: torch.Tensor
    pooled: torch.Tensor


def together(texts):
    return Text(*map(torch.cat, zip(*texts, strict=True)))


class Example(NamedTuple):
    """A pair as one iteration sees it: its latents, its prompts, and the one timestep and noise of all its updates."""

    styled: torch.Tensor
    plain: torch.Tensor
    des: Text
    emb: Text
    t: int
    noise: torch.Tensor


class Literal:
    def __init__(self, unet, rank, style_blocks=(2, 3, 7, 8)):
        self.unet = unet.requires_grad_(False)
        layers = ["to_q", "to_k", "to_v", "to_out.0"]
        unet.add_adapter(LoraConfig(r=rank, lora_alpha=rank, init_lora_weights="gaussian", target_modules=layers))
        self.whole = {name: p for name, p in unet.named_parameters() if "lora_" in name}
        for parameter in self.whole.values():
            parameter.data = parameter.data.float()
        self.style_names = tuple(BLOCKS[number - 1] + "." for number in style_blocks)
        self.style = {name: p for name, p in self.whole.items() if name.startswith(self.style_names)}
        self.optimizer = torch.optim.AdamW(self.whole.values(), lr=1e-4, betas=(0.9, 0.999), weight_decay=0.01)
        self.noiser = DDPMScheduler(**SCHEDULER)
        self.dtype, self.device = unet.conv_in.weight.dtype, unet.device
        self.scale = 2.0**16 if self.dtype == torch.float16 else 1.0  # a GradScaler's first

    def train_only(self, parameters):
        for name, parameter in self.whole.items():
            parameter.requires_grad_(name in parameters)

    @contextmanager
    def base_model(self):
        self.unet.disable_adapters()
        try:
            with torch.no_grad():
                yield
        finally:
            self.unet.enable_adapters()

    def eps(self, z, t, text, style_text=None):
        """`style_text` replaces the prompt in the style blocks."""

        def swap(module, args, kwargs):
            return args, kwargs | {"encoder_hidden_states": style_text.context}

        blocks = [self.unet.get_submodule(name[:-1]) for name in self.style_names] if style_text else []
        hooks = [block.register_forward_pre_hook(swap, with_kwargs=True) for block in blocks]
        height, width = 8 * z.shape[2], 8 * z.shape[3]
        size = torch.tensor([[height, width, 0, 0, height, width]] * len(z), device=self.device)
        added = {"text_embeds": text.pooled, "time_ids": size}
        with torch.autocast(self.device.type, self.dtype, enabled=self.dtype != torch.float32):
            predicted = self.unet(z.to(self.dtype), t, text.context, added_cond_kwargs=added).sample
        for hook in hooks:
            hook.remove()
        return predicted.float()

    def predict(self, examples, half, routed):
        """On both pairs' noised `half` at once, with the styled prompts in the style blocks if `routed`."""
        t, noise = torch.tensor([e.t for e in examples]), torch.cat([e.noise for e in examples])
        z = self.noiser.add_noise(torch.cat([getattr(e, half) for e in examples]), noise, t)
        des, emb = (together([getattr(e, name) for e in examples]) for name in ("des", "emb"))
        return self.eps(z, t.to(self.device), des, emb if routed else None)

    def content_update(self, examples):
        self.train_only(self.whole)
        return self._denoise(examples, self.predict(examples, "plain", False))

    def style_update(self, examples):
        self.train_only(self.style)
        return self._denoise(examples, self.predict(examples, "styled", True))

    def _denoise(self, examples, predicted):
        terms = zip((1.0, 0.1), predicted, examples, strict=False)
        loss = sum(weight * F.mse_loss(eps, example.noise[0]) for weight, eps, example in terms)
        (self.scale * loss).backward()
        return loss.item()

    def contrastive_update(self, examples):
        with torch.no_grad():
            self.unet.set_adapters("default", 0.0)
            base_des, base_emb = (self.predict(examples, "plain", routed) for routed in (False, True))
            self.unet.set_adapters("default", 1.0)
            d = self.predict(examples, "plain", False) - base_des
        self.train_only(self.style)
        e = self.predict(examples, "plain", True) - base_emb
        (d_ref, d_gen), (s_ref, s_gen) = d.flatten(1), (e - d).flatten(1)

        def term(a, b):
            return torch.exp(a @ b / (a.norm() * b.norm()))

        loss = -torch.log(term(s_ref, s_gen) / torch.stack([term(s_ref, d_gen), term(d_ref, s_gen)]).mean())
        (self.scale * 0.0001 * loss).backward()
        return loss.item()

    def step(self):
        if self.scale != 1:
            for parameter in self.whole.values():
                if parameter.grad is not None:
                    parameter.grad /= self.scale
        self.optimizer.step()
        self.optimizer.zero_grad()

    def iteration(self, examples):
        """Stage 1 with one example, stage 2 with two. Returns the losses."""
        losses = {}
        for name in ("content", "style", "contrastive")[: len(examples) + 1]:
            losses[name] = getattr(self, f"{name}_update")(examples)
            self.step()
        return losses

    @torch.no_grad()
    def features(self, z, text, steps):
        """The paper's ReNoise inversion, then denoising. By step, block and layer: the self-attention outputs."""
        ddim = DDIMScheduler(**SCHEDULER, clip_sample=False, set_alpha_to_one=False)
        ddim.set_timesteps(steps)
        timesteps, alphas = ddim.timesteps.tolist(), ddim.alphas_cumprod
        for t in reversed(timesteps):
            now, before = alphas[t], alphas[max(t - 1000 // steps, 0)]
            estimate = z
            for _ in range(2):
                eps = self.eps(estimate, t, text)
                estimate = (now / before).sqrt() * (z - (1 - before).sqrt() * eps) + (1 - now).sqrt() * eps
            z = estimate
        for t in timesteps:
            seen = [[] for _ in BLOCKS]
            hooks = [
                layer.attn1.register_forward_hook(lambda module, args, output, into=into: into.append(output[0]))
                for name, into in zip(BLOCKS, seen, strict=True)
                for layer in self.unet.get_submodule(name).transformer_blocks
            ]
            z = ddim.step(self.eps(z, t, text), t, z).prev_sample
            for hook in hooks:
                hook.remove()
            yield seen

    def similarity_by_step(self, first, second, text, steps):
        def cosine(a, b):
            return F.cosine_similarity(a.float(), b.float(), dim=-1).mean().item()

        with self.base_model():
            runs = zip(self.features(first, text, steps), self.features(second, text, steps), strict=True)
            rows = [[sum(map(cosine, a, b)) / len(a) for a, b in zip(*seen, strict=True)] for seen in runs]
        return torch.tensor(rows).T

    @torch.no_grad()
    def sample(self, noise, text, negative, steps, guidance=7, start=None, only=None):
        """From noise, or image to image at strength 1. `only` limits the steps, for timing."""
        euler = EulerDiscreteScheduler(**SCHEDULER)
        euler.set_timesteps(steps)
        both = together([negative, text])
        z = noise * euler.init_noise_sigma if start is None else euler.add_noise(start, noise, euler.timesteps[:1])
        for t in euler.timesteps[:only]:
            unwanted, wanted = self.eps(euler.scale_model_input(torch.cat([z, z]), t), t, both).chunk(2)
            z = euler.step(unwanted + guidance * (wanted - unwanted), t, z).prev_sample
        return z
