"""Nodes around the stock sampler: its settings before, colour correction and the score after."""

from dataclasses import asdict
from statistics import fmean
from typing import Any

import torch
from comfy_api.latest import io

from ..imaging.color import ColorConfig, color_correct
from ..imaging.control import canny, tile
from ..imaging.types import Picture
from ..lora_train.presets import DEFAULT_PRESET, NEGATIVE_PROMPT, PRESETS, TRIGGER
from ..metrics.hfrd import HFRD, HFRDConfig, Texture, embroidery_in, measure_texture, show_patches
from .convert import paired, to_masks, to_pictures, to_report, to_rgb, to_tensor
from .evaluate_io import CATEGORY as EVALUATE
from .pictures import CATEGORY
from .widgets import Widgets


class EmbroideryPreset(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="SheenEmbroideryPreset",
            display_name="Embroidery Preset",
            category=CATEGORY,
            description="The EmoLoRA authors' control pictures, sampler settings and prompts, for the stock nodes.",
            search_aliases=["canny", "tile", "sequin", "chenille", "embroidery settings"],
            has_intermediate_output=True,
            inputs=[
                io.Image.Input("design", tooltip="The design from Prepare Design."),
                io.Combo.Input(
                    "preset",
                    options=list(PRESETS),
                    default=DEFAULT_PRESET,
                    tooltip="flat suits thread and chenille. sequin lets sequins and beads break the outline.",
                ),
            ],
            outputs=[
                io.Image.Output("canny", tooltip="The image for the Canny ControlNet."),
                io.Image.Output("tile", tooltip="The image for the Tile ControlNet."),
                io.Float.Output("canny_strength", tooltip="The strength of the Canny ControlNet."),
                io.Float.Output("tile_strength", tooltip="The strength of the Tile ControlNet."),
                io.Float.Output("denoise", tooltip="For KSampler."),
                io.Int.Output("steps", tooltip="For KSampler."),
                io.Float.Output("cfg", tooltip="For KSampler."),
                io.Float.Output("color_correction", tooltip="The strength of Color Correct."),
                io.String.Output("prompt", tooltip="The positive prompt."),
                io.String.Output("negative", tooltip="The negative prompt."),
            ],
        )

    @classmethod
    def execute(cls, design: torch.Tensor, preset: str) -> io.NodeOutput:
        designs, chosen = to_pictures(design), PRESETS[preset]
        return io.NodeOutput(
            to_tensor([canny(picture) for picture in designs]),
            to_tensor([tile(picture) for picture in designs]),
            chosen.canny_strength,
            chosen.tile_strength,
            chosen.denoise,
            chosen.steps,
            chosen.guidance,
            chosen.color_correction,
            TRIGGER,
            NEGATIVE_PROMPT,
            ui={"settings": [asdict(chosen) | {"prompt": TRIGGER, "negative": NEGATIVE_PROMPT}]},
        )


class ColorCorrect(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        setting = Widgets(ColorConfig)
        return io.Schema(
            node_id="SheenColorCorrect",
            display_name="Color Correct to Design",
            category=CATEGORY,
            description="Gives a result the design's colours and keeps its own light and shade.",
            search_aliases=["colour correction", "lab swap", "match brand colors", "color transfer"],
            inputs=[
                io.Image.Input("image", tooltip="The embroidered result."),
                io.Image.Input("design", tooltip="The design it was made from, before or after Prepare Design."),
                setting("strength", "1 takes the design's colours fully; 0 changes nothing.", (0, 1), step=0.05),
                io.Mask.Input(
                    "mask",
                    optional=True,
                    tooltip="As Load Image gives it: where it is 1 (transparent) the image stays as it is.",
                ),
                setting("match_lightness", "Also take each region's mean lightness, so that black does not stay grey."),
            ],
            outputs=[io.Image.Output("image", tooltip="The result in the design's colours.")],
        )

    @classmethod
    def execute(
        cls, image: torch.Tensor, design: torch.Tensor, mask: torch.Tensor | None = None, **settings: Any
    ) -> io.NodeOutput:
        config = ColorConfig(**settings)
        pairs = paired(list(to_rgb(image)), to_pictures(design), "image", "design")
        jobs = paired(pairs, to_masks(mask), "image", "mask")
        return io.NodeOutput(torch.stack([color_correct(*pair, config, hidden) for pair, hidden in jobs]))


class ScoreHFRD(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="SheenHFRD",
            display_name="HFRD Texture Score",
            category=EVALUATE,
            description="Compares the fineness of a result's texture with the reference's. Lower is closer.",
            search_aliases=["high frequency ratio difference", "metric", "evaluate embroidery"],
            is_output_node=True,
            inputs=[
                io.Image.Input("image", tooltip="The result, or a batch of them."),
                io.Image.Input("reference", tooltip="The embroidery whose style it should have."),
                Widgets(HFRDConfig)(
                    "squared", "Take energy as squared amplitude. The scores are then far below the paper's.", rare=True
                ),
            ],
            outputs=[
                io.Float.Output("score", tooltip="HFRD × 100; for a batch, the mean."),
                io.String.Output("report", tooltip="JSON: each pair's score, ratios and number of patches."),
                io.Image.Output("patches", tooltip="Each image with the patches that counted framed in green."),
                io.Image.Output("reference_patches", tooltip="The same for each reference."),
            ],
        )

    @classmethod
    def execute(cls, image: torch.Tensor, reference: torch.Tensor, **settings: Any) -> io.NodeOutput:
        config = HFRDConfig(**settings)
        results, result_patches = _measure(to_pictures(image), "image", config)
        references, reference_patches = _measure([*map(embroidery_in, to_pictures(reference))], "reference", config)
        pairs = [HFRD(*pair) for pair in paired(results, references, "image", "reference")]
        score = fmean(pair.score for pair in pairs)
        report = to_report({"hfrd": score, "squared": config.squared, "pairs": [pair.summary() for pair in pairs]})
        shown = {"score": [score], "text": [report]}
        return io.NodeOutput(score, report, result_patches, reference_patches, ui=shown)


def _measure(pictures: list[Picture], name: str, config: HFRDConfig) -> tuple[list[Texture], torch.Tensor]:
    names = [f"{name} (number {n + 1} of the batch)" if len(pictures) > 1 else name for n in range(len(pictures))]
    textures = [measure_texture(picture, config, label) for picture, label in zip(pictures, names, strict=True)]
    return textures, to_tensor(list(map(show_patches, pictures, textures)))


NODES = [EmbroideryPreset, ColorCorrect, ScoreHFRD]
