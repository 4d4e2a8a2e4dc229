"""Train EmoLoRA and Block Similarity."""

from typing import Any

import torch
from comfy_api.latest import io

from ..backends.comfy.sdxl import ComfyBackend
from ..lora_train import reports
from ..lora_train.config import TrainConfig
from ..lora_train.similarity import block_similarity, least_similar, soft_weights
from ..sdxl.blocks import format_blocks
from .convert import to_report, to_tensor
from .outputs import files_fingerprint
from .progress import node_progress
from .train_io import (
    CATEGORY,
    Job,
    checkpoint_inputs,
    lora_outputs,
    lora_result,
    name_input,
    reference_inputs,
    setting,
    to_pairs,
)


class TrainEmoLoRA(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        usual = ("description", "blocks", "stage1_steps", "stage2_steps", "resolution", "rank")
        rare = ["learning_rate", "generated_weight", "contrastive_weight", "candidates", "sampling_steps"]
        rare += ["inversion_steps", "block_count", "schedule", "precision", "training_seed", "method", "task"]
        return io.Schema(
            node_id="SheenTrainEmoLoRA",
            display_name="Train EmoLoRA",
            category=CATEGORY,
            description="Learns a style from one photo of embroidery. The result is saved, and never trained twice.",
            search_aliases=["train lora", "embroidery style", "one-shot", "learn style"],
            inputs=[*reference_inputs(), *map(setting, usual), name_input(), *(setting(n, rare=True) for n in rare)],
            outputs=lora_outputs(),
            hidden=[io.Hidden.unique_id],
            is_output_node=True,
        )

    @classmethod
    def fingerprint_inputs(cls, **_: Any) -> int:
        return files_fingerprint()

    @classmethod
    def execute(cls, **inputs: Any) -> io.NodeOutput:
        job = Job.of(**inputs)
        with job.open(cls.hidden.unique_id) as training:
            return lora_result(training.run(), job.references, training.used_candidates())


class BlockSimilarity(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="SheenBlockSimilarity",
            display_name="Block Similarity",
            category=CATEGORY,
            description="Finds the attention blocks that tell a styled picture from its plain twin.",
            search_aliases=["heatmap", "style blocks", "renoise", "block analysis"],
            inputs=[
                *checkpoint_inputs(),
                io.Image.Input("styled", tooltip="The embroidery. The pairs of a batch are averaged."),
                io.Image.Input("plain", tooltip="The flat design that it depicts, from Flatten or your own."),
                setting("inversion_steps", called="steps"),
                setting("resolution"),
                *(setting(name, rare=True) for name in ("block_count", "schedule", "precision")),
            ],
            outputs=[
                io.Image.Output("heatmap"),
                io.String.Output("blocks", tooltip="For the blocks input of the trainer or a loader."),
                io.String.Output("report"),
                io.String.Output("soft_blocks", tooltip="A weight for each block, for a loader with the whole LoRA."),
            ],
            hidden=[io.Hidden.unique_id],
        )

    @classmethod
    def execute(
        cls, model: Any, clip: Any, vae: Any, styled: torch.Tensor, plain: torch.Tensor, steps: int, **settings: Any
    ) -> io.NodeOutput:
        config = TrainConfig(inversion_steps=steps, **settings)
        pairs = to_pairs(styled, plain, [""], config)
        backend = ComfyBackend(model, clip, vae, config.precision)
        matrix = block_similarity(backend, pairs, config, node_progress(cls.hidden.unique_id))
        chosen = least_similar(matrix, config.block_count)
        soft = soft_weights(matrix, config.block_count)
        report = to_report(reports.similarity_report(matrix, chosen, len(pairs)))
        return io.NodeOutput(to_tensor([reports.heatmap(matrix, chosen)]), format_blocks(chosen), report, soft)


NODES = [TrainEmoLoRA, BlockSimilarity]
