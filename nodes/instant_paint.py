"""Painting with no model."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import comfy.model_management
import folder_paths
import torch
from comfy_api.latest import io

from ..painterly.instant import HELP, PaintConfig, Subject, light_drawing, light_mesh, paint
from ..painterly.media.exemplar import MAX_SIZE, MIN_SIZE, Exemplar, painted_for
from ..painterly.media.scans import align
from ..painterly.prompts import GLOSS_WORDS, MEDIA
from ..painterly.studio.stage import UP_AXES
from ..painterly.studio.tracer.meshes import FORMATS
from ..support.errors import SheenError
from .convert import to_pictures, to_tensor, with_transparency
from .gloss import CATEGORY
from .inputs import file_fingerprint, input_path, upload_button
from .widgets import Widgets

LIMITS = {"light": (-90, 90), "turn": (-360, 360), "size": (MIN_SIZE, MAX_SIZE), "up": UP_AXES}
_setting = Widgets(PaintConfig, HELP, LIMITS)


def _paint_inputs() -> list[Any]:
    return [
        _setting("medium", "A built-in, synthetic medium.", MEDIA, required=True),
        _setting("gloss", "How shiny it looks.", GLOSS_WORDS, required=True),
        _setting("color"),
        _setting("light", step=5),
        _setting("shadow"),
        _setting("size", step=8),
        _setting.seed(),
        io.Image.Input("exemplar", optional=True, tooltip="Your painted sphere, or a batch of sheets, as the medium."),
    ]


def _paint_outputs() -> list[Any]:
    return [
        io.Image.Output("painting", tooltip="A square painting."),
        io.Image.Output("render", tooltip="The lit grey shape that was painted."),
        io.Mask.Output("foreground", tooltip="1 on the object."),
    ]


def _exemplar(scans: torch.Tensor | None, config: PaintConfig) -> Exemplar:
    if scans is None:
        return config.exemplar()
    try:
        by_roughness = {scan.roughness: scan for scan in map(align, to_pictures(scans))}
    except SheenError as error:
        raise SheenError(f"Cannot use the exemplar: {error}.") from error
    if len(by_roughness) < len(scans):
        raise SheenError("Two exemplars count as the same sphere. Give one picture, or different reference sheets.")
    return by_roughness[painted_for(config.roughness, tuple(by_roughness))].exemplar(config.size)


def _painted(subjects: Sequence[Subject], exemplar: Exemplar, config: PaintConfig) -> io.NodeOutput:
    paintings = []
    for subject in subjects:
        comfy.model_management.throw_exception_if_processing_interrupted()
        paintings.append(paint(subject, exemplar, config))
    renders = [subject.passes.picture(config.roughness) for subject in subjects]
    return io.NodeOutput(to_tensor(paintings), to_tensor(renders), to_tensor([s.passes.mask for s in subjects]))


class InstantPaint(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="SheenInstantPaint",
            display_name="Instant Paint",
            category=CATEGORY,
            description="Rounds out clip art or a closed sketch, lights it and paints it in a medium. Needs no model.",
            search_aliases=["stylit", "oil", "watercolor", "charcoal", "crayon", "ink", "no model"],
            inputs=[
                io.Image.Input("image", tooltip="Clip art, a silhouette or a sketch with a closed outline."),
                io.Mask.Input("mask", optional=True, tooltip="Load Image's mask (1 = transparent)."),
                *_paint_inputs(),
            ],
            outputs=_paint_outputs(),
        )

    @classmethod
    def execute(
        cls,
        image: torch.Tensor,
        mask: torch.Tensor | None = None,
        exemplar: torch.Tensor | None = None,
        **settings: Any,
    ) -> io.NodeOutput:
        config = PaintConfig(**settings)
        subjects = [light_drawing(*item, config) for item in with_transparency(image, mask)]
        return _painted(subjects, _exemplar(exemplar, config), config)


class InstantPaintMesh(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        root = Path(folder_paths.get_input_directory())
        found = (path for path in (*root.glob("*"), *root.glob("3d/**/*")) if path.suffix.lower() in FORMATS)
        meshes = sorted(path.relative_to(root).as_posix() for path in found)
        return io.Schema(
            node_id="SheenInstantPaintMesh",
            display_name="Instant Paint (Mesh)",
            category=CATEGORY,
            description="Renders a mesh and paints it in a medium. Needs Mitsuba and trimesh, and no model.",
            search_aliases=["stylit", "3d", "obj", "glb", "stl", "ply", "non-photorealistic"],
            inputs=[
                io.Combo.Input(
                    "mesh",
                    options=meshes,
                    tooltip="An OBJ, PLY, STL or GLB file in input or input/3d.",
                    extra_dict=upload_button("Upload a mesh", FORMATS),
                ),
                *_paint_inputs(),
                _setting("turn", step=5),
                _setting("up"),
            ],
            outputs=_paint_outputs(),
        )

    @classmethod
    def validate_inputs(cls, mesh: str) -> bool:
        """Any path may be tried: the list holds only the usual folders, and `execute` names what is wrong."""
        return True

    @classmethod
    def fingerprint_inputs(cls, mesh: str, **_: Any) -> Any:
        return file_fingerprint(mesh)

    @classmethod
    def execute(cls, mesh: str, exemplar: torch.Tensor | None = None, **settings: Any) -> io.NodeOutput:
        config = PaintConfig(**settings)
        painted = _exemplar(exemplar, config)
        return _painted([light_mesh(input_path(mesh), config)], painted, config)


NODES = [InstantPaint, InstantPaintMesh]
