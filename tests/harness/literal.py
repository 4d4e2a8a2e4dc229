"""EmoLoRA as a competent user would write it on diffusers and peft: every pass of the paper, one at a time.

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


class Example(NamedTuple):
    styled: torch.Tensor
    plain: torch.Tensor
    des: Text
    emb: Text


class Literal:
    def __init__(self, unet, rank, style_blocks=(2, 3, 7, 8), checkpointing=False):
        self.unet = unet.requires_grad_(False)
        unet.add_adapter(LoraConfig(r=rank, lora_alpha=rank, target_modules=["to_q", "to_k", "to_v", "to_out.0"]))
        self.whole = {name: p for name, p in unet.named_parameters() if "lora_" in name}
        for parameter in self.whole.values():
            parameter.data = parameter.data.float()
        self.style_names = tuple(BLOCKS[number - 1] + "." for number in style_blocks)
        self.style = {name: p for name, p in self.whole.items() if name.startswith(self.style_names)}
        self.optimizer = torch.optim.Adam(self.whole.values(), lr=1e-4)
        self.noiser = DDPMScheduler(**SCHEDULER)
        self.dtype, self.device = unet.conv_in.weight.dtype, unet.device
        if checkpointing:
            unet.enable_gradient_checkpointing()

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

    def noisy(self, latent, noise, t):
        return self.noiser.add_noise(latent, noise, torch.tensor([t]))

    def content_update(self, examples, t, noise):
        self.train_only(self.whole)
        return self._denoise([(e.plain, e.des, None) for e in examples], t, noise)

    def style_update(self, examples, t, noise):
        self.train_only(self.style)
        return self._denoise([(e.styled, e.des, e.emb) for e in examples], t, noise)

    def _denoise(self, terms, t, noise):
        total = 0.0
        for weight, (latent, *texts) in zip((1.0, 0.1), terms, strict=False):
            loss = weight * F.mse_loss(self.eps(self.noisy(latent, noise, t), t, *texts), noise)
            loss.backward()
            total += loss.item()
        return total

    def contrastive_update(self, examples, t, noise):
        zs = [self.noisy(e.plain, noise, t) for e in examples]
        with self.base_model():
            bases = [(self.eps(z, t, e.des), self.eps(z, t, e.des, e.emb)) for z, e in zip(zs, examples, strict=True)]
        self.train_only(self.style)
        parts = []
        for z, example, (base_des, base_emb) in zip(zs, examples, bases, strict=True):
            d = self.eps(z, t, example.des) - base_des
            e = self.eps(z, t, example.des, example.emb) - base_emb
            parts += [d.flatten(), (e - d).flatten()]
        d_ref, s_ref, d_gen, s_gen = parts

        def term(a, b):
            return torch.exp(a @ b / (a.norm() * b.norm()))

        loss = -torch.log(term(s_ref, s_gen) / (term(s_ref, d_gen) + term(d_ref, s_gen)))
        (0.001 * loss).backward()
        return loss.item()

    def step(self):
        self.optimizer.step()
        self.optimizer.zero_grad()

    def iteration(self, examples, draws):
        """Stage 1 with one example, stage 2 with two. `draws` gives a timestep and noise for each update."""
        updates = [self.content_update, self.style_update, self.contrastive_update][: len(examples) + 1]
        for update, draw in zip(updates, draws, strict=False):
            update(examples, *draw)
            self.step()

    @torch.no_grad()
    def features(self, z, text, steps, only=None):
        """ReNoise inversion, then denoising. By step, block and layer: the self-attention outputs.

        `only` limits both runs to that many steps, for timing.
        """
        ddim = DDIMScheduler(**SCHEDULER, clip_sample=False, set_alpha_to_one=False)
        ddim.set_timesteps(steps)
        timesteps, alphas = ddim.timesteps.tolist()[:only], ddim.alphas_cumprod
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

    def similarity_by_step(self, first, second, text, steps, only=None):
        def cosine(a, b):
            return F.cosine_similarity(a.float(), b.float(), dim=-1).mean().item()

        with self.base_model():
            runs = zip(self.features(first, text, steps, only), self.features(second, text, steps, only), strict=True)
            rows = [[sum(map(cosine, a, b)) / len(a) for a, b in zip(*seen, strict=True)] for seen in runs]
        return torch.tensor(rows).T

    @torch.no_grad()
    def sample(self, noise, text, negative, steps, only=None):
        euler = EulerDiscreteScheduler(**SCHEDULER)
        euler.set_timesteps(steps)
        both = Text(*(torch.cat(pair) for pair in zip(negative, text, strict=True)))
        z = noise * euler.init_noise_sigma
        for t in euler.timesteps[:only]:
            unwanted, wanted = self.eps(euler.scale_model_input(torch.cat([z, z]), t), t, both).chunk(2)
            z = euler.step(unwanted + 7 * (wanted - unwanted), t, z).prev_sample
        return z
