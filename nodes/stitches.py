"""The nodes that plan stitches, draw machine files, and save files and proofs."""

from collections.abc import Sequence
from typing import Any

import comfy.model_management
import torch
from comfy_api.latest import io

from ..embroidery.artwork.reader import Artwork
from ..embroidery.machine.pattern import Pattern
from ..embroidery.machine.reading import READABLE, read_machine_file
from ..embroidery.stitches.config import HELP, LIMITS, TRAIT_CHOICES, TRAIT_HELP, TRAIT_LIMITS, StitchConfig
from ..embroidery.stitches.fabrics import FABRICS
from ..preview import drawing
from ..preview.drawing import DrawingConfig, Look, draw_pattern
from ..preview.job import embroider
from ..preview.material import material_of
from ..preview.surface import Material
from ..shop import quote
from ..support.settings import read_config
from .convert import paired, to_batch, to_report, with_transparency
from .inputs import file_fingerprint, input_path, upload_button
from .threads import CATEGORY, ArtworkType
from .widgets import Widgets

StitchesType = io.Custom("SHEEN_STITCHES")
_plan_setting = Widgets(StitchConfig, HELP | TRAIT_HELP, LIMITS | TRAIT_LIMITS | TRAIT_CHOICES)


def reference_inputs(optional: bool = False) -> tuple[io.Input, io.Input]:
    photo = "A photo of embroidery, as it is or from Prepare Reference. It sets the style."
    mask = "Load Image's mask of the photo (1 = leave out). Use it to choose which stitches are copied."
    return (
        io.Image.Input("reference", optional=optional, tooltip=photo),
        io.Mask.Input("reference_mask", optional=True, tooltip=mask),
    )


def read_materials(reference: torch.Tensor, mask: torch.Tensor | None, fill: str, seed: int = 0) -> list[Material]:
    return [material_of(*photo, seed, fill) for photo in with_transparency(reference, mask)]


def style_output() -> io.Output:
    return io.Image.Output("style", tooltip="The stitches that were copied from the photo, and its style in words.")


def _drawing_inputs() -> list[Any]:
    return Widgets(DrawingConfig, drawing.HELP, {"size": (drawing.MIN_SIZE, drawing.MAX_SIZE)}).every()


def _drawing_outputs() -> list[Any]:
    return [
        StitchesType.Output("stitches", tooltip="For Save Machine Files and Proof Sheet."),
        io.Image.Output("drawing", tooltip="The stitches as thread on cloth."),
        io.Mask.Output("foreground", tooltip="1 on the thread."),
        io.String.Output("report", tooltip="JSON: size, stitches, trims, time and the threads in order."),
    ]


def _drawn(items: Sequence[tuple[Pattern, Look, dict]], config: DrawingConfig) -> tuple[Any, ...]:
    """The drawing outputs. Each item is a pattern, its look, and what else its report says."""
    drawn = [draw_pattern(pattern, config, look) for pattern, look, _ in items]
    pictures, masks = to_batch([item.picture for item in drawn]), to_batch([item.cover for item in drawn], 0)
    report = to_report([quote.summarise(pattern) | facts for pattern, _, facts in items])
    return [item[0] for item in items], pictures, masks, report


class StitchPlan(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="SheenStitchPlan",
            display_name="Stitch Plan",
            category=CATEGORY,
            description="Digitises a design, in the style of a photo if one is wired, and draws the result as thread.",
            search_aliases=["digitize", "auto digitizing", "satin", "tatami", "stitch count", "machine embroidery"],
            has_intermediate_output=True,
            inputs=[
                ArtworkType.Input("artwork", tooltip="From Thread Palette."),
                *map(_plan_setting, ("width_mm", "hoop", "border_mm")),
                *(_plan_setting(name, rare=True) for name in ("spacing_mm", "stitch_mm", "max_satin_mm", "pull_mm")),
                *(_plan_setting(name, rare=True) for name in ("overlap_mm", "angle", "underlay")),
                *_drawing_inputs(),
                *reference_inputs(optional=True),
                *map(_plan_setting, ("fill", "outline")),
                *(_plan_setting(name, rare=True) for name in ("outline_around", "outline_color", "direction")),
                _plan_setting("fabric", limits=list(FABRICS)),
                _plan_setting("patch_mm"),
                _plan_setting("patch_color", rare=True),
            ],
            outputs=[
                *_drawing_outputs(),
                style_output(),
                io.Image.Output(
                    "preview", tooltip="With a reference: in the design's colours, with any beads or sequins."
                ),
            ],
        )

    @classmethod
    def execute(
        cls,
        artwork: list[Artwork],
        reference: torch.Tensor | None = None,
        reference_mask: torch.Tensor | None = None,
        **settings: Any,
    ) -> io.NodeOutput:
        config, look = read_config(StitchConfig, settings), read_config(DrawingConfig, settings)
        materials: Sequence[Material | None]
        materials = [None] if reference is None else read_materials(reference, reference_mask, config.fill)
        stop = comfy.model_management.throw_exception_if_processing_interrupted
        pairs = paired(artwork, materials, "artwork", "reference")
        jobs = [embroider(item, config, material, on_piece=stop) for item, material in pairs]
        outputs = _drawn([(job.plan, job.as_sewn, job.describe()) for job in jobs], look)
        previews = outputs[1]
        if reference is not None or jobs[0].plan.note:
            previews = to_batch([draw_pattern(job.plan, look, job.as_designed).picture for job in jobs])
        return io.NodeOutput(*outputs, to_batch([job.card() for job in jobs]), previews, ui={"text": [outputs[3]]})


class LoadMachineFile(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="SheenLoadMachineFile",
            display_name="Load Machine File",
            category=CATEGORY,
            description="Draws a DST, PES, JEF, EXP or other machine file as thread, for a style reference or a proof.",
            search_aliases=["dst viewer", "open pes", "render embroidery file", "jef", "convert"],
            has_intermediate_output=True,
            inputs=[
                io.String.Input(
                    "file",
                    default="",
                    tooltip="Its name in ComfyUI's input folder.",
                    extra_dict=upload_button("Upload a machine file", [f".{kind}" for kind in READABLE]),
                ),
                io.String.Input(
                    "colors",
                    default="",
                    optional=True,
                    tooltip="The threads as #rrggbb in sewing order. DST and EXP hold none and get stand-ins.",
                ),
                *_drawing_inputs(),
            ],
            outputs=_drawing_outputs(),
        )

    @classmethod
    def fingerprint_inputs(cls, file: str = "", **_: Any) -> Any:
        return file_fingerprint(file)

    @classmethod
    def execute(cls, file: str, colors: str = "", **settings: Any) -> io.NodeOutput:
        loaded = read_machine_file(input_path(file), colors)
        outputs = _drawn([(loaded, Look(), {"note": loaded.note} if loaded.note else {})], DrawingConfig(**settings))
        return io.NodeOutput(*outputs, ui={"text": [outputs[3]]})


NODES = [StitchPlan, LoadMachineFile]
