"""Reading checkpoints and ControlNets."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open

from ...lora_train.presets import Preset
from ...sdxl.backend import choose_dtype
from ...support.errors import SheenError
from ...support.libraries import LazyModule

PACKAGES = "diffusers peft transformers accelerate"
diffusers = LazyModule("diffusers", PACKAGES)

# A single file marks these with a key, which diffusers does not read.
_OTHER_OBJECTIVES = {"v_pred", "ztsnr", "edm_mean", "edm_vpred.sigma_max"}


@dataclass(frozen=True)
class ControlNets:
    canny: str = "xinsir/controlnet-canny-sdxl-1.0"
    tile: str = "xinsir/controlnet-tile-sdxl-1.0"


def _is_single_file(source: str) -> bool:
    single = Path(source).suffix.lower() in (".safetensors", ".ckpt")
    if single and not Path(source).is_file():
        raise SheenError(f"There is no file {source}.")
    return single


def _load(kind: Any, source: str, dtype: torch.dtype, **options: Any) -> Any:
    """From a single file, a diffusers folder or a name on the Hugging Face hub."""
    load = kind.from_single_file if _is_single_file(source) else kind.from_pretrained
    try:
        return load(source, dtype=dtype, **options)
    except Exception as error:  # the hub client and each file format have errors of their own
        raise SheenError(f"Cannot load {source} as a {kind.__name__}: {error}") from error


def load_pipeline(checkpoint: str, device: torch.device, precision: str = "auto") -> Any:
    if _is_single_file(checkpoint) and _stored_keys(Path(checkpoint)) & _OTHER_OBJECTIVES:
        raise SheenError(f"{Path(checkpoint).name} is a v-prediction or EDM model. Use one that predicts noise.")
    dtype = choose_dtype(precision, device, torch.float16)
    return _load(diffusers.StableDiffusionXLPipeline, checkpoint, dtype, add_watermarker=False)


def _stored_keys(path: Path) -> set[str]:
    try:
        if path.suffix.lower() == ".safetensors":
            with safe_open(path, "pt") as file:
                return set(file.keys())
        stored = torch.load(path, "meta", weights_only=True)
        return set(stored.get("state_dict", stored))
    except Exception as error:  # each format has errors of its own
        raise SheenError(f"Cannot read {path} as a checkpoint: {error}") from error


def load_controlnets(sources: ControlNets, preset: Preset, dtype: torch.dtype) -> dict[str, Any]:
    """Only those that the preset uses."""
    wanted = {"canny": (sources.canny, preset.canny_strength), "tile": (sources.tile, preset.tile_strength)}
    return {name: _load(diffusers.ControlNetModel, source, dtype) for name, (source, on) in wanted.items() if on}
