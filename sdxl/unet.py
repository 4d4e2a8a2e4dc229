"""SDXL's UNet as a function of borrowed weights.

The back end's modules are only read: nothing is hooked, injected or copied, so nothing can be left behind.
Layers go by their names in the original (ComfyUI) UNet.
"""

from collections.abc import Mapping
from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor

from ..support.errors import SheenError
from .blocks import BLOCKS
from .conditioning import Conditioning, pooled_with_size, sinusoid
from .ops import Layer, convolve, group_norm, linear
from .recompute import Allowance
from .transformer import BlockLora, Observer, Transformer

_STAGES = 9
_DOWNSAMPLING = (3, 6)
_UPSAMPLING = (2, 5)


class UNet:
    def __init__(
        self, layers: Mapping[str, Layer], heads: Mapping[int, int], device: torch.device, dtype: torch.dtype
    ) -> None:
        check_layout(layers)
        self.layers, self.device, self.dtype = layers, device, dtype
        self.blocks = {block.number: Transformer(block, layers, heads[block.number]) for block in BLOCKS}
        self._block_at = {block.comfy: block.number for block in BLOCKS}

    def __call__(
        self,
        latents: Tensor,
        timestep: int,
        conditioning: Conditioning,
        lora: Mapping[int, BlockLora] | None = None,
        allowance: Allowance | None = None,
        observe: Observer | None = None,
    ) -> Tensor:
        """The predicted noise, in fp32."""
        allowance = allowance or Allowance()
        time = self._time(latents, timestep, conditioning)

        def residual(name: str, x: Tensor) -> Tensor:
            kept = 2 * x.nbytes * (1 + self.layers[f"{name}.in_layers.2"].shape[0] / x.shape[1])
            return allowance.run(partial(self._residual, name), x, _repeat(time, len(x)), kept=int(kept))

        def stage(name: str, x: Tensor) -> Tensor:
            x = residual(f"{name}.0", x)
            if (number := self._block_at.get(name)) is None:
                return x
            prompts = conditioning.of_block(number)
            x = _repeat(x, len(prompts))
            prompts = list(prompts) * (len(x) // len(prompts))
            return self.blocks[number](x, prompts, (lora or {}).get(number), allowance, observe)

        x = convolve(latents.to(self.dtype), self.layers["input_blocks.0.0"])
        skips = [x]
        for index in range(1, _STAGES):
            name = f"input_blocks.{index}"
            x = convolve(x, self.layers[f"{name}.0.op"], stride=2) if index in _DOWNSAMPLING else stage(name, x)
            skips.append(x)
        x = residual("middle_block.2", stage("middle_block", x))
        for index in range(_STAGES):
            name = f"output_blocks.{index}"
            x = stage(name, torch.cat([x, _repeat(skips.pop(), len(x))], 1))
            if index in _UPSAMPLING:
                x = convolve(F.interpolate(x, skips[-1].shape[-2:]), self.layers[f"{name}.2.conv"])
        return convolve(F.silu(group_norm(x, self.layers["out.0"])), self.layers["out.2"]).float().contiguous()

    def _time(self, latents: Tensor, timestep: int, conditioning: Conditioning) -> Tensor:
        def embed(name: str, x: Tensor) -> Tensor:
            return linear(F.silu(linear(x.to(self.dtype), self.layers[f"{name}.0"])), self.layers[f"{name}.2"])

        step = sinusoid(torch.full((1,), timestep, device=self.device), self.layers["time_embed.0"].shape[1])
        return F.silu(embed("time_embed", step) + embed("label_emb.0", pooled_with_size(conditioning.prompts, latents)))

    def _residual(self, name: str, x: Tensor, time: Tensor) -> Tensor:
        layers = self.layers
        h = convolve(F.silu(group_norm(x, layers[f"{name}.in_layers.0"])), layers[f"{name}.in_layers.2"])
        h = h + linear(time, layers[f"{name}.emb_layers.1"])[:, :, None, None]
        h = convolve(F.silu(group_norm(h, layers[f"{name}.out_layers.0"])), layers[f"{name}.out_layers.3"])
        skip = layers.get(f"{name}.skip_connection")
        return h + (convolve(x, skip) if skip else x)


def _repeat(batch: Tensor, size: int) -> Tensor:
    return batch if size <= len(batch) else torch.cat([batch] * (size // len(batch)))


def check_layout(layers: Mapping[str, Layer]) -> None:
    attention = {name.removesuffix(".proj_in") for name in layers if name.endswith(".proj_in")}
    if attention != {block.path for block in BLOCKS} or "label_emb.0.0" not in layers:
        raise SheenError("This is not an SDXL base model: it does not have SDXL's 11 attention blocks.")
    if layers["input_blocks.0.0"].shape[1] != layers["out.2"].shape[0]:
        raise SheenError("This is an inpainting or editing model, which takes extra channels. Use a plain SDXL model.")
