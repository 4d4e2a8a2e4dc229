"""The two losses, on predicted noise."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor


def denoising_loss(predicted: Tensor, noise: Tensor, weights: Tensor) -> Tensor:
    """The weighted sum of each sample's mean squared error."""
    return F.mse_loss(predicted, noise, reduction="none").flatten(1).mean(1) @ weights


def contrastive_loss(both: Tensor, content: Tensor) -> Tensor:
    """Pull the two pairs' styles together, and push each style from the other pair's content.

    Each input is what the LoRA adds on the reference's and the generated pair's noised plain latent: `both` under
    the styled prompts, and `content`, which is a constant, under the plain ones.
    """
    content = content.detach().flatten(1)
    style = both.flatten(1) - content
    together = F.cosine_similarity(style[0], style[1], dim=0)
    apart = F.cosine_similarity(style, content.flip(0), dim=1)
    return torch.logsumexp(apart, 0) - math.log(2) - together
