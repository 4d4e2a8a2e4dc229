"""Search and vote, from coarse to fine."""

from collections.abc import Sequence

import torch
from einops import rearrange
from numpy.typing import NDArray

from ..imaging.geometry import Shape
from ..support.errors import SheenError
from .field import Field
from .patches import Patches
from .problem import Guide, Problem, SynthesisConfig
from .search import improve

_DEFAULTS = SynthesisConfig()


def synthesize(
    style: NDArray,
    guides: Sequence[Guide] = (),
    config: SynthesisConfig = _DEFAULTS,
    *,
    shape: Shape | None = None,
    source_mask: NDArray | None = None,
    device: torch.device | str = "cpu",
) -> Field:
    """Find the patches of `style` that fit the guides and each other; `.apply(style)` is the picture.

    Without guides this is plain texture synthesis of `shape`. Patches come only from where `source_mask` is 1.
    """
    if shape is None and not guides:
        raise SheenError("Synthesis needs a guide or the shape of the result.")
    shape = shape or guides[0].target.shape
    if min(shape[:2]) < config.patch:
        raise SheenError(f"The result must be at least {config.patch} pixels on each side.")
    levels = Problem.of(style, guides, shape, source_mask, device).pyramid(config)
    field = None
    for problem in levels:
        patches = Patches(problem, config)
        if field is None:
            index = _scattered(problem, patches, config.seed)
        else:
            index = patches.usable(field.doubled(patches.shape, problem.target.shape[1:]).index)
        rounds = config.iterations * (2 if field is None else 0.5 if problem is levels[-1] else 1)
        field = _settle(index, problem, patches, config, max(1, int(rounds)))
    assert field is not None
    return field


def _scattered(problem: Problem, patches: Patches, seed: int) -> torch.Tensor:
    """The start, and the only use of chance: blocks copied from anywhere in the source."""
    rows, columns = (torch.arange(side) for side in problem.target.shape[1:])
    random, block = torch.Generator().manual_seed(seed % 2**64), 8
    picks = torch.randint(len(patches.centres), (len(rows), len(columns)), generator=random)
    middles = patches.centres.cpu()[picks[rows // block][:, columns // block]]
    offsets = (rows % block - block // 2)[:, None] * patches.shape[1] + columns % block - block // 2
    return patches.usable((middles + offsets).to(patches.centres.device))


def _settle(index: torch.Tensor, problem: Problem, patches: Patches, config: SynthesisConfig, rounds: int) -> Field:
    pixels = rearrange(problem.style, "c y x -> (y x) c").contiguous()
    field = Field(index, patches.shape, config.patch, config.tileable)
    for _ in range(rounds):
        picture = rearrange(field.vote(pixels), "(y x) c -> c y x", y=len(index))
        wanted = patches.encode(torch.cat([picture, problem.target]), config.tileable)
        index = improve(field.index, wanted, patches, config.tileable)
        field = Field(index, patches.shape, config.patch, config.tileable)
    return field
