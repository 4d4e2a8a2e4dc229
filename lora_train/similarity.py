"""How alike two pictures look to each attention block, over the course of a ReNoise inversion."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor

from ..sdxl.backend import Backend
from ..sdxl.blocks import ALL_BLOCKS
from ..sdxl.conditioning import Prompt
from ..sdxl.sampling import denoise, invert
from ..sdxl.workspace import Workspace
from ..support.errors import SheenError
from ..support.progress import Progress
from .config import TrainConfig
from .pairs import Pair

SECTIONS = 10


@dataclass(frozen=True)
class Inversion:
    steps: int
    literal: bool
    """Take features in a further denoising run from the inverted noise, and not during the inversion."""
    first_section: int = 0
    """Section 0 is the noisiest. Those before this one are not compared."""
    warm_start: bool = False
    """Start each step from the last one's noise, which halves the passes."""

    @classmethod
    def for_analysis(cls, config: TrainConfig) -> "Inversion":
        return cls(config.inversion_steps, not config.takes_shortcuts)

    @classmethod
    def for_ranking(cls, config: TrainConfig) -> "Inversion":
        return cls(config.inversion_steps, not config.takes_shortcuts, SECTIONS // 2, config.takes_shortcuts)

    @property
    def sections(self) -> list[int]:
        """The section of each compared step, noisiest first."""
        every = (step * SECTIONS // self.steps for step in range(self.steps))
        return [section for section in every if section >= self.first_section]

    @property
    def passes(self) -> int:
        """UNet passes per picture."""
        return 3 * self.steps if self.literal else (1 if self.warm_start else 2) * len(self.sections)


class Probe:
    """Predicts noise for a set of latents and notes how alike each is to the first."""

    def __init__(
        self, workspace: Workspace, prompt: Prompt, blocks: Sequence[int], tick: Callable[[int], None]
    ) -> None:
        self._workspace, self._prompt, self._blocks, self._tick = workspace, prompt, blocks, tick
        self.similarity: dict[int, Tensor] = {}
        """By timestep: (latents, blocks)."""

    def predict(self, latents: Tensor, timestep: int, *, compare: bool) -> Tensor:
        noise = self._workspace.attempt(partial(self._predict, latents, timestep, compare))
        self._tick(len(latents))
        return noise

    def _predict(self, latents: Tensor, timestep: int, compare: bool) -> Tensor:
        first: dict[int, list[Tensor]] = {block: [] for block in self._blocks}
        noise, similarity = [], []
        told = self._workspace.unet.condition(timestep, [self._prompt] * len(latents), latents.shape[2:])
        for rows in self._workspace.batches(len(latents)):
            cosines: dict[int, list[Tensor]] = {block: [] for block in self._blocks}
            observe = partial(_compare, first, cosines) if compare else None
            noise.append(self._workspace.predict(latents[rows], told[rows], observe=observe))
            if compare:
                similarity.append(torch.stack([torch.stack(layers).mean(0) for layers in cosines.values()], 1))
        if compare:
            self.similarity[timestep] = torch.cat(similarity)
        return torch.cat(noise)


def _compare(first: dict[int, list[Tensor]], cosines: dict[int, list[Tensor]], block: int, features: Tensor) -> None:
    """Reduce one layer's features at once. Only the first picture's are kept, and only for this timestep."""
    if block in cosines:
        layer = len(cosines[block])
        if layer == len(first[block]):
            first[block].append(features[0].clone())
        directions = F.normalize(features.float(), dim=-1).flatten(1)
        reference = F.normalize(first[block][layer].float(), dim=-1).flatten()
        cosines[block].append(directions @ reference / features.shape[1])


def similarity_to_first(
    backend: Backend,
    latents: Tensor,
    inversion: Inversion,
    blocks: Sequence[int],
    tick: Callable[[int], None] = lambda passes: None,
) -> NDArray[np.float32]:
    """Cosine similarity of self-attention outputs to the first latent's: (other latents, blocks, sections)."""
    prompt, schedule, sections = backend.encode_prompt(""), backend.schedule, inversion.sections
    with Workspace(backend, latents[0, 0].numel()) as workspace:
        probe = Probe(workspace, prompt, blocks, tick)
        blind, watched = partial(probe.predict, compare=False), partial(probe.predict, compare=True)
        if inversion.literal:
            *_, noise = invert(blind, blind, schedule, latents, inversion.steps)
            denoise(watched, schedule, noise, schedule.timesteps(inversion.steps))
        else:
            estimate = None if inversion.warm_start else blind
            list(islice(invert(estimate, watched, schedule, latents, inversion.steps), len(sections)))
    timesteps = schedule.timesteps(inversion.steps)[-len(sections) :]
    by_step = torch.stack([probe.similarity[timestep][1:] for timestep in timesteps], -1).cpu().numpy()
    if not np.isfinite(by_step).all():
        raise SheenError("The inversion gave NaN. The model or its VAE is damaged, or overflows in this precision.")
    return np.stack([by_step[..., np.equal(sections, s)].mean(-1) for s in sorted(set(sections))], -1)


def expect_analysis(pairs: int, config: TrainConfig, progress: Progress) -> None:
    progress.expect("analysis", 2 * pairs * Inversion.for_analysis(config).passes)


def block_similarity(
    backend: Backend, pairs: Sequence[Pair], config: TrainConfig, progress: Progress
) -> NDArray[np.float32]:
    """The 11 × 10 matrix, averaged over the pairs."""
    expect_analysis(len(pairs), config, progress)
    tick = partial(progress.advance, label="Comparing blocks")

    def matrix(pair: Pair) -> NDArray[np.float32]:
        latents = torch.cat([backend.encode(pair.styled).mean, backend.encode(pair.plain).mean])
        return similarity_to_first(backend, latents, Inversion.for_analysis(config), ALL_BLOCKS, tick)[0]

    return np.mean([matrix(pair) for pair in pairs], axis=0)


def soft_weights(matrix: NDArray[np.float32], count: int) -> str:
    """Block weights as text: 1 for the `count` least similar blocks, falling evenly to 0 for the most similar."""
    means = matrix.mean(1)
    last_chosen = np.sort(means)[count - 1]
    weights = np.where(means <= last_chosen, 1.0, (means.max() - means) / max(means.max() - last_chosen, 1e-9))
    return ",".join(f"{number}:{weight:.2f}" for number, weight in zip(ALL_BLOCKS, weights, strict=True))


def least_similar(matrix: NDArray[np.float32], count: int) -> tuple[int, ...]:
    """The style blocks: those with the lowest mean over all sections."""
    if matrix.min() > 1 - 1e-4:
        raise SheenError("The styled and the plain picture look the same to every block, so no style block stands out.")
    return tuple(sorted(ALL_BLOCKS[row] for row in np.argsort(matrix.mean(1), kind="stable")[:count]))
