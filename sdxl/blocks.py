"""SDXL's 11 attention blocks, and the text that users write to choose among them."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from ..support.errors import SheenError


@dataclass(frozen=True)
class Block:
    number: int
    """The paper's numbering: from 1, in execution order."""
    name: str
    """As block-weight loaders call it."""
    comfy: str
    diffusers: str

    @property
    def path(self) -> str:
        """The block's transformer module in the original (ComfyUI) UNet."""
        return f"{self.comfy}.1"


BLOCKS = (
    Block(1, "IN04", "input_blocks.4", "down_blocks.1.attentions.0"),
    Block(2, "IN05", "input_blocks.5", "down_blocks.1.attentions.1"),
    Block(3, "IN07", "input_blocks.7", "down_blocks.2.attentions.0"),
    Block(4, "IN08", "input_blocks.8", "down_blocks.2.attentions.1"),
    Block(5, "MID", "middle_block", "mid_block.attentions.0"),
    Block(6, "OUT00", "output_blocks.0", "up_blocks.0.attentions.0"),
    Block(7, "OUT01", "output_blocks.1", "up_blocks.0.attentions.1"),
    Block(8, "OUT02", "output_blocks.2", "up_blocks.0.attentions.2"),
    Block(9, "OUT03", "output_blocks.3", "up_blocks.1.attentions.0"),
    Block(10, "OUT04", "output_blocks.4", "up_blocks.1.attentions.1"),
    Block(11, "OUT05", "output_blocks.5", "up_blocks.1.attentions.2"),
)
ALL_BLOCKS = tuple(block.number for block in BLOCKS)
EMBROIDERY_BLOCKS = (2, 3, 7, 8)
AUTO = "auto"

_NUMBER_OF = {block.name: block.number for block in BLOCKS} | {str(n): n for n in ALL_BLOCKS} | {"M00": 5}
_VECTOR_LENGTH = len(BLOCKS) + 1
_HELP = "Write block numbers 1-11 (2,3,7,8), ranges (6-8), names (OUT01), weights (7:0.5), all, or 12 weights."


@dataclass(frozen=True)
class BlockWeights:
    """A weight for each chosen block, and for what lies outside the 11 blocks."""

    blocks: Mapping[int, float]
    other_layers: float = 0.0
    text_encoder: float = 0.0


def is_auto(text: str) -> bool:
    return text.strip().lower() == AUTO


def format_blocks(numbers: Iterable[int]) -> str:
    return ",".join(str(number) for number in sorted(numbers))


def parse_blocks(text: str) -> BlockWeights:
    """Read a block choice. A later item overrides an earlier one, so `all,5:0` leaves out block 5."""
    items = re.findall(r"[^,;\s]+", re.sub(r" ?([:-]) ?", r"\1", " ".join(text.upper().split())))
    are_numbers = all(re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)", item) for item in items)
    if are_numbers and len(items) == _VECTOR_LENGTH:
        text_encoder, *weights = (_weight(item) for item in items)
        return _chosen(dict(zip(ALL_BLOCKS, weights, strict=True)), 0.0, text_encoder, text)
    if are_numbers and len(set(items)) < len(items) - 1:  # no list of blocks repeats itself so
        raise SheenError(
            f"These look like {len(items)} block weights. SDXL takes {_VECTOR_LENGTH}: the text encoder's, then "
            f"{', '.join(block.name for block in BLOCKS)}."
        )
    blocks: dict[int, float] = {}
    outside = 0.0
    for item in items:
        target, colon, weight_text = item.partition(":")
        weight = _weight(weight_text) if colon else 1.0
        if target == "ALL":
            outside = weight
        blocks |= dict.fromkeys(_numbers(target), weight)
    return _chosen(blocks, outside, outside, text)


def _numbers(target: str) -> Iterable[int]:
    if target == "ALL":
        return ALL_BLOCKS
    ends = target.split("-")
    if len(ends) > 2 or not all(end in _NUMBER_OF for end in ends):
        raise SheenError(f"{target!r} is not one of SDXL's attention blocks. {_HELP}")
    first, last = _NUMBER_OF[ends[0]], _NUMBER_OF[ends[-1]]
    if first > last:
        raise SheenError(f"The block range {target!r} runs backwards.")
    return range(first, last + 1)


def _weight(text: str) -> float:
    try:
        weight = float(text)
    except ValueError:
        weight = math.nan
    if not math.isfinite(weight):
        raise SheenError(f"{text!r} is not a block weight. {_HELP}")
    return weight


def _chosen(blocks: dict[int, float], other_layers: float, text_encoder: float, text: str) -> BlockWeights:
    used = {number: weight for number, weight in sorted(blocks.items()) if weight}
    if not (used or other_layers or text_encoder):
        raise SheenError(f"{text!r} chooses no block. {_HELP}")
    return BlockWeights(used, other_layers, text_encoder)
