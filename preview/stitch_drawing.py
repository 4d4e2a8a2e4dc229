"""A pattern drawn as lit thread on cloth."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..embroidery.machine.charts import read_colour
from ..embroidery.machine.pattern import Pattern
from ..embroidery.shapes import Points, to_pairs
from ..imaging.filters import blur
from ..imaging.geometry import resize
from ..imaging.masks import grow
from ..imaging.types import Mask, Picture
from ..support.errors import SheenError
from ..support.libraries import cv2

THREAD_MM = 0.4
MARGIN_MM = 3.0
MIN_SIZE, MAX_SIZE = 128, 4096
AUTO = "auto"
HELP = {
    "size": "The drawing's long side in pixels.",
    "cloth": "The cloth's colour, by name or as #rrggbb. auto is cream, or grey where that would hide the outline.",
}

_LIGHT = complex(-0.5, -0.866)  # from the upper left
_FINEST = 18  # pixels per mm that single threads need; coarser drawings are made larger and scaled down
_LARGEST_CANVAS = 3000
_TWIST_MM = 0.55
_CHUNK = 32_768
_CREAM, _GREY = (228, 225, 218), (132, 139, 150)


@dataclass(frozen=True)
class DrawingConfig:
    size: int = 1280
    cloth: str = AUTO

    def __post_init__(self) -> None:
        if not MIN_SIZE <= self.size <= MAX_SIZE:
            raise SheenError(f"The drawing's size is {self.size}. Give {MIN_SIZE} to {MAX_SIZE}.")
        if self.cloth != AUTO:
            read_colour(self.cloth)


@dataclass(frozen=True)
class _Stitches:
    starts: Points
    ends: Points
    blocks: NDArray


def draw_pattern(pattern: Pattern, config: DrawingConfig = DrawingConfig()) -> tuple[Picture, Mask]:
    """The drawing, with MARGIN_MM of cloth on each side, and the mask of the thread."""
    sides = np.add(pattern.size[::-1], 2 * MARGIN_MM)
    shape = tuple((sides * config.size / sides.max()).round().clip(1).astype(int).tolist())
    scale = max(config.size, min(_FINEST * sides.max(), _LARGEST_CANVAS)) / sides.max()
    stitches = _stitches(pattern)
    top = _topmost(stitches, scale, tuple((sides * scale).round().astype(int)))
    colours = np.array([block.thread.rgb for block in pattern.blocks], np.float32)[stitches.blocks] / 255
    layers = cv2.resize(_shade(top, stitches, colours, scale), shape[::-1], interpolation=cv2.INTER_AREA)
    alpha = resize((top >= 0).astype(np.float32), shape)
    scale = config.size / sides.max()
    cloth = _contrasting_cloth(layers, alpha) if config.cloth == AUTO else read_colour(config.cloth)
    picture = layers[..., :3] + _cloth(shape, cloth, scale) * (1 - alpha)[..., None]
    return (picture * _shadows(layers[..., 3], scale)[..., None]).clip(0, 1), alpha


def covered_area(pattern: Pattern) -> float:
    """The cloth under thread, in mm²."""
    sides = np.add(pattern.size[::-1], 2 * MARGIN_MM)
    scale = min(10, _LARGEST_CANVAS / sides.max())
    return float((_topmost(_stitches(pattern), scale, tuple((sides * scale).astype(int))) >= 0).sum() / scale**2)


def _stitches(pattern: Pattern) -> _Stitches:
    origin = pattern.corners[0] - MARGIN_MM * (1 + 1j)
    runs = [(run - origin, index) for index, block in enumerate(pattern.blocks) for run in block.runs]
    starts, ends = np.concatenate([run[:-1] for run, _ in runs]), np.concatenate([run[1:] for run, _ in runs])
    blocks = np.concatenate([np.full(len(run) - 1, index) for run, index in runs])
    moving = starts != ends
    return _Stitches(starts[moving], ends[moving], blocks[moving])


def _topmost(stitches: _Stitches, scale: float, shape: tuple[int, ...]) -> NDArray:
    """The number of the last stitch that lies on each pixel, or -1. A stitch narrows where it enters the cloth."""
    steps = stitches.ends - stitches.starts
    heading, radius = steps / np.abs(steps), max(THREAD_MM / 2 - 0.5 / scale, 0.02)
    taper = np.minimum(np.abs(steps) / 2, 0.3) * heading
    side, tip = 1j * heading * radius, heading * radius / 2
    near, far = stitches.starts + taper, stitches.ends - taper
    corners = [stitches.starts - tip + side / 2, near + side, far + side, stitches.ends + tip + side / 2]
    corners += [stitches.ends + tip - side / 2, far - side, near - side, stitches.starts - tip - side / 2]
    top = np.full(shape, -1, np.int32)
    fill = cv2.fillConvexPoly
    for number, outline in enumerate((to_pairs(np.stack(corners, axis=1) * scale) * 16 - 8).astype(np.int32)):
        fill(top, outline, number, shift=4)
    return top


def _shade(top: NDArray, stitches: _Stitches, colours: NDArray, scale: float) -> NDArray:
    """Red, green, blue and height in mm for each pixel of thread."""
    steps = stitches.ends - stitches.starts
    lengths, headings = np.abs(steps), steps / np.abs(steps)
    light, noise = _LIGHT / headings, np.random.default_rng(0).random((2, len(steps)))
    columns = (*to_pairs(stitches.starts).T, *to_pairs(headings).T, lengths, light.real, *noise)
    table = np.array([*columns, stitches.blocks > 0, *colours.T], np.float32)
    layers = np.zeros((top.size, 4), np.float32)
    covered = np.flatnonzero(top >= 0)
    for pixels in np.array_split(covered, 1 + len(covered) // _CHUNK):
        y, x = (((index + 0.5) / scale).astype(np.float32) for index in np.divmod(pixels, top.shape[1]))
        layers[pixels] = _thread(x, y, table.take(top.ravel()[pixels], axis=1))
    return layers.reshape(*top.shape, 4)


def _thread(x: NDArray, y: NDArray, stitch: NDArray) -> NDArray:
    """Each stitch is a twisted cylinder that arches between its holes. Its fibres shine when square to the light."""
    x0, y0, dx, dy, length, light_along, tint, phase, raised = stitch[:9]
    along = (x - x0) * dx + (y - y0) * dy
    across = (((y - y0) * dx - (x - x0) * dy) / (THREAD_MM / 2)).clip(-1, 1)
    centred = (2 * along / length - 1).clip(-1, 1)
    dip = np.exp(-np.minimum(along, length - along).clip(0) / 0.22)
    slope = -centred * (0.2 + 0.03 * np.minimum(length, 8) + 0.9 * dip)
    roundness = np.sqrt(1.001 - across * across)
    twist = np.sin((along / _TWIST_MM + phase) * (2 * np.pi) + 2.2 * across)
    mirror = 0.42 * light_along + slope + 0.1 * twist + 0.14 * (tint - 0.5)
    sheen = np.exp(-mirror * mirror / 0.06) * roundness * roundness
    lit = 0.66 + 0.3 * roundness - 0.2 * slope * light_along
    lit *= (1 - 0.25 * dip) * (0.95 + 0.1 * tint + 0.035 * twist)
    colours = stitch[9:]
    # Light bounces between pale threads and fills their shadows.
    lit += (1 - lit) * 0.45 * colours.min(axis=0)
    shown = (0.03 + 0.95 * colours) * (lit + 0.2 * sheen) + 0.15 * sheen * (1 - colours)
    height = 0.3 + 0.08 * raised + 0.05 * np.minimum(length, 8) * (1 - centred * centred)
    return np.stack([*shown.clip(0, 1), height], axis=1)


def _shadows(height: NDArray, scale: float) -> NDArray:
    """Darker beside anything higher, most of all on the side away from the light."""
    shift = -_LIGHT * 0.35 * scale
    cast = cv2.warpAffine(height, np.array([[1, 0, shift.real], [0, 1, shift.imag]]), height.shape[::-1])
    return 1 - 0.9 * (blur(cast, 0.4 * scale) - height).clip(0, 0.5)


def _contrasting_cloth(layers: NDArray, alpha: Mask) -> tuple[int, int, int]:
    outline = layers[(alpha > 0.95) & grow(alpha < 0.05, 3)][:, :3]
    return _GREY if len(outline) and (outline.min(axis=1) > 0.6).mean() > 0.25 else _CREAM


def _cloth(shape: tuple[int, ...], colour: tuple[int, int, int], scale: float) -> Picture:
    rows, columns = (np.sin(np.arange(side, dtype=np.float32) * min(2 * np.pi / (0.7 * scale), 2.0)) for side in shape)
    grain = np.random.default_rng(0).standard_normal(shape, np.float32)
    weave = 1 + 0.025 * np.outer(rows, columns) + 0.025 * blur(grain, 0.7)
    return weave[..., None] * (np.array(colour, np.float32) / 255)
