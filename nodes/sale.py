"""The mock-up node."""

from typing import Any

import torch
from comfy_api.latest import io

from ..fabrication.sale.garment import PRODUCTS
from ..fabrication.sale.mockup import CLOSE_UP_SIDE, mock_up
from ..fabrication.sale.placement import LIMITS, MockupConfig
from ..imaging.geometry import pad
from .convert import paired, to_pictures, to_report, to_tensor
from .pictures import _with_transparency, to_masks

CATEGORY = "Sheen/Sales"


def _number(name: str, step: float, tooltip: str, advanced: bool = False) -> io.Float.Input:
    low, high = LIMITS[name]
    default = getattr(MockupConfig, name)
    return io.Float.Input(
        name, default=default, min=low, max=high, step=step, optional=True, advanced=advanced, tooltip=tooltip
    )


class Mockup(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="SheenMockup",
            display_name="Mock-up",
            category=CATEGORY,
            description="Puts embroidery on a photo of a shirt, cap or bag, at true size, following folds and light.",
            search_aliases=["mockup", "garment", "t-shirt", "virtual display", "product photo", "try on"],
            inputs=[
                io.Image.Input("embroidery", tooltip="A preview, a stitch drawing or a cut-out photo."),
                io.Image.Input("garment", tooltip="The whole garment on a plain or transparent backdrop."),
                io.Mask.Input(
                    "foreground", optional=True, tooltip="1 on the embroidery. Without it, a flat backdrop is removed."
                ),
                io.Mask.Input(
                    "garment_mask", optional=True, tooltip="The garment's Load Image mask (1 = transparent)."
                ),
                io.Mask.Input(
                    "area", optional=True, tooltip="A painted place for the embroidery to fill, for any other photo."
                ),
                io.Combo.Input(
                    "placement",
                    options=list(PRODUCTS),
                    default=MockupConfig.placement,
                    optional=True,
                    tooltip="The kind of garment, which gives its usual width, curve and place.",
                ),
                _number("width_mm", 1, "The width of the artwork. Left chest is 90 to 100 mm."),
                _number("right_mm", 1, "Moves it to the right of the usual place."),
                _number("down_mm", 1, "Moves it below the usual place."),
                _number("rotation", 1, "Degrees clockwise."),
                _number("garment_width_mm", 1, "Across the body, without sleeves or peak. 0 is the usual width.", True),
                _number("curve", 0.05, "0 is flat and 1 is this garment's usual curve.", True),
                _number("folds", 0.05, "How strongly the cloth's folds bend and shade it. 0 is a stiff patch.", True),
                _number("thickness_mm", 0.1, "About 1 for flat stitching, 2 for a patch and 3 for puff.", True),
                _number("light_angle", 5, "Where the photo's light comes from, clockwise from the top.", True),
            ],
            outputs=[
                io.Image.Output("mockup", tooltip="The photo at its own size, on white where it was transparent."),
                io.Image.Output(
                    "close_up", tooltip="The embroidery and the cloth around it, large enough for stitches."
                ),
                io.Mask.Output("mask", tooltip="1 on the embroidery in the mock-up."),
                io.String.Output("report", tooltip="JSON: size, scale and the share that lands on the garment."),
            ],
        )

    @classmethod
    def execute(
        cls,
        embroidery: torch.Tensor,
        garment: torch.Tensor,
        foreground: torch.Tensor | None = None,
        garment_mask: torch.Tensor | None = None,
        area: torch.Tensor | None = None,
        **settings: Any,
    ) -> io.NodeOutput:
        config = MockupConfig(**settings)
        if foreground is None and embroidery.shape[-1] == 4 and embroidery[..., 3].min() < 1:
            foreground = embroidery[..., 3]
        patches = paired(to_pictures(embroidery[..., :3]), to_masks(foreground), "embroidery", "foreground")
        photos = paired(_with_transparency(garment, garment_mask), to_masks(area), "garment", "area")
        results = [
            mock_up(picture, photo, cut, transparency, place, config)
            for (picture, cut), ((photo, transparency), place) in paired(patches, photos, "embroidery", "garment")
        ]
        return io.NodeOutput(
            to_tensor([result.picture for result in results]),
            to_tensor([pad(result.close_up, (CLOSE_UP_SIDE, CLOSE_UP_SIDE)) for result in results]),
            to_tensor([result.mask for result in results]),
            to_report([result.report for result in results]),
        )


NODES = [Mockup]
