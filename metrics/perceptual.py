"""Distances between VGG16's features: LPIPS and Gram distance."""

from collections.abc import Iterable, Iterator

import numpy as np
from einops import rearrange

from ..imaging.geometry import describe, shrink
from ..imaging.types import Picture
from ..support.errors import SheenError
from ..support.libraries import cv2
from .networks import Networks
from .tensors import Tensor, torch

BLUR_WIDTH = 15
PAPER_SIDE = 1024
_LAYERS = (3, 8, 15, 22, 29)  # relu1_2, 2_2, 3_3, 4_3 and 5_3
_SHORTEST_SIDE = 16
_IMAGENET_MEAN, _IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def without_texture(picture: Picture) -> Picture:
    """The paper's blur, at no more than the paper's size: on a larger picture it would leave the stitches."""
    return np.asarray(cv2.GaussianBlur(shrink(picture, PAPER_SIDE), (BLUR_WIDTH, BLUR_WIDTH), 0), np.float32)


def unit_features(networks: Networks, picture: Picture) -> Iterator[Tensor]:
    """Layer by layer, so that a comparison holds only one of the picture's at a time."""
    for features in _features(networks, shrink(picture, PAPER_SIDE)):
        yield features / torch.linalg.vector_norm(features, dim=1, keepdim=True).add_(1e-10)


def lpips(networks: Networks, first: Iterable[Tensor], second: Iterable[Tensor]) -> float:
    """× 100, from two pictures' `unit_features`."""
    layers = zip(first, second, networks.lpips_heads, strict=True)
    return 100 * sum(float(((a - b).square_() @ head).mean()) for a, b, head in layers)


def gram_matrices(networks: Networks, picture: Picture) -> list[Tensor]:
    return [features.T @ features / features.numel() for features in _features(networks, picture)]


def gram_distance(first: list[Tensor], second: list[Tensor]) -> float:
    return sum(float(torch.dist(a, b)) for a, b in zip(first, second, strict=True))


def _features(networks: Networks, picture: Picture) -> Iterator[Tensor]:
    """Positions × channels for each of the five layers."""
    picture = shrink(picture, networks.config.size)
    if min(picture.shape[:2]) < _SHORTEST_SIDE:
        raise SheenError(f"{describe(picture.shape)} is too small for VGG16, which needs {_SHORTEST_SIDE} px a side.")
    values = (torch.tensor(picture) - torch.tensor(_IMAGENET_MEAN)) / torch.tensor(_IMAGENET_STD)
    values = rearrange(values, "y x rgb -> 1 rgb y x").to(networks.device, memory_format=torch.channels_last)
    for index, layer in enumerate(networks.vgg[: _LAYERS[-1] + 1]):
        values = layer(values)
        if index in _LAYERS:
            yield rearrange(values, "1 channel y x -> (y x) channel")
