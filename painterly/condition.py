"""Any sketch, edge map, clip art or render as the picture that the ControlNet is given."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..imaging.design import MIN_SIZE, DesignConfig, padding_colour, prepare_design
from ..imaging.filters import blur, grey, median, steepness
from ..imaging.geometry import centred, fit_long_side, pad, resize, shrink
from ..imaging.masks import NEAR_WHITE, Region, erode, grow, opacity
from ..imaging.types import Mask, Picture
from ..support.errors import SheenError
from ..support.libraries import cv2
from ..support.settings import check_choices
from .edges import edge_map
from .settings import SIZE
from .silhouette import enclosed

SKETCH, CLIP_ART, RENDER = "sketch or edge map", "clip art", "render or photo"
KINDS = ("auto", SKETCH, CLIP_ART, RENDER)
BLACK_LINES, WHITE_LINES = POLARITIES = ("black on white", "white on black")
MAX_SIZE = 2048

_JUDGED_AT = 512
_WIDEST_LINE = 0.03  # of the long side


@dataclass(frozen=True)
class ConditionConfig:
    kind: str = "auto"
    size: int = SIZE
    lines: str = BLACK_LINES

    def __post_init__(self) -> None:
        check_choices(self, {"kind": KINDS, "lines": POLARITIES})
        if not MIN_SIZE <= self.size <= MAX_SIZE or self.size % 8:
            raise SheenError(f"The size is {self.size}. Give a multiple of 8 from {MIN_SIZE} to {MAX_SIZE}.")


@dataclass(frozen=True)
class Condition:
    picture: Picture
    silhouette: Mask
    """1 on the object."""
    kind: str


def make_condition(
    picture: Picture, transparency: Mask | None = None, config: ConditionConfig = ConditionConfig(), trace: bool = True
) -> Condition:
    """Scaled and padded to a square. Padding comes last, so that the picture's frame never becomes an edge.

    Without `trace`, shaded artwork keeps its colours, as clip art does.
    """
    alpha = opacity(transparency, picture.shape)
    picture = _opaque(picture, transparency, config.size) if alpha is not None else fit_long_side(picture, config.size)
    kind = guess_kind(picture) if config.kind == "auto" else config.kind
    if kind == RENDER and not trace:
        kind = CLIP_ART
    if kind == CLIP_ART and config.lines == WHITE_LINES:
        kind = RENDER  # its negative would be no edge map
    drawn = picture if kind == CLIP_ART else _on_clean_paper(picture) if kind == SKETCH else edge_map(picture)
    if np.ptp(drawn) < 1.5 / 255:
        raise SheenError("No lines or edges were found in the picture. If it has transparency, wire its mask too.")
    square = (config.size, config.size)
    condition = pad(drawn, square, padding_colour(drawn) if kind == CLIP_ART else 1.0)
    silhouette = _silhouette(drawn, None if alpha is None else resize(alpha, drawn.shape), kind)
    return Condition(1 - condition if config.lines == WHITE_LINES else condition, pad(silhouette, square, 0), kind)


def guess_kind(picture: Picture) -> str:
    """A sketch is thin marks on paper, and clip art is flat colour on white. Anything else is traced."""
    small = shrink(picture, _JUDGED_AT)
    if _is_line_work(small):
        return SKETCH
    artwork = small.min(axis=-1) < NEAR_WHITE
    if padding_colour(small).min() < NEAR_WHITE or not artwork.any() or np.median(small[artwork].min(axis=-1)) > 0.8:
        return RENDER
    slope = steepness(median(small, 3)) * 255
    between_edges = artwork & ~grow(slope > 8, 2)
    return CLIP_ART if not between_edges.any() or (slope[between_edges] < 0.1).mean() > 0.5 else RENDER


def _opaque(picture: Picture, transparency: Mask | None, size: int) -> Picture:
    """On a backdrop that shows the artwork, without the padding that a design gets."""
    design = prepare_design(picture, transparency, DesignConfig(0))[0]
    return fit_long_side(design[centred(picture.shape, design.shape)], size)


def _dark_on_light(picture: Picture) -> Picture:
    """Ink is the minority: it pulls a pixel further from its surroundings than paper does."""
    tone = shrink(grey(picture), _JUDGED_AT)
    contrast = tone - blur(tone, max(tone.shape) / 50)
    return 1 - picture if (contrast**3).sum() > 0 else picture


def _under_marks(picture: Picture, width: float) -> Picture:
    """The picture without its dark marks that are narrower than `width` of its long side."""
    reach = max(1, round(width * max(picture.shape) / 2))
    # Without the margin, paper that darkens towards the frame would count as a mark.
    wider = cv2.copyMakeBorder(blur(picture, 1), reach, reach, reach, reach, cv2.BORDER_REPLICATE)
    closed = cv2.morphologyEx(wider, cv2.MORPH_CLOSE, np.ones((2 * reach + 1,) * 2, np.uint8))
    return np.asarray(closed[reach:-reach, reach:-reach], np.float32)


def _is_line_work(picture: Picture) -> bool:
    picture = _dark_on_light(picture)
    tone, filled = grey(picture), grey(_under_marks(picture, _WIDEST_LINE))
    thin, broad = filled - tone, grey(_paper(picture, 0.5)) - filled
    visible = max(0.3 * np.percentile(thin, 99.9), 1 / 255)
    return bool((thin > visible).sum() > (broad > visible).sum() and (thin > visible).mean() < 0.35)


def _paper(picture: Picture, widest_mark: float) -> Picture:
    """It varies slowly, and the filters' cost grows with the cube of the side, so it is found on a small copy."""
    small = shrink(picture, _JUDGED_AT)
    return np.maximum(resize(blur(_under_marks(small, widest_mark), max(small.shape) / 100), picture.shape), 1e-3)


def _on_clean_paper(picture: Picture) -> Picture:
    """Even out the paper and its lighting to white, and bring the strongest lines to black."""
    picture = _dark_on_light(picture)
    ink = (1 - picture / _paper(picture, 0.5)).clip(0, 1)
    strength = ink.max(axis=-1)
    grain = 2 * float(np.median(strength)) + 2 * float(np.median(np.abs(strength - np.median(strength))))
    return 1 - ((ink - grain) / max(_darkest(strength, grain) - grain, 2 / 255)).clip(0, 1)


def _darkest(strength: NDArray, grain: float) -> float:
    marks = strength[strength > (grain + strength.max()) / 4 + grain / 2]
    return float(np.percentile(marks, 90)) if len(marks) else 1.0


def _silhouette(drawn: Picture, alpha: Mask | None, kind: str) -> Mask:
    if alpha is not None and kind != SKETCH:
        return alpha
    marks: Region = np.abs(drawn - padding_colour(drawn)).max(axis=-1) > (0.06 if kind == CLIP_ART else 0.2)
    shape = enclosed(marks)
    if kind == RENDER:  # a loose edge, such as the horizon, is no part of the object
        shape &= grow(erode(shape, 2), 3)
    return shape.astype(np.float32)
