"""The simpler methods that the paper compares with. They train on the styled picture alone."""

from dataclasses import dataclass

from ..sdxl.blocks import ALL_BLOCKS


@dataclass(frozen=True)
class Baseline:
    trained_blocks: tuple[int, ...]
    style_blocks: tuple[int, ...]
    """Those that are applied afterwards."""


BASELINES = {"db-lora": Baseline(ALL_BLOCKS, ALL_BLOCKS)}
