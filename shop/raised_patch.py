"""Embroidery as a raised thing on cloth: its cut-out, its rounded edge and its shadow."""

import numpy as np
from numpy.typing import NDArray

from ..imaging.color import from_linear, to_linear
from ..imaging.design import find_artwork
from ..imaging.filters import blur, cast_shadow, spread
from ..imaging.geometry import describe, resize, same_aspect, shrink
from ..imaging.masks import bounds, composite, erode, without_specks
from ..imaging.types import Mask, Picture
from ..support.errors import SheenError

_LARGEST = 2048


def find_cut(embroidery: Picture, foreground: Mask | None) -> tuple[Mask, tuple[slice, slice]]:
    """The embroidery's coverage, and the box around it that widths in mm refer to. Stray specks lie outside it."""
    if foreground is not None and not same_aspect(foreground.shape, embroidery.shape):
        raise SheenError(
            f"The foreground is {describe(foreground.shape)} and the embroidery is {describe(embroidery.shape)}. "
            "Give the mask that belongs to this picture, with 1 on the embroidery."
        )
    alpha = find_artwork(embroidery) if foreground is None else resize(foreground.clip(0, 1), embroidery.shape)
    artwork = without_specks(alpha > 0.5, (alpha > 0.5).sum() / 10_000)
    if not artwork.any():
        raise SheenError("There is no embroidery in the picture. A foreground mask must be 1 on the embroidery.")
    return alpha, bounds(artwork)


def cut_out(embroidery: Picture, foreground: Mask | None) -> NDArray:
    """Colour times coverage, and coverage, cropped to the artwork and with no fringe of the old backdrop."""
    picture = shrink(embroidery, _LARGEST)
    alpha, box = find_cut(picture, foreground)
    picture, alpha = picture[box], alpha[box]
    solid = alpha > 0.97
    inner = erode(solid, 1)
    if inner.sum() > 0.3 * solid.sum():
        picture = np.where(inner[..., None], picture, spread(picture, inner, levels_skipped=0))
    return np.dstack([picture * alpha[..., None], alpha])


def sew(cloth: Picture, patch: NDArray, shade: Mask, light: complex, thickness: float, millimetre: float) -> Picture:
    """Lay a cut-out on `cloth` of the same size. `thickness` and `millimetre` are in pixels."""
    alpha = patch[..., 3].clip(0, 1)
    thread = to_linear((patch[..., :3] / np.maximum(alpha, 1e-3)[..., None]).clip(0, 1))
    # No thread is blacker than the haze of a photo, and light scatters between its fibres.
    thread = (0.96 * thread + 0.005) * (np.exp(2.2 * shade) * _rounding(alpha, light, thickness, millimetre))[..., None]
    ground = to_linear(cloth) * _shadow(alpha, light, thickness, millimetre)[..., None]
    return composite(from_linear(thread), alpha, from_linear(ground))


def _towards(values: Mask, light: complex) -> Mask:
    down, across = (np.gradient(values, axis=axis) for axis in (0, 1))
    return across * light.real + down * light.imag


def _rounding(alpha: Mask, light: complex, thickness: float, millimetre: float) -> Mask:
    """Threads turn down into the cloth at the edge: bright where they face the light, dark at the needle holes."""
    dome = blur(alpha, max(0.7 * millimetre, 0.8))
    raised = min(thickness / millimetre, 1)
    return np.exp(-1.5 * thickness * _towards(dome, light)).clip(0.35, 1.6) * (1 - raised * (1 - dome) ** 2)


def _shadow(alpha: Mask, light: complex, thickness: float, millimetre: float) -> Mask:
    """The cast shadow, the dark line of contact, and the dent that the threads' pull leaves all around."""
    if not thickness:
        return np.ones_like(alpha)
    cast = cast_shadow(alpha, -0.9 * thickness * light, max(0.5 * thickness, 0.5))
    contact = blur(alpha, max(0.35 * millimetre, 0.5))
    dent, raised = blur(alpha, 2.2 * millimetre), min(thickness / millimetre, 1)
    pull = raised * (0.6 * millimetre * _towards(dent, light) - 0.2 * dent)
    return (1 - 0.5 * raised * cast) * (1 - 0.6 * raised * contact) * np.exp(pull)
