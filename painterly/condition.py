"""Any sketch, edge map, clip art or render as the picture that the ControlNet is given."""

from dataclasses import dataclass

import numpy as np

from ..imaging.design import MIN_SIZE, opaque, padding_colour
from ..imaging.filters import blur, grey, median, steepness
from ..imaging.geometry import pad, resize, shrink
from ..imaging.masks import NEAR_WHITE, Region, erode, grow, opacity
from ..imaging.types import Mask, Picture
from ..support.errors import SheenError
from ..support.settings import check_choices
from .edges import edge_map
from .paper import JUDGED_AT, WIDEST_LINE, clean_paper, dark_on_light, on_its_sheet, under_marks
from .settings import SIZE
from .silhouette import enclosed, unshadowed

SKETCH, CLIP_ART, RENDER = "sketch or edge map", "clip art", "render or photo"
KINDS = ("auto", SKETCH, CLIP_ART, RENDER)
BLACK_LINES, WHITE_LINES = POLARITIES = ("black on white", "white on black")
MAX_SIZE = 2048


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
    picture: Picture, transparency: Mask | None = None, config: ConditionConfig = ConditionConfig()
) -> Condition:
    """Scaled and padded to a square. Padding comes last, so that the picture's frame never becomes an edge."""
    alpha, picture = opacity(transparency, picture.shape), opaque(picture, transparency, config.size)
    kind = guess_kind(picture) if config.kind == "auto" else config.kind
    if kind == CLIP_ART and config.lines == WHITE_LINES:
        kind = RENDER  # its negative would be no edge map
    drawn = picture if kind == CLIP_ART else clean_paper(picture) if kind == SKETCH else edge_map(picture)
    if np.ptp(drawn) < 1.5 / 255:
        raise SheenError("No lines or edges were found in the picture. If it has transparency, wire its mask too.")
    square = (config.size, config.size)
    condition = pad(drawn, square, padding_colour(drawn) if kind == CLIP_ART else 1.0)
    silhouette = _silhouette(picture, drawn, None if alpha is None else resize(alpha, drawn.shape), kind)
    return Condition(1 - condition if config.lines == WHITE_LINES else condition, pad(silhouette, square, 0), kind)


def guess_kind(picture: Picture) -> str:
    """A sketch is thin marks on paper, and clip art is flat colour on white. Anything else is traced."""
    small = shrink(picture, JUDGED_AT)
    if is_line_work(small):
        return SKETCH
    artwork = small.min(axis=-1) < NEAR_WHITE
    if padding_colour(small).min() < NEAR_WHITE or not artwork.any() or np.median(small[artwork].min(axis=-1)) > 0.8:
        return RENDER
    slope = steepness(median(small, 3)) * 255
    between_edges = artwork & ~grow(slope > 8, 2)
    return CLIP_ART if not between_edges.any() or (slope[between_edges] < 0.1).mean() > 0.5 else RENDER


def is_line_work(picture: Picture) -> bool:
    picture = on_its_sheet(dark_on_light(picture))
    tone, filled = grey(picture), grey(under_marks(picture, WIDEST_LINE))
    paper = resize(blur(under_marks(shrink(tone, JUDGED_AT // 2), 0.5), JUDGED_AT / 200), tone.shape)
    thin, broad = filled - tone, paper - filled
    visible = max(0.3 * np.percentile(thin, 99.9), 1 / 255)
    return bool((thin > visible).sum() > (broad > visible).sum() and (thin > visible).mean() < 0.35)


def _silhouette(picture: Picture, drawn: Picture, alpha: Mask | None, kind: str) -> Mask:
    if alpha is not None and kind != SKETCH:
        return alpha
    marks: Region = np.abs(drawn - padding_colour(drawn)).max(axis=-1) > (0.06 if kind == CLIP_ART else 0.2)
    shape = enclosed(marks)
    if kind == RENDER:  # a loose edge, such as the horizon, is no part of the object
        shape = unshadowed(picture, shape)
        shape &= grow(erode(shape, 2), 3)
    return shape.astype(np.float32)
