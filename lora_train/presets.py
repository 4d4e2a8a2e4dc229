"""The authors' settings for putting a design through a learned style."""

import re
from dataclasses import dataclass

from ..support.prompts import article

TRIGGER = "in [emb] style"
NEGATIVE_PROMPT = "low quality, worst quality, blurry"
TEXT_ONLY_SUFFIX = "simple background, white background"
LEADING_ARTICLE = re.compile(r"^(an?|the)\s+", re.IGNORECASE)
PATCH_GUIDANCE = 5.0
"""For the plain patches that the complementary pictures are painted over, which have no negative prompt."""
COMPLEMENTARY_NEGATIVE = "lowres, bad anatomy, cropped, worst quality, low quality"


@dataclass(frozen=True)
class Preset:
    canny_strength: float
    tile_strength: float
    denoise: float
    color_correction: float
    steps: int = 30
    guidance: float = 7.0


PRESETS = {
    "flat": Preset(canny_strength=0.5, tile_strength=0.5, denoise=0.95, color_correction=1.0),
    "sequin": Preset(canny_strength=0.0, tile_strength=0.4, denoise=0.85, color_correction=0.0),
}
DEFAULT_PRESET = "flat"


def plain_prompt(description: str) -> str:
    """`yellow dog` and `a yellow dog` both give `a yellow dog`. Trigger words that the user typed are dropped."""
    description = description.replace(TRIGGER, "").strip()
    return description if LEADING_ARTICLE.match(description) else f"{article(description)} {description}"


def patch_prompt(subject: str) -> str:
    manner = "clear lines, uniform color, simple design, white background, solo, best quality"
    return f"an embroidery patch of a cartoon {subject}, {manner}"


def styled_prompt(description: str) -> str:
    return f"{plain_prompt(description)} {TRIGGER}"
