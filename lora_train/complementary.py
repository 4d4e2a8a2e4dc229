"""Complementary data: pictures in the stage 1 style that are like the reference in style and unlike it in content."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..imaging.filters import from_bytes, to_bytes
from ..imaging.types import Picture
from ..sdxl.backend import Backend
from ..sdxl.schedule import Schedule
from ..support.errors import SheenError
from ..support.progress import Progress
from .adapter import Adapter
from .config import TrainConfig
from .generation import generate, sampled_timesteps
from .pairs import Pair
from .presets import plain_prompt, styled_prompt
from .similarity import Inversion, similarity_to_first


@dataclass
class Candidate:
    description: str
    styled: Picture
    style_similarity: float
    plain: Picture | None = None
    """Made only for the candidates that pass the first ranking."""
    content_similarity: float | None = None
    kept: bool = False

    def scores(self) -> dict[str, Any]:
        """Everything but the pictures."""
        return {name: value for name, value in vars(self).items() if name not in ("styled", "plain")}


def kept_pairs(candidates: Sequence[Candidate]) -> list[Pair]:
    return [Pair(c.styled, c.plain, c.description) for c in candidates if c.kept and c.plain is not None]


def complementary_passes(schedule: Schedule, config: TrainConfig) -> int:
    task = config.recipe
    steps = len(sampled_timesteps(schedule, config, task.restyle_from)) + (
        0 if task.plain_of else config.sampling_steps
    )
    inverted = config.candidates + math.ceil(config.candidates / 2) + 2
    return 2 * config.candidates * steps + inverted * Inversion.for_ranking(config).passes


def make_candidates(
    backend: Backend, adapter: Adapter, blocks: Sequence[int], reference: Pair, config: TrainConfig, progress: Progress
) -> list[Candidate]:
    """Generate N pictures, keep the half most like the reference, then the quarter with the least like designs."""

    def likeness(first: Picture, others: Sequence[Picture]) -> list[float]:
        latents = torch.cat([backend.encode(picture) for picture in (first, *others)])
        tick = partial(progress.advance, label="Ranking complementary pairs")
        return similarity_to_first(backend, latents, Inversion.for_ranking(config), blocks, tick).mean((1, 2)).tolist()

    subjects = (config.recipe.subjects or [reference.description] * config.candidates)[: config.candidates]
    pictures, plain_half = _paint(backend, adapter, blocks, subjects, reference, config, progress)
    candidates = [Candidate(*c) for c in zip(subjects, pictures, likeness(reference.styled, pictures), strict=True)]
    ranked = sorted(range(len(candidates)), key=lambda index: -candidates[index].style_similarity)
    finalists = ranked[: math.ceil(len(candidates) / 2)]
    designs = [plain_half(index) for index in finalists]
    scores = likeness(reference.plain, designs)
    for place, index in enumerate(np.argsort(scores, kind="stable")):
        finalist = candidates[finalists[index]]
        finalist.plain, finalist.content_similarity = designs[index], scores[index]
        finalist.kept = place < math.ceil(len(candidates) / 4)
    return candidates


def _paint(
    backend: Backend,
    adapter: Adapter,
    blocks: Sequence[int],
    subjects: Sequence[str],
    reference: Pair,
    config: TrainConfig,
    progress: Progress,
) -> tuple[list[Picture], Callable[[int], Picture]]:
    """The styled pictures, and a way to get the plain half of any of them."""

    def decode(latent: Tensor) -> Picture:
        return _eight_bit(backend.decode(latent[None]))

    def styled(start: Tensor | None) -> list[Picture]:
        texts = [styled_prompt(subject) for subject in subjects]
        return list(map(decode, generate(backend, adapter.weights(blocks), texts, config, progress, start)))

    task, plain_of = config.recipe, config.recipe.plain_of
    if plain_of is None:
        plain = generate(backend, None, [plain_prompt(subject) for subject in subjects], config, progress)
        return styled(plain), lambda index: decode(plain[index])
    pictures = styled(None if task.subjects else backend.encode(reference.styled))
    return pictures, lambda index: _eight_bit(plain_of(pictures[index]))


def _eight_bit(picture: Picture) -> Picture:
    """As the picture will read back from disk."""
    if not np.isfinite(picture).all():
        raise SheenError("A generated picture is NaN. Use a VAE that works in fp16, such as sdxl-vae-fp16-fix.")
    return from_bytes(to_bytes(picture))
