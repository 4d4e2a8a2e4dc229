"""Nodes that go before and after Artist-Inator's ControlNet."""

from typing import Any

import numpy as np
import torch
from comfy_api.latest import io

from ..imaging.design import MIN_SIZE
from ..painterly.condition import KINDS, MAX_SIZE, POLARITIES, ConditionConfig, make_condition
from ..painterly.cutout import cut_out
from ..painterly.light import DIRECTIONS, LightConfig, draw_light
from .convert import paired, to_masks, to_pictures, to_tensor, with_transparency
from .gloss import CATEGORY
from .widgets import Widgets

_condition, _light = Widgets(ConditionConfig), Widgets(LightConfig)


def _silhouette_input() -> io.Input:
    return io.Mask.Input("silhouette", tooltip="From Painting Condition, or any mask that is 1 on the object.")


def _with_silhouettes(image: torch.Tensor, silhouette: torch.Tensor, name: str) -> list[tuple[Any, Any]]:
    return paired(to_pictures(image), to_masks(silhouette), name, "silhouette")


class PaintingCondition(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="SheenPaintingCondition",
            display_name="Painting Condition",
            category=CATEGORY,
            description="Turns a sketch, edge map, clip art or render into the painting ControlNet's input.",
            search_aliases=["artist-inator", "canny", "line art", "scribble", "edges", "controlnet preprocessor"],
            inputs=[
                io.Image.Input("image", tooltip="One object, at any size."),
                io.Mask.Input("mask", optional=True, tooltip="Load Image's mask (1 = transparent). Always wire it."),
                _condition("kind", "A sketch is put on clean paper, clip art stays, and a render is traced.", KINDS),
                _condition("size", "The square's side. The authors trained at 512.", (MIN_SIZE, MAX_SIZE), step=64),
                _condition(
                    "lines",
                    "Artist-Inator's demo uses black on white. Most Canny ControlNets need white on black.",
                    POLARITIES,
                    rare=True,
                ),
            ],
            outputs=[
                io.Image.Output("condition", tooltip="For Apply ControlNet. Padded square, never cropped."),
                io.Mask.Output("silhouette", tooltip="1 on the object."),
                io.String.Output("kind", tooltip="What each picture was taken for, one to a line."),
            ],
        )

    @classmethod
    def execute(cls, image: torch.Tensor, mask: torch.Tensor | None = None, **settings: Any) -> io.NodeOutput:
        made = [make_condition(*item, ConditionConfig(**settings)) for item in with_transparency(image, mask)]
        pictures, silhouettes = to_tensor([c.picture for c in made]), to_tensor([c.silhouette for c in made])
        return io.NodeOutput(pictures, silhouettes, "\n".join(c.kind for c in made))


class LightOutlines(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="SheenLightOutlines",
            display_name="Light Outlines",
            category=CATEGORY,
            description="Draws the outlines of a highlight and shadows into a condition, to place the light.",
            search_aliases=["light direction", "relight", "highlight", "shadow", "artist-inator"],
            inputs=[
                io.Image.Input("condition", tooltip="From Painting Condition."),
                _silhouette_input(),
                _light("direction", "Where the light comes from. none draws nothing.", DIRECTIONS, required=True),
                _light("elevation", "Degrees towards you: 0 grazes the object and 90 is frontal.", (0, 90), step=1),
                _light("highlight", "Its radius in degrees. 0, for a matte object, draws none.", (0, 40), step=1),
                _light("shade", "Draw where the object turns away from the light."),
                _light("cast_shadow", "Draw the object's shadow on the floor."),
                _light("turn", "Degrees clockwise from the direction, for any angle.", (-360, 360), step=1, rare=True),
            ],
            outputs=[io.Image.Output("condition", tooltip="For Apply ControlNet.")],
        )

    @classmethod
    def execute(cls, condition: torch.Tensor, silhouette: torch.Tensor, **settings: Any) -> io.NodeOutput:
        items = _with_silhouettes(condition, silhouette, "condition")
        return io.NodeOutput(to_tensor([draw_light(*item, LightConfig(**settings)) for item in items]))


class CutOut(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="SheenCutOutPainting",
            display_name="Cut Out Painting",
            category=CATEGORY,
            description="Makes a painting's paper and cast shadow transparent. Needs no model.",
            search_aliases=["remove background", "rembg", "transparent png", "alpha"],
            inputs=[
                io.Image.Input("image", tooltip="The painting."),
                _silhouette_input(),
                io.Boolean.Input("enabled", default=True, optional=True, tooltip="Off passes the painting through."),
            ],
            outputs=[
                io.Image.Output("image", tooltip="With an alpha channel, which Save Image keeps."),
                io.Mask.Output("foreground", tooltip="1 on what is kept."),
            ],
        )

    @classmethod
    def execute(cls, image: torch.Tensor, silhouette: torch.Tensor, enabled: bool = True) -> io.NodeOutput:
        if not enabled:
            return io.NodeOutput(image, torch.ones(image.shape[:3]))
        items = _with_silhouettes(image, silhouette, "image")
        cut = to_tensor([np.dstack([painting, cut_out(painting, shape)]) for painting, shape in items])
        return io.NodeOutput(cut, cut[..., 3].clone())


NODES = [PaintingCondition, LightOutlines, CutOut]
