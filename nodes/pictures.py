"""Nodes that prepare designs and photos."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from comfy_api.latest import io

from ..imaging.design import MAX_SIZE, DesignConfig, prepare_design
from ..imaging.flatten import MAX_COLORS, FlattenConfig, flatten
from ..imaging.reference import ReferenceConfig, prepare_reference
from ..imaging.types import Mask, Picture
from .convert import to_batch, to_pictures, to_tensor, with_transparency
from .widgets import Widgets

CATEGORY = "Sheen/Pictures"
_SIZES = (0, MAX_SIZE)


def _prepare(
    prepare: Callable[[Picture, Mask | None], tuple[Picture, Mask]], image: torch.Tensor, mask: torch.Tensor | None
) -> io.NodeOutput:
    pictures, masks = zip(*(prepare(*item) for item in with_transparency(image, mask)), strict=True)
    return io.NodeOutput(to_batch(pictures), to_batch(masks, 0))


class PrepareDesign(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="SheenPrepareDesign",
            display_name="Prepare Design",
            category=CATEGORY,
            description="Puts a logo on a backdrop that shows it, then scales and pads it for SDXL.",
            search_aliases=["logo", "transparent png", "remove alpha", "pad", "resize for sdxl"],
            inputs=[
                io.Image.Input("image", tooltip="The logo or artwork, at any size."),
                io.Mask.Input("mask", optional=True, tooltip="Load Image's mask (1 = transparent). Always wire it."),
                Widgets(DesignConfig)(
                    "size", "The long side in pixels, from 64. 0 keeps the size and only pads.", _SIZES, step=64
                ),
            ],
            outputs=[
                io.Image.Output("design", tooltip="Opaque, with sides that are multiples of 64."),
                io.Mask.Output("foreground", tooltip="1 on the artwork."),
            ],
        )

    @classmethod
    def execute(
        cls, image: torch.Tensor, mask: torch.Tensor | None = None, size: int = DesignConfig.size
    ) -> io.NodeOutput:
        return _prepare(partial(prepare_design, config=DesignConfig(size)), image, mask)


class PrepareReference(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        setting = Widgets(ReferenceConfig)
        return io.Schema(
            node_id="SheenPrepareReference",
            display_name="Prepare Reference",
            category=CATEGORY,
            description="Finds the embroidery in a photo, crops it, evens out the light and cuts it out onto white.",
            search_aliases=["embroidery photo", "cut out patch", "crop embroidery", "remove cloth"],
            inputs=[
                io.Image.Input("image", tooltip="A photo of embroidery on cloth, in a hoop or on a table."),
                io.Mask.Input(
                    "mask", optional=True, tooltip="Load Image's mask (1 = leave out). It replaces the search."
                ),
                setting("cut_out", "Search for the embroidery. Off keeps the whole photo."),
                setting("even_light", "Cancel the fall of light that the surrounding cloth shows.", rare=True),
                setting("size", "A larger cut-out is scaled down to this. 0 keeps it.", _SIZES, step=64, rare=True),
            ],
            outputs=[
                io.Image.Output("reference", tooltip="The embroidery on white."),
                io.Mask.Output("foreground", tooltip="1 on the embroidery."),
            ],
        )

    @classmethod
    def execute(cls, image: torch.Tensor, mask: torch.Tensor | None = None, **settings: Any) -> io.NodeOutput:
        return _prepare(partial(prepare_reference, config=ReferenceConfig(**settings)), image, mask)


class Flatten(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        setting = Widgets(FlattenConfig)
        smoothing = "Raise it if stitches show in the design; lower it if thin lines are lost."
        return io.Schema(
            node_id="SheenFlatten",
            display_name="Flatten Embroidery",
            category=CATEGORY,
            description="Recovers the flat design that embroidery depicts: no texture, a few colours, clean outlines.",
            search_aliases=["flat design", "remove texture", "posterize", "vectorize"],
            inputs=[
                io.Image.Input("image", tooltip="Embroidery, best from Prepare Reference."),
                setting("colors", "At most this many colours, besides the white background.", (1, MAX_COLORS)),
                setting("smoothing", smoothing, (0.25, 4), step=0.05, rare=True),
            ],
            outputs=[io.Image.Output("design", tooltip="The flat design, at the image's size.")],
        )

    @classmethod
    def execute(cls, image: torch.Tensor, **settings: Any) -> io.NodeOutput:
        config = FlattenConfig(**settings)
        return io.NodeOutput(to_tensor([flatten(picture, config) for picture in to_pictures(image)]))


NODES = [PrepareDesign, PrepareReference, Flatten]
