"""EmoLoRA's stages as nodes, so that the complementary pairs can be inspected or replaced."""

from dataclasses import replace
from typing import Any

import torch
from comfy_api.latest import io

from ..lora_train import reports
from ..lora_train.complementary import kept_pairs
from .convert import to_report, to_tensor
from .outputs import files_fingerprint
from .train_io import CATEGORY, Job, lora_outputs, lora_result, name_input, reference_inputs, setting, to_pairs

TrainingLink = io.Custom("SHEEN_TRAINING")


def _training_input() -> io.Input:
    return TrainingLink.Input("training", tooltip="From Train Stage 1.")


class TrainStage1(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        usual = ("description", "blocks", "stage1_steps", "resolution", "rank")
        rare = ("learning_rate", "inversion_steps", "block_count", "schedule", "precision", "training_seed", "task")
        return io.Schema(
            node_id="SheenTrainStage1",
            display_name="Train Stage 1",
            category=CATEGORY,
            description="EmoLoRA's first stage: learns the reference pair.",
            search_aliases=["emolora", "train lora in stages"],
            inputs=[*reference_inputs(), *map(setting, usual), name_input(), *(setting(n, rare=True) for n in rare)],
            outputs=[
                *lora_outputs(),
                TrainingLink.Output("training", tooltip="For Complementary Pairs and Train Stage 2."),
            ],
            hidden=[io.Hidden.unique_id],
            has_intermediate_output=True,
        )

    @classmethod
    def fingerprint_inputs(cls, **_: Any) -> int:
        return files_fingerprint()

    @classmethod
    def execute(cls, **inputs: Any) -> io.NodeOutput:
        job = Job.of(**inputs)
        with job.open(cls.hidden.unique_id) as training:
            return lora_result(training.stage1(), job.references, [], job)


class ComplementaryPairs(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="SheenComplementaryPairs",
            display_name="Complementary Pairs",
            category=CATEGORY,
            description="Generates pictures in the stage 1 style for stage 2, with their designs.",
            search_aliases=["emolora", "complementary data"],
            inputs=[_training_input(), setting("candidates"), setting("sampling_steps")],
            outputs=[
                io.Image.Output("styled", tooltip="The kept pictures, in the reference's style."),
                io.Image.Output("plain", tooltip="Their flat designs."),
                io.String.Output("descriptions", tooltip="One line for each pair."),
                io.Image.Output("sheet", tooltip="Every candidate, with its scores if ranked."),
                io.String.Output("report", tooltip="JSON: each candidate's scores, and whether it was kept."),
            ],
            hidden=[io.Hidden.unique_id],
        )

    @classmethod
    def execute(cls, training: Job, **settings: Any) -> io.NodeOutput:
        with replace(training, config=replace(training.config, **settings)).open(cls.hidden.unique_id) as opened:
            candidates = opened.candidates()
        pairs = kept_pairs(candidates)
        return io.NodeOutput(
            to_tensor([pair.styled for pair in pairs]),
            to_tensor([pair.plain for pair in pairs]),
            "\n".join(pair.description for pair in pairs),
            to_tensor([reports.pairs_sheet(training.references, candidates)]),
            to_report(reports.candidates_report(candidates)),
        )


class TrainStage2(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="SheenTrainStage2",
            display_name="Train Stage 2",
            category=CATEGORY,
            description="EmoLoRA's contrastive stage, on the complementary pairs or on your own.",
            search_aliases=["emolora", "contrastive", "train lora in stages"],
            inputs=[
                _training_input(),
                io.Image.Input("styled", tooltip="Other subjects in the reference's style."),
                io.Image.Input("plain", optional=True, tooltip="Their flat designs. Made for you if absent."),
                io.String.Input("descriptions", multiline=True, tooltip="One line for each pair, or one for all."),
                setting("stage2_steps"),
                *(setting(name, rare=True) for name in ("generated_weight", "contrastive_weight")),
            ],
            outputs=lora_outputs(),
            hidden=[io.Hidden.unique_id],
            is_output_node=True,
        )

    @classmethod
    def fingerprint_inputs(cls, **_: Any) -> int:
        return files_fingerprint()

    @classmethod
    def execute(
        cls, training: Job, styled: torch.Tensor, descriptions: str, plain: torch.Tensor | None = None, **settings: Any
    ) -> io.NodeOutput:
        job = replace(training, config=replace(training.config, **settings))
        generated = to_pairs(styled, plain, descriptions.strip().splitlines() or [""], job.config)
        with job.open(cls.hidden.unique_id) as opened:
            return lora_result(opened.stage2(generated), [*job.references, *generated], [])


NODES = [TrainStage1, ComplementaryPairs, TrainStage2]
