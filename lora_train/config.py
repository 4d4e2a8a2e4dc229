"""Settings of a training. The defaults are those of the authors' trainer."""

from dataclasses import dataclass
from typing import Any

from ..sdxl.backend import PRECISIONS
from ..sdxl.blocks import EMBROIDERY_BLOCKS, format_blocks, is_auto, parse_blocks
from ..support.errors import SheenError
from ..support.settings import check_choices, check_limits
from .baselines import BASELINES, Baseline
from .tasks import TASKS, Task

SCHEDULES = ("fast", "paper", "exact")
UNRANKED_CANDIDATES, PAPER_CANDIDATES = 3, 10
CHOICES = {
    "task": tuple(TASKS),
    "method": ("emolora", *BASELINES),
    "schedule": SCHEDULES,
    "precision": ("auto", *PRECISIONS),
}
LIMITS: dict[str, tuple[float, float]] = {
    "stage1_steps": (1, 100_000),
    "stage2_steps": (0, 100_000),
    "resolution": (64, 2048),
    "rank": (1, 256),
    "learning_rate": (1e-7, 1.0),
    "generated_weight": (0.0, 10.0),
    "contrastive_weight": (0.0, 10.0),
    "candidates": (0, PAPER_CANDIDATES),
    "sampling_steps": (1, 200),
    "inversion_steps": (10, 200),
    "block_count": (1, 11),
    "training_seed": (0, 2**31 - 1),
}
HELP = {
    "description": "What the reference shows, such as 'avocado', without its style. Its colours are added if you "
    "name none.",
    "blocks": "The style blocks: numbers such as 2,3,7,8, names such as OUT01, or auto to find them from the pair.",
    "stage1_steps": "Iterations on the reference pair alone.",
    "stage2_steps": "Contrastive iterations with generated pairs. 0 stops after stage 1.",
    "resolution": "Pictures are scaled to squares of this side.",
    "rank": "The LoRA's rank.",
    "learning_rate": "AdamW's learning rate.",
    "generated_weight": "The weight of a generated pair's losses, against 1 for the reference's.",
    "contrastive_weight": "The weight of the contrastive loss.",
    "candidates": "Pictures to generate for stage 2. 0 is 3, or 10 on the paper schedule. That schedule, or a number "
    "above 3, ranks them and keeps a quarter.",
    "sampling_steps": "Sampling steps for each generated picture.",
    "inversion_steps": "ReNoise steps when two pictures are compared.",
    "block_count": "How many of the least similar blocks to choose.",
    "schedule": "exact runs every pass of the authors' trainer. fast reuses some. paper is exact with the paper's ten "
    "candidates and rankings.",
    "precision": "The UNet's arithmetic. auto follows the loaded model. The LoRA is always trained in fp32.",
    "training_seed": "Seeds the LoRA's start and all noise. Changing it trains anew.",
    "method": "emolora, or a baseline with its own blocks and no stage 2. b-lora was published at 1000 steps, rank 64, "
    "rate 5e-5.",
    "task": "What the style is. artwork needs the photo as the design. For all but embroidery, set blocks to auto.",
}


@dataclass(frozen=True)
class TrainConfig:
    description: str = ""
    """If empty, each pair is described by `make_pair`."""
    blocks: str = format_blocks(EMBROIDERY_BLOCKS)
    """The style blocks, or `auto` for the `block_count` that the similarity analysis finds."""
    stage1_steps: int = 400
    stage2_steps: int = 200
    resolution: int = 1024
    rank: int = 32
    learning_rate: float = 1e-4
    generated_weight: float = 0.1
    contrastive_weight: float = 0.0001
    candidates: int = 0
    sampling_steps: int = 30
    inversion_steps: int = 50
    block_count: int = 4
    schedule: str = "fast"
    precision: str = "auto"
    training_seed: int = 0
    method: str = "emolora"
    task: str = "embroidery"

    def __post_init__(self) -> None:
        check_limits(self, LIMITS)
        check_choices(self, CHOICES)
        if self.resolution % 8:
            raise SheenError(f"resolution must be a multiple of 8, not {self.resolution}.")
        if self.baseline:
            object.__setattr__(self, "blocks", format_blocks(self.baseline.style_blocks))
            object.__setattr__(self, "stage2_steps", 0)
        # Equal choices must give equal keys, however they were written.
        object.__setattr__(self, "blocks", _canonical_blocks(self.blocks))
        object.__setattr__(self, "description", " ".join(self.description.split()))

    @property
    def recipe(self) -> Task:
        return TASKS[self.task]

    @property
    def baseline(self) -> Baseline | None:
        return BASELINES.get(self.method)

    @property
    def takes_shortcuts(self) -> bool:
        return self.schedule == "fast"

    @property
    def candidate_count(self) -> int:
        return self.candidates or (PAPER_CANDIDATES if self.schedule == "paper" else UNRANKED_CANDIDATES)

    @property
    def ranks_candidates(self) -> bool:
        return self.schedule == "paper" or self.candidate_count > UNRANKED_CANDIDATES

    @property
    def fixed_blocks(self) -> tuple[int, ...] | None:
        return None if is_auto(self.blocks) else tuple(parse_blocks(self.blocks).blocks)

    def stage1_settings(self) -> dict[str, Any]:
        """Just those that stage 1's result depends on, beyond the model and the pairs. Likewise below."""
        analysis = () if self.fixed_blocks else ("block_count", "inversion_steps", "takes_shortcuts")
        return self._named("blocks", "stage1_steps", "rank", "learning_rate", "training_seed", "method", *analysis)

    def pair_settings(self) -> dict[str, Any]:
        ranking = ("inversion_steps", "takes_shortcuts") if self.ranks_candidates else ()
        return self._named("task", "candidate_count", "sampling_steps", *ranking)

    def stage2_settings(self) -> dict[str, Any]:
        return self._named("stage2_steps", "generated_weight", "contrastive_weight", "takes_shortcuts")

    def _named(self, *names: str) -> dict[str, Any]:
        return {name: getattr(self, name) for name in names}


def _canonical_blocks(text: str) -> str:
    if is_auto(text):
        return "auto"
    weights = parse_blocks(text).blocks
    if set(weights.values()) != {1.0}:
        raise SheenError(f"Training takes a set of blocks without weights, such as 2,3,7,8, not {text!r}.")
    return format_blocks(weights)
