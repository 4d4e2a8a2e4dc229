"""The prompt nodes for Artist-Inator, and the sheet of their paintings."""

import torch
from comfy_api.latest import io

from ..painterly.grid import GridConfig, grid_cells, grid_sheet
from ..painterly.prompts import GLOSS_WORDS, MEDIA, TEMPLATES, GlossPromptConfig, gloss_prompt
from ..support.prompts import escape_prompt
from .convert import to_pictures, to_tensor

CATEGORY = "Sheen/Painting"

Grid = io.Custom("SHEEN_GLOSS_GRID")


def _subject_input() -> io.Input:
    return io.String.Input("subject", default="apple", tooltip="The object in the sketch.")


def _color_input() -> io.Input:
    return io.String.Input(
        "color", default=GlossPromptConfig.color, tooltip="Any colour. Charcoal was trained in gray."
    )


def _choice(name: str, options: list[str], tooltip: str) -> io.Input:
    return io.Combo.Input(name, options=options, default=getattr(GlossPromptConfig, name), tooltip=tooltip)


def _template_input() -> io.Input:
    tooltip = "training is the sentence the model learned from; short is the paper's brief form."
    return _choice("template", list(TEMPLATES), tooltip)


class GlossPrompt(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="SheenGlossPrompt",
            display_name="Gloss Prompt",
            category=CATEGORY,
            description="Writes a prompt in the words that Artist-Inator's ControlNet was trained on.",
            search_aliases=["artist-inator", "matte", "glossy", "painting prompt"],
            has_intermediate_output=True,
            inputs=[
                _subject_input(),
                _choice("gloss", list(GLOSS_WORDS), "How shiny the object looks."),
                _color_input(),
                _choice("medium", list(MEDIA), "What it is painted in."),
                _template_input(),
            ],
            outputs=[io.String.Output("prompt", tooltip="For CLIP Text Encode.")],
        )

    @classmethod
    def execute(cls, subject: str, **settings: str) -> io.NodeOutput:
        prompt = escape_prompt(gloss_prompt(subject, GlossPromptConfig(**settings)))
        return io.NodeOutput(prompt, ui={"text": [prompt]})


class GlossGrid(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="SheenGlossGrid",
            display_name="Gloss Grid",
            category=CATEGORY,
            description="Writes a prompt for each gloss in each medium. The sampler paints them all at one seed.",
            search_aliases=["artist-inator", "xy plot", "variations", "compare media"],
            has_intermediate_output=True,
            inputs=[
                _subject_input(),
                io.String.Input(
                    "glosses",
                    default=GridConfig.glosses,
                    tooltip=f"The rows: all, levels from 1 to 7, or any of {', '.join(GLOSS_WORDS)}.",
                ),
                _color_input(),
                io.String.Input(
                    "media", default=GridConfig.media, tooltip=f"The columns: all, or any of {', '.join(MEDIA)}."
                ),
                _template_input(),
            ],
            outputs=[
                io.String.Output("prompts", is_output_list=True, tooltip="For CLIP Text Encode."),
                Grid.Output("grid", tooltip="For Gloss Sheet."),
            ],
        )

    @classmethod
    def execute(cls, subject: str, **settings: str) -> io.NodeOutput:
        cells = grid_cells(GridConfig(**settings))
        prompts = [escape_prompt(gloss_prompt(subject, cell)) for cell in cells]
        return io.NodeOutput(prompts, cells, ui={"text": prompts})


class GlossSheet(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="SheenGlossSheet",
            display_name="Gloss Sheet",
            category=CATEGORY,
            description="Lays out a Gloss Grid's paintings with labels: a gloss to a row and a medium to a column.",
            search_aliases=["contact sheet", "xy plot", "image grid"],
            is_input_list=True,
            inputs=[
                io.Image.Input("images", tooltip="The paintings from the grid's prompts."),
                Grid.Input("grid", tooltip="From Gloss Grid."),
            ],
            outputs=[io.Image.Output("sheet", tooltip="One sheet for each picture in the sampler's batch.")],
        )

    @classmethod
    def execute(cls, images: list[torch.Tensor], grid: list[list[GlossPromptConfig]]) -> io.NodeOutput:
        takes = zip(*map(to_pictures, images), strict=True)
        return io.NodeOutput(to_tensor([grid_sheet(paintings, grid[0]) for paintings in takes]))


NODES = [GlossPrompt, GlossGrid, GlossSheet]
