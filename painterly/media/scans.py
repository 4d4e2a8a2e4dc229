"""A scan of a painted sphere as an exemplar."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...imaging.filters import blur, grey, spread
from ...imaging.geometry import fit_long_side, resize, shrink
from ...imaging.masks import erode, grow
from ...imaging.types import Mask, Picture
from ...support.errors import SheenError
from ...support.libraries import cv2
from ..studio.passes import Passes
from ..studio.shading import light_sphere
from ..studio.stage import REFERENCE_LIGHT, SPHERE_CENTRE, SPHERE_RADIUS, light_at
from .easel import mix
from .exemplar import MAX_SIZE, Exemplar, reference_sphere
from .sheets import cut_from_sheet

_SEARCH_SIDE, _SPOKES = 128, 48
_FAINTEST_OUTLINE = 0.012
_UNKNOWN_ROUGHNESS = 0.24


@dataclass(frozen=True)
class Scan:
    """A painting whose sphere lies where the reference sphere does."""

    picture: Picture
    roughness: float
    light: NDArray | None = None
    """Of a freehand sphere; one from a sheet has the reference light."""

    def exemplar(self, side: int) -> Exemplar:
        passes = reference_sphere(side) if self.light is None else light_sphere(side, self.light, [self.roughness])
        colours = resize(self.picture, (side, side))
        backdrop = ~grow((passes.mask > 0) | (passes.shade > 0.05), max(1, side // 40))
        if np.median(grey(colours)[backdrop]) > 0.75 * np.percentile(grey(colours), 99.8):
            colours = _whitened(colours, backdrop)
            tone = grey(colours).clip(0, 1)
        else:
            tone = _without_backdrop(colours, backdrop, passes)
        return Exemplar(tone, passes, self.roughness, colours, freehand=self.light is not None)


def align(picture: Picture, roughness: float | None = None) -> Scan:
    """By the markers of a reference sheet or, without them, by the sphere's outline and its brightest spot."""
    if from_sheet := cut_from_sheet(picture):
        if _is_blank(from_sheet[0]):
            raise SheenError("its sphere has not been painted. Leave out the sheets that you did not paint")
        return Scan(*from_sheet)
    centre, radius = _find_sphere(picture)
    scale = SPHERE_RADIUS * MAX_SIZE / radius
    small = shrink(picture, round(max(picture.shape) * scale))
    zoom, shift = scale * len(picture) / len(small), np.multiply(SPHERE_CENTRE, MAX_SIZE) - centre * scale
    mapping = np.column_stack([np.eye(2) * zoom, shift])
    square = cv2.warpAffine(small, mapping, (MAX_SIZE,) * 2, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    roughness = _UNKNOWN_ROUGHNESS if roughness is None else roughness
    aligned = np.asarray(square, np.float32).clip(0, 1)
    return Scan(aligned, roughness, _find_light(aligned, roughness))


def _is_blank(square: Picture) -> bool:
    tone, sphere = grey(shrink(square, _SEARCH_SIDE)), reference_sphere(_SEARCH_SIDE).mask > 0.5
    return bool(np.percentile(tone[erode(sphere, 2)], 10) > 0.93 * np.median(tone[~sphere]))


def _find_sphere(picture: Picture) -> tuple[NDArray, float]:
    """The circle across which the colour changes most, all the way round."""
    small = blur(fit_long_side(picture, _SEARCH_SIDE), 0.8)
    across, down = (cv2.Sobel(small, cv2.CV_32F, x, 1 - x, scale=1 / 8) for x in (1, 0))
    angles = np.arange(_SPOKES) * 2 * np.pi / _SPOKES
    spokes = list(zip(np.cos(angles), np.sin(angles), strict=True))
    outwards = [np.pad(np.abs(across * x + down * y).max(axis=-1) ** 0.5, _SEARCH_SIDE) for x, y in spokes]
    (height, width), best = small.shape[:2], (0.0, 0, 0.0)
    for radius in np.arange(_SEARCH_SIDE / 12, min(height, width) / 2, 0.5):
        starts = np.rint(np.multiply(spokes, radius)).astype(int) + _SEARCH_SIDE
        score = np.mean([o[y : y + height, x : x + width] for o, (x, y) in zip(outwards, starts, strict=True)], axis=0)
        best = max(best, (float(score.max()), int(score.argmax()), float(radius)))
    usual = np.mean(outwards, axis=0)[_SEARCH_SIDE:-_SEARCH_SIDE, _SEARCH_SIDE:-_SEARCH_SIDE].mean()
    if best[0] < max(_FAINTEST_OUTLINE**0.5, 1.5 * usual):
        raise SheenError("no painted sphere was found in it. Crop it closer, or paint on a reference sheet")
    scale = max(picture.shape) / _SEARCH_SIDE
    return (np.array(divmod(best[1], width)[::-1]) + 0.5) * scale, best[2] * scale


def _find_light(painting: Picture, roughness: float) -> NDArray:
    """A highlight lies halfway between the light and the viewer. A matte sphere is brightest towards the light."""
    sphere = reference_sphere(_SEARCH_SIDE)
    tone = blur(grey(resize(painting, sphere.mask.shape)), 2) * erode(sphere.mask > 0.5, 6)
    normal = sphere.normals[tone >= 0.97 * tone.max()].mean(axis=0)
    light = 2 * normal[2] * normal - (0, 0, 1) if roughness < 0.5 else normal
    return light / np.linalg.norm(light) if light[1] > 0.1 else light_at(REFERENCE_LIGHT)


def _whitened(colours: Picture, backdrop: NDArray) -> Picture:
    """Takes out the paper's tint and the uneven light of a photo."""
    return (colours / np.maximum(0.97 * spread(colours, backdrop, 4), 0.05)).clip(0, 1)


def _without_backdrop(colours: Picture, backdrop: NDArray, passes: Passes) -> Mask:
    """Captions promise white. Of a painted backdrop only the shadow stays."""
    tone = grey(colours)
    floor = mix(1.0, grey(_whitened(colours, backdrop)), (4 * passes.shade).clip(0, 1))
    return mix(floor, tone / max(float(np.percentile(tone[passes.mask > 0.5], 99.8)), 0.05), passes.mask).clip(0, 1)
