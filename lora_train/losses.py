"""The paper's two losses, on predicted noise."""

import torch
import torch.nn.functional as F
from torch import Tensor


def denoising_loss(predicted: Tensor, noise: Tensor, weights: Tensor) -> Tensor:
    """The weighted sum of each sample's mean squared error."""
    return (predicted - noise).square().flatten(1).mean(1) @ weights


def contrastive_loss(with_lora: Tensor, base: Tensor) -> Tensor:
    """Pull the two pairs' styles together, and push each style from the other pair's content.

    Both inputs hold four predictions on the noised plain latents: the reference's and the generated pair's under
    their plain prompts, then the same under their styled prompts.
    """
    content, both = (with_lora - base).flatten(1).chunk(2)
    style = both - content
    together = F.cosine_similarity(style[0], style[1], dim=0)
    apart = F.cosine_similarity(style, content.flip(0), dim=1)
    return torch.logsumexp(apart, 0) - together
