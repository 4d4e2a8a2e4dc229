"""Complementary data: pictures in the stage 1 style that are like the reference in style and unlike it in content."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..imaging.filters import from_bytes, to_bytes
from ..imaging.flatten import flatten
from ..imaging.types import Picture
from ..sdxl.backend import Backend
from ..sdxl.conditioning import LATENT_SCALE, Conditioning, Prompt
from ..sdxl.memory import MemoryPlan
from ..sdxl.sampling import denoise
from ..sdxl.transformer import BlockLora
from ..support.errors import SheenError
from ..support.progress import Progress
from .adapter import Adapter
from .config import TrainConfig
from .pairs import Pair, styled_prompt
from .presets import DEFAULT_PRESET, NEGATIVE_PROMPT, PRESETS
from .similarity import Inversion, similarity_to_first

SUBJECTS = (
    "yellow dog",
    "silver robot",
    "red car",
    "yellow train",
    "green house",
    "blue boat",
    "brown horse",
    "blue bird",
    "green tree",
    "pink rose",
)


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


def complementary_passes(config: TrainConfig) -> int:
    inverted = config.candidates + math.ceil(config.candidates / 2) + 2
    return 2 * config.candidates * config.sampling_steps + inverted * Inversion.for_ranking(config).passes


def make_candidates(
    backend: Backend, adapter: Adapter, blocks: Sequence[int], reference: Pair, config: TrainConfig, progress: Progress
) -> list[Candidate]:
    """Generate N pictures, keep the half most like the reference, then the quarter with the least like designs."""
    progress.expect("pairs", complementary_passes(config))

    def likeness(first: Picture, others: Sequence[Picture]) -> list[float]:
        latents = torch.cat([backend.encode(picture) for picture in (first, *others)])
        inversion = Inversion.for_ranking(config)
        tick = partial(progress.advance, label="Ranking complementary pairs")
        return similarity_to_first(backend, latents, inversion, blocks, tick).mean((1, 2)).tolist()

    subjects = SUBJECTS[: config.candidates]
    latents = generate(backend, adapter.weights(blocks), [styled_prompt(s) for s in subjects], config, progress)
    pictures = [_eight_bit(backend.decode(latent[None])) for latent in latents]
    candidates = [Candidate(*c) for c in zip(subjects, pictures, likeness(reference.styled, pictures), strict=True)]
    finalists = sorted(candidates, key=lambda c: -c.style_similarity)[: math.ceil(len(candidates) / 2)]
    designs = [_eight_bit(flatten(candidate.styled)) for candidate in finalists]
    scores = likeness(reference.plain, designs)
    for place, index in enumerate(np.argsort(scores, kind="stable")):
        finalist = finalists[index]
        finalist.plain, finalist.content_similarity = designs[index], scores[index]
        finalist.kept = place < math.ceil(len(candidates) / 4)
    return candidates


def generate(
    backend: Backend, lora: Mapping[int, BlockLora], texts: Sequence[str], config: TrainConfig, progress: Progress
) -> Tensor:
    """One latent for each text, sampled with the authors' guidance and negative prompt."""
    negative, prompts = backend.encode_prompt(NEGATIVE_PROMPT), [backend.encode_prompt(text) for text in texts]
    side = config.resolution // LATENT_SCALE
    noise = torch.randn(len(texts), 4, side, side, generator=torch.Generator().manual_seed(config.training_seed))
    memory = MemoryPlan(backend, side * side)

    def run(rows: Sequence[tuple[Tensor, Prompt]], timestep: int) -> Tensor:
        batches = (tuple(zip(*batch, strict=True)) for batch in memory.batches(rows))
        return torch.cat([backend.unet(torch.stack(z), timestep, Conditioning(told), lora) for z, told in batches])

    def guided(latents: Tensor, timestep: int) -> Tensor:
        rows = list(zip([*latents, *latents], [*prompts, *[negative] * len(prompts)], strict=True))
        wanted, unwanted = memory.attempt(partial(run, rows, timestep)).chunk(2)
        return torch.lerp(unwanted, wanted, PRESETS[DEFAULT_PRESET].guidance)

    latents = noise.to(backend.unet.device)
    for latents in denoise(guided, backend.schedule, latents, config.sampling_steps):  # noqa: B020
        progress.advance(2 * len(texts), "Generating complementary pictures", latents[:1])
    return latents


def _eight_bit(picture: Picture) -> Picture:
    """As the picture will read back from disk."""
    if not np.isfinite(picture).all():
        raise SheenError(
            "A generated picture is NaN. Use a VAE that works in half precision, such as sdxl-vae-fp16-fix."
        )
    return from_bytes(to_bytes(picture))
