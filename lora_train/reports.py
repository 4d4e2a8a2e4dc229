"""What a training shows its user: pictures and plain data."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..imaging.types import Picture
from ..plots.heatmap import draw_heatmap
from ..plots.losses import draw_losses
from ..plots.sheet import Cell, draw_sheet
from ..sdxl.blocks import BLOCKS, format_blocks
from .complementary import Candidate
from .pairs import Pair
from .presets import TRIGGER
from .store import TrainedLora


def heatmap(matrix: NDArray[np.float32], chosen: Collection[int]) -> Picture:
    names = [f"{block.number:>2}  {block.name:<5}  {block.comfy:<15}" for block in BLOCKS]
    return draw_heatmap(matrix, names, [row for row, block in enumerate(BLOCKS) if block.number in chosen])


def similarity_report(matrix: NDArray[np.float32], chosen: Collection[int], pairs: int) -> dict[str, Any]:
    return {
        "blocks": format_blocks(chosen),
        "pairs": pairs,
        "mean": {block.number: round(float(row.mean()), 4) for block, row in zip(BLOCKS, matrix, strict=True)},
        "matrix": matrix.astype(float).round(5).tolist(),
    }


def loss_plot(trained: TrainedLora) -> Picture:
    return draw_losses({f"stage {name[-1]}": losses for name, losses in trained.losses.items()})


def style_losses(trained: TrainedLora) -> list[float]:
    return [step["style"] for losses in trained.losses.values() for step in losses]


def pairs_sheet(references: Sequence[Pair], candidates: Sequence[Candidate]) -> Picture:
    """The reference pairs and the finalists, each above its design, then the rest. Kept pairs are marked."""
    columns = [(Cell(pair.styled, f"reference: {pair.description}"), Cell(pair.plain, "design")) for pair in references]
    dropped = []
    for candidate in sorted(candidates, key=lambda c: (not c.kept, -(c.style_similarity or 0))):
        styled = Cell(candidate.styled, candidate.description + _score("style", candidate.style_similarity))
        if candidate.plain is None:
            dropped.append(Cell(styled.picture, f"{styled.caption}\ndropped: unlike in style"))
        else:
            verdict = "kept" if candidate.kept else "dropped: too like in content"
            plain = Cell(candidate.plain, verdict + _score("content", candidate.content_similarity), candidate.kept)
            columns.append((Cell(styled.picture, styled.caption, candidate.kept), plain))
    return draw_sheet([*zip(*columns, strict=True), *([dropped] if dropped else [])])


def _score(name: str, value: float | None) -> str:
    return "" if value is None else f"\n{name} {value:.3f}"


def candidates_report(candidates: Sequence[Candidate]) -> list[dict[str, Any]]:
    return [candidate.scores() for candidate in candidates]


def training_report(trained: TrainedLora, candidates: Sequence[Candidate]) -> dict[str, Any]:
    return {
        "reused": trained.reused,
        "style_blocks": format_blocks(trained.style_blocks),
        "trigger_words": TRIGGER,
        "style_file": trained.style_path.name,
        "whole_file": trained.whole_path.name,
        "iterations": {stage: len(losses) for stage, losses in trained.losses.items()},
        "candidates": candidates_report(candidates),
    }
