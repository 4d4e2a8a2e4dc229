"""Instant Paint: a mesh or a flat drawing, lit at a chosen gloss and painted from an exemplar, with no model."""

import math
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..imaging.filters import blur, grey, spread, steepness
from ..imaging.geometry import fit_long_side, pad
from ..imaging.masks import bounds, erode
from ..imaging.types import Mask, Picture
from ..support.errors import SheenError
from .condition import SKETCH, ConditionConfig, make_condition
from .media.easel import mix
from .media.exemplar import MAX_SIZE, MIN_SIZE, Exemplar
from .media.library import Medium
from .media.stylize import paint_colours, paint_tone
from .media.tint import GRAY, colorize, colors_of, paint_color
from .prompts import GLOSS_WORDS, GlossPromptConfig
from .settings import SIZE
from .studio import stage
from .studio.passes import Passes
from .studio.renderer import SAMPLES, Shot, start_renderer
from .studio.shading import light_silhouette

AUTO = "auto"
HELP = {
    "color": "A name or a hex code. auto keeps the colours of the exemplar or the clip art.",
    "light": "Where the lamp stands, from -90 (left) to 90 (right) degrees.",
    "size": "The side of the square painting, in pixels.",
    "seed": "Another seed places the strokes differently.",
    "shadow": "Paint the shadow on the floor. Lettering reads better without it.",
    "turn": "Turns a mesh on the floor, in degrees.",
    "up": "The axis that points up in a mesh: y, or z as in most CAD and STL files.",
}


@dataclass(frozen=True)
class PaintConfig:
    medium: str = "oil painting"
    gloss: str = "glossy"
    color: str = AUTO
    light: float = stage.REFERENCE_LIGHT
    size: int = SIZE
    seed: int = 0
    turn: float = stage.FIRST_TURN
    up: str = "y"
    shadow: bool = True

    def __post_init__(self) -> None:
        GlossPromptConfig(gloss=self.gloss, medium=self.medium)
        check_stage(self.size, self.up)
        if not (abs(self.light) <= 90 and np.isfinite(self.turn)):
            raise SheenError("The light must be from -90 to 90 degrees, and the turn a number.")
        if not self.keeps_colors:
            paint_color(self.color)

    @property
    def roughness(self) -> float:
        return stage.ROUGHNESS[::-1][GLOSS_WORDS.index(self.gloss)]

    @property
    def keeps_colors(self) -> bool:
        return self.color.strip().lower() in (AUTO, "")

    def exemplar(self) -> Exemplar:
        return Medium(self.medium).exemplar(self.roughness, self.size)


@dataclass(frozen=True)
class Subject:
    passes: Passes
    colours: Picture | None = None


def check_stage(size: int, up: str) -> None:
    if not MIN_SIZE <= size <= MAX_SIZE:
        raise SheenError(f"The size is {size}. Give one from {MIN_SIZE} to {MAX_SIZE}.")
    if up not in stage.UP_AXES:
        raise SheenError(f"The up axis is {up!r}. Give {' or '.join(stage.UP_AXES)}.")


def light_mesh(mesh: Path, config: PaintConfig) -> Subject:
    with start_renderer() as renderer:
        # Strokes grow with the picture, so it needs no more light paths in all than one of the usual size.
        samples = min(SAMPLES, math.ceil(math.sqrt(SAMPLES) * SIZE / config.size) ** 2)
        shot = Shot(mesh, config.size, config.turn, config.light, config.up, samples)
        return Subject(renderer.render(shot, [config.roughness]))


def light_drawing(picture: Picture, transparency: Mask | None, config: PaintConfig) -> Subject:
    """Clip art, a silhouette or a closed sketch, blown up to a rounded shape."""
    found = make_condition(picture, transparency, ConditionConfig(size=max(SIZE, config.size // 8 * 8)), trace=False)
    drawing, silhouette = _framed(found.picture, found.silhouette, config.size)
    inner = erode(silhouette > 0.5, max(1, config.size // 128))
    lines = 1 - grey(drawing) if found.kind == SKETCH else 2 * steepness(drawing) - 0.1
    passes = light_silhouette(silhouette, lines.clip(0, 1) * inner, stage.light_at(config.light), [config.roughness])
    return Subject(passes, None if found.kind == SKETCH else _own_colours(drawing, silhouette))


def paint(subject: Subject, exemplar: Exemplar, config: PaintConfig) -> Picture:
    """`auto` takes the colours of a scanned exemplar, else those of the clip art, else orange."""
    passes = subject.passes if config.shadow else replace(subject.passes, shadow=0 * subject.passes.shadow)
    if config.keeps_colors and exemplar.colours is not None:
        return _marked(paint_colours(exemplar, passes, config.roughness, config.seed), subject).clip(0, 1)
    tone = paint_tone(exemplar, passes, config.roughness, config.seed)
    return colorize(tone, _colour(subject, config)).clip(0, 1)


def _colour(subject: Subject, config: PaintConfig) -> NDArray:
    if not config.keeps_colors:
        return _marked(paint_color(config.color), subject)
    if colors_of(config.medium) == (GRAY,):
        return paint_color(GRAY) if subject.colours is None else 0.2 + 0.6 * np.dstack([grey(subject.colours)] * 3)
    return paint_color(GlossPromptConfig.color) if subject.colours is None else subject.colours


def _marked(colours: NDArray, subject: Subject) -> NDArray:
    """Darker and lighter where the clip art is, so that eyes and lettering outlast a change of colour."""
    if subject.colours is None:
        return colours
    tone, mask = grey(subject.colours), subject.passes.mask
    marks = (1.6 * (tone - np.median(tone[mask > 0.5])) * mask).clip(-0.8, 0.8)[..., None]
    return colours + marks * np.where(marks > 0, 1 - colours, colours)


def _framed(drawing: Picture, silhouette: Mask, side: int) -> tuple[Picture, Mask]:
    """The object in the middle of a square, with room for its shadow."""
    if not (solid := silhouette >= 0.5).any():
        raise SheenError("The picture shows no shape. Give clip art, a silhouette or a closed outline.")
    box, span = bounds(solid), round(stage.OBJECT_SPAN * side)
    picture, shape = fit_long_side(drawing[box], span), fit_long_side(silhouette[box], span)
    return pad(picture, (side, side)), pad(shape, (side, side), 0)


def _own_colours(drawing: Picture, silhouette: Mask) -> Picture | None:
    """Continued past the outline, where strokes stray, into a grey for the shadow. A plain silhouette has none."""
    solid = erode(silhouette > 0.9, 1)
    if not solid.any() or np.percentile(np.abs(drawing[solid] - np.median(drawing[solid])).max(axis=-1), 99) < 0.1:
        return None
    beyond = mix(0.5, spread(drawing, solid, 0), (5 * blur(silhouette, len(silhouette) / 120)).clip(0, 1)[..., None])
    return np.where(solid[..., None], drawing, beyond)
