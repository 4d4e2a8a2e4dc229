"""Scoring folders that are too large to load as a batch."""

import os
from pathlib import Path, PureWindowsPath
from typing import Any

import folder_paths
from comfy_api.latest import io

from ..metrics.catalog import choose_metrics
from ..metrics.folders import folder_batch, lines, list_files
from ..support.digest import digest
from ..support.errors import SheenError
from .evaluate_io import (
    CATEGORY,
    PREFIX,
    ScoringNode,
    metric_inputs,
    prefix_input,
    rare_inputs,
    score_and_save,
    score_config,
    table_outputs,
)
from .outputs import files_fingerprint, output_location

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
                prefix_input(),
                io.Boolean.Input(
                    "subset", default=False, optional=True, tooltip="Allow references and designs that no picture uses."
                ),
                *rare_inputs(),
            ],
            outputs=table_outputs(),
            hidden=[io.Hidden.unique_id],
        )

    @classmethod
    def fingerprint_inputs(cls, **inputs: Any) -> str | float:
        """Changes with any picture in the folders."""
        try:
            if any(inputs.get(name, "") is None for name in _PATHS):  # wired, so not known yet
                return float("nan")
            files = [file for path in _paths(inputs).values() for file in list_files(path)]
            return digest(files_fingerprint(), [(str(f), f.stat().st_size, f.stat().st_mtime_ns) for f in files])
        except (SheenError, OSError):
            return float("nan")  # unequal to itself, so the node runs and says what is wrong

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
    return {name: _inside_host(text) for name in _PATHS if (text := inputs.get(name, "").strip().strip('"'))}


def _inside_host(text: str) -> Path:
    """Whoever can queue a prompt must not get to read the rest of the machine."""
    roots = {"input": folder_paths.get_input_directory(), "output": folder_paths.get_output_directory()}
    first, *rest = PureWindowsPath(text).parts or [""]  # which takes either slash
    path = Path(os.path.normpath(Path(roots[first.lower()], *rest) if first.lower() in roots else text))
    if not any(path.is_relative_to(root) for root in roots.values()):
        raise SheenError(
            f"{text} is outside ComfyUI's input and output folders. Start with input/ or output/, "
            "or use the command sheen score."
        )
    return path


NODES = [EvaluateFolders]
