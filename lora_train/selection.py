"""Which layers of a LoRA are used, at what weight, and what is left out."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..sdxl.blocks import (
    ALL_BLOCKS,
    AUTO,
    BLOCKS,
    EMBROIDERY_BLOCKS,
    BlockWeights,
    format_blocks,
    is_auto,
    parse_blocks,
)
from ..support.errors import SheenError
from .files import STYLE_BLOCKS_KEY, Metadata, Tensors, style_blocks
from .keys import PEFT_METADATA_KEY, UNET, Lora, Parts, block_of, flatten, normalize
from .kinds import check_layer, kind_of, scaled

FIRST_TIMESTEP, LAST_TIMESTEP = 999, 0
FILTER_KEY = "sheen.filter"

# These describe the tensors of the original file, and would be wrong on a copy.
_STALE_KEYS = ("sshs_model_hash", "sshs_legacy_hash", "modelspec.hash_sha256", PEFT_METADATA_KEY, STYLE_BLOCKS_KEY)


@dataclass(frozen=True)
class LoadConfig:
    blocks: str = AUTO
    strength: float = 1.0
    start_timestep: int = FIRST_TIMESTEP
    end_timestep: int = LAST_TIMESTEP

    def __post_init__(self) -> None:
        if not FIRST_TIMESTEP >= self.start_timestep >= self.end_timestep >= LAST_TIMESTEP:
            raise SheenError(
                f"Timesteps count down from {FIRST_TIMESTEP} to {LAST_TIMESTEP}, so start_timestep "
                f"({self.start_timestep}) must not be below end_timestep ({self.end_timestep})."
            )

    @property
    def is_gated(self) -> bool:
        return (self.start_timestep, self.end_timestep) != (FIRST_TIMESTEP, LAST_TIMESTEP)


@dataclass(frozen=True)
class Selection:
    lora: Lora
    weights: dict[str, float]
    """The layers in use, each with its block's weight times the strength."""
    blocks: dict[int, float]
    """The same by block."""
    report: dict[str, Any]

    @property
    def layers(self) -> dict[str, Parts]:
        return {name: self.lora.layers[name] for name in self.weights}

    def check_fit(self, shapes: Mapping[str, Sequence[int]]) -> None:
        """Refuse a LoRA that does not fit a model, whose weights' shapes are given by kohya name."""
        for name, parts in self.lora.layers.items():
            if name in self.weights and name not in shapes:
                raise SheenError(f"This LoRA was made for another model: it changes {name}, which this one lacks.")
            # Blocks that are not in use count too: they can give away a LoRA that fits only by chance.
            if name in self.weights or block_of(name):
                check_layer(name, parts, shapes.get(name))

    def baked(self) -> Tensors:
        """Kohya tensors that do at strength 1, in any loader, what this selection does."""
        if self.lora.peft_doras & self.weights.keys():
            raise SheenError(
                "Other loaders would misread a copy of this DoRA, which peft saved. Use Sheen's Load LoRA."
            )
        for name, parts in self.layers.items():
            check_layer(name, parts)
        tensors = flatten({name: scaled(name, parts, self.weights[name]) for name, parts in self.layers.items()})
        return {key: tensor.clone() for key, tensor in tensors.items()}  # safetensors refuses shared storage

    def baked_metadata(self, original: Mapping[str, str]) -> Metadata:
        kept = {key: value for key, value in original.items() if key not in _STALE_KEYS}
        blocks = {STYLE_BLOCKS_KEY: format_blocks(self.blocks)} if self.blocks else {}
        return kept | blocks | {FILTER_KEY: json.dumps(self.blocks)}


def select(tensors: Tensors, metadata: Mapping[str, str], config: LoadConfig, text_encoder: bool = True) -> Selection:
    """Choose among a LoRA's layers. `text_encoder` says whether there is one to apply layers to."""
    lora = normalize(tensors, metadata)
    held = sorted({block for name in lora.layers if (block := block_of(name))})
    choice, chosen_by = _choice(config.blocks, metadata, held)
    weights, left_out = {}, dict[str, list[str]]()
    for name in lora.layers:
        weight, reason = _weight(name, choice, text_encoder)
        if weight:
            weights[name] = weight * config.strength
        else:
            left_out.setdefault(reason, []).append(name)
    if not weights:
        holds = f"blocks {format_blocks(held)}" if held else "none of the 11 attention blocks"
        raise SheenError(
            f"No layer matches blocks = {config.blocks!r}. This LoRA holds {holds}; {'; '.join(left_out)}."
        )
    blocks = {number: weight * config.strength for number, weight in choice.blocks.items() if number in held}
    report = {
        "blocks": list(blocks),
        "chosen_by": chosen_by,
        "weights": {BLOCKS[number - 1].name: weight for number, weight in blocks.items()},
        "blocks_in_lora": held,
        "chosen_but_not_in_lora": [number for number in choice.blocks if number not in held],
    }
    return Selection(lora, weights, blocks, report | _counts(lora, weights, left_out))


def _choice(text: str, metadata: Mapping[str, str], held: list[int]) -> tuple[BlockWeights, str]:
    if not is_auto(text):
        return parse_blocks(text), "the blocks input"
    numbers: Sequence[int]
    if named := style_blocks(metadata):
        numbers, reason = named, "the file's metadata names them"
    elif len(held) == len(ALL_BLOCKS):
        numbers, reason = EMBROIDERY_BLOCKS, "the embroidery style blocks, as the LoRA covers all 11"
    else:
        numbers, reason = held, "the blocks that the LoRA holds"
    return BlockWeights(dict.fromkeys(numbers, 1.0)), f"auto: {reason}"


def _weight(name: str, choice: BlockWeights, text_encoder: bool) -> tuple[float, str]:
    """A layer's weight, and the reason to give if that is zero."""
    if block := block_of(name):
        return choice.blocks.get(block, 0.0), "layers in blocks that are not chosen"
    if name.startswith(UNET):
        return choice.other_layers, "layers outside the 11 blocks need blocks = all"
    if text_encoder:
        return choice.text_encoder, "text-encoder layers need blocks = all, or a first weight among the 12"
    return 0.0, "text-encoder layers need clip wired and blocks = all"


def _counts(lora: Lora, used: Mapping[str, float], left_out: Mapping[str, list[str]]) -> dict[str, Any]:
    places = Counter("blocks" if block_of(n) else "other" if n.startswith(UNET) else "text_encoder" for n in used)
    extras = {"tensors that are not LoRA weights": lora.extras} if lora.extras else {}
    return {
        "layers_in_lora": len(lora.layers),
        "layers_matched": len(used),
        "matched": {place: places[place] for place in ("blocks", "other", "text_encoder")},
        "kinds": dict(Counter(kind_of(lora.layers[name]) for name in used)),
        "left_out": [
            {"reason": reason, "count": len(names), "example": names[0]}
            for reason, names in {**left_out, **extras}.items()
        ],
    }
