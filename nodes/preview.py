"""Nodes for the embroidery preview that needs no model."""

from collections.abc import Sequence
from typing import Any

import torch
from comfy.model_management import throw_exception_if_processing_interrupted
from comfy_api.latest import io

from ..imaging.backdrop import BACKGROUNDS
from ..imaging.design import MAX_SIZE
from ..imaging.reference import prepare_reference
from ..preview.material import FILLS, Material, learn_material
from ..preview.render import HELP, LIMITS, PreviewConfig, Zone, instant_preview
from .convert import paired, to_masks, to_tensor, with_transparency
from .pictures import CATEGORY
from .widgets import Widgets

Regions = io.Custom("SHEEN_PREVIEW_REGIONS")
_setting = Widgets(PreviewConfig, HELP, LIMITS)


def _materials(reference: torch.Tensor, mask: torch.Tensor | None, config: PreviewConfig) -> list[Material]:
    photos = with_transparency(reference, mask)
    return [learn_material(*prepare_reference(*photo), config.seed, config.fill) for photo in photos]


def _reference_input() -> io.Input:
    return io.Image.Input("reference", tooltip="A photo of embroidery, as it is or from Prepare Reference.")


def _reference_mask_input() -> io.Input:
    tooltip = "Load Image's mask of the photo (1 = leave out). Use it to choose which stitches are copied."
    return io.Mask.Input("reference_mask", optional=True, tooltip=tooltip)


class InstantPreview(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="SheenInstantPreview",
            display_name="Instant Preview",
            category=CATEGORY,
            description="Shows a design in the stitches of a photo, in seconds, with no model and no GPU.",
            search_aliases=["embroider", "embroidery effect", "stitch preview", "patch", "image analogy"],
            inputs=[
                _reference_input(),
                io.Image.Input("design", tooltip="The logo or artwork, as it is or from Prepare Design."),
                io.Mask.Input("mask", optional=True, tooltip="Load Image's mask of the design (1 = transparent)."),
                _reference_mask_input(),
                Regions.Input("regions", optional=True, tooltip="From Preview Region: parts in other stitches."),
                *(_setting(name, step=0.05) for name in LIMITS),
                _setting("fill", limits=FILLS),
                _setting("size", limits=(0, MAX_SIZE), step=64),
                _setting.seed("Another seed lays the stitches a little differently."),
                _setting("background", limits=BACKGROUNDS, rare=True),
            ],
            outputs=[
                io.Image.Output("image", tooltip="The embroidery, with its shadow, on the design's backdrop."),
                io.Mask.Output("foreground", tooltip="1 on the embroidery, without the shadow."),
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
        config, designs, results = PreviewConfig(**settings), with_transparency(design, mask), []
        for material, item in paired(_materials(reference, reference_mask, config), designs, "reference", "design"):
            throw_exception_if_processing_interrupted()
            results.append(instant_preview(material, *item, config, regions or ()))
        return io.NodeOutput(*(to_tensor(batch) for batch in zip(*results, strict=True)))


class PreviewRegion(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="SheenPreviewRegion",
            display_name="Preview Region",
            category=CATEGORY,
            description="Gives a part of an Instant Preview the stitches of another photo. Chain it for more parts.",
            search_aliases=["mix stitches", "second reference", "regional embroidery"],
            inputs=[
                _reference_input(),
                io.Mask.Input("region", tooltip="1 on the part of the design that takes these stitches."),
                _reference_mask_input(),
                Regions.Input("regions", optional=True, tooltip="Earlier regions. This one wins where they overlap."),
                _setting("fill", limits=FILLS),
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
        materials = _materials(reference, reference_mask, PreviewConfig(**settings))
        pairs = paired(materials, to_masks(region), "reference", "region")
        return io.NodeOutput(
            (*(regions or ()), *(Zone(material, mask) for material, mask in pairs if mask is not None))
        )


NODES = [InstantPreview, PreviewRegion]
