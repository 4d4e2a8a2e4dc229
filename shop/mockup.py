"""Embroidery on a photo of a garment, with no model."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..imaging.filters import blur
from ..imaging.geometry import describe, resize, same_aspect, scaled_shape, stretch
from ..imaging.masks import composite, opacity
from ..imaging.types import Mask, Picture
from ..support.errors import SheenError
from ..support.libraries import cv2
from .drape import find_shade, fold_height
from .garment import PRODUCTS, find_body
from .placement import MockupConfig, Surface, place
from .raised_patch import cut_out, sew

__all__ = ["Mockup", "MockupConfig", "mock_up"]

CLOSE_UP_SIDE = 768
_DEFAULTS = MockupConfig()
_MARGIN_MM = 10  # room for the shadow and for what folds displace
_SHEEN = 1.4  # thread is glossier than cloth, so the same fold shades it more
_PARALLAX = 0.45 + 0.8j  # how far a fold seems to move the cloth, for each mm of its height


@dataclass(frozen=True)
class Mockup:
    picture: Picture
    """The photo at its own size; transparent parts are white."""
    mask: Mask
    """1 on the embroidery."""
    close_up: Picture
    report: dict[str, Any]


def mock_up(
    embroidery: Picture,
    garment: Picture,
    foreground: Mask | None = None,
    transparency: Mask | None = None,
    area: Mask | None = None,
    config: MockupConfig = _DEFAULTS,
) -> Mockup:
    """`foreground` is 1 on the embroidery, `transparency` 1 off the garment, and `area` 1 where the artwork goes."""
    patch, alpha = cut_out(embroidery, foreground), opacity(transparency, garment.shape)
    photo = garment.copy() if alpha is None else composite(garment, alpha)
    aspect = patch.shape[0] / patch.shape[1]
    body = find_body(garment, alpha, PRODUCTS[config.placement]) if area is None else None
    surface = place(body, config, _checked(area, photo), aspect)
    window = _window(surface, config.width_mm * float(np.hypot(1, aspect)), photo)
    cloth = photo[window].copy()
    scene = _Scene(cloth, np.ones_like(cloth[..., 0]) if alpha is None else alpha[window], window, surface, config)
    mask = np.zeros(photo.shape[:2], np.float32)
    photo[window], mask[window] = scene.draw(patch, scene.cloth)
    shown = scene.share_shown(patch, mask[window])
    if shown < 0.5:
        raise SheenError(
            f"Only {shown:.0%} of the embroidery lands on the garment. Check placement ({config.placement}), "
            f"width_mm ({config.width_mm:g}), right_mm and down_mm."
        )
    report = {
        "width_mm": round(config.width_mm, 1),
        "height_mm": round(config.width_mm * aspect, 1),
        "pixels_per_mm": round(surface.pixels_per_mm, 3),
        "scale_from": "area" if area is not None else "garment",
        "share_on_garment": round(shown, 2),
    }
    return Mockup(photo, mask, scene.close_up(patch), report)


def _checked(area: Mask | None, photo: Picture) -> Mask | None:
    if area is None:
        return None
    if not same_aspect(area.shape, photo.shape) or not ((fitted := resize(area, photo.shape)) > 0.5).any():
        raise SheenError(
            f"The area is empty or does not belong to this {describe(photo.shape)} photo. "
            "Paint the place in Load Image's mask editor, or leave area unwired."
        )
    return fitted


def _window(surface: Surface, diagonal_mm: float, photo: Picture) -> tuple[slice, slice]:
    reach = (diagonal_mm / 2 + _MARGIN_MM) * surface.pixels_per_mm
    rows, columns = (
        slice(max(0, round(middle - reach)), min(side, round(middle + reach)))
        for middle, side in zip((surface.centre.imag, surface.centre.real), photo.shape[:2], strict=True)
    )
    if min(rows.stop - rows.start, columns.stop - columns.start) < 4:
        raise SheenError("The embroidery lands outside the photo or is too small to see. Check its place and width.")
    return rows, columns


@dataclass(frozen=True)
class _Scene:
    """The part of the photo around the embroidery."""

    cloth: Picture
    alpha: Mask
    window: tuple[slice, slice]
    surface: Surface
    config: MockupConfig

    @cached_property
    def shade(self) -> Mask:
        return find_shade(self.cloth, self.alpha, self.surface.pixels_per_mm)

    @cached_property
    def position(self) -> NDArray:
        """Each pixel's place in the artwork, in mm from its middle, as two channels."""
        y, x = (np.arange(span.start, span.stop, dtype=np.float32) + 0.5 for span in self.window)
        height = fold_height(self.shade, self.config.light, self.surface.pixels_per_mm)
        bend = self.config.folds * PRODUCTS[self.config.placement].give * _PARALLAX
        points = self.surface.unrolled(x + 1j * y[:, None]) + bend * height
        points = points * np.exp(-1j * np.radians(self.config.rotation))
        return np.dstack([points.real, points.imag]).astype(np.float32)

    def draw(self, patch: NDArray, cloth: Picture) -> tuple[Picture, Mask]:
        """The embroidery on `cloth`, which is this scene's at any size, and its coverage."""
        millimetre = self.surface.pixels_per_mm * cloth.shape[1] / self.cloth.shape[1]
        laid = self._laid(patch, cloth, millimetre) * resize(self.alpha, cloth.shape)[..., None]
        covered, shade = laid[..., 3].clip(0, 1), stretch(self.shade, cloth.shape)
        if (covered > 0.1).any():  # thread keeps its true colour where the cloth is well lit
            shade = shade - float(np.percentile(shade[covered > 0.1], 68))
        shade = (shade * _SHEEN * min(self.config.folds, 1.5)).clip(-0.8, 0.25)
        sewn = sew(cloth, laid, shade, self.config.light, self.config.thickness_mm * millimetre, millimetre)
        return composite(sewn, resize(self.alpha, cloth.shape), cloth), covered

    def _laid(self, patch: NDArray, cloth: Picture, millimetre: float) -> NDArray:
        wanted = self.config.width_mm * millimetre / patch.shape[1]
        small = resize(patch, scaled_shape(patch.shape, max(patch.shape[:2]) * min(1, 1.2 * wanted)))
        size = np.array(small.shape[1::-1], np.float32)
        size_mm = np.array([1, patch.shape[0] / patch.shape[1]], np.float32) * self.config.width_mm
        source = (stretch(self.position, cloth.shape) / size_mm + 0.5) * size - 0.5
        return cv2.remap(small, source[..., 0], source[..., 1], cv2.INTER_CUBIC)

    def share_shown(self, patch: NDArray, covered: Mask) -> float:
        (x_down, x_across), (y_down, y_across) = (np.gradient(self.position[..., axis]) for axis in (0, 1))
        shown = (covered * np.abs(x_across * y_down - x_down * y_across)).sum()
        return min(1.0, float(shown / (patch[..., 3].sum() * (self.config.width_mm / patch.shape[1]) ** 2)))

    def close_up(self, patch: NDArray) -> Picture:
        """Drawn again at a size that shows stitches. A fine grain stands for the weave that the photo cannot show."""
        cloth = resize(self.cloth, scaled_shape(self.cloth.shape, CLOSE_UP_SIDE))
        missing = np.clip(cloth.shape[1] / self.cloth.shape[1] / 2 - 0.75, 0, 1)
        grain = blur(np.random.default_rng(0).standard_normal(cloth.shape[:2], np.float32), 0.7)
        cloth = cloth * (1 + 0.05 * float(missing) * grain * resize(self.alpha, cloth.shape))[..., None]
        return self.draw(patch, cloth.clip(0, 1))[0]
