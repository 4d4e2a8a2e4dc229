"""Train EmoLoRA."""

from typing import Any

from comfy_api.latest import io

from .outputs import files_fingerprint
from .train_io import CATEGORY, Job, lora_outputs, lora_result, name_input, reference_inputs, setting


class TrainEmoLoRA(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        usual = ("description", "blocks", "stage1_steps", "stage2_steps", "resolution", "rank")
        rare = ["learning_rate", "generated_weight", "contrastive_weight", "candidates", "sampling_steps"]
        rare += ["inversion_steps", "block_count", "schedule", "precision", "training_seed", "method", "task"]
        return io.Schema(
            node_id="SheenTrainEmoLoRA",
            display_name="Train EmoLoRA",
            category=CATEGORY,
            description="Learns a style from one photo of embroidery. The result is saved, and never trained twice.",
            search_aliases=["train lora", "embroidery style", "one-shot", "learn style"],
            inputs=[*reference_inputs(), *map(setting, usual), name_input(), *(setting(n, rare=True) for n in rare)],
            outputs=lora_outputs(),
            hidden=[io.Hidden.unique_id],
            is_output_node=True,
        )

    @classmethod
    def fingerprint_inputs(cls, **_: Any) -> int:
        return files_fingerprint()

    @classmethod
    def execute(cls, **inputs: Any) -> io.NodeOutput:
        job = Job.of(**inputs)
        with job.open(cls.hidden.unique_id) as training:
            return lora_result(training.run(), job.references, training.used_candidates())


NODES = [TrainEmoLoRA]
