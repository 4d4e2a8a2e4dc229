"""EmoLoRA's prompts as a list that the graph runs through."""

from comfy_api.latest import io

from ..lora_train.prompt_lists import LIST_NAMES, PATCH_SUBJECTS, prompt_list
from .evaluate_io import CATEGORY


class PromptList(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="SheenPromptList",
            display_name="Paper Prompts",
            category=CATEGORY,
            description="EmoLoRA's 20 test prompts or its 10 training prompts. What follows runs once for each.",
            search_aliases=["prompt list", "benchmark prompts", "test prompts"],
            has_intermediate_output=True,
            inputs=[
                io.Combo.Input(
                    "prompts",
                    options=list(LIST_NAMES),
                    tooltip="patches: the 20 for text-to-embroidery. complementary: the 10 for training data.",
                ),
                io.Int.Input(
                    "count",
                    default=len(PATCH_SUBJECTS),
                    min=1,
                    max=len(PATCH_SUBJECTS),
                    optional=True,
                    tooltip="Use at most this many, from the top.",
                ),
            ],
            outputs=[
                io.String.Output("styled", is_output_list=True, tooltip="For CLIP Text Encode."),
                io.String.Output("plain", is_output_list=True, tooltip="Without the style's words, for Evaluate."),
            ],
        )

    @classmethod
    def execute(cls, prompts: str, count: int = len(PATCH_SUBJECTS)) -> io.NodeOutput:
        styled = prompt_list(prompts)[:count]
        return io.NodeOutput(styled, prompt_list(prompts, plain=True)[:count], ui={"text": list(styled)})


NODES = [PromptList]
