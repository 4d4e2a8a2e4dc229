"""Load, apply and save a LoRA by block."""

from pathlib import Path
from typing import Any

import folder_paths
from comfy_api.latest import io
from comfy_execution.graph_utils import ExecutionBlocker

from ..backends.comfy.lora import apply_lora, read_any_lora
from ..lora_train.files import Metadata, Tensors, free_path, write_lora
from ..lora_train.selection import FIRST_TIMESTEP, LAST_TIMESTEP, LoadConfig, select
from ..support.errors import SheenError
from .convert import to_report
from .outputs import files_fingerprint, output_location, report_files
from .train_io import host_store
from .widgets import Widgets

CATEGORY = "Sheen/LoRA"
NO_FILE = "none"
_setting = Widgets(LoadConfig)


def _choice_inputs() -> list[io.Input]:
    return [
        _setting(
            "blocks",
            "auto, all, numbers 1-11 (2,3,7,8), ranges (6-8), names (OUT01), weights (7:0.5) or 12 weights. "
            "auto takes the blocks that the file names; else 2,3,7,8 if it covers all 11; else those it holds.",
            required=True,
        ),
        _setting("strength", "Multiplies the weight of every chosen block.", (-100.0, 100.0), required=True),
    ]


def _timestep_input(name: str, tooltip: str) -> io.Input:
    return _setting(name, tooltip, (LAST_TIMESTEP, FIRST_TIMESTEP), rare=True)


def _loader_schema(source: io.Input, **details: Any) -> io.Schema:
    return io.Schema(
        category=CATEGORY,
        has_intermediate_output=True,
        inputs=[
            io.Model.Input("model", tooltip="An SDXL model."),
            source,
            *_choice_inputs(),
            io.Clip.Input("clip", optional=True, tooltip="Wire it, with blocks = all, to use text-encoder layers."),
            _timestep_input("start_timestep", "The LoRA acts from this timestep. 999 is pure noise."),
            _timestep_input("end_timestep", "The LoRA acts down to this timestep. 0 is the finished picture."),
            io.Mask.Input("region", optional=True, tooltip="The LoRA acts only where this is 1. Chain one for each."),
        ],
        outputs=[
            io.Model.Output(tooltip="The model with the LoRA."),
            io.String.Output("report", tooltip="JSON: the blocks used, what matched, and what was left out and why."),
            io.Clip.Output(tooltip="The wired clip, with the LoRA's text-encoder layers if they were chosen."),
        ],
        **details,
    )


def _apply(model: Any, clip: Any, lora: Tensors, metadata: Metadata, config: LoadConfig, region: Any) -> io.NodeOutput:
    model, clip, report = apply_lora(model, clip, lora, metadata, config, region)
    no_clip = ExecutionBlocker("Wire clip into the Sheen LoRA node to use its CLIP output.")
    text = to_report(report)
    return io.NodeOutput(model, text, no_clip if clip is None else clip, ui={"text": [text]})


def read_named_lora(lora_name: str) -> tuple[Tensors, Metadata]:
    return read_any_lora(Path(folder_paths.get_full_path_or_raise("loras", lora_name)))


def _file_version(lora_name: str | None) -> tuple[int, int] | None:
    """Changes when the file is replaced under the same name."""
    path = lora_name and folder_paths.get_full_path("loras", lora_name)
    if not path:
        return None
    status = Path(path).stat()
    return status.st_mtime_ns, status.st_size


class SheenLoadLoRA(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return _loader_schema(
            io.Combo.Input("lora_name", options=folder_paths.get_filename_list("loras"), tooltip="Any SDXL LoRA."),
            node_id="SheenLoadLoRA",
            display_name="Load LoRA (Sheen)",
            description="Loads any SDXL LoRA into chosen blocks, with a weight each, optionally between two timesteps.",
            search_aliases=["lora block weight", "EmoLoRA", "B-LoRA", "lycoris", "lora timestep", "lora schedule"],
        )

    @classmethod
    def fingerprint_inputs(cls, lora_name: str | None = None, **_: Any) -> Any:
        return _file_version(lora_name)

    @classmethod
    def execute(
        cls, model: Any, lora_name: str, clip: Any = None, region: Any = None, **settings: Any
    ) -> io.NodeOutput:
        config = LoadConfig(**settings)
        return _apply(model, clip, *read_named_lora(lora_name), config, region)


class SheenApplyLoRA(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return _loader_schema(
            io.LoraModel.Input("lora", tooltip="A LoRA from a training node."),
            node_id="SheenApplyLoRA",
            display_name="Apply LoRA (Sheen)",
            description="Applies a trained LoRA to chosen blocks, with a weight each, optionally between timesteps.",
            search_aliases=["lora block weight", "EmoLoRA", "use trained lora", "lora timestep"],
        )

    @classmethod
    def execute(cls, model: Any, lora: Tensors, clip: Any = None, region: Any = None, **settings: Any) -> io.NodeOutput:
        return _apply(model, clip, lora, host_store().metadata_of(lora), LoadConfig(**settings), region)


class SheenSaveLoRA(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="SheenSaveLoRA",
            display_name="Save Filtered LoRA (Sheen)",
            category=CATEGORY,
            description="Saves a copy of an SDXL LoRA that holds only the chosen blocks, with their weights built in.",
            search_aliases=["export lora", "extract blocks", "filter lora", "convert lora", "prune lora"],
            is_output_node=True,
            inputs=[
                *_choice_inputs(),
                io.String.Input(
                    "filename_prefix",
                    default="loras/filtered",
                    tooltip="Where to save, inside the output folder. Loaders list what is in loras/.",
                ),
                io.Combo.Input(
                    "lora_name",
                    options=[NO_FILE, *folder_paths.get_filename_list("loras")],
                    default=NO_FILE,
                    optional=True,
                    tooltip="The file to copy. Leave it at none when lora is wired.",
                ),
                io.LoraModel.Input("lora", optional=True, tooltip="A LoRA from a training node, in place of a file."),
            ],
            outputs=[io.String.Output("report", tooltip="JSON: the file, what it holds, and what was left out.")],
        )

    @classmethod
    def fingerprint_inputs(cls, lora_name: str | None = None, **_: Any) -> Any:
        return _file_version(lora_name), files_fingerprint()

    @classmethod
    def execute(
        cls, filename_prefix: str, lora_name: str = NO_FILE, lora: Tensors | None = None, **settings: Any
    ) -> io.NodeOutput:
        if (lora is None) == (lora_name == NO_FILE):
            raise SheenError("Choose a file in lora_name, or wire lora and set lora_name to none.")
        path = free_path(*output_location(filename_prefix))
        tensors, metadata = read_named_lora(lora_name) if lora is None else (lora, host_store().metadata_of(lora))
        selection = select(tensors, metadata, LoadConfig(**settings))
        write_lora(path, selection.baked(), selection.baked_metadata(metadata))
        report = to_report({"file": path.name} | selection.report)
        return io.NodeOutput(report, ui={"files": report_files([path]), "text": [report]})


NODES = [SheenLoadLoRA, SheenApplyLoRA, SheenSaveLoRA]
