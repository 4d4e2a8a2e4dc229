"""High-frequency ratio difference: how closely the fineness of a picture's texture matches the reference's."""

from dataclasses import dataclass
from functools import cache
from statistics import fmean

import numpy as np
from einops import rearrange
from numpy.typing import NDArray

from ..imaging.design import find_artwork
from ..imaging.filters import grey
from ..imaging.geometry import fit_square, shrink
from ..imaging.masks import border, near_white
from ..imaging.reference import prepare_reference
from ..imaging.types import Picture
from ..support.errors import SheenError
from ..support.libraries import cv2

SIDE = 1024
PATCH = 256
CUTOFF = 0.3 * PATCH

_COUNTED_FRAME = np.array([0.0, 0.62, 0.45], np.float32)
_FRAME_WIDTH = 4


@dataclass(frozen=True)
class HFRDConfig:
    squared: bool = False
    """Measure energy as squared amplitude instead of amplitude."""


@dataclass(frozen=True)
class Texture:
    ratio: float
    """The mean share of high frequencies in the patches that count, × 100."""
    counted: NDArray[np.bool_]
    """4 × 4: the patches that are at most half near-white."""


@dataclass(frozen=True)
class HFRD:
    image: Texture
    reference: Texture

    @property
    def score(self) -> float:
        """× 100, as the paper reports it. Lower is closer."""
        return abs(self.image.ratio - self.reference.ratio)

    def summary(self) -> dict[str, float]:
        return {
            "hfrd": self.score,
            "image_ratio": self.image.ratio,
            "reference_ratio": self.reference.ratio,
            "image_patches": int(self.image.counted.sum()),
            "reference_patches": int(self.reference.counted.sum()),
        }


def hfrd(picture: Picture, reference: Picture, config: HFRDConfig = HFRDConfig()) -> HFRD:
    return HFRD(
        measure_texture(picture, config, "image"), measure_texture(embroidery_in(reference), config, "reference")
    )


def measure_texture(picture: Picture, config: HFRDConfig = HFRDConfig(), name: str = "picture") -> Texture:
    square = _square(picture)
    drawn = 1 - np.count_nonzero(_patches(near_white(square)), axis=(2, 3)) / PATCH**2
    if not drawn.any():
        raise SheenError(f"HFRD has no patch to measure in the {name}: it is blank.")
    # Lettering and line work fill no patch by half, so their fullest ones count.
    counted = drawn >= (0.5 if drawn.max() >= 0.5 else drawn.max() / 2)
    shares = (_high_share(patch, config.squared) for patch in _patches(grey(square))[counted])
    return Texture(100 * fmean(shares), counted)


def embroidery_in(reference: Picture) -> Picture:
    """On white, as the paper's references are: the weave of the cloth around it would count as stitches."""
    if border(near_white(reference)).mean() > 0.85:
        return reference
    try:
        return prepare_reference(reference)[0]
    except SheenError:
        return reference


def is_flat(picture: Picture) -> bool:
    """Whether most of its artwork has no texture at all, as in a logo that was never stitched."""
    small = shrink(picture, SIDE)
    spans = cv2.morphologyEx(grey(small), cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))[find_artwork(small) > 0.5]
    return not len(spans) or bool(np.mean(spans < 2.5 / 255) > 0.5)


def show_patches(picture: Picture, texture: Texture) -> Picture:
    """The picture as it was measured, with the patches that counted framed and the others greyed out."""
    patches = _patches(_square(picture)).copy()
    inner = slice(_FRAME_WIDTH, -_FRAME_WIDTH)
    shown = np.where(texture.counted[..., None, None, None], _COUNTED_FRAME, np.full_like(patches, 0.6))
    patches[~texture.counted] = 0.5 + 0.25 * grey(patches[~texture.counted])[..., None]
    shown[:, :, inner, inner] = patches[:, :, inner, inner]
    return rearrange(shown, "row column y x rgb -> (row y) (column x) rgb")


def _square(picture: Picture) -> Picture:
    return picture if picture.shape[:2] == (SIDE, SIDE) else fit_square(picture, SIDE)


def _patches(values: NDArray) -> NDArray:
    return rearrange(values, "(row y) (column x) ... -> row column y x ...", y=PATCH, x=PATCH)


def _high_share(patch: NDArray, squared: bool) -> float:
    amplitude = cv2.magnitude(*cv2.split(cv2.dft(patch, flags=cv2.DFT_COMPLEX_OUTPUT)))
    energy = amplitude * amplitude if squared else amplitude
    return float((energy * _is_high()).sum() / max(energy.sum(), 1e-12))  # a black patch has no energy at all


@cache
def _is_high() -> NDArray:
    frequencies = np.fft.fftfreq(PATCH, 1 / PATCH)
    return (np.hypot(frequencies[:, None], frequencies) > CUTOFF).astype(np.float32)
