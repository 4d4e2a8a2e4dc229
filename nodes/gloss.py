"""The prompt node for Artist-Inator."""

from comfy_api.latest import io

from ..painterly.prompts import GLOSS_WORDS, MEDIA, TEMPLATES, GlossPromptConfig, gloss_prompt
from ..support.prompts import escape_prompt


class GlossPrompt(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        defaults = GlossPromptConfig()
        return io.Schema(
            node_id="SheenGlossPrompt",
            display_name="Gloss Prompt",
            category="Sheen/Painting",
            description="Writes a prompt in the words that Artist-Inator's ControlNet was trained on.",
            search_aliases=["artist-inator", "matte", "glossy", "painting prompt"],
            inputs=[
                io.String.Input("subject", default="apple", tooltip="The object in the sketch."),
                io.Combo.Input(
                    "gloss", options=list(GLOSS_WORDS), default=defaults.gloss, tooltip="How shiny the object looks."
                ),
                io.String.Input("color", default=defaults.color, tooltip="Any colour. Charcoal was trained in gray."),
                io.Combo.Input(
                    "medium", options=list(MEDIA), default=defaults.medium, tooltip="What it is painted in."
                ),
                io.Combo.Input(
                    "template",
                    options=list(TEMPLATES),
                    default=defaults.template,
                    tooltip="training is the sentence the model learned from; short is the paper's brief form.",
                ),
            ],
            outputs=[io.String.Output("prompt", tooltip="For CLIP Text Encode.")],
        )

    @classmethod
    def execute(cls, subject: str, **settings: str) -> io.NodeOutput:
        return io.NodeOutput(escape_prompt(gloss_prompt(subject, GlossPromptConfig(**settings))))


NODES = [GlossPrompt]
