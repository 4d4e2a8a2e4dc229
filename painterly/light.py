"""Outlines of highlights and shadows, which place the light where a prompt cannot."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..imaging.filters import blur, grey, length, median
from ..imaging.masks import Region, erode, grow, without_specks
from ..imaging.types import Mask, Picture
from ..support.errors import SheenError
from ..support.libraries import cv2
from .inflate import Relief, inflate, light_direction
from .settings import SIZE

NO_LIGHT = "none"
_AROUND = ("top", "top right", "right", "bottom right", "bottom", "bottom left", "left", "top left")
DIRECTIONS = (NO_LIGHT, *_AROUND)

_CAMERA_PITCH = np.radians(20)  # the floor is seen from a little above, as in the paper's renders
_SHADOW_LENGTH = 0.6  # in object heights, at most: a true one would often leave the picture
_SHADE_BEGINS = 0.2  # the cosine at which a lit surface starts to look dark


@dataclass(frozen=True)
class LightConfig:
    direction: str = "top right"
    elevation: float = 35.0
    """Degrees towards the viewer: 0 grazes the object and 90 is frontal."""
    highlight: float = 13.0
    """The highlight's radius on a sphere, in degrees; 0 draws none."""
    shade: bool = True
    cast_shadow: bool = True
    turn: float = 0.0
    """Degrees clockwise from `direction`."""

    def __post_init__(self) -> None:
        if self.direction not in DIRECTIONS:
            raise SheenError(f"There is no direction {self.direction!r}. Choose from: {', '.join(DIRECTIONS)}.")


def draw_light(condition: Picture, silhouette: Mask, config: LightConfig = LightConfig()) -> Picture:
    """The condition with outlines added: black, or white where it is nearly black."""
    if config.direction == NO_LIGHT:
        return condition
    if silhouette.shape != condition.shape[:2]:
        raise SheenError("The silhouette and the condition differ in size. Take both from one Painting Condition node.")
    relief, width = inflate(silhouette), max(1, round(max(silhouette.shape) / SIZE))
    if relief.height.max() < 0.03 * max(silhouette.shape):
        raise SheenError("The lines enclose no shape to light. Close the object's outline, or wire a silhouette.")
    light = light_direction(45 * _AROUND.index(config.direction) + config.turn, config.elevation)
    lines = _on_the_object(relief, light, config, width) & erode(relief.inside, 2 * width)
    if config.cast_shadow:
        lines |= _outline(shadow_on_ground(relief, light) | relief.inside, width) & ~grow(relief.inside, width)
    ink = (grey(median(condition, 14 * width + 1)) < 0.2).astype(np.float32)
    return np.where(lines[..., None], ink[..., None], condition)


def _on_the_object(relief: Relief, light: NDArray, config: LightConfig, width: int) -> Region:
    """Small parts get no outlines: they would be clutter."""
    size = np.sqrt(relief.inside.sum())
    normals = blur(relief.normals * relief.inside[..., None], size / 60)
    normals /= np.maximum(length(normals), 1e-6)[..., None]
    halfway = np.add(light, (0, 0, 1)) / np.linalg.norm(np.add(light, (0, 0, 1)))
    highlight = without_specks(relief.inside & (normals @ halfway > np.cos(np.radians(config.highlight))), 1)
    lines = _outline(without_specks(highlight, highlight.sum() / 10), width) & (config.highlight > 0)
    if config.shade:
        lines |= _outline(without_specks(relief.inside & (normals @ light < _SHADE_BEGINS), (size / 8) ** 2), width)
    return lines


def shadow_on_ground(relief: Relief, light: NDArray) -> Region:
    """Of the shape, rounded front and back, on a floor under its lowest point. Light from below casts none."""
    if light[1] < -1e-3:
        return np.zeros_like(relief.inside)
    height, width = relief.inside.shape
    rows, columns = np.nonzero(relief.height > 2)  # a stray line is not where the object stands
    sideways, _, backwards = light * _SHADOW_LENGTH
    above, depth = rows.max() - rows, relief.height[rows, columns]
    floor = rows.max() - depth.max() * np.sin(_CAMERA_PITCH) / 2
    x = np.rint(columns - above * sideways).astype(int)
    far, near = (floor + (side * depth - above * backwards) * np.sin(_CAMERA_PITCH) for side in (-1, 1))
    seen = (x >= 0) & (x < width)
    # Each pixel darkens a run of its column: mark where the runs start and stop, then add up.
    runs = np.zeros((height + 1, width), np.int32)
    for ends, change in ((far, 1), (near + 1, -1)):
        np.add.at(runs, (ends[seen].clip(0, height).astype(int), x[seen]), change)
    return blur(runs.cumsum(axis=0)[:-1] > 0, max(height, width) / 150) > 0.5


def _outline(region: Region, width: int) -> Region:
    inner = cv2.erode(region.astype(np.uint8), cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3)), iterations=width)
    return region & (inner == 0)
