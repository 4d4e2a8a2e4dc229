"""The authors' settings for putting a design through a learned style."""

from dataclasses import dataclass

TRIGGER = "in [emb] style"
NEGATIVE_PROMPT = "low quality, worst quality, blurry"
TEXT_ONLY_SUFFIX = "simple background, white background"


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
