"""Stitches drawn as lit thread on cloth. Every picture of a plan or a machine file is made here."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..embroidery.artwork.reader import Artwork
from ..embroidery.machine.hoops import AUTO
from ..embroidery.machine.pattern import Pattern
from ..embroidery.shapes import to_pairs
from ..embroidery.stitches.plan import Plan
from ..embroidery.style import THREAD_MM
from ..imaging.color_names import read_colour
from ..imaging.geometry import resize
from ..imaging.types import Mask, Picture
from ..support.errors import SheenError
from ..support.libraries import cv2
from . import dressing
from .cloth import CREAM, draw_cloth, pale_or_grey
from .dye import dye
from .marks import Frame, Marks, stitch_marks, topmost
from .shading import Skin, loose_fibres, shade_marks, shade_regions
from .surface import Surface

MARGIN_MM = 3.0
MIN_SIZE, MAX_SIZE = 128, 4096
HELP = {
    "size": "The drawing's long side in pixels.",
    "cloth": "The cloth's colour, by name or as #rrggbb. auto is cream, or grey where that would hide the outline.",
}

_THREAD_PIXELS = 7.0  # coarser drawings are made larger and scaled down
_ZOOMS = (1.25, 4.0)
_MOST_PIXELS = 9e6
_COLOUR_TOLERANCES = (2.3, 5.0)  # of thread in rows, and of crosses and ornaments, which deep shadows part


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
class Look:
    surfaces: Sequence[Surface] = (Surface(),)
    """One for each of a plan's styles."""
    artwork: Artwork | None = None
    """With it, a plan is shown as designed: in the design's colours and with its ornaments. Without, as sewn."""
    relief: float = 1.0
    shadow: float = 1.0
    seed: int = 0


@dataclass(frozen=True)
class Drawn:
    thread: Picture
    """Lit, with no cloth in its edges."""
    cover: Mask
    picture: Picture
    """On the cloth."""

    @property
    def cut_out(self) -> NDArray:
        """With the cover as a fourth channel."""
        return np.dstack([self.thread, self.cover])


def draw_pattern(pattern: Pattern, config: DrawingConfig = DrawingConfig(), look: Look = Look()) -> Drawn:
    """With MARGIN_MM of cloth on each side."""
    cloth = None if config.cloth == AUTO else read_colour(config.cloth)
    return draw(pattern, _frame_around(pattern, config.size), look, cloth)


@lru_cache(1)  # each report and sheet of a job asks
def covered_area(pattern: Pattern) -> float:
    """The cloth under thread, in mm²."""
    frame = _frame_around(pattern, min(3 / THREAD_MM * (max(pattern.size) + 2 * MARGIN_MM), 3000))
    cloth, runs = np.zeros(frame.shape, np.uint8), (run for block in pattern.blocks for run in block.runs)
    paths = [to_pairs((run - frame.corner) * frame.scale * 16).astype(np.int32) for run in runs]
    cv2.polylines(cloth, paths, False, 1, max(1, round(THREAD_MM * frame.scale) - 1), shift=4)
    return float(np.count_nonzero(cloth) / frame.scale**2)


def draw(
    pattern: Pattern, frame: Frame, look: Look, cloth: ArrayLike | None, pale: tuple[int, int, int] = CREAM
) -> Drawn:
    """Without a `cloth`, on the `pale` one unless that hides the outline."""
    room = float(_MOST_PIXELS / np.prod(frame.shape)) ** 0.5
    if room < 0.99:  # so large a picture shows no more than a smaller one
        drawn = draw(pattern, frame.zoomed(room), look, cloth, pale)
        return Drawn(*(resize(plane, frame.shape) for plane in (drawn.thread, drawn.cover, drawn.picture)))
    random, surface = np.random.default_rng(look.seed % 2**64), look.surfaces[0]
    marks, skin, colours = _dressed(pattern, look, random)
    fine = frame.zoomed(min(float(np.clip(_THREAD_PIXELS / THREAD_MM / frame.scale, *_ZOOMS)), room))
    top = topmost(marks, fine)
    shade, height = (_scaled(plane, frame) for plane in shade_marks(top, fine, marks, skin, look.surfaces, random))
    colour, cover = _painted(top, colours, frame)
    # Averaging takes contrast from threads that are finer than the pixels; some of it is given back.
    shade *= np.float32(1.15 * np.clip(4.5 / THREAD_MM / frame.scale, 1, 3) ** 0.5) / np.maximum(cover, 1e-3)
    shade += shade_regions(height, colour, frame.scale) + loose_fibres(frame.shape, frame.scale, surface.fuzz, random)
    nearest: NDArray = cv2.resize(top, frame.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    tolerance = _COLOUR_TOLERANCES[bool(marks.kinds.any() or (marks.widths > THREAD_MM).mean() > 0.3)]
    thread = dye(
        colour,
        shade,
        np.append(marks.blocks + 1, 0).astype(np.uint16).take(nearest),
        look.relief * surface.depth,
        tolerance,
    )
    cloth = pale_or_grey(pale, colour, cover) if cloth is None else cloth
    beneath = draw_cloth(cloth, cover, frame.scale, look.shadow, random)
    return Drawn(thread, cover, np.asarray(cv2.blendLinear(thread, beneath, cover, 1 - cover), np.float32))


def _frame_around(pattern: Pattern, long_side: float) -> Frame:
    sides = np.add(pattern.size[::-1], 2 * MARGIN_MM)
    shape = tuple((sides * long_side / sides.max()).round().clip(1).astype(int).tolist())
    return Frame(shape, pattern.corners[0] - MARGIN_MM * (1 + 1j), float(long_side / sides.max()))


def _dressed(pattern: Pattern, look: Look, random: np.random.Generator) -> tuple[Marks, Skin, NDArray]:
    marks = stitch_marks(pattern)
    threads = np.array([block.thread.rgb for block in pattern.blocks], np.uint8)
    if not isinstance(pattern, Plan):
        return marks, dressing.plain_skin(marks), threads[marks.blocks]
    surfaces = [look.surfaces[zone % len(look.surfaces)] for zone in range(len(pattern.styles))]
    patches = dressing.patch_numbers(pattern, marks)
    if look.artwork:
        marks, patches = dressing.with_ornaments(pattern, marks, patches, surfaces, random)
    skin, colours = dressing.photo_skin(pattern, marks, patches, surfaces, random), threads[marks.blocks]
    colours = dressing.design_colours(pattern, marks, look.artwork, colours) if look.artwork else colours
    return dressing.by_hand(marks, surfaces[0].unevenness, random), skin, colours


def _scaled(plane: NDArray, frame: Frame) -> NDArray:
    shrinking = plane.shape[0] > 1.6 * frame.shape[0]
    return cv2.resize(plane, frame.shape[::-1], interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR)


def _painted(top: NDArray, colours: NDArray, frame: Frame) -> tuple[Picture, Mask]:
    table = np.zeros((len(colours) + 1, 4), np.uint8)
    table[:-1, :3], table[:-1, 3] = colours, 255
    pixels = _scaled(table.view(np.uint32)[:, 0].take(top).view(np.uint8).reshape(*top.shape, 4), frame)
    colour = cv2.cvtColor(cv2.cvtColor(pixels, cv2.COLOR_mRGBA2RGBA), cv2.COLOR_RGBA2RGB)
    return np.divide(colour, 255, dtype=np.float32), np.divide(pixels[..., 3], 255, dtype=np.float32)
