"""The many spellings of a LoRA's keys, brought to one: kohya's, with the original UNet's block names."""

import functools
import json
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import torch

from ..sdxl.blocks import BLOCKS
from ..sdxl.names import unet_modules
from ..support.errors import SheenError

Parts: TypeAlias = dict[str, torch.Tensor]
"""One layer's tensors by their kohya endings: `lora_down.weight`, `alpha`, `hada_w1_a`…"""

UNET = "lora_unet_"
PEFT_METADATA_KEY = "lora_adapter_metadata"

_KEY = re.compile(
    r"(?P<layer>.+?)(?:"
    r"(?:\.lora_|[._]lora\.|\.lora_linear_layer\.)(?P<factor>down|up|mid|A|B)(?:\.[^.]+(?=\.weight))?(?:\.weight)?"
    r"|\.(?P<magnitude>lora_magnitude_vector)(?:\..+)?"
    r"|\.(?P<part>alpha|dora_scale|diff|diff_b|[wb]_norm|oft_blocks|rescale|[ab][12]\.weight|(?:hada|lokr)_\w+))"
)
_FACTORS = {"A": "down", "B": "up"}
_UNET_PREFIX = re.compile(r"^(?:(?:base_model|model|module|orig_mod|diffusion_model|unet|lora|lycoris)_+)*")
_TEXT_LAYER = re.compile(
    r"(?:(?P<second>te2|text_encoder_2|text_encoders_clip_g_transformer)"
    r"|te1?|text_encoder|text_encoders_clip_l_transformer)_(?:base_model_model_)?(?:text_model_)?"
    r"(?:(?P<inner>encoder_layers_\d+_\w+|embeddings_\w+|final_layer_norm)|text_projection)"
)


@dataclass(frozen=True)
class Lora:
    layers: dict[str, Parts]
    """By kohya name: `lora_unet_input_blocks_5_1_…`, `lora_te1_…` or `lora_te2_…`."""
    extras: list[str] = field(default_factory=list)
    """Keys that belong to no layer, such as bundled embeddings."""
    peft_doras: set[str] = field(default_factory=set)
    """DoRA layers whose magnitudes are those of the updated weight. ComfyUI divides by the base weight's."""


def normalize(tensors: Mapping[str, torch.Tensor], metadata: Mapping[str, str] | None = None) -> Lora:
    """Group an SDXL LoRA's tensors by layer. A LoRA of another architecture is an error."""
    lora = Lora({})
    peft_config = _peft_config(metadata or {})
    for key, tensor in tensors.items():
        match = _KEY.fullmatch(key)
        if match is None:
            lora.extras.append(key)
            continue
        parts, part = lora.layers.setdefault(_sdxl_layer(match["layer"]), {}), _part(match)
        if part in parts:
            raise SheenError(f"This file holds {key} twice, in two spellings or for two adapters. Save one adapter.")
        # peft lays a DoRA's magnitudes along another axis than kohya does.
        parts[part] = tensor.reshape(-1, *[1] * max(tensor.ndim - 1, 1)) if match["magnitude"] else tensor
        if match["magnitude"]:
            lora.peft_doras.add(_sdxl_layer(match["layer"]))
        if part == "lora_down.weight" and peft_config and f"{match['layer']}.alpha" not in tensors:
            parts |= _peft_alpha(peft_config, match["layer"], rank=len(tensor))
    _check_understood(lora)
    return lora


def flatten(layers: Mapping[str, Parts]) -> dict[str, torch.Tensor]:
    """Layers as the tensors of a kohya file."""
    return {f"{name}.{part}": tensor for name, parts in layers.items() for part, tensor in parts.items()}


def kohya_name(module: str) -> str | None:
    """Our name for a module in any spelling (`unet.mid_block.attentions.0.proj_in`), or None if SDXL has no such."""
    name = _UNET_PREFIX.sub("", module.replace(".", "_").lstrip("_"))
    if text := _TEXT_LAYER.fullmatch(name):
        inner = f"text_model_{text['inner']}" if text["inner"] else "text_projection"
        return f"lora_te{2 if text['second'] else 1}_{inner}"
    name = name.replace("_processor_", "_").replace("class_embedding", "add_embedding")
    return _unet_names().get(f"{name}_0" if name.endswith("to_out") else name)


def block_of(name: str) -> int | None:
    """The number of the attention block that holds a layer, if any does."""
    return next((number for prefix, number in _BLOCK_PREFIXES if name.startswith(prefix)), None)


_BLOCK_PREFIXES = [(f"{UNET}{block.path.replace('.', '_')}_", block.number) for block in BLOCKS]


def _sdxl_layer(module: str) -> str:
    name = kohya_name(module)
    if name is None:
        raise SheenError(f"This is not an SDXL LoRA: it changes {module}, a layer that SDXL does not have.")
    return name


def _part(match: re.Match[str]) -> str:
    if match["factor"]:
        return f"lora_{_FACTORS.get(match['factor'], match['factor'])}.weight"
    return match["part"] or "dora_scale"


def _check_understood(lora: Lora) -> None:
    if not lora.layers:
        found = f"its keys look like {lora.extras[0]}" if lora.extras else "it is empty"
        raise SheenError(f"Nothing in this file matches a LoRA layer: {found}.")
    for key in lora.extras:  # leaving out a piece of a layer would apply half of it
        if any(kohya_name(key.rsplit(".", depth)[0]) for depth in (1, 2, 3)):
            raise SheenError(f"{key} is a kind of LoRA weight that Sheen cannot apply.")


def _peft_config(metadata: Mapping[str, str]) -> dict[str, Any]:
    try:
        return dict(json.loads(metadata.get(PEFT_METADATA_KEY, "{}")))
    except (ValueError, TypeError) as error:
        raise SheenError(f"This LoRA's {PEFT_METADATA_KEY}, which holds its alpha, is damaged: {error}") from error


def _peft_alpha(config: Mapping[str, Any], module: str, rank: int) -> Parts:
    """diffusers keeps alpha in the file's metadata, under each model's name, and not among the tensors."""
    model = module.partition(".")[0]
    own = {key.removeprefix(f"{model}."): value for key, value in config.items()}
    patterns = own.get("alpha_pattern") or {}
    alpha = next((value for end, value in patterns.items() if f".{module}".endswith(f".{end}")), own.get("lora_alpha"))
    if alpha is None:
        return {}
    return {"alpha": torch.tensor(alpha * (math.sqrt(rank) if own.get("use_rslora") else 1.0))}


@functools.cache
def _unet_names() -> dict[str, str]:
    """Every module of SDXL's UNet, under both its names, with underscores for dots."""
    pairs = [(ours.replace(".", "_"), theirs.replace(".", "_")) for ours, theirs in unet_modules()]
    return {name: UNET + original for original, diffusers in pairs for name in (original, diffusers)}
