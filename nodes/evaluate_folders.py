"""Scoring folders that are too large to load as a batch."""

from pathlib import Path
from typing import Any

from comfy_api.latest import io

from ..metrics.catalog import choose_metrics
from ..metrics.folders import folder_batch, lines
from ..support.errors import SheenError
from .evaluate_io import (
    CATEGORY,
    PREFIX,
    ScoringNode,
    metric_inputs,
    rare_inputs,
    score_and_save,
    score_config,
    table_outputs,
)
from .inputs import input_fingerprint, input_path, input_pictures
from .outputs import files_fingerprint, output_location
from .widgets import prefix_input

_PATHS = ("pictures", "reference", "design")
_PAIRED = "one file for all, or a folder paired by name."


class EvaluateFolders(ScoringNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="SheenEvaluateFolders",
            display_name="Evaluate Folders",
            category=CATEGORY,
            description="Scores a folder of results one picture at a time, and saves the table as CSV and a picture.",
            search_aliases=["score folder", "batch metrics", "fid", "kid", "directory"],
            is_output_node=True,
            inputs=[
                io.String.Input("pictures", default="output/sheen", tooltip="A folder under input/ or output/."),
                io.String.Input("reference", default="", optional=True, tooltip=f"The style: {_PAIRED}"),
                io.String.Input("design", default="", optional=True, tooltip=f"The content: {_PAIRED}"),
                *metric_inputs("auto needs no download."),
                prefix_input(PREFIX),
                io.Boolean.Input(
                    "subset",
                    default=False,
                    optional=True,
                    advanced=True,
                    tooltip="Allow references and designs that no picture uses.",
                ),
                *rare_inputs(),
            ],
            outputs=table_outputs(),
            hidden=[io.Hidden.unique_id],
        )

    @classmethod
    def fingerprint_inputs(cls, **inputs: Any) -> Any:
        return files_fingerprint(), input_fingerprint(input_pictures, *(inputs.get(name, "") for name in _PATHS))

    @classmethod
    def execute(
        cls, prompts: str = "", filename_prefix: str = PREFIX, subset: bool = False, **inputs: Any
    ) -> io.NodeOutput:
        config, paths = score_config(inputs), _paths(inputs)
        if "pictures" not in paths:
            raise SheenError("Name the folder of pictures, such as output/sheen.")
        if output_location(filename_prefix)[0].resolve() in {path.resolve() for path in paths.values()}:
            raise SheenError("The table would be saved among the pictures. Give filename_prefix another folder.")
        metrics = choose_metrics(config.metrics, [*paths, *["prompt"] * bool(lines(prompts))])
        batch = folder_batch(metrics, **paths, prompts=lines(prompts), subset=subset)
        return score_and_save(batch, metrics, config, cls.hidden.unique_id, filename_prefix)


def _paths(inputs: dict[str, Any]) -> dict[str, Path]:
    texts = {name: text for name in _PATHS if (text := inputs.get(name, "")).strip()}
    for text in texts.values():
        input_pictures(text)  # refuses links that lead outside
    return {name: input_path(text) for name, text in texts.items()}


NODES = [EvaluateFolders]
