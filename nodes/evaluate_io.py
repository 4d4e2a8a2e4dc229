"""The inputs and outputs that the scoring nodes share."""

from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import comfy.model_management
import folder_paths
import torch
from comfy_api.latest import io

from ..imaging.masks import combine_transparency
from ..imaging.types import Mask, Picture
from ..metrics.catalog import CHOICES, Metric, choose_metrics, needs
from ..metrics.config import HELP, LIMITS, ScoreConfig
from ..metrics.evaluate import Scores, evaluate
from ..metrics.folders import lines
from ..metrics.report import save_scores, summary
from ..metrics.sources import Batch, Source
from ..support.errors import SheenError
from ..support.files import check_writable
from ..support.jobs import new_job
from .convert import paired, to_masks, to_pictures, to_report, to_tensor
from .outputs import output_location, report_files
from .progress import node_progress
from .widgets import Widgets

CATEGORY = "Sheen/Evaluate"
PREFIX = "sheen/scores/scores"
MASKS = {"image": "mask", "reference": "reference_mask", "design": "design_mask"}
_NETWORK_BYTES = 3 * 2**30
T = TypeVar("T")


class ScoringNode(io.ComfyNode):
    @classmethod
    def validate_inputs(cls, metrics: str | Sequence[str | None] | None = None) -> bool | str:
        """Refuse a misspelt metric when the prompt is queued, not after the sampler has run."""
        try:
            text = metrics if metrics is None or isinstance(metrics, str) else metrics[0]  # None if it is wired
            choose_metrics(text or "", ["reference", "design", "prompt"])
        except SheenError as error:
            return str(error)
        return True


def picture_inputs() -> list[io.Input]:
    return [
        io.Image.Input("image", tooltip="The results: a picture, a batch or a list."),
        io.Image.Input("reference", optional=True, tooltip="The style they should have. One for all, or one each."),
        io.Image.Input("design", optional=True, tooltip="What they should depict. One for all, or one each."),
        *(
            io.Mask.Input(mask, optional=True, tooltip=f"Load Image's mask for the {name} (1 = transparent).")
            for name, mask in MASKS.items()
        ),
    ]


def metric_inputs(hint: str) -> list[io.Input]:
    return [
        io.String.Input(
            "metrics", default=ScoreConfig.metrics, optional=True, tooltip=f"{hint} Choose from {CHOICES}."
        ),
        io.String.Input("prompts", force_input=True, optional=True, tooltip="For clip: one line for all, or one each."),
    ]


def rare_inputs() -> list[io.Input]:
    return Widgets(ScoreConfig, HELP, LIMITS).every()


def table_outputs() -> list[io.Output]:
    return [
        io.Image.Output("table", tooltip="The table as a picture."),
        io.String.Output("report", tooltip="JSON: each metric's mean, backbone and scale, and each picture's scores."),
    ]


def score_config(settings: dict[str, Any]) -> ScoreConfig:
    weights, device = Path(folder_paths.models_dir) / "metrics", comfy.model_management.get_torch_device()
    chosen = {name: settings[name] for name in ("metrics", *HELP) if name in settings}
    return ScoreConfig(**chosen, weights=str(weights), device=str(device))


def given_roles(inputs: dict[str, Any]) -> list[str]:
    """Of a node that takes its inputs as lists."""
    return [role for role in ("reference", "design") if inputs.get(role)] + ["prompt"] * bool(_prompts(inputs))


def tensor_batch(inputs: dict[str, Any], metrics: Collection[Metric]) -> Batch:
    """The lists of batches that a node was given, as one batch with a partner for each picture."""
    sizes = [len(batch) for batch in inputs["image"]]
    sources = {name: _sources(name, inputs.get(name) or [], inputs.get(mask) or []) for name, mask in MASKS.items()}
    partners: dict[str, Any] = {**sources, "prompt": _prompts(inputs)}
    spread: dict[str, Any] = {
        role: _spread(given, sizes, role) for role, given in partners.items() if needs(metrics, role)
    }
    return Batch(sources["image"], **spread, reference_set=sources["reference"] * needs(metrics, "reference_set"))


def score(batch: Batch, metrics: Collection[Metric], config: ScoreConfig, node_id: str) -> Scores:
    if any(metric.pretrained for metric in metrics):
        comfy.model_management.free_memory(_NETWORK_BYTES, torch.device(config.device))
    return evaluate([batch], metrics, config, node_progress(node_id))[0]


def means(scores: Scores) -> dict[str, float | None]:
    return {metric.name: scores.mean(metric) for metric in scores.backbones}


def score_and_save(
    batch: Batch, metrics: Collection[Metric], config: ScoreConfig, node_id: str, prefix: str
) -> io.NodeOutput:
    folder, name = output_location(prefix)
    check_writable(folder)
    scores = score(batch, metrics, config, node_id)
    with new_job(folder, name, [".csv", ".png"]) as job:
        picture, report = save_scores([scores], Path(f"{job.stem}.csv")), to_report(summary(scores))
    shown = {"images": report_files(job.paths[1:]), "files": report_files(job.paths[:1]), "text": [report]}
    return io.NodeOutput(to_tensor([picture]), report, ui=shown | {"scores": [means(scores)]})


def _prompts(inputs: dict[str, Any]) -> list[str]:
    texts = inputs.get("prompts", [])
    return lines("\n".join(texts)) if len(texts) == 1 else [" ".join(text.split()) for text in texts]


def _sources(name: str, batches: Sequence[torch.Tensor], masks: Sequence[torch.Tensor]) -> list[Source]:
    frames = [frame for batch in batches for frame in batch]
    hidden = [mask for batch in masks for mask in to_masks(batch)] or [None]
    pairs = paired(frames, hidden, name, MASKS[name]) if frames else []
    for frame, mask in pairs:  # a wrong mask is a fault of the graph, not of one picture
        combine_transparency(None, mask, tuple(frame.shape))
    return [
        Source(f"{name} {number}", tuple(frame.shape[:2]), partial(_read, frame, mask))
        for number, (frame, mask) in enumerate(pairs, 1)
    ]


def _read(frame: torch.Tensor, mask: Mask | None) -> tuple[Picture, Mask | None]:
    (picture,) = to_pictures(frame[None, ..., :3])
    (alpha,) = to_masks(1 - frame[..., 3] if frame.shape[-1] == 4 else None)
    return picture.clip(0, 1), combine_transparency(alpha, mask, picture.shape)


def _spread(partners: Sequence[T], sizes: Sequence[int], role: str) -> list[T]:
    """One for all, one for each picture, or one for each batch of a list."""
    total = sum(sizes)
    if len(partners) in (1, total):
        return list(partners) * (total // len(partners))
    if len(partners) == len(sizes):
        return [partner for partner, size in zip(partners, sizes, strict=True) for _ in range(size)]
    raise SheenError(f"Got {total} pictures and {len(partners)} {role}s. Give one each, or one to use for all.")
