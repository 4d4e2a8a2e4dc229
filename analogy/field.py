"""The correspondence field, and the vote that turns it into a picture."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray

from ..imaging.geometry import Shape, describe
from ..support.errors import SheenError

_VOTE_WIDTH = 0.19  # of the patch's side. Equal votes would blur the grain wherever patches disagree.


@dataclass(frozen=True)
class Field:
    """For each target pixel, the source patch that was chosen for the patch around it."""

    index: torch.Tensor
    """Target height × width: the patch's centre, as row × source width + column."""
    source_shape: Shape
    patch: int
    tileable: bool = False

    @property
    def positions(self) -> NDArray:
        """Target height × width × 2: the source row and column."""
        return np.dstack(np.divmod(self.index.cpu().numpy(), self.source_shape[1]))

    def apply(self, source: NDArray) -> NDArray:
        """Rearrange any picture of the style's size, with any number of channels, as the style was rearranged."""
        if source.shape[:2] != self.source_shape:
            raise SheenError(f"The picture is {describe(source.shape)}; the style was {describe(self.source_shape)}.")
        pixels = torch.from_numpy(np.array(source, np.float32, order="C")).to(self.index.device)
        voted = self.vote(pixels.reshape(source.shape[0] * source.shape[1], -1))
        return voted.reshape(*self.index.shape, *source.shape[2:]).cpu().numpy()

    def vote(self, pixels: torch.Tensor) -> torch.Tensor:
        """Source pixels × channels to target pixels × channels: the weighted mean of the overlapping patches."""
        ballots, weights = self._ballots
        return F.embedding_bag(ballots, pixels, mode="sum", per_sample_weights=weights)

    @cached_property
    def _ballots(self) -> tuple[torch.Tensor, torch.Tensor]:
        steps = torch.arange(self.patch, device=self.index.device, dtype=torch.int32) - self.patch // 2
        around = continued(self.index.int(), self.patch // 2, self.source_shape[1], self.tileable)
        windows = around.unfold(0, self.patch, 1).unfold(1, self.patch, 1).reshape(self.index.numel(), -1)
        ballots = windows - (steps[:, None] * self.source_shape[1] + steps).flatten()
        bell = torch.exp(-0.5 * (steps / (_VOTE_WIDTH * self.patch)) ** 2)
        weights = torch.outer(bell, bell).flatten() / bell.sum() ** 2
        return ballots, weights.expand_as(ballots).contiguous()


def continued(index: torch.Tensor, margin: int, source_width: int, tileable: bool) -> torch.Tensor:
    """The field with a margin, in which it wraps around or else runs on in the source."""
    rows, columns = (torch.arange(-margin, side + margin, device=index.device) for side in index.shape)
    if tileable:
        return index[rows % index.shape[0]][:, columns % index.shape[1]]
    inner_rows, inner_columns = rows.clamp(0, index.shape[0] - 1), columns.clamp(0, index.shape[1] - 1)
    beyond = (rows - inner_rows)[:, None] * source_width + columns - inner_columns
    return index[inner_rows][:, inner_columns] + beyond.to(index.dtype)
