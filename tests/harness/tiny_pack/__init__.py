"""Test-only nodes: loaders of small random models, and a way to get tensors back exactly."""

import sys
import uuid
from pathlib import Path

import folder_paths
import torch
from safetensors.torch import save_file

sys.path.append(str(Path(__file__).resolve().parents[2]))

from harness import tiny_models

OPTIONS = {
    "seed": ("INT", {"default": 0, "control_after_generate": False}),
    "dtype": (["default", *tiny_models.DTYPES],),
    "full_size": ("BOOLEAN", {"default": False}),
}


class TinyNode:
    CATEGORY = "testing"
    FUNCTION = "run"


class TinyCheckpoint(TinyNode):
    RETURN_TYPES = ("MODEL", "CLIP", "VAE")

    @classmethod
    def INPUT_TYPES(cls):  # noqa: N802
        return {"required": {}, "optional": OPTIONS | {"kind": (list(tiny_models.KINDS),)}}

    def run(self, dtype="default", **options):
        return tiny_models.checkpoint(dtype=None if dtype == "default" else dtype, **options)


class TinyControlNet(TinyNode):
    RETURN_TYPES = ("CONTROL_NET",)

    @classmethod
    def INPUT_TYPES(cls):  # noqa: N802
        return {"required": {}, "optional": OPTIONS}

    def run(self, dtype="default", **options):
        return (tiny_models.controlnet(dtype=None if dtype == "default" else dtype, **options),)


class TinyKeep(TinyNode):
    """Keeps an IMAGE, MASK, LATENT or LORA_MODEL for `Result.value`."""

    RETURN_TYPES = ()
    OUTPUT_NODE = True

    @classmethod
    def INPUT_TYPES(cls):  # noqa: N802
        return {"required": {"value": ("*",)}}

    def run(self, value):
        named = value if isinstance(value, dict) else {"": value}
        path = Path(folder_paths.get_temp_directory()) / f"{uuid.uuid4().hex}.safetensors"
        path.parent.mkdir(exist_ok=True)
        save_file({key: item.contiguous().clone() for key, item in named.items() if torch.is_tensor(item)}, path)
        return {"ui": {"kept": [{"filename": path.name, "subfolder": "", "type": "temp"}]}}


NODE_CLASS_MAPPINGS = {node.__name__: node for node in (TinyCheckpoint, TinyControlNet, TinyKeep)}
