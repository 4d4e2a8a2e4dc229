"""Complementary data: other subjects in the stage 1 style, each with its plain half."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..imaging.design import find_artwork
from ..imaging.filters import from_bytes, to_bytes
from ..imaging.masks import composite
from ..imaging.types import Picture
from ..sdxl.backend import Backend
from ..sdxl.lora import Stack
from ..support.digest import digest
from ..support.errors import SheenError
from ..support.progress import Progress
from .adapter import Adapter
from .config import TrainConfig
from .generation import Sampling, generate
from .pairs import Pair
from .presets import PATCH_GUIDANCE, patch_prompt, plain_prompt, styled_prompt
from .similarity import Inversion, similarity_to_first
from .store import Notebook


@dataclass
class Candidate:
    description: str
    styled: Picture
    style_similarity: float | None = None
    plain: Picture | None = None
    """Not made for a candidate that fails the first ranking."""
    content_similarity: float | None = None
    kept: bool = False

    def scores(self) -> dict[str, Any]:
        """Everything but the pictures."""
        return {name: value for name, value in vars(self).items() if name not in ("styled", "plain")}


def kept_pairs(candidates: Sequence[Candidate]) -> list[Pair]:
    return [Pair(c.styled, c.plain, c.description) for c in candidates if c.kept and c.plain is not None]


class Complementary:
    """Makes the candidates. Each picture and ranking goes into the `notebook` as soon as it is finished."""

    def __init__(
        self, backend: Backend, reference: Pair, config: TrainConfig, notebook: Notebook, progress: Progress
    ) -> None:
        self._backend, self._reference, self._config = backend, reference, config
        self._notebook, self._progress = notebook, progress
        task, count = config.recipe, config.candidate_count
        self._subjects = (task.subjects or [reference.description] * count)[:count]
        self._over_patch = task.on_white and not config.ranks_candidates
        self._styling = Sampling(config.resolution, config.sampling_steps, highest_timestep=task.restyle_from)
        self._drawing = Sampling(config.resolution, config.sampling_steps)
        if self._over_patch:
            self._drawing = replace(self._drawing, guidance=PATCH_GUIDANCE, negative=None)

    def expect(self) -> None:
        """Tell `progress` of the passes that are still to do."""
        count, passes = len(self._subjects), dict[str, int]()
        samplings = {"styled": self._styling}
        if self._over_patch or not self._config.recipe.plain_of:
            samplings["base"] = self._drawing
        for name, sampling in samplings.items():
            passes |= {f"{name}.{index}": 2 * len(sampling.timesteps(self._backend.schedule)) for index in range(count)}
        if self._config.ranks_candidates:
            each = Inversion.for_ranking(self._config).passes
            passes |= {"style": (1 + count) * each, "content": (1 + math.ceil(count / 2)) * each}
        self._progress.expect("pairs", sum(work for name, work in passes.items() if name not in self._notebook))

    def make(self, adapter: Adapter, blocks: Sequence[int]) -> list[Candidate]:
        adapter.refresh()
        lora = adapter.stacks if self._over_patch else adapter.style.stacks
        starts = [self._start(index) for index in range(len(self._subjects))]
        latents = [
            self._generate(f"styled.{index}", lora, styled_prompt(subject), self._styling, start)
            for index, (subject, start) in enumerate(zip(self._subjects, starts, strict=True))
        ]
        candidates = list(map(Candidate, self._subjects, map(self._decode, latents)))
        if self._config.ranks_candidates:
            self._rank(candidates, blocks)
        else:
            for index, candidate in enumerate(candidates):
                candidate.plain, candidate.kept = self._plain_half(index, candidate.styled), True
        return candidates

    def _rank(self, candidates: Sequence[Candidate], blocks: Sequence[int]) -> None:
        """Keep the half most like the reference in style, then the quarter whose designs are least like its."""
        styles = self._likeness("style", self._reference.styled, [c.styled for c in candidates], blocks)
        for candidate, score in zip(candidates, styles, strict=True):
            candidate.style_similarity = score
        finalists = np.argsort(np.negative(styles), kind="stable")[: math.ceil(len(candidates) / 2)].tolist()
        designs = [self._plain_half(index, candidates[index].styled) for index in finalists]
        contents = self._likeness("content", self._reference.plain, designs, blocks)
        for place, index in enumerate(np.argsort(contents, kind="stable")):
            finalist = candidates[finalists[index]]
            finalist.plain, finalist.content_similarity = designs[index], contents[index]
            finalist.kept = place < math.ceil(len(candidates) / 4)

    def _likeness(self, name: str, first: Picture, others: Sequence[Picture], blocks: Sequence[int]) -> list[float]:
        def compare() -> Tensor:
            latents = torch.cat([self._backend.encode(picture).mean for picture in (first, *others)])
            tick = partial(self._progress.advance, label="Ranking complementary pairs")
            inversion = Inversion.for_ranking(self._config)
            return torch.from_numpy(similarity_to_first(self._backend, latents, inversion, blocks, tick).mean((1, 2)))

        return self._once(name, compare).tolist()

    def _start(self, index: int) -> Tensor | None:
        """What the style is painted over."""
        if self._over_patch:
            patch = self._decode(self._base_latent(index))
            return self._backend.encode(composite(patch, find_artwork(patch))).mean
        if not self._config.recipe.plain_of:
            return self._base_latent(index)
        return None if self._config.recipe.subjects else self._backend.encode(self._reference.styled).mean

    def _plain_half(self, index: int, styled: Picture) -> Picture:
        plain_of = self._config.recipe.plain_of
        return _eight_bit(plain_of(styled)) if plain_of else self._decode(self._base_latent(index))

    def _base_latent(self, index: int) -> Tensor:
        prompt = patch_prompt if self._over_patch else plain_prompt
        return self._generate(f"base.{index}", (), prompt(self._subjects[index]), self._drawing, None)

    def _generate(
        self, name: str, lora: Sequence[Stack], text: str, sampling: Sampling, start: Tensor | None
    ) -> Tensor:
        seed = int(digest(self._config.training_seed, name)[:15], 16)
        return self._once(name, partial(generate, self._backend, lora, text, sampling, seed, self._progress, start))

    def _once(self, name: str, make: Callable[[], Tensor]) -> Tensor:
        if name not in self._notebook:
            if not (made := make()).isfinite().all():
                raise SheenError("A generated picture is NaN. Check the model and any LoRA before it.")
            self._notebook[name] = made
        return self._notebook[name].to(self._backend.unet.device)

    def _decode(self, latent: Tensor) -> Picture:
        return _eight_bit(self._backend.decode(latent))


def _eight_bit(picture: Picture) -> Picture:
    """As the picture will read back from disk."""
    if not np.isfinite(picture).all():
        raise SheenError("A generated picture is NaN. Use a VAE that works in fp16, such as sdxl-vae-fp16-fix.")
    return from_bytes(to_bytes(picture))
