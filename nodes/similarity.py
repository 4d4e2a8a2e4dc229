"""Block Similarity."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from comfy_api.latest import io
from numpy.typing import NDArray

from ..backends.comfy.sdxl import ComfyBackend
from ..lora_train import reports
from ..lora_train.config import TrainConfig
from ..lora_train.pairs import Pair
from ..lora_train.similarity import block_similarity, least_similar, soft_weights
from ..sdxl.backend import model_key
from ..sdxl.blocks import AUTO, format_blocks, is_auto, parse_blocks
from ..support.digest import digest
from .convert import to_report, to_tensor
from .progress import node_progress
from .train_io import CATEGORY, checkpoint_inputs, host_store, setting, to_pairs


class BlockSimilarity(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="SheenBlockSimilarity",
            display_name="Block Similarity",
            category=CATEGORY,
            description="Finds the attention blocks that tell a styled picture from its plain twin.",
            search_aliases=["heatmap", "style blocks", "renoise", "block analysis"],
            is_output_node=True,
            inputs=[
                *checkpoint_inputs(),
                io.Image.Input("styled", tooltip="The embroidery. The pairs of a batch are averaged."),
                io.Image.Input("plain", tooltip="The flat design that it depicts, from Flatten or your own."),
                setting("inversion_steps", called="steps"),
                setting("resolution"),
                *(setting(name, rare=True) for name in ("block_count", "schedule", "precision")),
                io.String.Input(
                    "choice",
                    default=AUTO,
                    optional=True,
                    tooltip="What blocks gives out. auto takes the least similar; or click the heatmap, or write "
                    "2,3,7,8. A new choice does not repeat the analysis.",
                ),
            ],
            outputs=[
                io.Image.Output("heatmap", tooltip="Each block's similarity, with the least similar marked."),
                io.String.Output("blocks", tooltip="For the blocks input of the trainer or a loader."),
                io.String.Output("report", tooltip="JSON: the blocks, each block's mean, and the whole matrix."),
                io.String.Output("soft_blocks", tooltip="A weight for each block, for a loader with the whole LoRA."),
            ],
            hidden=[io.Hidden.unique_id],
        )

    @classmethod
    def execute(
        cls, styled: torch.Tensor, plain: torch.Tensor, steps: int, choice: str = AUTO, **inputs: Any
    ) -> io.NodeOutput:
        if not is_auto(choice):
            parse_blocks(choice)  # refuses a slip before the long work
        checkpoint = [inputs.pop(name) for name in ("model", "clip", "vae")]
        config = TrainConfig(inversion_steps=steps, **inputs)
        pairs = to_pairs(styled, plain, [""], config)
        matrix = _measure_once(checkpoint, pairs, config, cls.hidden.unique_id)
        suggested = least_similar(matrix, config.block_count)
        blocks = format_blocks(suggested) if is_auto(choice) else choice.strip()
        report = reports.similarity_report(matrix, suggested, len(pairs))
        return io.NodeOutput(
            to_tensor([reports.heatmap(matrix, suggested)]),
            blocks,
            to_report(report | {"blocks": blocks, "least_similar": report["blocks"]}),
            soft_weights(matrix, config.block_count),
            ui={"heatmap": [{"matrix": report["matrix"], "suggested": list(suggested)}], "text": [blocks]},
        )


def _measure_once(checkpoint: list[Any], pairs: Sequence[Pair], config: TrainConfig, node_id: str) -> NDArray:
    """The host runs a node again when any input changes, so the matrix is kept under a key of what it depends on."""
    model, clip, vae = checkpoint
    backend, store = ComfyBackend(model, clip, vae, config.precision), host_store()
    key = digest(model_key(backend), pairs, config.inversion_steps, config.takes_shortcuts)
    if saved := store.load(key, "similarity"):
        return np.array(saved[1], np.float32)
    matrix = block_similarity(backend, pairs, config, node_progress(node_id))
    store.save(key, "similarity", {}, matrix.tolist())
    return matrix


NODES = [BlockSimilarity]
