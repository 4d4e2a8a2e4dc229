"""What is sewn and what it lies on."""

import numpy as np
from numpy.typing import NDArray

from ..imaging.backdrop import without_backdrop
from ..imaging.design import DesignConfig, prepare_design
from ..imaging.filters import blur, length
from ..imaging.geometry import Shape, centred, resize
from ..imaging.masks import NEAR_WHITE, Region, grow, opacity, touching, without_specks
from ..imaging.noise import denoise
from ..imaging.types import Mask, Picture
from ..support.errors import SheenError
from ..support.libraries import cv2
from .canvas import cast_shadow

_ALIKE = 0.08


def find_ground(
    design: Picture, transparency: Mask | None, shape: Shape, background: str
) -> tuple[Picture, Region, NDArray]:
    """The design opaque and at `shape`, its artwork, and the colour around that."""
    alpha = opacity(transparency, design.shape)
    if design.size > 3 * shape[0] * shape[1]:
        design, transparency = resize(design, shape), None if alpha is None else 1 - resize(alpha, shape)
    planes = _opaque(design, None if alpha is None else transparency, background)
    picture, cover = (resize(plane, shape) for plane in planes)
    artwork = without_specks(cover > 0.45 * cover.max(), 4)
    if not artwork.any():
        if alpha is not None:
            raise SheenError("The design has no artwork large enough to stitch.")
        artwork[:] = True  # one colour throughout is a swatch
    if artwork.all():
        return picture, artwork, np.ones(3, np.float32)
    backdrop = np.median(picture[cover <= cover.min()][::7], axis=0)
    if alpha is None:
        clean = ~_with_fringe(~artwork, length(picture - backdrop))
        artwork = clean if clean.any() else artwork
    return picture, artwork, backdrop


def _with_fringe(bare: Region, contrast: NDArray) -> Region:
    """Blends and JPEG's ringing along an outline are backdrop too: they are faint beside what lies next to them."""
    faint = contrast < 0.3 * cv2.dilate(contrast, np.ones((13, 13), np.uint8)).clip(0, 0.8)
    rest = ~touching(bare | faint & grow(bare, 7), bare)
    return ~touching(rest, contrast > 3 * _ALIKE) & ~without_specks(rest, 150)


def _opaque(design: Picture, transparency: Mask | None, background: str) -> tuple[Picture, Mask]:
    if transparency is None:
        design, noise = denoise(design)
        return design, without_backdrop(design, background, noise)
    padded, cover = prepare_design(design, transparency, DesignConfig(size=0))
    window = centred(design.shape, padded.shape)
    return padded[window], cover[window]


def draw_ground(backdrop: NDArray, cover: Mask, pitch: float, shadow: float, seed: int) -> Picture:
    """White stays paper white, so that the picture sits on a page; any other colour becomes twill."""
    dark = 0.3 * cast_shadow(cover, 1.7 * pitch) + 0.3 * cast_shadow(cover, 0.45 * pitch)
    light = (1 - shadow * dark).clip(0, 1)[..., None]
    if backdrop.min() >= NEAR_WHITE:
        return backdrop * light
    rows, columns = (np.arange(side, dtype=np.float32) for side in cover.shape)
    noise = blur(np.random.default_rng(seed).standard_normal(cover.shape, np.float32), 0.7)
    weave = 0.042 * np.sin((rows[:, None] + 0.6 * columns) * np.float32(3.8 / pitch)) + 0.05 * noise
    return ((backdrop + weave[..., None] * (0.5 + 0.6 * backdrop)) * light).clip(0, 1)
