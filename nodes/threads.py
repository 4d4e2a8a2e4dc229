"""The nodes that choose threads for a design and check that it can be sewn."""

from typing import Any

import torch
from comfy_api.latest import io

from ..embroidery.artwork import reader as palette
from ..embroidery.artwork.backdrop import BACKGROUNDS
from ..embroidery.artwork.reader import MAX_COLORS, Artwork, PaletteConfig, read_artwork
from ..embroidery.artwork.swatches import draw_swatches
from ..embroidery.machine.charts import BUILT_IN, CHART_SUFFIXES, DEFAULT_CHART, load_chart
from ..embroidery.stitches import config as stitch
from ..shop import check
from .convert import paired, to_batch, to_masks, to_report, to_tensor, with_transparency
from .inputs import file_fingerprint, input_path, upload_button
from .widgets import Widgets

CATEGORY = "Sheen/Production"
ArtworkType = io.Custom("SHEEN_ARTWORK")
LimitsType = io.Custom("SHEEN_LIMITS")


class ThreadPalette(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        limits = {"colors": (1, MAX_COLORS), "background": BACKGROUNDS}
        return io.Schema(
            node_id="SheenThreadPalette",
            display_name="Thread Palette",
            category=CATEGORY,
            description="Splits a flat design into colours, matches each to a real thread and repaints it in those.",
            search_aliases=[
                "thread chart",
                "match colors",
                "madeira",
                "isacord",
                "gpl",
                "snap to threads",
                "ciede2000",
            ],
            inputs=[
                io.Image.Input("image", tooltip="The flat design, raw or from Prepare Design. Never a preview."),
                io.Mask.Input("mask", optional=True, tooltip="For a raw design: Load Image's mask (1 = transparent)."),
                io.Mask.Input("foreground", optional=True, tooltip="For a prepared design: its foreground (1 = sewn)."),
                io.Combo.Input(
                    "chart", options=list(BUILT_IN), default=DEFAULT_CHART, optional=True, tooltip="A built-in chart."
                ),
                io.String.Input(
                    "chart_file",
                    default="",
                    optional=True,
                    tooltip="A .gpl or .csv chart in ComfyUI's input folder. It replaces the built-in one.",
                    extra_dict=upload_button("Upload a thread chart", CHART_SUFFIXES),
                ),
                io.String.Input(
                    "stock",
                    default="",
                    optional=True,
                    tooltip="The codes of the spools that you own. Empty allows all.",
                ),
                *Widgets(PaletteConfig, palette.HELP, limits).every(usual=[*limits, "edits"]),
            ],
            outputs=[
                io.Image.Output("design", tooltip="The design in its threads' colours, ready for a preview."),
                io.Mask.Output("foreground", tooltip="1 on the artwork."),
                ArtworkType.Output("artwork", tooltip="For Sewability Check and Stitch Plan."),
                io.Image.Output("swatches", tooltip="Each colour beside its thread and the runners-up."),
                io.String.Output("report", tooltip="JSON: each colour's thread code, name, ΔE and runners-up."),
            ],
        )

    @classmethod
    def fingerprint_inputs(cls, chart_file: str = "", **_: Any) -> Any:
        return file_fingerprint(chart_file)

    @classmethod
    def execute(
        cls,
        image: torch.Tensor,
        mask: torch.Tensor | None = None,
        foreground: torch.Tensor | None = None,
        chart: str = DEFAULT_CHART,
        chart_file: str = "",
        stock: str = "",
        **settings: Any,
    ) -> io.NodeOutput:
        config = PaletteConfig(**settings)
        threads = load_chart(input_path(chart_file) if chart_file.strip() else chart, stock)
        designs = paired(with_transparency(image, mask), to_masks(foreground), "image", "foreground")
        artworks = [read_artwork(*design, sewn, threads, config) for design, sewn in designs]
        pictures, masks = zip(*(item.snapped() for item in artworks), strict=True)
        swatches, report = to_batch([draw_swatches(item) for item in artworks]), [item.describe() for item in artworks]
        return io.NodeOutput(to_tensor(pictures), to_tensor(masks), artworks, swatches, to_report(report))


class SewabilityCheck(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        tooltips = {"width_mm": stitch.HELP["width_mm"], **check.HELP}
        limits = stitch.LIMITS | dict.fromkeys(check.HELP, check.LIMITS)
        return io.Schema(
            node_id="SheenSewability",
            display_name="Sewability Check",
            category=CATEGORY,
            description="Says whether a design can be sewn at a width, marks fine detail and finds one that passes.",
            search_aliases=["thin lines", "minimum size", "preflight", "can it be embroidered"],
            is_output_node=True,
            inputs=[
                ArtworkType.Input("artwork", tooltip="From Thread Palette."),
                *Widgets(check.CheckConfig, tooltips, limits).every(usual=["width_mm"]),
            ],
            outputs=[
                io.Image.Output(
                    "overlay", tooltip="The design with its faults and fine detail marked, and the verdict."
                ),
                io.Boolean.Output("passes", tooltip="Whether every design can be sewn."),
                io.Float.Output("smallest_width_mm", tooltip="The smallest width that passes; 0 if none does."),
                io.String.Output("report", tooltip="JSON: the verdict, the notes and the counts."),
                io.String.Output("warnings", tooltip="Why it cannot be sewn, if so, for Proof Sheet's note."),
                LimitsType.Output("limits", tooltip="Its settings, for the operator's sheet that Proof Sheet saves."),
            ],
        )

    @classmethod
    def execute(cls, artwork: list[Artwork], **settings: float) -> io.NodeOutput:
        results = [check.check_sewability(item, check.CheckConfig(**settings)) for item in artwork]
        widths, reports = [item.smallest_width_mm or 0 for item in results], [item.describe() for item in results]
        return io.NodeOutput(
            to_batch([item.overlay() for item in results]),
            all(item.passes for item in results),
            float(max(widths) * all(widths)),
            to_report(reports),
            " ".join(dict.fromkeys(note for item in results for note in item.warnings())),
            results[0].config,
            ui={"sewability": reports},
        )


NODES = [ThreadPalette, SewabilityCheck]
