"""The cloth beneath the stitches."""

import numpy as np
from numpy.typing import ArrayLike

from ..imaging.filters import blur, cast_shadow
from ..imaging.masks import NEAR_WHITE, grow
from ..imaging.types import Mask, Picture
from .surface import LIGHT

WHITE, CREAM, GREY = (255, 255, 255), (228, 225, 218), (132, 139, 150)

_TWILL_MM = 0.66
_ALIKE, _HIDDEN_BY_CLOTH = 0.09, 0.15


def pale_or_grey(pale: tuple[int, int, int], colour: Picture, cover: Mask) -> tuple[int, int, int]:
    """Grey where the pale cloth would swallow much of the outline."""
    outline = colour[(cover > 0.7) & grow(cover < 0.3, 3)]
    return GREY if len(outline) and (outline.min(axis=1) > min(pale) / 255 - _ALIKE).mean() > _HIDDEN_BY_CLOTH else pale


def draw_cloth(rgb: ArrayLike, cover: Mask, scale: float, shadow: float, random: np.random.Generator) -> Picture:
    """White stays paper white, so that the picture sits on a page; any other colour becomes twill."""
    contact, cast = (cast_shadow(cover, mm * scale * complex(LIGHT), mm * scale) for mm in (0.18, 0.68))
    light, colour = (1 - 0.3 * shadow * (contact + cast)).clip(0, 1)[..., None], np.divide(rgb, 255, dtype=np.float32)
    if colour.min() >= NEAR_WHITE:
        return colour * light
    rows, columns = (np.arange(side, dtype=np.float32) for side in cover.shape)
    weave = 0.03 * np.sin((rows[:, None] + 0.6 * columns) * np.float32(min(2 * np.pi / _TWILL_MM / scale, 1.6)))
    weave += 0.045 * blur(random.standard_normal(cover.shape, np.float32), 0.7)
    return ((colour + weave[..., None] * (0.5 + 0.6 * colour)) * light).clip(0, 1)
