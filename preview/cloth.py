"""The cloth beneath the stitches."""

import numpy as np
from numpy.typing import ArrayLike

from ..imaging.filters import blur, cast_shadow
from ..imaging.masks import NEAR_WHITE, grow
from ..imaging.types import Mask, Picture
from ..support.libraries import cv2
from .surface import LIGHT

WHITE, CREAM, GREY = (255, 255, 255), (228, 225, 218), (132, 139, 150)

_TWILL_MM, _TILE = 0.66, 320
_ALIKE, _HIDDEN_BY_CLOTH = 0.09, 0.15


def pale_or_grey(pale: tuple[int, int, int], colour: Picture, cover: Mask) -> tuple[int, int, int]:
    """Grey where the pale cloth would swallow much of the outline."""
    outline = colour.reshape(-1, 3)[np.flatnonzero((cover > 0.7) & grow(cover < 0.3, 3))]
    return GREY if len(outline) and (outline.min(axis=1) > min(pale) / 255 - _ALIKE).mean() > _HIDDEN_BY_CLOTH else pale


def draw_cloth(rgb: ArrayLike, cover: Mask, scale: float, shadow: float, random: np.random.Generator) -> Picture:
    """White stays paper white, so that the picture sits on a page; any other colour becomes twill."""
    contact, cast = (cast_shadow(cover, mm * scale * complex(LIGHT), mm * scale) for mm in (0.18, 0.68))
    light = cv2.cvtColor((1 - 0.3 * shadow * (contact + cast)).clip(0, 1), cv2.COLOR_GRAY2RGB)
    colour = np.divide(rgb, 255, dtype=np.float32)
    if colour.min() >= NEAR_WHITE:
        return light * colour
    ribs = max(1, round(_TILE * min(1 / _TWILL_MM / scale, 0.25)))
    rows, columns = np.indices((_TILE, _TILE), np.float32) * np.float32(2 * np.pi / _TILE)
    weave = 0.03 * np.sin(ribs * rows + round(0.6 * ribs) * columns)
    weave += 0.045 * blur(random.standard_normal(weave.shape, np.float32), 0.7)
    tile = (colour + weave[..., None] * (0.5 + 0.6 * colour)).clip(0, 1)
    cloth = np.pad(tile, [(0, max(side - _TILE, 0)) for side in (*cover.shape, 0)], "wrap")
    return cloth[: len(cover), : cover.shape[1]] * light
