"""A design as regions of thread: cleaned, cropped and matched to a chart."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...imaging.backdrop import BACKGROUND_HELP, BACKGROUNDS, find_sewn, unlike
from ...imaging.color_names import colour_words, read_colour, read_colours
from ...imaging.design import DesignConfig, prepare_design
from ...imaging.filters import length, to_bytes
from ...imaging.geometry import Shape, pad, resize, scaled_shape, shrink
from ...imaging.masks import Region, bounds, erode, fill_holes, opacity, pieces
from ...imaging.noise import denoise
from ...imaging.types import Mask, Picture
from ...support.errors import SheenError
from ...support.libraries import cv2
from ...support.parallel import each
from ..machine.charts import load_chart
from ..machine.threads import POOR_MATCH, Match, Thread, colour_gaps, match_threads, to_hex
from ..shapes import Area, shapely, trace
from .blends import find_blends
from .icons import LARGEST_ICON, enlarge_icon
from .labels import BARE
from .separation import separate

MAX_COLORS = 15

HELP = {
    "colors": "At most this many threads. Six is usual, and nine is a common limit.",
    "background": BACKGROUND_HELP,
    "bare_colors": "Colours of the design that are left to the cloth, such as white #1d3557.",
}

_WORKING_PIXELS = 1_000_000
_LONGEST_SIDE = 2000
_DETAIL_PIXELS = 5
_SOME_SHADE = 0.02
_SAME_NAME = 20.0  # in CIEDE2000
_LEAST_BARE = 1e-3  # of what is sewn


@dataclass(frozen=True)
class PaletteConfig:
    colors: int = 9
    background: str = BACKGROUNDS[0]
    bare_colors: str = ""

    def __post_init__(self) -> None:
        if not 1 <= self.colors <= MAX_COLORS:
            raise SheenError(f"The number of colours is {self.colors}. Give 1 to {MAX_COLORS}.")
        if self.background not in BACKGROUNDS:
            raise SheenError(f"The background is {self.background!r}. Give one of {', '.join(BACKGROUNDS)}.")
        read_colours(self.bare_colors)


@dataclass(frozen=True, eq=False)
class Artwork:
    labels: NDArray
    """The index in `threads` of each pixel, or BARE. The artwork touches all four sides."""
    threads: tuple[Thread, ...]
    """In sewing order: broad areas first and fine detail last."""
    matches: tuple[Match, ...]
    shaded: float
    """The share of the design that is gradient or texture."""
    canvas: Shape
    window: tuple[slice, slice]
    """Where the artwork lies on the `canvas` that it came on."""
    source: Picture
    """The design's own colours there, at any size."""
    backdrop: NDArray | None
    """The 8-bit colour around the artwork, if the design is opaque."""
    chart: Sequence[Thread]

    @property
    def aspect(self) -> float:
        """Height over width."""
        return self.labels.shape[0] / self.labels.shape[1]

    @cached_property
    def outlines(self) -> list[Area]:
        """Each thread's region, in pixels."""
        return each(lambda index: trace(self.labels == index), range(len(self.threads)))

    @cached_property
    def covers(self) -> list[Area]:
        """For each thread, what it and those after it cover together; then an empty area."""
        covers = each(lambda index: trace(self.labels >= index), range(len(self.threads) - 1))
        return [*covers, self.outlines[-1], shapely.MultiPolygon()]

    @cached_property
    def blends(self) -> list[Area]:
        """Each gradient that several threads sew as bands, in pixels."""
        return find_blends(self.labels, self.source) if self.shaded > _SOME_SHADE else []

    def describe(self) -> dict[str, Any]:
        return {"threads": len(self.threads), "colors": [match.describe() for match in self.matches]}

    def paint(self, backdrop: float = 1.0) -> Picture:
        colours = np.divide([thread.rgb for thread in self.threads], 255)
        return np.vstack([colours, [backdrop] * 3]).astype(np.float32)[self.labels]

    def snapped(self) -> tuple[Picture, Mask]:
        """The design in its threads' colours and its foreground, placed as it came and prepared for a preview."""
        picture, alpha = np.zeros((*self.canvas[:2], 3), np.float32), np.zeros(self.canvas[:2], np.float32)
        shape = alpha[self.window].shape
        alpha[self.window] = resize((self.labels != BARE).astype(np.float32), shape)
        picture[self.window] = resize(self.paint(0), shape) / np.maximum(alpha[self.window], 1e-3)[..., None]
        design = prepare_design(picture.clip(0, 1), 1 - alpha, DesignConfig(size=0))[0]
        return design, pad(alpha, design.shape, 0)


def read_artwork(
    picture: Picture,
    transparency: Mask | None = None,
    foreground: Mask | None = None,
    chart: Sequence[Thread] | None = None,
    config: PaletteConfig = PaletteConfig(),
) -> Artwork:
    """Find the artwork of a raw design (with its `transparency`) or a prepared one (with its `foreground`)."""
    has_alpha = opacity(transparency, picture.shape) is not None  # such files are lossless
    picture, noise = (picture, 0.0) if has_alpha or max(picture.shape) <= LARGEST_ICON else denoise(picture)
    alpha, chart = _sewn(picture, transparency, foreground, config, noise), chart or load_chart()
    backdrop = None if has_alpha else _backdrop(picture, alpha)  # the colour of a hidden pixel means nothing
    artwork = _in_threads(picture, alpha, backdrop, chart, config.colors, noise)
    if config.background == "auto" and _needs_knocking_out(artwork, picture, alpha):
        alpha = _sewn(picture, transparency, foreground, replace(config, background="everywhere"), noise)
        return _in_threads(picture, alpha, backdrop, chart, config.colors, noise)
    return artwork


def _sewn(
    picture: Picture, transparency: Mask | None, foreground: Mask | None, config: PaletteConfig, noise: float
) -> Mask:
    alpha = find_sewn(picture, transparency, foreground, config.background, noise)
    for word in colour_words(config.bare_colors):
        colour = _meant(word, picture[alpha >= alpha.max() / 2]) if word.isalpha() else read_colour(word)
        kept = np.minimum(alpha, unlike(picture, np.divide(colour, 255)) * alpha.max())
        if np.count_nonzero(kept < alpha / 2) < _LEAST_BARE * np.count_nonzero(alpha):
            raise SheenError(f"Nothing that is sewn has the colour {to_hex(colour)}. Take it out of bare_colors.")
        if kept.max() < alpha.max() / 2:
            raise SheenError(f"With {to_hex(colour)} left bare there is nothing to sew.")
        alpha = kept
    return alpha


def _meant(name: str, pixels: NDArray) -> tuple[int, int, int]:
    """A name stands for the design's own colour of that name: its red, whichever red that is."""
    colours, counts = np.unique(to_bytes(pixels[:: 1 + len(pixels) // 20_000]), axis=0, return_counts=True)
    common = colours[counts >= min(counts.max(), 2 * _LEAST_BARE * counts.sum())]
    gaps = colour_gaps([read_colour(name)], common)[0]
    return tuple(common[gaps.argmin()].tolist()) if gaps.min() < _SAME_NAME else read_colour(name)


def _needs_knocking_out(artwork: Artwork, picture: Picture, alpha: Mask) -> bool:
    """Whether an emblem in the backdrop's colour would vanish, since the threads are too few to give it its own."""
    if (backdrop := artwork.backdrop) is None:
        return False
    gaps = colour_gaps([backdrop], [thread.rgb for thread in artwork.threads])
    if len(artwork.threads) > 1 and gaps.min() < POOR_MATCH:
        return False
    emblem = (length(picture[::2, ::2] - backdrop / 255) < 0.1) & (alpha[::2, ::2] > 0.5)
    return erode(emblem, 1).sum() > _LEAST_BARE * np.count_nonzero(alpha[::2, ::2])


def _in_threads(
    picture: Picture, alpha: Mask, backdrop: NDArray | None, chart: Sequence[Thread], most: int, noise: float
) -> Artwork:
    window = bounds(alpha >= alpha.max() / 2)
    crop = alpha[window].shape
    shape = scaled_shape(crop, min(_LONGEST_SIDE, (_WORKING_PIXELS * max(crop) / min(crop)) ** 0.5))
    source, coverage = _shrink(picture[window], alpha[window], max(shape))
    if max(crop) <= LARGEST_ICON:
        source, coverage = enlarge_icon(source, coverage)
    labels, colours, shaded = separate(source, coverage, backdrop, most, shape, noise)
    areas = np.bincount(labels[labels != BARE], minlength=len(colours))
    if not areas.any():
        raise SheenError("The design has only specks, and nothing large enough to sew.")
    used = np.argsort(-areas, kind="stable")[: np.count_nonzero(areas)]
    matches = match_threads(colours[used], areas[used] / areas.sum(), chart)
    sewn = bounds(labels != BARE)  # specks along the edge have gone
    window, source = (
        _narrowed(window, sewn, shape),
        source[_narrowed(np.s_[0 : len(source), 0 : source.shape[1]], sewn, shape)],
    )
    labels, threads = _by_thread(labels[sewn], dict(zip(used.tolist(), matches, strict=True)))
    return Artwork(labels, threads, tuple(matches), shaded, picture.shape, window, source, backdrop, chart)


def _narrowed(window: tuple[slice, slice], part: tuple[slice, slice], shape: Shape) -> tuple[slice, slice]:
    """The same `part` of a window that has been scaled to `shape`."""
    rows, columns = (
        slice(
            own.start + kept.start * (own.stop - own.start) // side,
            own.start - (-kept.stop * (own.stop - own.start) // side),
        )
        for own, kept, side in zip(window, part, shape, strict=True)
    )
    return rows, columns


def _by_thread(labels: NDArray, matches: dict[int, Match]) -> tuple[NDArray, tuple[Thread, ...]]:
    """Join the colours that share a thread, and number the threads in sewing order."""
    threads = list(dict.fromkeys(match.thread for match in matches.values()))
    numbers = np.full(MAX_COLORS + 1, BARE, np.int8)
    numbers[list(matches)] = [threads.index(match.thread) for match in matches.values()]
    order = _sewing_order(numbers[labels[::2, ::2]], len(threads))
    return np.append(np.argsort(order), BARE).astype(np.int8)[numbers][labels], tuple(threads[index] for index in order)


def _sewing_order(labels: NDArray, count: int) -> list[int]:
    """Broad areas first, but a ground before what lies within it."""
    owns = [labels == index for index in range(count)]
    within = np.array([np.bincount(labels[_enclosed(own) & (labels != BARE)], minlength=count) for own in owns])
    waiting = sorted(
        range(count), key=lambda index: -erode(owns[index], _DETAIL_PIXELS).sum() - owns[index].sum() / 100
    )
    order = []
    while waiting:
        order.append(min(waiting, key=lambda index: within[waiting, index].sum() > 0.1 * owns[index].sum()))
        waiting.remove(order[-1])
    return order


def _enclosed(region: Region) -> Region:
    """Its holes, except those so large that the region is a frame round them and not a ground."""
    holes, areas = pieces(fill_holes(region) & ~region)
    return ((areas > 0) & (areas < region.sum() / 2))[holes]


def _backdrop(picture: Picture, alpha: Mask) -> NDArray | None:
    """The 8-bit colour that the artwork's edges fade into."""
    outside = picture[::4, ::4][alpha[::4, ::4] == 0]
    return 255 * np.median(outside[:: 1 + len(outside) // 1000], axis=0) if len(outside) else None


def _shrink(picture: Picture, alpha: Mask, side: int) -> tuple[Picture, Mask]:
    """Scale down, and give hidden pixels the colour beside them so that nothing bleeds in from there."""
    coverage, colour = shrink(alpha, side), shrink(picture * alpha[..., None], side)
    spilt = cv2.blur(colour, (3, 3)) / np.maximum(cv2.blur(coverage, (3, 3)), 1e-4)[..., None]
    own = colour / np.maximum(coverage, 1e-4)[..., None]
    return np.where(coverage[..., None] > 0.1, own, spilt).clip(0, 1), coverage
