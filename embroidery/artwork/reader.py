"""A design as regions of thread: cleaned, cropped and matched to a chart."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...imaging.color_names import colour_words, read_colours
from ...imaging.design import DesignConfig, prepare_design
from ...imaging.filters import from_bytes
from ...imaging.geometry import Shape, pad, resize
from ...imaging.masks import NEAR_WHITE, Region, bounds, touching
from ...imaging.types import Mask, Picture
from ...support.errors import SheenError
from ...support.parallel import each
from ..machine.charts import load_chart
from ..machine.threads import Match, Thread, colour_gaps, to_hex
from ..shapes import Area, shapely, trace
from .backdrop import BACKGROUND_HELP, BACKGROUNDS, bare_backdrop, strays
from .blends import clean_bands
from .edits import EXAMPLE, Edit, meant, read_edits
from .labels import BARE, areas_of, relabelled
from .order import knocked_out, sewing_order
from .page import Page, read_page
from .regions import Regions, find_regions
from .spools import Spools, choose_spools

MAX_COLORS = 15

HELP = {
    "colors": "At most this many threads. Six is usual, and nine is a common limit.",
    "background": BACKGROUND_HELP,
    "bare_colors": "Colours of the design that are left to the cloth, such as white #1d3557.",
    "edits": f"For single colours, the thread, stitch (fill, satin or run), angle and place in the order: {EXAMPLE}",
}

_LIKE_BACKDROP = 3.5  # in CIEDE2000
_DUST, _WORTH_A_WORD, _MUCH = 1e-4, 1e-3, 0.15  # of what is sewn


@dataclass(frozen=True)
class PaletteConfig:
    colors: int = 9
    background: str = BACKGROUNDS[0]
    bare_colors: str = ""
    edits: str = ""

    def __post_init__(self) -> None:
        if not 1 <= self.colors <= MAX_COLORS:
            raise SheenError(f"The number of colours is {self.colors}. Give 1 to {MAX_COLORS}.")
        if self.background not in BACKGROUNDS:
            raise SheenError(f"The background is {self.background!r}. Give one of {', '.join(BACKGROUNDS)}.")
        read_colours(self.bare_colors)
        read_edits(self.edits)


@dataclass(frozen=True, eq=False)
class Artwork:
    labels: NDArray
    """The index in `threads` of each pixel, or BARE. The artwork touches all four sides."""
    lead: NDArray
    """How clearly each pixel has its label, which places the edges between pixels."""
    forms: NDArray | None
    """A number from 1 for the pixels of each gradient that several threads sew as bands."""
    threads: tuple[Thread, ...]
    """In sewing order: broad areas first and fine detail last. One may come again for its lettering."""
    edits: tuple[Edit, ...]
    """One for each thread."""
    matches: tuple[Match, ...]
    changes: tuple[str, ...]
    """What was left out or joined, in words."""
    canvas: Shape
    corners: tuple[complex, complex]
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

    @property
    def window(self) -> tuple[slice, slice]:
        return _window(*self.corners)

    @cached_property
    def outlines(self) -> list[Area]:
        """Each thread's region, in pixels."""
        return each(lambda index: trace(self.labels == index, self.lead), range(len(self.threads)))

    @cached_property
    def covers(self) -> list[Area]:
        """For each thread, what it and those after it cover together; then an empty area."""
        covers = each(lambda index: trace(self.labels >= index, self.lead), range(len(self.threads) - 1))
        return [*covers, self.outlines[-1], shapely.MultiPolygon()]

    @cached_property
    def blends(self) -> list[Area]:
        """The `forms`, in pixels."""
        return [] if self.forms is None else [trace(self.forms == form + 1) for form in range(self.forms.max())]

    @property
    def shaded(self) -> float:
        """The share of the design that is gradient."""
        return 0.0 if self.forms is None else np.count_nonzero(self.forms) / np.count_nonzero(self.labels != BARE)

    def describe(self) -> dict[str, Any]:
        colours = [match.describe() for match in self.matches]
        return {"threads": len(set(self.threads)), "colors": colours, "changes": list(self.changes)}

    def paint(self, backdrop: float = 1.0) -> Picture:
        colours = np.divide([thread.rgb for thread in self.threads], 255)
        return np.vstack([colours, [backdrop] * 3]).astype(np.float32)[self.labels]

    def original(self) -> Picture:
        """As it came. What was transparent is pale grey, against which white shows."""
        if self.backdrop is not None:
            return self.source
        return self.source * (1 - 0.16 * resize((self.labels == BARE).astype(np.float32), self.source.shape))[..., None]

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
    page, chart = read_page(picture, transparency, foreground, config.background), chart or load_chart()
    regions = find_regions(page.colours, page.backdrop)
    is_cut_out = foreground is not None and not regions.is_lossy  # else the backdrop's ripples passed for artwork
    sewn, changes = _sewn(regions, page, config, is_cut_out)
    spools = _spools(sewn, regions, chart, config)
    if config.background == "auto" and page.backdrop is not None and spools.would_hide(page.backdrop):
        sewn, changes = _sewn(regions, page, replace(config, background="everywhere"), is_cut_out)
        spools = _spools(sewn, regions, chart, config)
    crop, turns = bounds(sewn != BARE), spools.turns
    labels, forms = clean_bands(relabelled(sewn[crop], spools.numbers), regions.steps[crop], spools.tones)
    areas = areas_of(labels, len(turns))
    order = [turn for turn in sewing_order(labels, [edit.order for _, edit in turns]) if areas[turn]]
    labels = relabelled(labels, [order.index(turn) if turn in order else BARE for turn in range(len(turns))])
    turns = [turns[turn] for turn in order]
    for index, (_, edit) in enumerate(turns[:-1]):
        if edit.order is None and (letters := knocked_out(labels, index)) is not None:
            labels[letters] = len(turns)
            turns.append(turns[index])
    threads, edits = zip(*turns, strict=True)
    shown = _window(*_corners(crop, sewn.shape, np.s_[0 : len(page.colours), 0 : page.colours.shape[1]]))
    return Artwork(
        labels,
        regions.lead[crop],
        forms,
        threads,
        edits,
        tuple(match for match in spools.matches if match.thread in threads),
        (*changes, *spools.changes()),
        picture.shape,
        _corners(crop, sewn.shape, page.window),
        from_bytes(page.colours[shown][..., :3]),
        page.backdrop,
        chart,
    )


def read_shapes(
    picture: Picture, transparency: Mask | None = None, config: PaletteConfig = PaletteConfig()
) -> tuple[Picture, Region, Picture]:
    """Before any thread is chosen: the artwork in its flat colours, where it is, and how it came, at any size."""
    page = read_page(picture, transparency, None, config.background)
    regions = find_regions(page.colours, page.backdrop)
    flat = from_bytes(regions.colours[:, :3]).take(regions.labels, axis=0)
    return flat, _sewn(regions, page, config, False)[0] != BARE, from_bytes(page.colours[..., :3])


def _sewn(regions: Regions, page: Page, config: PaletteConfig, is_cut_out: bool) -> tuple[NDArray, list[str]]:
    """The labels with BARE for the cloth, and words for what that leaves out."""
    colours, changes = regions.colours, []
    is_faint, areas = colours[:, 3] < 128, areas_of(regions.labels, len(colours))
    if areas[is_faint & (colours[:, 3] > 32)].sum() > _WORTH_A_WORD * areas[~is_faint].sum():
        changes.append("What is more than half transparent is left bare.")
    labels = relabelled(regions.labels, np.where(is_faint, BARE, np.arange(len(colours))))
    if page.backdrop is not None:
        alike = np.flatnonzero(colour_gaps([page.backdrop], colours[:, :3])[0] < _LIKE_BACKDROP)
        backdrop, clear = np.isin(labels, alike), labels == BARE
        outside = clear if is_cut_out else clear | touching(backdrop | clear)
        zoom, is_garment = len(labels) / len(page.colours), page.backdrop.min() < 255 * NEAR_WHITE and not is_cut_out
        if (bare := bare_backdrop(labels, backdrop, outside, config.background, zoom, is_garment) | clear).all():
            bare = outside
        if np.count_nonzero(backdrop & ~bare) < _DUST * np.count_nonzero(~bare):
            bare = bare | backdrop
        labels[bare] = BARE
        if is_garment:
            code = to_hex(page.backdrop.round().astype(int).tolist())
            changes.append(f"The backdrop {code} is left bare. To sew it, set background to none.")
        if np.count_nonzero(backdrop & ~bare) > _MUCH * np.count_nonzero(~bare) and config.background == "auto":
            changes.append("Enclosed backdrop is sewn. To leave it bare, set background to everywhere.")
    for word in colour_words(config.bare_colors):
        present = np.flatnonzero(areas_of(labels, len(colours)))
        labels[labels == present[meant(word, colours[present, :3], "bare_colors")]] = BARE
        if labels.max() == BARE:
            raise SheenError(f"With {word} left bare there is nothing to sew.")
    if labels.max() == BARE:
        raise SheenError("The design has only specks, and nothing large enough to sew.")
    specks, count = strays(labels != BARE)
    if count:
        labels[specks] = BARE
        changes.append(f"{count} stray speck{'s' * (count > 1)} outside the design: left out.")
    return labels, changes


def _spools(labels: NDArray, regions: Regions, chart: Sequence[Thread], config: PaletteConfig) -> Spools:
    areas = areas_of(labels, len(regions.colours))
    return choose_spools(regions.colours, areas, chart, config.colors, read_edits(config.edits))


def _corners(part: tuple[slice, ...], shape: Shape, window: tuple[slice, ...]) -> tuple[complex, complex]:
    """Of a `part` of a window that has been scaled to `shape`."""
    rows, columns = (
        own.start + np.array([kept.start, kept.stop]) * (own.stop - own.start) / side
        for own, kept, side in zip(window, part, shape, strict=True)
    )
    return complex(columns[0], rows[0]), complex(columns[1], rows[1])


def _window(low: complex, high: complex) -> tuple[slice, slice]:
    rows, columns = (
        slice(min(round(start), math.ceil(stop) - 1), max(round(stop), int(start) + 1))
        for start, stop in ((low.imag, high.imag), (low.real, high.real))
    )
    return rows, columns
