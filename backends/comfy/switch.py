"""A plain prompt early in sampling and a styled one after."""

from typing import Any

from node_helpers import conditioning_set_values

from ...lora_train.presets import TRIGGER
from .lora_gate import percent_at


def switched_prompt(clip: Any, prompt: str, timestep: int) -> list[Any]:
    """CONDITIONING that adds the trigger words from `timestep` down, just where a LoRA that starts there acts."""

    def encode(text: str, **limits: float) -> list[Any]:
        return conditioning_set_values(clip.encode_from_tokens_scheduled(clip.tokenize(text)), limits)

    plain, boundary = prompt.replace(TRIGGER, "").strip(), percent_at(timestep + 0.5)
    styled = encode(f"{plain} {TRIGGER}", start_percent=boundary)
    return [*encode(plain, end_percent=boundary), *styled] if boundary > 0 else styled
