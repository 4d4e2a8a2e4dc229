"""What the methods need from whatever holds the model."""

from collections.abc import Iterable
from typing import Any, NamedTuple, Protocol

import torch
from torch import Tensor

from ..imaging.types import Picture
from ..support.digest import digest
from .conditioning import Prompt
from .schedule import Schedule
from .unet import UNet

PRECISIONS = {"fp16": torch.float16, "bf16": torch.bfloat16, "fp32": torch.float32}


class Posterior(NamedTuple):
    """The VAE's distribution of a picture's scaled latent: (1, 4, height / 8, width / 8), in fp32."""

    mean: Tensor
    deviation: Tensor


class Backend(Protocol):
    unet: UNet
    schedule: Schedule

    def fits(self, text: str) -> bool:
        """Whether the text encoders read all of it."""

    def encode_prompt(self, text: str) -> Prompt:
        """`text` is literal: it has no weights or embeddings."""

    def encode(self, picture: Picture) -> Posterior:
        """On the UNet's device, and the same however the picture lies in memory."""

    def decode(self, latent: Tensor) -> Picture: ...

    def make_room(self, wanted: int, needed: int) -> int:
        """Make the UNet ready, and return the bytes that are then free.

        Idle models leave until the `wanted` bytes are free; the UNet's own weights leave only for the `needed` ones.
        Encoding and decoding may displace the UNet, so call this after them.
        """

    def contents(self) -> Iterable[Any]:
        """Every weight and setting that the results depend on."""


def choose_dtype(precision: str, device: torch.device, held: torch.dtype) -> torch.dtype:
    """`auto` computes as the model is `held`, except on a CPU: in bf16 if it has the instructions, else in fp32."""
    if precision in PRECISIONS:
        if precision == "bf16" and device.type == "cuda" and not torch.cuda.is_bf16_supported(False):
            return torch.float16
        return PRECISIONS[precision]
    if device.type != "cpu":
        return held
    capabilities: Any = getattr(torch.cpu, "get_capabilities", dict)()
    return torch.bfloat16 if any(capabilities.get(name) for name in ("avx512_bf16", "amx_bf16")) else torch.float32


def model_key(backend: Backend) -> str:
    return digest(backend.contents(), backend.schedule, str(backend.unet.dtype))
