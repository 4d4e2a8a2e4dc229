"""The settings of a scoring run."""

from dataclasses import dataclass

from ..support.settings import check_limits

LIMITS = {"size": (64, 2048), "edge_tolerance": (0, 16)}
HELP = {
    "size": "LPIPS and Gram distance see pictures at most this many pixels long. Smaller is quicker.",
    "edge_tolerance": "For Canny F1: how many pixels apart two edges may lie and still match.",
    "clip_model": "For CLIP score: a model's name on Hugging Face, or its folder.",
    "dreamsim_model": "For DreamSim: ensemble, or one of its single models such as open_clip_vitb32.",
}


@dataclass(frozen=True)
class ScoreConfig:
    metrics: str = "auto"
    size: int = 1024
    edge_tolerance: int = 0
    clip_model: str = "openai/clip-vit-base-patch32"
    dreamsim_model: str = "ensemble"
    weights: str = ""
    """A folder of model folders, which is tried before the hub."""
    device: str = "cpu"

    def __post_init__(self) -> None:
        check_limits(self, LIMITS)
