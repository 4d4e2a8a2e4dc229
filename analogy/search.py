"""One round of matching. Nothing in it is random.

Each target patch chooses among the continuations of its neighbours' patches (Ashikhmin 2001), and the worst matched
also among a fixed catalogue, exhaustively, by a matrix product.
"""

import torch

from .field import continued
from .patches import Patches

_NEIGHBOURS = ((0, 1), (1, 0), (0, -1), (-1, 0), (3, 3), (3, -3), (-3, 3), (-3, -3))
_REACH = 3
_EXHAUSTIVE = 1024  # target patches in each quarter
_CHUNK = 16384  # pairs whose codes fit the processor's cache


def improve(index: torch.Tensor, wanted: torch.Tensor, patches: Patches, tileable: bool) -> torch.Tensor:
    """A better field for the target's codes, `wanted`.

    Four interleaved quarters choose in turn, so that each sees the others' choices and the prices those have raised.
    """
    index = index.clone()
    pixels = torch.arange(index.numel(), device=index.device).view_as(index)
    for top, left in ((0, 0), (1, 1), (0, 1), (1, 0)):
        quarter = pixels[top::2, left::2].flatten()
        options, prices = _options(index, top, left, patches, tileable), patches.prices(index)
        chosen, cost = _cheapest(options, quarter, wanted, patches, prices)
        worst = cost.topk(min(_EXHAUSTIVE, len(cost)), sorted=False).indices
        found, offer = nearest(wanted[quarter[worst]], patches, prices)
        granted = _highest_bids(found, cost[worst] - offer, len(prices))
        chosen[worst[granted]] = found[granted]
        index.view(-1)[quarter] = chosen
    return index


def nearest(codes: torch.Tensor, patches: Patches, prices: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """For each code, the patch of the catalogue whose error plus price is least, and that cost."""
    catalogue = patches.codes[patches.catalogue]
    fixed = catalogue.square().sum(dim=1) + prices[patches.catalogue]
    best = [_least(torch.addmm(fixed, part, catalogue.T, alpha=-2)) for part in codes.split(256)]
    costs, entries = (torch.cat(parts) for parts in zip(*best, strict=True))
    return patches.catalogue[entries], costs + codes.square().sum(dim=1)


def _least(costs: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """As `costs.min(dim=1)`, which on the CPU takes several times as long as numpy for long rows."""
    places = torch.from_numpy(costs.numpy().argmin(axis=1)) if costs.is_cpu else costs.argmin(dim=1)
    return costs.gather(1, places[:, None])[:, 0], places


def _highest_bids(sources: torch.Tensor, gains: torch.Tensor, count: int) -> torch.Tensor:
    """A patch goes only to the target that gains most by it, or a whole flat area would rush to the same one."""
    highest = gains.new_zeros(count).scatter_reduce_(0, sources, gains, "amax")
    return gains >= highest[sources]


def _options(index: torch.Tensor, top: int, left: int, patches: Patches, tileable: bool) -> torch.Tensor:
    """For each pixel of a quarter, a row: its own patch, then those that continue its neighbours'."""
    width = patches.shape[1]
    around = continued(index, _REACH, width, tileable)
    shifted = (
        around[_REACH + y :, _REACH + x :][top : index.shape[0] : 2, left : index.shape[1] : 2] - (y * width + x)
        for y, x in ((0, 0), *_NEIGHBOURS)
    )
    return torch.stack(list(shifted), dim=2).flatten(0, 1)


def _cheapest(
    options: torch.Tensor, pixels: torch.Tensor, wanted: torch.Tensor, patches: Patches, prices: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor]:
    """Each row's choice and its cost. Most options repeat the current patch, and those are not measured."""
    distinct = options != options[:, :1]
    distinct[:, 0] = True
    costs = torch.full(options.shape, torch.inf, device=wanted.device)
    for part in distinct.flatten().nonzero()[:, 0].split(_CHUNK):
        offered, rows = options.take(part), part // options.shape[1]
        sources = patches.usable(offered)
        gaps = patches.codes.index_select(0, sources).sub_(wanted.index_select(0, pixels.take(rows)))
        agreement = (options.index_select(0, rows)[:, 1:] == offered[:, None]).sum(dim=1) / len(_NEIGHBOURS)
        cost = gaps.square_().sum(dim=1) + prices.take(sources) - patches.rebate * agreement
        costs.view(-1)[part] = cost.masked_fill_(sources != offered, torch.inf)
    cost, best = costs.min(dim=1)
    return options.gather(1, best[:, None])[:, 0].long(), cost
