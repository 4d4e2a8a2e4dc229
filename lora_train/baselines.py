"""The simpler methods that the paper compares with. They train on the styled picture alone."""

from dataclasses import dataclass

from ..sdxl.blocks import ALL_BLOCKS


@dataclass(frozen=True)
class Baseline:
    trained_blocks: tuple[int, ...]
    style_blocks: tuple[int, ...]
    """Those that are applied afterwards."""
    stage1_steps: int
    """With the two below, the published settings. Choosing a baseline does not impose them."""
    rank: int
    learning_rate: float
    prompt: str | None = None
    """In place of the usual styled prompt."""


BASELINES = {
    "db-lora": Baseline(ALL_BLOCKS, ALL_BLOCKS, 400, 32, 1e-4),
    "b-lora": Baseline((6, 7), (7,), 1000, 64, 5e-5, prompt="a [emb]"),
}
