"""The prompt nodes for Artist-Inator."""

from comfy_api.latest import io

from ..painterly.grid import GridConfig, grid_cells, grid_labels
from ..painterly.prompts import GLOSS_WORDS, MEDIA, TEMPLATES, GlossPromptConfig, gloss_prompt
from ..support.prompts import escape_prompt
from .widgets import Widgets

CATEGORY = "Sheen/Painting"

_setting = Widgets(GlossPromptConfig)


def _subject_input() -> io.Input:
    return io.String.Input("subject", default="apple", tooltip="The object in the sketch.")


def _color_input() -> io.Input:
    return _setting("color", "Any colour. Charcoal was trained in gray.", required=True)


def _template_input() -> io.Input:
    tooltip = "training is the sentence the model learned from; short is the paper's brief form."
    return _setting("template", tooltip, list(TEMPLATES), required=True)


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
                _setting("gloss", "How shiny the object looks.", GLOSS_WORDS, required=True),
                _color_input(),
                _setting("medium", "What it is painted in.", MEDIA, required=True),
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
                io.String.Output("labels", is_output_list=True, tooltip="For Labelled Grid."),
                io.Int.Output("columns", tooltip="For Labelled Grid: a gloss to a row and a medium to a column."),
            ],
        )

    @classmethod
    def execute(cls, subject: str, **settings: str) -> io.NodeOutput:
        cells = grid_cells(GridConfig(**settings))
        prompts = [escape_prompt(gloss_prompt(subject, cell)) for cell in cells]
        return io.NodeOutput(prompts, *grid_labels(cells), ui={"text": prompts})


NODES = [GlossPrompt, GlossGrid]
