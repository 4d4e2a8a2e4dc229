"""Between the host's tensors and the pack's pictures."""

import json
from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
import torch

from ..imaging.geometry import pad
from ..imaging.masks import combine_transparency
from ..imaging.types import Mask, Picture
from ..support.errors import SheenError

A = TypeVar("A")
B = TypeVar("B")


def to_pictures(image: torch.Tensor) -> list[Picture]:
    return list(to_rgb(image).cpu().numpy())


def to_rgb(image: torch.Tensor) -> torch.Tensor:
    """An IMAGE batch with three channels in fp32, on its own device. An alpha channel is composited on white."""
    batch = image.detach().float()
    if batch.shape[-1] == 4:
        batch = torch.lerp(batch.new_ones(()), batch[..., :3], batch[..., 3:])
    return batch.expand(-1, -1, -1, 3).contiguous()


def to_masks(mask: torch.Tensor | None) -> list[Mask | None]:
    """A MASK batch, with or without its batch axis; an unwired input is a batch of one None."""
    return [None] if mask is None else list(mask.detach().float().cpu().reshape(-1, *mask.shape[-2:]).numpy())


def with_transparency(image: torch.Tensor, mask: torch.Tensor | None) -> list[tuple[Picture, Mask | None]]:
    """Each picture's own colours and its transparency, from the mask and from a fourth channel."""
    alphas = to_masks(1 - image[..., 3] if image.shape[-1] == 4 else None)
    own = paired(to_pictures(image[..., :3]), alphas, "image", "its alpha")
    return [
        (picture, combine_transparency(alpha, wired, picture.shape))
        for (picture, alpha), wired in paired(own, to_masks(mask), "image", "mask")
    ]


def to_tensor(pictures: Sequence[Picture] | Sequence[Mask]) -> torch.Tensor:
    """Pictures of one size as an IMAGE batch, or masks as a MASK batch."""
    return torch.from_numpy(np.stack(pictures).astype(np.float32, copy=False))


def to_batch(pictures: Sequence[Picture] | Sequence[Mask], fill: float = 1.0) -> torch.Tensor:
    """Pictures or masks of different sizes, centred on the largest."""
    shape = tuple(np.max([picture.shape[:2] for picture in pictures], axis=0))
    return to_tensor([pad(picture, shape, fill) for picture in pictures])


def paired(first: Sequence[A], second: Sequence[B], first_name: str, second_name: str) -> list[tuple[A, B]]:
    """Pair two batches in order; a batch of one serves every item of the other."""
    if len(first) != len(second) and 1 not in (len(first), len(second)):
        raise SheenError(
            f"Got {len(first)} pictures in {first_name} and {len(second)} in {second_name}. "
            "Give the same number of each, or one to use for all."
        )
    return [(first[i % len(first)], second[i % len(second)]) for i in range(max(len(first), len(second)))]


def to_report(content: Any) -> str:
    return json.dumps(content, indent=1, ensure_ascii=False, allow_nan=False)
