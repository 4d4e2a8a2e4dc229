"""The source patches of one level, reduced to their principal components."""

import torch
import torch.nn.functional as F
from einops import rearrange

from ..support.libraries import ndimage
from .problem import Problem, SynthesisConfig, window_sums

_COMPONENTS = 32
_CATALOGUE = 2048
_PRICE = 0.0013  # the mean squared error that one full share of use is worth
_MOST_SHARES = 8  # a highlight that the target needs again and again must stay affordable
_REBATE = 0.005


class Patches:
    def __init__(self, problem: Problem, config: SynthesisConfig) -> None:
        self._config = config
        self.shape = tuple(problem.source.shape[1:])
        usable = problem.centres(config.patch)
        self.centres = usable.flatten().nonzero()[:, 0]
        self.catalogue = _spread_out(self.centres, _CATALOGUE)
        """The patches that are searched exhaustively: all of them on coarse levels."""
        self._share = max(problem.target.shape[1] * problem.target.shape[2] / len(self.centres), 0.5)
        self.rebate = _REBATE * config.coherence
        """For continuing all neighbours: their uses are one copy, and paying for them would shatter it."""
        self._nearest_usable = _nearest_true(usable)
        self._mean = problem.source.mean(dim=(1, 2), keepdim=True)
        self._basis = self._principal_components(problem.source - self._mean)
        self.codes = self.encode(problem.source)

    def encode(self, planes: torch.Tensor, wrap: bool = False) -> torch.Tensor:
        """Pixels × components, such that squared distances approximate the patches' mean squared error."""
        padded = F.pad(planes - self._mean, [self._config.patch // 2] * 4, "circular" if wrap else "replicate")
        codes = F.conv2d(padded[None].contiguous(memory_format=torch.channels_last), self._basis)
        return rearrange(codes, "1 component y x -> (y x) component").contiguous()

    def usable(self, index: torch.Tensor) -> torch.Tensor:
        """Each position, or the nearest one at which a patch may be taken."""
        return self._nearest_usable.take(index.clamp(0, len(self._nearest_usable) - 1).long())

    def prices(self, index: torch.Tensor) -> torch.Tensor:
        """What each patch costs, by how much of their budget of uses the pixels under it have spent."""
        side = self._config.patch
        uses = torch.bincount(index.flatten(), minlength=len(self.codes)).float().view(self.shape)
        shares = window_sums(F.pad(uses, [side // 2] * 4), side).flatten() / (side**2 * self._share)
        return shares.clamp_(max=_MOST_SHARES) * (_PRICE * self._config.uniformity)

    def _principal_components(self, planes: torch.Tensor) -> torch.Tensor:
        side = self._config.patch
        steps = torch.arange(side, device=planes.device) - side // 2
        pixels = self.catalogue[:, None] + (steps[:, None] * self.shape[1] + steps).flatten()
        samples = rearrange(planes.flatten(1)[:, pixels], "plane patch pixel -> patch (plane pixel)").cpu().double()
        vectors = torch.linalg.eigh(samples.T @ samples).eigenvectors[:, -_COMPONENTS:]
        return (vectors.T / side).reshape(-1, len(planes), side, side).to(planes)


def _spread_out(values: torch.Tensor, most: int) -> torch.Tensor:
    """Steps of the golden ratio cover a picture evenly, where a fixed stride could fall into a few columns."""
    if len(values) <= most:
        return values
    fractions = torch.arange(most, dtype=torch.float64) * 0.6180339887498949 % 1
    return values[(fractions * len(values)).long().to(values.device)]


def _nearest_true(region: torch.Tensor) -> torch.Tensor:
    rows, columns = ndimage.distance_transform_edt(~region.cpu().numpy(), return_distances=False, return_indices=True)
    return torch.from_numpy(rows * region.shape[1] + columns).flatten().long().to(region.device)
