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


class TinyEncoders(TinyNode):
    """The CLIP and VAE for a full-size UNet. `memory_cap` makes PyTorch refuse more bytes than that on the GPU."""

    RETURN_TYPES = ("CLIP", "VAE")

    @classmethod
    def INPUT_TYPES(cls):  # noqa: N802
        return {"required": {"memory_cap": ("FLOAT", {"max": 1e12})}}

    def run(self, memory_cap):
        if memory_cap and torch.cuda.is_initialized():
            torch.cuda.set_per_process_memory_fraction(min(1.0, memory_cap / torch.cuda.mem_get_info()[1]))
        return tiny_models.clip(full_size=True), tiny_models.vae(full_size=True)


class TinyPeakMemory(TinyNode):
    RETURN_TYPES = ()
    OUTPUT_NODE = True

    @classmethod
    def INPUT_TYPES(cls):  # noqa: N802
        return {"required": {"after": ("*",)}}

    def run(self, after):
        return {"ui": {"bytes": [torch.cuda.max_memory_reserved() if torch.cuda.is_initialized() else 0]}}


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


NODE_CLASS_MAPPINGS = {node.__name__: node for node in TinyNode.__subclasses__()}
