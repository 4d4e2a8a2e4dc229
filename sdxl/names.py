"""The modules of SDXL's UNet under their original (ComfyUI) and their diffusers names."""

from collections.abc import Iterator

from .blocks import BLOCKS

_SINGLE_MODULES = {
    "time_embed.0": "time_embedding.linear_1",
    "time_embed.2": "time_embedding.linear_2",
    "label_emb.0.0": "add_embedding.linear_1",
    "label_emb.0.2": "add_embedding.linear_2",
    "input_blocks.0.0": "conv_in",
    "input_blocks.3.0.op": "down_blocks.0.downsamplers.0.conv",
    "input_blocks.6.0.op": "down_blocks.1.downsamplers.0.conv",
    "output_blocks.2.2.conv": "up_blocks.0.upsamplers.0.conv",
    "output_blocks.5.2.conv": "up_blocks.1.upsamplers.0.conv",
    "out.0": "conv_norm_out",
    "out.2": "conv_out",
}
_RESNETS = (
    {f"input_blocks.{3 * level + i + 1}.0": f"down_blocks.{level}.resnets.{i}" for level in range(3) for i in range(2)}
    | {f"middle_block.{2 * i}": f"mid_block.resnets.{i}" for i in range(2)}
    | {f"output_blocks.{3 * level + i}.0": f"up_blocks.{level}.resnets.{i}" for level in range(3) for i in range(3)}
)
_RESNET_MODULES = {
    "in_layers.0": "norm1",
    "in_layers.2": "conv1",
    "emb_layers.1": "time_emb_proj",
    "out_layers.0": "norm2",
    "out_layers.3": "conv2",
    "skip_connection": "conv_shortcut",
}
_TRANSFORMER_MODULES = ["norm1", "norm2", "norm3", "ff.net.0.proj", "ff.net.2"] + [
    f"attn{number}.to_{projection}" for number in (1, 2) for projection in ("q", "k", "v", "out.0")
]
_DEPTH = 10


def unet_modules() -> Iterator[tuple[str, str]]:
    yield from _SINGLE_MODULES.items()
    for original, diffusers in _RESNETS.items():
        yield from ((f"{original}.{ours}", f"{diffusers}.{theirs}") for ours, theirs in _RESNET_MODULES.items())
    inner = [f"transformer_blocks.{depth}.{module}" for depth in range(_DEPTH) for module in _TRANSFORMER_MODULES]
    for block in BLOCKS:
        for module in ("norm", "proj_in", "proj_out", *inner):
            yield f"{block.path}.{module}", f"{block.diffusers}.{module}"
