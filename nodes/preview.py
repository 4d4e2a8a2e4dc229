"""Nodes for the embroidery preview that needs no model."""

from collections.abc import Sequence
from typing import Any

import torch
from comfy.model_management import throw_exception_if_processing_interrupted
from comfy_api.latest import io

from ..embroidery.artwork.backdrop import BACKGROUNDS
from ..embroidery.artwork.reader import MAX_COLORS
from ..embroidery.stitches.config import TRAIT_CHOICES, TRAIT_LIMITS
from ..imaging.design import MAX_SIZE
from ..preview.render import HELP, LIMITS, PreviewConfig, Zone, sew_preview
from ..shop.quote import summarise
from .convert import paired, to_batch, to_masks, to_report, to_tensor, with_transparency
from .pictures import CATEGORY
from .stitches import StitchesType, read_materials, reference_inputs, style_output
from .widgets import Widgets

Regions = io.Custom("SHEEN_PREVIEW_REGIONS")
_setting = Widgets(PreviewConfig, HELP, LIMITS | TRAIT_LIMITS | TRAIT_CHOICES | {"colors": (1, MAX_COLORS)})
_RARE = ("outline_around", "outline_color", "direction", "angle", "stitch_mm", "gloss", "fuzz", "unevenness", "colors")


class InstantPreview(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        reference, reference_mask = reference_inputs()
        return io.Schema(
            node_id="SheenInstantPreview",
            display_name="Instant Preview",
            category=CATEGORY,
            description="Sews a design in the style of a photo and draws those stitches, in seconds and with no GPU.",
            search_aliases=["embroider", "embroidery effect", "stitch preview", "patch", "image analogy"],
            has_intermediate_output=True,
            inputs=[
                reference,
                io.Image.Input("design", tooltip="The logo or artwork, as it is or from Prepare Design."),
                io.Mask.Input("mask", optional=True, tooltip="Load Image's mask of the design (1 = transparent)."),
                reference_mask,
                Regions.Input("regions", optional=True, tooltip="From Preview Region: parts in other stitches."),
                *(_setting(name, step=0.05) for name in ("stitch_scale", "relief", "edge", "shadow")),
                _setting("fill"),
                _setting("size", limits=(0, MAX_SIZE), step=64),
                _setting.seed("Another seed lays the stitches a little differently."),
                _setting("background", limits=BACKGROUNDS, rare=True),
                _setting("width_mm", step=0.1),
                _setting("outline"),
                *(_setting(name, rare=True) for name in _RARE),
            ],
            outputs=[
                io.Image.Output("image", tooltip="The embroidery, with its shadow, on the design's backdrop."),
                io.Mask.Output("foreground", tooltip="1 on the embroidery, without the shadow."),
                StitchesType.Output("stitches", tooltip="What the picture shows, for Save Machine Files."),
                io.Image.Output("cut_out", tooltip="The embroidery alone. Save Image keeps its transparency."),
                style_output(),
                io.String.Output("report", tooltip="JSON: the style, and the size, stitches and threads."),
            ],
        )

    @classmethod
    def execute(
        cls,
        reference: torch.Tensor,
        design: torch.Tensor,
        mask: torch.Tensor | None = None,
        reference_mask: torch.Tensor | None = None,
        regions: Sequence[Zone] | None = None,
        **settings: Any,
    ) -> io.NodeOutput:
        config = PreviewConfig(**settings)
        materials = read_materials(reference, reference_mask, config.fill, config.seed)
        pairs = paired(materials, with_transparency(design, mask), "reference", "design")
        stop = throw_exception_if_processing_interrupted
        jobs, drawn = zip(*(sew_preview(own, *item, config, regions or (), stop) for own, item in pairs), strict=True)
        return io.NodeOutput(
            to_tensor([item.picture for item in drawn]),
            to_tensor([item.cover for item in drawn]),
            [job.plan for job in jobs],
            to_tensor([item.cut_out for item in drawn]),
            to_batch([job.card() for job in jobs]),
            to_report([job.describe() | summarise(job.plan) for job in jobs]),
            ui={"text": list(dict.fromkeys(f"{job.words()} {job.plan.note}".strip() for job in jobs))},
        )


class PreviewRegion(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        reference, reference_mask = reference_inputs()
        return io.Schema(
            node_id="SheenPreviewRegion",
            display_name="Preview Region",
            category=CATEGORY,
            description="Gives a part of an Instant Preview the stitches of another photo. Chain it for more parts.",
            search_aliases=["mix stitches", "second reference", "regional embroidery"],
            inputs=[
                reference,
                io.Mask.Input("region", tooltip="1 on the part of the design that takes these stitches."),
                reference_mask,
                Regions.Input("regions", optional=True, tooltip="Earlier regions. This one wins where they overlap."),
                _setting("fill"),
            ],
            outputs=[Regions.Output("regions", tooltip="For Instant Preview, or the next Preview Region.")],
        )

    @classmethod
    def execute(
        cls,
        reference: torch.Tensor,
        region: torch.Tensor,
        reference_mask: torch.Tensor | None = None,
        regions: Sequence[Zone] | None = None,
        **settings: Any,
    ) -> io.NodeOutput:
        materials = read_materials(reference, reference_mask, PreviewConfig(**settings).fill)
        pairs = paired(materials, to_masks(region), "reference", "region")
        return io.NodeOutput(
            (*(regions or ()), *(Zone(material, mask) for material, mask in pairs if mask is not None))
        )


NODES = [InstantPreview, PreviewRegion]
