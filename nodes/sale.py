"""The nodes that show embroidery on a garment and measure its sequins."""

from pathlib import Path
from typing import Any

import torch
from comfy_api.latest import io

from ..imaging.geometry import pad
from ..imaging.types import Mask, Picture
from ..shop.garment import PRODUCTS
from ..shop.mockup import CLOSE_UP_SIDE, mock_up
from ..shop.placement import HELP, LIMITS, MockupConfig
from ..shop.sequin_report import draw_sequins, summary, write_sequins
from ..shop.sequins import LIMITS as SEQUIN_LIMITS
from ..shop.sequins import SequinConfig, measure_sequins
from ..support.jobs import new_job
from .convert import paired, to_masks, to_pictures, to_report, to_tensor, with_transparency
from .outputs import files_fingerprint, output_location, report_files
from .widgets import Widgets, prefix_input

CATEGORY = "Sheen/Sales"
_number, _measure = Widgets(MockupConfig, HELP, LIMITS), Widgets(SequinConfig, limits=SEQUIN_LIMITS)
_SEQUINS_PREFIX = "sheen/sequins"


def _with_foreground(image: torch.Tensor, foreground: torch.Tensor | None) -> list[tuple[Picture, Mask | None]]:
    if foreground is None and image.shape[-1] == 4 and image[..., 3].min() < 1:
        foreground = image[..., 3]
    return paired(to_pictures(image[..., :3]), to_masks(foreground), "the embroidery", "foreground")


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
                _number("placement", limits=list(PRODUCTS)),
                _number("width_mm", step=1),
                _number("right_mm", step=1),
                _number("down_mm", step=1),
                _number("rotation", step=1),
                _number("garment_width_mm", step=1, rare=True),
                _number("curve", step=0.05, rare=True),
                _number("folds", step=0.05, rare=True),
                _number("thickness_mm", step=0.1, rare=True),
                _number("light_angle", step=5, rare=True),
            ],
            outputs=[
                io.Image.Output("mockup", tooltip="The photo at its own size, on white where it was transparent."),
                io.Image.Output(
                    "close_up", tooltip="The embroidery and the cloth around it, large enough for stitches."
                ),
                io.Mask.Output("mask", tooltip="1 on the embroidery in the mock-up."),
                io.String.Output("report", tooltip="JSON: size, scale and the share that lands on the garment."),
                io.String.Output("placement", tooltip="As chosen here, for Proof Sheet."),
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
        patches = _with_foreground(embroidery, foreground)
        photos = paired(with_transparency(garment, garment_mask), to_masks(area), "garment", "area")
        results = [
            mock_up(picture, photo, cut, transparency, place, config)
            for (picture, cut), ((photo, transparency), place) in paired(patches, photos, "embroidery", "garment")
        ]
        return io.NodeOutput(
            to_tensor([result.picture for result in results]),
            to_tensor([pad(result.close_up, (CLOSE_UP_SIDE, CLOSE_UP_SIDE)) for result in results]),
            to_tensor([result.mask for result in results]),
            to_report([result.report for result in results]),
            config.placement.capitalize(),
        )


class MeasureSequins(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="SheenMeasureSequins",
            display_name="Measure Sequins",
            category=CATEGORY,
            description="Lists the place, diameter and colour of round sequins and beads as CSV, for a digitiser.",
            search_aliases=["beads", "pearls", "spangles", "count sequins", "find circles"],
            is_output_node=True,
            inputs=[
                io.Image.Input("image", tooltip="Embroidery seen from the front, best from Prepare Reference."),
                io.Mask.Input("foreground", optional=True, tooltip="1 on the embroidery, whose width is width_mm."),
                _measure("width_mm", "The real width of the embroidery.", step=1),
                _measure("smallest_mm", "The smallest diameter to look for.", step=0.1),
                _measure("largest_mm", "The largest diameter to look for.", step=0.1),
                _measure("sensitivity", "Raise it for half-hidden pieces; lower it if stitches count.", step=0.05),
                prefix_input(_SEQUINS_PREFIX),
            ],
            outputs=[
                io.Image.Output("overlay", tooltip="A ring on each piece, and a key to the kinds."),
                io.String.Output("report", tooltip="JSON: each picture's kinds and pieces."),
            ],
        )

    @classmethod
    def fingerprint_inputs(cls, **_: Any) -> int:
        return files_fingerprint()

    @classmethod
    def execute(
        cls,
        image: torch.Tensor,
        foreground: torch.Tensor | None = None,
        filename_prefix: str = _SEQUINS_PREFIX,
        **settings: float,
    ) -> io.NodeOutput:
        config, overlays, reports, paths = SequinConfig(**settings), [], [], []
        folder, name = output_location(filename_prefix)  # refuses a bad name before the search
        for picture, mask in _with_foreground(image, foreground):
            found = measure_sequins(picture, mask, config)
            with new_job(folder, name, [".csv"]) as job:
                write_sequins(Path(f"{job.stem}.csv"), found)
            paths += job.paths
            overlays.append(draw_sequins(picture, found))
            reports.append(summary(found))
        counts = [{"pieces": report["count"], "kinds": len(report["kinds"])} for report in reports]
        return io.NodeOutput(
            to_tensor(overlays), to_report(reports), ui={"files": report_files(paths), "found": counts}
        )


NODES = [Mockup, MeasureSequins]
