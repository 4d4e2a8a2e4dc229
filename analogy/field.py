"""The correspondence field, and the vote that turns it into a picture."""

from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray

from ..imaging.geometry import Shape, describe
from ..support.errors import SheenError

_VOTE_WIDTH = 0.19  # of the patch's side. Equal votes would blur the grain wherever patches disagree.
_BAND = 16384  # pixels whose ballots fit the processor's cache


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

    def doubled(self, source_shape: Shape, shape: Shape) -> "Field":
        """For a source and a target of twice the size: each pixel's children keep their places around its source."""
        rows, columns = (torch.arange(side, device=self.index.device) for side in shape[:2])
        parents, width = self.index[rows // 2][:, columns // 2], self.source_shape[1]
        source_rows, source_columns = parents // width * 2 + rows[:, None] % 2, parents % width * 2 + columns % 2
        return Field(source_rows * source_shape[1] + source_columns, tuple(source_shape[:2]), self.patch, self.tileable)

    def apply(self, source: NDArray) -> NDArray:
        """Rearrange any picture of the style's size, with any number of channels, as the style was rearranged."""
        if source.shape[:2] != self.source_shape:
            raise SheenError(f"The picture is {describe(source.shape)}; the style was {describe(self.source_shape)}.")
        pixels = torch.from_numpy(np.array(source, np.float32, order="C")).to(self.index.device)
        voted = self.vote(pixels.reshape(source.shape[0] * source.shape[1], -1))
        return voted.reshape(*self.index.shape, *source.shape[2:]).cpu().numpy()

    def vote(self, pixels: torch.Tensor) -> torch.Tensor:
        """Source pixels × channels to target pixels × channels: the weighted mean of the overlapping patches."""
        side, width = self.patch, self.source_shape[1]
        steps = torch.arange(side, device=self.index.device, dtype=torch.int32) - side // 2
        offsets, bell = steps[:, None] * width + steps, torch.exp(-0.5 * (steps / (_VOTE_WIDTH * side)) ** 2)
        windows = continued(self.index, side // 2, width, self.tileable).unfold(0, side, 1).unfold(1, side, 1)
        bands = windows.split(1 + _BAND // self.index.shape[1])
        weights = (torch.outer(bell, bell) / bell.sum() ** 2).flatten().repeat(bands[0][..., 0, 0].numel(), 1)
        ballots = (band.reshape(-1, side * side) - offsets.flatten() for band in bands)
        votes = [F.embedding_bag(part, pixels, mode="sum", per_sample_weights=weights[: len(part)]) for part in ballots]
        return torch.cat(votes)


def continued(index: torch.Tensor, margin: int, source_width: int, tileable: bool) -> torch.Tensor:
    """The field with a margin, in which it wraps around or else runs on in the source. In 32 bits, for speed."""
    around = F.pad(index.int()[None], [margin] * 4, "circular" if tileable else "replicate")[0]
    if tileable:
        return around
    lines = (torch.arange(-margin, side + margin).to(around) for side in index.shape)
    down, across = (line - line.clamp(0, side - 1) for line, side in zip(lines, index.shape, strict=True))
    return around.add_(down[:, None] * source_width).add_(across)
