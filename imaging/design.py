"""Turn a logo as people save it into what the sampler needs."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..support.errors import SheenError
from ..support.libraries import cv2
from .counters import counters
from .geometry import (
    SDXL_MULTIPLE,
    Shape,
    centred,
    fit_long_side,
    pad,
    padded_shape,
    resize,
    scaled_shape,
    shrink,
    within,
)
from .masks import NEAR_WHITE, Region, border, composite, erode, grow, opacity, pieces, touching
from .types import Mask, Picture

MIN_SIZE = 64
MAX_SIZE = 8192

# Neutral, so that colour correction tints nothing. Mid grey shows both black and white artwork.
_BACKDROPS = (1.0, 0.5, 0.2, 0.75)
_SAME_COLOUR = 0.06
_LOOKS_ALIKE = 0.09
_WIDEST_EDGE_LINE = 0.01  # of the side


@dataclass(frozen=True)
class DesignConfig:
    size: int = 1024
    """The long side in pixels; 0 keeps the picture's own."""

    def __post_init__(self) -> None:
        if self.size and not MIN_SIZE <= self.size <= MAX_SIZE:
            raise SheenError(f"The size is {self.size}. Give {MIN_SIZE} to {MAX_SIZE}, or 0 to keep the design's size.")


def prepare_design(
    picture: Picture, transparency: Mask | None = None, config: DesignConfig = DesignConfig()
) -> tuple[Picture, Mask]:
    """The design opaque, scaled and padded for SDXL, and the mask of its artwork."""
    alpha = opacity(transparency, picture.shape)
    shape = _artwork_shape(picture.shape, config.size)
    canvas = padded_shape(shape)
    if alpha is None:
        design = pad(resize(picture, shape), canvas, padding_colour(picture))
        return design, find_artwork(design)
    backdrop = _contrasting_backdrop(picture, alpha)
    design = resize(composite(picture, alpha, backdrop), shape)
    return pad(design, canvas, backdrop), pad(resize(alpha, shape), canvas, 0)


def opaque(picture: Picture, transparency: Mask | None, size: int) -> Picture:
    """At a long side of `size`, on a backdrop that shows the artwork, and without a design's padding."""
    if (alpha := opacity(transparency, picture.shape)) is not None:
        picture = composite(picture, alpha, _contrasting_backdrop(picture, alpha))
    return fit_long_side(picture, size)


def padding_colour(picture: Picture) -> NDArray:
    """The colour that continues an opaque design: its backdrop, or white if it has none."""
    backdrop = _flat_backdrop(picture[_without_edge_lines(picture)])
    return np.ones(3, np.float32) if backdrop is None else backdrop


def find_artwork(design: Picture) -> Mask:
    """Everything in an opaque design but the flat backdrop around it and in its letters."""
    inside, backdrop = find_backdrop(design)
    artwork = np.zeros(design.shape[:2], np.float32)
    artwork[inside] = 1 if backdrop is None else _coverage(design[inside], backdrop)
    return artwork


def find_backdrop(design: Picture) -> tuple[tuple[slice, ...], NDArray | None]:
    """An opaque design's window without padding and edge lines, and the flat colour around its artwork, if any."""
    inside = _without_padding(design)
    inside = tuple(map(within, inside, _without_edge_lines(design[inside])))
    return inside, _flat_backdrop(design[inside])


def _artwork_shape(shape: Shape, size: int) -> Shape:
    prepared = shape[:2] == padded_shape(shape) and max(shape[:2]) == padded_shape((size,))[0]
    return shape[:2] if prepared or not size else scaled_shape(shape, size)


def _difference(colours: NDArray, colour: NDArray | float) -> NDArray:
    gap = np.abs(colours - colour)
    return np.maximum(np.maximum(gap[..., 0], gap[..., 1]), gap[..., 2])


def _flat_backdrop(picture: Picture) -> NDArray | None:
    """The colour around the artwork, or None for a design that runs to the frame, as a flag does."""
    frame = border(picture)
    corners = picture[[0, 0, -1, -1], [0, -1, 0, -1]]
    colour = np.median(frame, axis=0)
    if (_difference(frame, colour) < _SAME_COLOUR).mean() >= 0.85:
        return colour
    # Artwork cropped tightly on white covers much of the frame but leaves the corners.
    white = frame.min(axis=1) >= NEAR_WHITE
    if (corners.min(axis=1) >= NEAR_WHITE).sum() >= 3 and white.mean() >= 0.3:
        return np.median(frame[white], axis=0)
    return None


def _without_edge_lines(design: Picture) -> tuple[slice, ...]:
    """Leave out the hairlines that a screenshot or a scan has along its edges, if a backdrop lies behind them."""
    height, width = design.shape[:2]
    turned = design.swapaxes(0, 1)
    top, bottom, left, right = map(_edge_line, (design, design[::-1], turned, turned[::-1]))
    inside = slice(top, height - bottom), slice(left, width - right)
    is_framed = max(top, bottom, left, right) and _flat_backdrop(design[inside]) is not None
    return inside if is_framed else (slice(0, height), slice(0, width))


def _edge_line(design: Picture) -> int:
    """How many of the first rows are a line of another colour than the plain row behind them."""
    rows = design[: int(_WIDEST_EDGE_LINE * len(design)) + 2 if len(design) >= MIN_SIZE else 1]
    colours = np.median(rows, axis=1)
    is_plain = (_difference(rows, colours[:, None]) < _SAME_COLOUR).mean(axis=1) > 0.95
    other = np.flatnonzero(_difference(colours, colours[-1]) >= _SAME_COLOUR)
    return int(other[-1]) + 1 if len(other) and is_plain.all() else 0


def _without_padding(design: Picture) -> tuple[slice, ...]:
    """Leave out narrow white bands on two opposite sides, which would pass for the backdrop of a flag."""
    used = design.min(axis=(1, 2)) < 1, design.min(axis=0).min(axis=1) < 1
    margins = [(int(lines.argmax()), int(lines[::-1].argmax())) for lines in used]
    bands = [min(before + after, 2 * before + 1, 2 * after) for before, after in margins]
    if min(bands) > 0 or max(bands) >= SDXL_MULTIPLE:
        bands = [0, 0]
    return centred((design.shape[0] - bands[0], design.shape[1] - bands[1]), design.shape)


def _coverage(design: Picture, backdrop: NDArray) -> Mask:
    """1 on the artwork and 0 outside it; an outline pixel counts as far as it has left the backdrop's colour."""
    difference = _difference(design, backdrop)
    artwork, ink = ~touching(difference < _SAME_COLOUR), difference >= _SAME_COLOUR
    if (artwork & ~ink).any():
        tones = (cv2.dilate(difference, np.ones((5, 5), np.uint8)) * 4 + 0.4).astype(np.uint8)
        artwork &= ink | ~counters(tones, artwork, ink)
    rim = artwork & ~erode(artwork, 1)
    rows, columns = np.nonzero(rim)
    padded = np.pad(difference, 2)
    strongest = np.max([padded[rows + y, columns + x] for y in range(5) for x in range(5)], axis=0)
    coverage = artwork.astype(np.float32)
    coverage[rim] = difference[rim] / np.maximum(strongest, _SAME_COLOUR)
    return coverage


def _contrasting_backdrop(picture: Picture, alpha: Mask) -> float:
    """The first backdrop that swallows none of the artwork, or else the one that swallows least."""
    coverage = shrink(alpha, 1024)
    colour = shrink(picture * alpha[..., None], 1024) / np.maximum(coverage, 1e-4)[..., None]
    solid = coverage >= coverage.max() / 2
    losses = []
    for backdrop in _BACKDROPS:
        losses.append(_swallowed(solid, _difference(colour, backdrop) < _LOOKS_ALIKE))
        if losses[-1] < 0.01:
            break
    return _BACKDROPS[int(np.argmin(losses))]


def _swallowed(solid: Region, alike: Region) -> float:
    """The share of the artwork that would run into the backdrop; losing most of one piece, a letter say, counts too."""
    lost = touching(solid & alike, grow(~solid, 1))
    labels, areas = pieces(solid)
    lost_areas = np.bincount(labels[lost], minlength=len(areas))
    return float(lost_areas.sum() / areas.sum() + 0.01 * np.any((lost_areas > areas / 2) & (areas >= 12)))
