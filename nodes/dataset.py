"""The dataset factory, its reference spheres and its Gloss Meter."""

import dataclasses
import logging
from typing import Any

import torch
from comfy_api.latest import io

from ..imaging.geometry import resize, same_aspect
from ..imaging.types import Mask, Picture
from ..painterly.dataset.factory import make_dataset
from ..painterly.dataset.overview import draw_overview
from ..painterly.dataset.plan import HELP, MOST, DatasetConfig
from ..painterly.folder import find_shards
from ..painterly.gloss import measure_render
from ..painterly.media.sheets import reference_sheet
from ..painterly.studio.stage import PAINTED
from ..painterly.studio.tracer.meshes import FORMATS
from ..plots.sheet import Cell, draw_sheet
from ..support.errors import SheenError
from .convert import paired, to_masks, to_report, to_tensor, with_transparency
from .gloss import CATEGORY
from .inputs import input_tree, upload_button
from .instant_paint import LIMITS
from .outputs import output_location
from .progress import node_progress, show_text
from .widgets import Widgets

_setting = Widgets(DatasetConfig, HELP, LIMITS | {name: (1, most) for name, most in MOST.items()})


class Dataset(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="SheenDataset",
            display_name="Painting Dataset",
            category=CATEGORY,
            description="Paints meshes in every medium, gloss and colour, with captions and edge maps. It resumes.",
            search_aliases=["dataset factory", "artist-inator", "controlnet training data", "mitsuba", "stylit"],
            is_output_node=True,
            hidden=[io.Hidden.unique_id],
            inputs=[
                io.String.Input(
                    "mesh_folder",
                    default="3d",
                    tooltip="A folder of meshes inside the input folder.",
                    extra_dict=upload_button("Add meshes", FORMATS, several=True, folder="3d"),
                ),
                io.String.Input("name", default="sheen/dataset", tooltip="The dataset's folder in the output folder."),
                io.String.Input(
                    "exemplars",
                    default="",
                    optional=True,
                    tooltip="Painted spheres inside the input folder. Empty uses the five synthetic media.",
                ),
                io.Boolean.Input(
                    "plan_only", default=False, optional=True, tooltip="Report count, disk and time, and make nothing."
                ),
                _setting("size", step=8),
                *map(_setting, ("views", "lights", "up")),
                *(_setting(name, rare=True) for name in ("test_meshes", "samples", "shard")),
                _setting.seed(),
                io.String.Input(
                    "leave_out",
                    default="",
                    optional=True,
                    tooltip="Meshes of the folder to skip, such as a.obj, b.stl.",
                ),
            ],
            outputs=[
                io.Image.Output("overview", tooltip="The first shard in each medium and gloss, or the plan in words."),
                io.String.Output("report", tooltip="JSON: counts, and the estimated disk and time of this run."),
            ],
        )

    @classmethod
    def fingerprint_inputs(cls, **_: Any) -> float:
        """Never cached: the folders say what is left to do."""
        return float("nan")  # a new object each time: math.nan would be found equal to itself

    @classmethod
    def execute(
        cls,
        mesh_folder: str,
        name: str,
        exemplars: str = "",
        plan_only: bool = False,
        leave_out: str = "",
        **settings: Any,
    ) -> io.NodeOutput:
        folder, leaf = output_location(name)
        progress = node_progress(cls.hidden.unique_id)
        estimate = make_dataset(
            input_tree(mesh_folder),
            folder / leaf,
            DatasetConfig(**settings),
            input_tree(exemplars) if exemplars.strip() else None,
            announce=lambda estimate: _announce(str(estimate), cls.hidden.unique_id),
            progress=progress,
            plan_only=plan_only,
            leave_out=leave_out,
        )
        shards = [] if plan_only else find_shards(folder / leaf)
        overview = draw_overview(shards[0]) if shards else draw_sheet([[Cell(caption=str(estimate))]], 384)
        report = to_report({"folder": name, **dataclasses.asdict(estimate)})
        return io.NodeOutput(to_tensor([overview]), report, ui={"text": [report]})


def _announce(text: str, node_id: str) -> None:
    logging.info("Sheen: %s", text)
    show_text(text, node_id)


class ReferenceSpheres(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="SheenReferenceSpheres",
            display_name="Reference Spheres",
            category=CATEGORY,
            description="Four sheets for an artist to paint. Their scans become a new medium.",
            search_aliases=["new medium", "exemplar", "lit sphere", "print"],
            outputs=[io.Image.Output("sheets", tooltip="From very glossy to very matte, in A4's proportions.")],
        )

    @classmethod
    def execute(cls) -> io.NodeOutput:
        return io.NodeOutput(to_tensor([reference_sheet(roughness) for roughness in PAINTED]))


class GlossMeter(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="SheenGlossMeter",
            display_name="Gloss Meter",
            category=CATEGORY,
            description="Labels a render's gloss from 1 to 7, by the skewness of its luminance.",
            search_aliases=["skewness", "gloss label", "shininess", "artist-inator"],
            is_output_node=True,
            inputs=[
                io.Image.Input("image", tooltip="A photorealistic render of an object in one colour."),
                io.Mask.Input("mask", optional=True, tooltip="Load Image's mask (1 = transparent)."),
                io.Mask.Input("foreground", optional=True, tooltip="1 on the object. It is used instead of mask."),
                io.Boolean.Input(
                    "linear", default=False, optional=True, advanced=True, tooltip="The values are linear, not sRGB."
                ),
            ],
            outputs=[
                io.Int.Output("level", tooltip="1 is very matte and 7 very glossy. Of a batch, the first picture's."),
                io.String.Output("word", tooltip="The level as in captions."),
                io.Float.Output("skewness", tooltip="What the level is read from."),
                io.String.Output("report", tooltip="JSON: these and the share of clipped pixels, for each picture."),
            ],
        )

    @classmethod
    def execute(
        cls,
        image: torch.Tensor,
        mask: torch.Tensor | None = None,
        foreground: torch.Tensor | None = None,
        linear: bool = False,
    ) -> io.NodeOutput:
        rows = []
        for (picture, hidden), shown in paired(
            with_transparency(image, mask), to_masks(foreground), "image", "foreground"
        ):
            gloss, clipped = measure_render(picture, _object_mask(picture, hidden, shown), linear)
            rows.append({"level": gloss.level, "word": gloss.word, "skewness": gloss.skewness, "clipped": clipped})
        report = to_report(rows)
        return io.NodeOutput(rows[0]["level"], rows[0]["word"], rows[0]["skewness"], report, ui={"text": [report]})


def _object_mask(picture: Picture, transparency: Mask | None, foreground: Mask | None) -> Mask:
    if foreground is not None:
        if not same_aspect(foreground.shape, picture.shape):
            raise SheenError("The foreground and the render differ in shape. Give the mask that belongs to it.")
        return resize(foreground, picture.shape)
    if transparency is None:
        raise SheenError("The backdrop would count as gloss. Wire foreground, or the mask of a transparent render.")
    return 1 - transparency


NODES = [Dataset, ReferenceSpheres, GlossMeter]
