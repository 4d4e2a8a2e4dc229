"""A LoRA's chosen layers as patches on clones of the host's MODEL and CLIP."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import comfy.lora
import comfy.model_base
import comfy.utils
import torch
from comfy.weight_adapter import LoRAAdapter

from ...lora_train.files import MAX_LORA_BYTES, Metadata, Tensors, read_lora
from ...lora_train.keys import UNET, flatten, kohya_name
from ...lora_train.selection import LoadConfig, Selection, select
from ...support.errors import SheenError
from .lora_gate import Gate, Patches, add_gate

_PICKLE_SUFFIXES = (".pt", ".pt2", ".pth", ".ckpt", ".bin", ".pkl")


def read_any_lora(path: Path) -> tuple[Tensors, Metadata]:
    """Read a safetensors file, or an older pickled one through the host's reader, which runs no code from it."""
    if path.suffix.lower() not in _PICKLE_SUFFIXES or path.stat().st_size > MAX_LORA_BYTES:
        return read_lora(path)
    try:
        return {key: item for key, item in comfy.utils.load_torch_file(str(path)).items() if torch.is_tensor(item)}, {}
    except Exception as error:  # unpickling can raise anything
        raise SheenError(f"Cannot read {path.name}: it is damaged, or holds more than tensors.") from error


def apply_lora(
    model: Any,
    clip: Any,
    tensors: Tensors,
    metadata: Mapping[str, str],
    config: LoadConfig,
    region: torch.Tensor | None = None,
) -> tuple[Any, Any, dict[str, Any]]:
    """The MODEL and CLIP with the LoRA, and the report. Every layer is checked before any is applied."""
    if not isinstance(model.model, comfy.model_base.SDXL):
        raise SheenError(f"Choosing blocks needs an SDXL model, and this is {type(model.model.model_config).__name__}.")
    selection = select(tensors, metadata, config, text_encoder=clip is not None)
    unet_patches, text_patches = _patches(selection, model, clip)
    model = model.clone()
    if metadata:
        model.set_attachments("lora_metadata", dict(metadata))
    if config.is_gated or region is not None:
        add_gate(model, Gate(unet_patches, config.start_timestep, config.end_timestep, _one_region(region)))
    else:
        _add_patches(model, unet_patches)
    if text_patches:
        clip = clip.clone()
        _add_patches(clip, text_patches)
    return model, clip, selection.report | {"timesteps": [config.start_timestep, config.end_timestep]}


def _one_region(mask: torch.Tensor | None) -> torch.Tensor | None:
    if mask is None:
        return None
    masks = mask.float().reshape(-1, *mask.shape[-2:]).clamp(0, 1)
    if len(masks) > 1:
        raise SheenError(f"The region is a batch of {len(masks)} masks. Give one, and chain a loader for each.")
    if masks.max() < 0.01:
        raise SheenError("The region is empty. Paint where the LoRA should act, or unplug region.")
    return masks[0]


def _patches(selection: Selection, model: Any, clip: Any) -> tuple[Patches, Patches]:
    weights = model.model.diffusion_model.state_dict(prefix="diffusion_model.")
    if clip is not None:
        weights |= clip.cond_stage_model.state_dict()
    keys = {name: key for key in weights if key.endswith(".weight") and (name := _name_of(key))}
    selection.check_fit({name: weights[key].shape for name, key in keys.items()})
    unet: Patches = {}
    text: Patches = {}
    for name, parts in selection.layers.items():
        for key, patch in comfy.lora.load_lora(flatten({name: parts}), {name: keys[name]}).items():
            if key not in weights:
                raise SheenError(f"This LoRA was made for another model: it changes {key}, which this one lacks.")
            if name in selection.lora.peft_doras and isinstance(patch, LoRAAdapter):
                patch = _PeftDoRA(patch.loaded_keys, patch.weights)
            if strength := selection.weights[name]:
                (unet if name.startswith(UNET) else text)[key] = (strength, patch)
    return unet, text


class _PeftDoRA(LoRAAdapter):
    """Divides by the norm of the updated weight, where the host divides by that of the base weight."""

    def calculate_weight(self, weight: torch.Tensor, key: str, strength: float, *more: Any, **named: Any) -> Any:
        *factors, magnitude, reshape = self.weights
        plain = LoRAAdapter(self.loaded_keys, (*factors, None, reshape))
        updated = plain.calculate_weight(weight.to(torch.float32, copy=True), key, 1.0, *more, **named).flatten(1)
        updated *= magnitude.to(updated).reshape(-1, 1) / updated.norm(dim=1, keepdim=True)
        return weight.lerp_(updated.view_as(weight).to(weight.dtype), strength)


def _name_of(key: str) -> str | None:
    module = key.removesuffix(".weight")
    return kohya_name(module if module.startswith("diffusion_model.") else f"text_encoders.{module}")


def _add_patches(target: Any, patches: Patches) -> None:
    for strength in {strength for strength, _ in patches.values()}:
        target.add_patches({key: patch for key, (own, patch) in patches.items() if own == strength}, strength)
