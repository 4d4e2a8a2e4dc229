"""Nodes that score results and pick the best."""

from dataclasses import replace
from typing import Any

import torch
from comfy_api.latest import io

from ..metrics import ranking
from ..metrics.catalog import choose_metrics
from ..metrics.report import summary, to_table
from ..support.errors import SheenError
from .convert import to_report, to_tensor
from .evaluate_io import (
    CATEGORY,
    PREFIX,
    ScoringNode,
    given_roles,
    metric_inputs,
    picture_inputs,
    rare_inputs,
    score,
    score_and_save,
    score_config,
    table_outputs,
    tensor_batch,
)
from .outputs import files_fingerprint
from .widgets import prefix_input


class Evaluate(ScoringNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="SheenEvaluate",
            display_name="Evaluate",
            category=CATEGORY,
            description="Scores results with the papers' metrics, and saves the table as CSV and as a picture.",
            search_aliases=["score", "metrics", "lpips", "fid", "kid", "clip score", "dreamsim", "histogram loss"],
            is_output_node=True,
            is_input_list=True,
            inputs=[*picture_inputs(), *metric_inputs("auto needs no download."), prefix_input(PREFIX), *rare_inputs()],
            outputs=table_outputs(),
            hidden=[io.Hidden.unique_id],
        )

    @classmethod
    def fingerprint_inputs(cls, **inputs: Any) -> int:
        return files_fingerprint()

    @classmethod
    def execute(cls, **inputs: Any) -> io.NodeOutput:
        settings = _firsts(inputs)
        config = score_config(settings)
        metrics = choose_metrics(config.metrics, given_roles(inputs))
        prefix = settings.get("filename_prefix", PREFIX)
        return score_and_save(tensor_batch(inputs, metrics), metrics, config, cls.hidden.unique_id, prefix)


class PickBest(ScoringNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="SheenPickBest",
            display_name="Pick Best",
            category=CATEGORY,
            description="Ranks a batch by the chosen scores and passes on the best.",
            search_aliases=["rank", "sort by score", "best of n", "select image", "choose seed"],
            has_intermediate_output=True,
            is_input_list=True,
            inputs=[
                *picture_inputs(),
                io.Int.Input("keep", default=1, min=1, max=4096, optional=True, tooltip="How many to pass on."),
                *metric_inputs("What to rank by, with weights if you like: hfrd:2, lpips. auto needs no download."),
                *rare_inputs(),
            ],
            outputs=[
                io.Image.Output("best", tooltip="The kept pictures, best first and unchanged."),
                io.Int.Output("index", tooltip="Where the best one was in the batch, from 0."),
                *table_outputs(),
            ],
            hidden=[io.Hidden.unique_id],
        )

    @classmethod
    def execute(cls, **inputs: Any) -> io.NodeOutput:
        settings = _firsts(inputs)
        config, keep = score_config(settings), settings.get("keep", 1)
        weights = choose_metrics(config.metrics, given_roles(inputs), ranking.AUTO)
        ranking.check_rankable(weights)
        frames = [frame for batch in inputs["image"] for frame in batch]
        if keep > 1 and len({frame.shape for frame in frames}) > 1:
            raise SheenError("The pictures differ in size, so they cannot leave as one batch. Set keep to 1.")
        scores = score(tensor_batch(inputs, weights), weights, config, cls.hidden.unique_id)
        order, places = zip(*ranking.rank(scores, weights), strict=True)
        ranked = replace(scores, rows=[scores.rows[index] for index in order])
        report = to_report({"order": order, "mean_places": places, **summary(ranked)})
        table = to_tensor([to_table([ranked], "Best first").draw()])
        best = torch.stack([frames[index] for index in order[:keep]])
        return io.NodeOutput(best, order[0], table, report, ui={"scores": [ranked.rows[0].scores], "text": [report]})


def _firsts(inputs: dict[str, Any]) -> dict[str, Any]:
    """A node that takes lists gets its widgets as lists too."""
    return {name: values[0] for name, values in inputs.items() if values}


NODES = [Evaluate, PickBest]
