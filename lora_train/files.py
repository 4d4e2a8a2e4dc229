"""LoRA files: kohya-style safetensors with Sheen's metadata."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file

from ..sdxl.blocks import format_blocks, parse_blocks
from ..support.errors import SheenError
from ..support.files import atomic_write, stems
from .presets import TRIGGER

Tensors: TypeAlias = dict[str, torch.Tensor]
Metadata: TypeAlias = dict[str, str]

FORMAT_VERSION = 1
FORMAT_KEY = "sheen.format_version"
STYLE_BLOCKS_KEY = "sheen.style_blocks"
MAX_LORA_BYTES = 8 * 2**30


def read_lora(path: Path) -> tuple[Tensors, Metadata]:
    try:
        if path.stat().st_size > MAX_LORA_BYTES:
            raise SheenError(f"{path.name} is larger than the {MAX_LORA_BYTES >> 30} GiB limit for a LoRA.")
        with safe_open(path, "pt") as file:
            # Copies release the memory map, which would lock the file on Windows.
            return {key: file.get_tensor(key).clone() for key in file.keys()}, file.metadata() or {}  # noqa: SIM118
    except (OSError, SafetensorError) as error:
        raise SheenError(f"Cannot read {path.name} as a safetensors file: {error}") from error


def read_metadata(path: Path) -> Metadata:
    """The metadata of a file, or none if it is not a whole safetensors file."""
    try:
        with safe_open(path, "pt") as file:
            return file.metadata() or {}
    except (OSError, SafetensorError):
        return {}


def write_lora(path: Path, tensors: Mapping[str, torch.Tensor], metadata: Mapping[str, str]) -> None:
    with atomic_write(path) as scratch:
        try:
            save_file({key: tensor.contiguous() for key, tensor in tensors.items()}, scratch, dict(metadata))
        except SafetensorError as error:
            raise OSError(str(error)) from error


def free_path(folder: Path, name: str) -> Path:
    """The first numbered file name that is not taken."""
    return folder / f"{next(stems(folder, name, ['.safetensors']))}.safetensors"


def style_blocks(metadata: Mapping[str, str]) -> tuple[int, ...] | None:
    text = metadata.get(STYLE_BLOCKS_KEY)
    return tuple(parse_blocks(text).blocks) if text else None


def describe(blocks: tuple[int, ...], rank: int, settings: Mapping[str, Any]) -> Metadata:
    """Metadata for a trained LoRA. The `ss_` and `modelspec.` keys are what LoRA browsers show."""
    return {
        FORMAT_KEY: str(FORMAT_VERSION),
        STYLE_BLOCKS_KEY: format_blocks(blocks),
        "sheen.trigger_words": TRIGGER,
        "sheen.settings": json.dumps(settings),
        "modelspec.architecture": "stable-diffusion-xl-v1-base/lora",
        "modelspec.trigger_phrase": TRIGGER,
        "ss_base_model_version": "sdxl_base_v1-0",
        "ss_network_module": "networks.lora",
        "ss_network_dim": str(rank),
        "ss_network_alpha": str(rank),
    }
