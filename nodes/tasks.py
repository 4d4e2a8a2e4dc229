"""Inference for the paper's other tasks, and sweeps."""

from typing import Any

import torch
from comfy_api.latest import io

from ..backends.comfy.lora import apply_lora
from ..backends.comfy.switch import switched_prompt
from ..lora_train import sweeps
from ..lora_train.files import Tensors
from ..lora_train.selection import FIRST_TIMESTEP, LoadConfig
from ..lora_train.structure import COARSENESS, coarse_edges, fit_edges
from ..lora_train.tasks import SWITCH_TIMESTEP
from ..plots.sheet import Cell, draw_grid
from .convert import paired, to_batch, to_pictures, to_tensor

CATEGORY = "Sheen/Other Styles"
SWEEPS = "Sheen/Sweeps"


class StyleSwitch(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="SheenStyleSwitch",
            display_name="Switch Style On",
            category=CATEGORY,
            description="Lets the base model lay out the picture, then turns on the LoRA and its trigger words.",
            search_aliases=["photo to artwork", "lora timestep", "prompt schedule", "pair customization"],
            inputs=[
                io.Model.Input("model", tooltip="An SDXL model."),
                io.Clip.Input("clip", tooltip="Its text encoders."),
                io.LoraModel.Input("lora", tooltip="The lora output of a trainer. All that it holds is applied."),
                io.String.Input("prompt", multiline=True, default="a photo of a cat", tooltip="Without the style."),
                io.Int.Input(
                    "timestep",
                    default=SWITCH_TIMESTEP,
                    min=0,
                    max=FIRST_TIMESTEP,
                    tooltip="The style acts from here down. Higher gives more style and less of the original.",
                ),
            ],
            outputs=[
                io.Model.Output(tooltip="For KSampler: the LoRA acts from timestep down."),
                io.Conditioning.Output("positive", tooltip="The prompt, which gains the trigger words at timestep."),
            ],
        )

    @classmethod
    def execute(cls, model: Any, clip: Any, lora: Tensors, prompt: str, timestep: int) -> io.NodeOutput:
        styled, _, _ = apply_lora(model, None, lora, {}, LoadConfig("all", start_timestep=timestep))
        return io.NodeOutput(styled, switched_prompt(clip, prompt, timestep))


class CoarseEdges(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="SheenCoarseEdges",
            display_name="Coarse Edges",
            category=CATEGORY,
            description="A picture's main outlines without its fur or weave, for the Canny ControlNet. Needs no model.",
            search_aliases=["hed", "soft edge", "outline", "appearance transfer"],
            inputs=[
                io.Image.Input("image", tooltip="The picture whose structure to keep."),
                io.Int.Input("coarseness", default=COARSENESS, min=1, max=20, tooltip="Higher leaves out more detail."),
                io.Image.Input("hed", optional=True, tooltip="An HED map from any other node, to use instead."),
            ],
            outputs=[io.Image.Output("edges", tooltip="White on black, at the image's size.")],
        )

    @classmethod
    def execute(cls, image: torch.Tensor, coarseness: int, hed: torch.Tensor | None = None) -> io.NodeOutput:
        if hed is None:
            return io.NodeOutput(to_tensor([coarse_edges(picture, coarseness) for picture in to_pictures(image)]))
        pairs = paired(to_pictures(hed), to_pictures(image), "hed", "image")
        return io.NodeOutput(to_tensor([fit_edges(*pair) for pair in pairs]))


def _sweep_schema(name: str, values: io.Input, output: io.Output) -> io.Schema:
    return io.Schema(
        node_id=f"Sheen{name}Sweep",
        display_name=f"{name} Sweep",
        category=SWEEPS,
        description="Runs the nodes after it once for each value. Labelled Grid gathers the results.",
        search_aliases=["xy plot", "ablation", "compare settings"],
        inputs=[values],
        outputs=[output, io.String.Output("labels", is_output_list=True, tooltip="For Labelled Grid.")],
    )


class TimestepSweep(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        values = io.String.Input("timesteps", default=sweeps.SWITCH_TIMESTEPS, tooltip="From 0 to 999, between commas.")
        output = io.Int.Output("timestep", is_output_list=True, tooltip="For Switch Style On, or a loader.")
        return _sweep_schema("Timestep", values, output)

    @classmethod
    def execute(cls, timesteps: str) -> io.NodeOutput:
        values = sweeps.timesteps(timesteps)
        return io.NodeOutput(values, [f"style from timestep {value}" for value in values])


class BlockSweep(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        default, tooltip = "\n".join(sweeps.PAPER_BLOCK_SETS), "One set to a line. The default is the paper's ablation."
        values = io.String.Input("block_sets", multiline=True, default=default, tooltip=tooltip)
        output = io.String.Output("blocks", is_output_list=True, tooltip="For a trainer or a loader.")
        return _sweep_schema("Block", values, output)

    @classmethod
    def execute(cls, block_sets: str) -> io.NodeOutput:
        values = sweeps.block_sets(block_sets)
        return io.NodeOutput(values, [f"blocks {value}" for value in values])


class LabelledGrid(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="SheenLabelledGrid",
            display_name="Labelled Grid",
            category=SWEEPS,
            description="Gathers a list or a batch of pictures into one sheet, each with its label.",
            search_aliases=["contact sheet", "xy plot", "image grid", "gloss sheet"],
            is_input_list=True,
            inputs=[
                io.Image.Input("images", tooltip="The results of a sweep, or a batch."),
                io.String.Input("labels", multiline=True, tooltip="A sweep's labels, or one line for each picture."),
                io.Int.Input("columns", default=4, min=1, max=sweeps.MOST_VALUES, tooltip="Pictures in a row."),
                io.Int.Input("size", default=512, min=64, max=1024, tooltip="Each picture's side on the sheet."),
            ],
            outputs=[io.Image.Output("sheet", tooltip="A sweep that samples batches gets a sheet for each take.")],
        )

    @classmethod
    def execute(
        cls, images: list[torch.Tensor], labels: list[str], columns: list[int], size: list[int]
    ) -> io.NodeOutput:
        if len(labels) == 1:  # typed, not a sweep's: a line for each picture of the batch
            images, labels = [one for batch in images for one in batch.split(1)], labels[0].splitlines() or [""]
        runs = [(to_pictures(batch), label) for batch, label in paired(images, labels, "images", "labels")]
        sheets = [
            draw_grid([Cell(batch[take], label) for batch, label in runs if take < len(batch)], columns[0], size[0])
            for take in range(max(len(batch) for batch, _ in runs))
        ]
        return io.NodeOutput(to_batch(sheets))


NODES = [StyleSwitch, CoarseEdges, TimestepSweep, BlockSweep, LabelledGrid]
