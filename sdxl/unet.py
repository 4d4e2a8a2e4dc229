"""SDXL's UNet as a function of borrowed weights.

The back end's modules are only read: nothing is hooked, injected or copied, so nothing can be left behind.
Layers go by their names in the original (ComfyUI) UNet.
"""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property, partial

import torch
import torch.nn.functional as F
from torch import Tensor

from ..support.errors import SheenError
from .blocks import BLOCKS
from .conditioning import Conditioning, Prompt, frequencies, joined, on_device, pooled_with_size, sinusoid
from .ops import Layer, Weights, convolve, doubling_kernel, group_norm, linear
from .recompute import Allowance
from .transformer import Attention, Observer, Transformer

_STAGES = 9
_DOWNSAMPLING = (3, 6)
_UPSAMPLING = {index: f"output_blocks.{index}.2.conv" for index in (2, 5)}
_SHIFT = ".emb_layers.1"


class UNet:
    def __init__(
        self, layers: Mapping[str, Layer], heads: Mapping[int, int], device: torch.device, dtype: torch.dtype
    ) -> None:
        check_layout(layers)
        self.layers, self.device, self.dtype = layers, device, dtype
        self.blocks = {block.number: Transformer(block, layers, heads[block.number]) for block in BLOCKS}
        self._block_at = {block.comfy: block.number for block in BLOCKS}
        self._shifts = {name.removesuffix(_SHIFT): layer for name, layer in layers.items() if name.endswith(_SHIFT)}
        self._doubling: dict[int, Weights] = {}
        self._all_shifts: Layer | None = None

    def hold_resident(self) -> int:
        """Keep hold of the weights that are at hand as they lie. Returns the bytes of those that are not."""
        missing = 0
        for layer in self.layers.values():
            weights = layer.fetch()
            if isinstance(weights[0], torch.nn.Parameter):
                layer.held = weights
            else:
                missing += weights[0].nbytes
        return missing

    def hold_all(self) -> None:
        """Also keep the weights that had to be cast or moved, and faster forms of some."""
        for layer in self.layers.values():
            layer.held = layer.load()
        self._doubling = {index: doubling_kernel(self.layers[name]) for index, name in _UPSAMPLING.items()}
        weights, biases = zip(*(layer.load() for layer in self._shifts.values()), strict=True)
        weight, bias = torch.cat(weights).detach(), torch.cat(biases).detach()
        self._all_shifts = Layer(weight.shape, lambda: (weight, bias))

    def release(self) -> None:
        """The back end may then move its weights."""
        self._doubling, self._all_shifts = {}, None
        for layer in self.layers.values():
            layer.held = None

    @property
    def parameter_count(self) -> int:
        return sum(math.prod(layer.shape) for layer in self.layers.values())

    def condition(self, timesteps: Tensor | int, prompts: Sequence[Prompt], cells: Sequence[int]) -> Conditioning:
        """For latents of this height and width, at one timestep for all or one for each."""
        steps = timesteps if isinstance(timesteps, Tensor) else on_device([timesteps], self.device)
        time = self._embed("time_embed", sinusoid(steps, self._frequencies))
        time = F.silu(time + joined([self._label(prompt, tuple(cells)) for prompt in prompts]))
        if self._all_shifts:
            shifts = linear(time, self._all_shifts).split([layer.shape[0] for layer in self._shifts.values()], 1)
        else:
            shifts = tuple(linear(time, layer) for layer in self._shifts.values())
        return Conditioning({name: s[:, :, None, None] for name, s in zip(self._shifts, shifts, strict=True)}, prompts)

    def __call__(
        self,
        latents: Tensor,
        conditioning: Conditioning,
        adapted: Mapping[int, Sequence[Attention]] | None = None,
        allowance: Allowance | None = None,
        observe: Observer | None = None,
    ) -> Tensor:
        """The predicted noise, in fp32. Blocks that are not `adapted` are the base model's."""
        allowance = allowance or Allowance()

        def residual(name: str, x: Tensor) -> Tensor:
            kept = 2 * x.nbytes * (1 + self.layers[f"{name}.in_layers.2"].shape[0] / x.shape[1])
            return allowance.run(partial(self._residual, name), x, conditioning.shifts[name], kept=int(kept))

        def stage(name: str, x: Tensor) -> Tensor:
            x = residual(f"{name}.0", x)
            if (number := self._block_at.get(name)) is None:
                return x
            block = self.blocks[number]
            attention = (adapted or {}).get(number) or block.plain_attention(conditioning.of_block(number), self.dtype)
            return block(x, attention, allowance, observe)

        x = convolve(latents.to(self.dtype), self.layers["input_blocks.0.0"])
        skips = [x]
        for index in range(1, _STAGES):
            name = f"input_blocks.{index}"
            x = convolve(x, self.layers[f"{name}.0.op"], stride=2) if index in _DOWNSAMPLING else stage(name, x)
            skips.append(x)
        x = residual("middle_block.2", stage("middle_block", x))
        for index in range(_STAGES):
            x = stage(f"output_blocks.{index}", torch.cat([x, skips.pop()], 1))
            if index in _UPSAMPLING:
                x = self._upsample(index, x, skips[-1].shape[-2:])
        return convolve(F.silu(group_norm(x, self.layers["out.0"])), self.layers["out.2"]).float().contiguous()

    @cached_property
    def _frequencies(self) -> Tensor:
        return frequencies(self.layers["time_embed.0"].shape[1], self.device)

    def _embed(self, name: str, x: Tensor) -> Tensor:
        return linear(F.silu(linear(x.to(self.dtype), self.layers[f"{name}.0"])), self.layers[f"{name}.2"])

    def _label(self, prompt: Prompt, cells: tuple[int, ...]) -> Tensor:
        if cells not in prompt.derived:
            prompt.derived[cells] = self._embed("label_emb.0", pooled_with_size(prompt, cells)[None])
        return prompt.derived[cells]

    def _residual(self, name: str, x: Tensor, shift: Tensor) -> Tensor:
        layers = self.layers
        h = convolve(F.silu(group_norm(x, layers[f"{name}.in_layers.0"])), layers[f"{name}.in_layers.2"]).add_(shift)
        h = convolve(F.silu(group_norm(h, layers[f"{name}.out_layers.0"])), layers[f"{name}.out_layers.3"])
        skip = layers.get(f"{name}.skip_connection")
        return h.add_(convolve(x, skip) if skip else x)

    def _upsample(self, index: int, x: Tensor, size: Sequence[int]) -> Tensor:
        if self._doubling and tuple(size) == (2 * x.shape[2], 2 * x.shape[3]):
            return F.conv_transpose2d(x, *self._doubling[index], stride=2, padding=1)
        return convolve(F.interpolate(x, size), self.layers[_UPSAMPLING[index]])


def check_layout(layers: Mapping[str, Layer]) -> None:
    attention = {name.removesuffix(".proj_in") for name in layers if name.endswith(".proj_in")}
    if attention != {block.path for block in BLOCKS} or "label_emb.0.0" not in layers:
        raise SheenError("This is not an SDXL base model: it does not have SDXL's 11 attention blocks.")
    if layers["input_blocks.0.0"].shape[1] != layers["out.2"].shape[0]:
        raise SheenError("This is an inpainting or editing model, which takes extra channels. Use a plain SDXL model.")
