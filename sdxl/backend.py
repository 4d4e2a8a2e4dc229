"""What the methods need from whatever holds the model."""

from collections.abc import Iterable
from typing import Any, Protocol

import torch
from torch import Tensor

from ..imaging.types import Picture
from ..support.errors import SheenError
from .conditioning import MAX_PROMPT_TOKENS, Prompt
from .schedule import Schedule
from .unet import UNet

PRECISIONS = {"fp16": torch.float16, "bf16": torch.bfloat16, "fp32": torch.float32}


class Backend(Protocol):
    unet: UNet
    schedule: Schedule

    def encode_prompt(self, text: str) -> Prompt:
        """`text` is literal: it has no weights or embeddings."""

    def encode(self, picture: Picture) -> Tensor:
        """The scaled latent, (1, 4, height / 8, width / 8), in fp32 on the UNet's device."""

    def decode(self, latent: Tensor) -> Picture: ...

    def make_room(self, working_bytes: int) -> int:
        """Make the UNet ready, with `working_bytes` to spare if possible, and return the bytes that are free.

        Any of the three methods above may displace the UNet, so call this after them.
        """

    def contents(self) -> Iterable[Any]:
        """Every weight and setting that the results depend on."""


def choose_dtype(precision: str, device: torch.device, held: torch.dtype) -> torch.dtype:
    """`auto` computes as the model is `held`, except that a CPU with bf16 instructions uses them."""
    if precision in PRECISIONS:
        if precision == "bf16" and device.type == "cuda" and not torch.cuda.is_bf16_supported(False):
            return torch.float16
        return PRECISIONS[precision]
    if device.type != "cpu":
        return held
    capabilities: Any = getattr(torch.cpu, "get_capabilities", dict)()
    native = any(capabilities.get(name) for name in ("avx512_bf16", "amx_bf16"))
    return torch.bfloat16 if native or held == torch.bfloat16 else torch.float32


def prompt_too_long(text: str) -> SheenError:
    return SheenError(f"The prompt {text[:60]!r}… is longer than SDXL's {MAX_PROMPT_TOKENS} tokens. Shorten it.")
