"""Instant Paint: a mesh or a flat drawing, lit at a chosen gloss and painted from an exemplar, with no model."""

import math
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..imaging.filters import blur, grey, spread
from ..imaging.geometry import fit_long_side, pad, shrink, stretch
from ..imaging.masks import bounds, erode
from ..imaging.types import Mask, Picture
from ..support.errors import SheenError
from .drawing import read_drawing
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
_COARSE_SIDE = 384
HELP = {
    "color": "A name or a hex code. auto keeps the colours of the exemplar or the clip art.",
    "light": "Where the lamp stands, from -90 (left) to 90 (right) degrees.",
    "size": "The side of the square painting, in pixels.",
    "seed": "Another seed places the strokes differently.",
    "shadow": "Paint the shadow on the floor. Lettering and thin shapes never have one.",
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
    drawing, side = read_drawing(picture, transparency), config.size
    if not (solid := drawing.silhouette >= 0.5).any():
        raise SheenError("The picture shows no shape. Give clip art, a silhouette or a closed outline.")

    def framed(values: NDArray) -> NDArray:  # with room for the shadow
        return pad(fit_long_side(values[bounds(solid)], round(stage.OBJECT_SPAN * side)), (side, side), 0)

    silhouette = framed(drawing.silhouette)
    lines = framed(drawing.lines) * erode(silhouette > 0.5, max(1, side // 128))
    if drawing.colours is None and (lines > 0.05).any():  # a fine pen's lines fade as they shrink
        lines = (lines / max(float(np.percentile(lines[lines > 0.05], 75)), 0.3)).clip(0, 1)
    passes = light_silhouette(silhouette, lines, stage.light_at(config.light), [config.roughness])
    if drawing.colours is None:
        return Subject(passes)
    return Subject(passes, _continued(framed(drawing.colours * drawing.silhouette[..., None]), silhouette))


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


def _continued(premultiplied: Picture, silhouette: Mask) -> Picture:
    """Colours that run on past the outline, where strokes stray, into a grey for the shadow."""
    own = (premultiplied / np.maximum(silhouette, 1e-3)[..., None]).clip(0, 1)
    cover = shrink(silhouette, _COARSE_SIDE)
    coarse = (shrink(premultiplied, _COARSE_SIDE) / np.maximum(cover, 1e-3)[..., None]).clip(0, 1)
    beyond = mix(0.5, spread(coarse, cover > 0.1, 0), (8 * blur(cover, len(cover) / 120)).clip(0, 1)[..., None])
    return np.where(silhouette[..., None] > 0.3, own, stretch(beyond, silhouette.shape))
