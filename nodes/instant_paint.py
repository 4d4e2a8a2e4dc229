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
from .sale_io import input_path

CATEGORY = "Sheen/Painting"


def setting(kind: Any, name: str, config: Any = PaintConfig, tips: dict[str, str] = HELP, **options: Any) -> Any:
    """An optional input with the config's default."""
    if name == "seed":
        options |= {"min": 0, "max": 2**32 - 1, "control_after_generate": False}
    elif name == "size":
        options |= {"min": MIN_SIZE, "max": MAX_SIZE, "step": 8}
    return kind.Input(name, default=getattr(config, name), optional=True, tooltip=tips[name], **options)


def _paint_inputs() -> list[Any]:
    return [
        io.Combo.Input(
            "medium", options=list(MEDIA), default=PaintConfig.medium, tooltip="A built-in, synthetic medium."
        ),
        io.Combo.Input("gloss", options=list(GLOSS_WORDS), default=PaintConfig.gloss, tooltip="How shiny it looks."),
        setting(io.String, "color"),
        setting(io.Float, "light", min=-90, max=90, step=5),
        setting(io.Int, "size"),
        setting(io.Int, "seed"),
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
                io.Combo.Input("mesh", options=meshes, tooltip="An OBJ, PLY, STL or GLB file in input or input/3d."),
                *_paint_inputs(),
                setting(io.Float, "turn", min=-360, max=360, step=5),
                setting(io.Combo, "up", options=list(UP_AXES)),
            ],
            outputs=_paint_outputs(),
        )

    @classmethod
    def validate_inputs(cls, mesh: str) -> bool:
        """Any path may be tried: the list holds only the usual folders, and `execute` names what is wrong."""
        return True

    @classmethod
    def fingerprint_inputs(cls, mesh: str, **_: Any) -> Any:
        file = input_path(mesh).stat()
        return file.st_mtime_ns, file.st_size

    @classmethod
    def execute(cls, mesh: str, exemplar: torch.Tensor | None = None, **settings: Any) -> io.NodeOutput:
        config = PaintConfig(**settings)
        painted = _exemplar(exemplar, config)
        return _painted([light_mesh(input_path(mesh), config)], painted, config)


NODES = [InstantPaint, InstantPaintMesh]
