"""Whether a picture keeps its design's lines and silhouette: Canny F1 and foreground IoU."""

from dataclasses import dataclass

import numpy as np

from ..imaging.control import canny
from ..imaging.design import find_artwork
from ..imaging.filters import grey
from ..imaging.geometry import stretch
from ..imaging.masks import Region, fill_holes, grow
from ..imaging.segment import locate_subject
from ..imaging.types import Mask, Picture
from ..support.errors import SheenError
from ..support.libraries import cv2

_TINT = 0.1
_THICK_SHARE = 0.1


@dataclass(frozen=True)
class Foreground:
    region: Region
    found: bool
    """Found from the backdrop, which cannot tell a hole from a part in the backdrop's colour."""


def edges(picture: Picture) -> Region:
    """Canny's edges or, if the picture is an edge map already, its own lines: Canny would run beside them."""
    lines = _thin_lines(picture)
    return canny(picture)[..., 0] > 0 if lines is None else lines


def edge_f1(found: Region, wanted: Region, tolerance: int = 0) -> float:
    """× 100. An edge pixel is matched if the other map has one within `tolerance` pixels."""
    if not wanted.any():
        raise SheenError("The design has no edges.")
    precision, recall = (
        np.count_nonzero(own & (grow(other, tolerance) if tolerance else other)) / (np.count_nonzero(own) or 1)
        for own, other in ((found, wanted), (wanted, found))
    )
    return float(200 * precision * recall / (precision + recall)) if precision else 0.0


def foreground(picture: Picture, opacity: Mask | None = None, name: str = "picture") -> Foreground:
    region = (find_artwork(picture) if opacity is None else opacity) >= 0.5
    if opacity is None and region.all():
        raise SheenError(f"The {name} has no plain backdrop to tell its foreground from. Give it transparency.")
    return Foreground(region, found=opacity is None)


def result_foreground(picture: Picture, opacity: Mask | None = None) -> Foreground:
    """A result may lie on cloth or rough paper."""
    try:
        return foreground(picture, opacity)
    except SheenError:
        if (found := locate_subject(picture)) is None:
            raise
        return Foreground(stretch(found.astype(np.float32), picture.shape) >= 0.5, found=True)


def foreground_iou(picture: Foreground, design: Foreground) -> float:
    if not design.region.any():
        raise SheenError("The design has no foreground.")
    first, second = (
        fill_holes(side.region) if picture.found or design.found else side.region for side in (picture, design)
    )
    return float(np.count_nonzero(first & second) / np.count_nonzero(first | second))


def _thin_lines(picture: Picture) -> Region | None:
    """The strokes of a picture that holds only strokes under 3 px wide, white on black or black on white."""
    sample = picture[::7, ::7]
    backdrop = float(np.median(sample[..., 1]))
    if _TINT < backdrop < 1 - _TINT or np.abs(sample - sample[..., :1]).max() > _TINT:
        return None
    contrast = np.abs(grey(picture) - backdrop)
    marks, lines = contrast > 2 * _TINT, contrast > 0.5
    thick = cv2.erode(marks.astype(np.uint8), np.ones((3, 3), np.uint8))
    return lines if lines.any() and np.count_nonzero(thick) < _THICK_SHARE * np.count_nonzero(marks) else None
