"""The part of a picture that holds the artwork, and the colour of the page behind it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...imaging.design import find_backdrop
from ...imaging.geometry import describe, resize, same_aspect, within
from ...imaging.masks import NEAR_WHITE, Region, border, bounds, opacity
from ...imaging.types import Mask, Picture
from ...support.errors import SheenError
from ...support.libraries import cv2

_MOST_PIXELS = 2_000_000
_MARGIN = 8
_VISIBLE = 10  # of 255
_CARD = 0.9  # of the picture: a rounded rectangle fills more, and a disc 0.79
_NEARLY_ALL = 0.99


@dataclass(frozen=True)
class Page:
    colours: NDArray
    """Red, green and blue as seen on white, and opacity, in bytes. A large picture is scaled down."""
    window: tuple[slice, ...]
    """Where they lie in the picture."""
    backdrop: NDArray | None
    """The 8-bit colour around the artwork, unless it is transparent or the artwork runs to the frame."""


def read_page(picture: Picture, transparency: Mask | None, foreground: Mask | None, background: str) -> Page:
    """Of a raw design with its `transparency`, or a prepared one with its `foreground`."""
    if foreground is not None and not same_aspect(foreground.shape, picture.shape):
        raise SheenError(
            f"The foreground is {describe(foreground.shape)} and the design is {describe(picture.shape)}. "
            "Take both from the same Prepare Design node."
        )
    alpha, pixels = opacity(transparency, picture.shape), cv2.convertScaleAbs(picture, alpha=255)
    window: tuple[slice, ...] = np.s_[0 : len(pixels), 0 : pixels.shape[1]]
    backdrop = None
    if alpha is not None and foreground is None:
        backdrop = None if background == "none" else _card_colour(pixels, alpha, background)
    elif background != "none":
        alpha = None if foreground is None else resize(foreground, picture.shape)
        if alpha is None:
            window, backdrop = _page_of(picture, pixels)
        else:
            pixels, backdrop = _lifted(pixels, alpha)
    else:
        alpha = None
    colours = _on_white(pixels[window], None if alpha is None else alpha[window])
    drawn = _drawn(colours, backdrop)
    return Page(_within_limit(colours[drawn]), tuple(map(within, window, drawn)), backdrop)


def _page_of(picture: Picture, pixels: NDArray) -> tuple[tuple[slice, ...], NDArray | None]:
    """An opaque design's window and backdrop. A screenshot may show its white page inside a dark margin."""
    window, backdrop = find_backdrop(picture)
    if backdrop is None:
        return window, None
    if backdrop.min() < NEAR_WHITE:
        drawn = _unlike(cv2.cvtColor(pixels[window], cv2.COLOR_RGB2RGBA), 255 * backdrop, 4 * _VISIBLE)
        inner = tuple(slice(own.start + 3, own.stop - 3) for own in map(within, window, bounds(drawn)))
        if min(pixels[inner].shape[:2]) > _MARGIN and (border(picture[inner]).min(axis=1) >= NEAR_WHITE).mean() > 0.7:
            has_artwork = picture[inner].min() < 0.8
            return (inner, np.median(border(pixels[inner]), axis=0)) if has_artwork else (window, 255 * backdrop)
    return window, 255 * backdrop


def _unlike(colours: NDArray, colour: NDArray, tolerance: float) -> Region:
    low, high = ((*(colour + way * tolerance).tolist(), 255 * (way > 0)) for way in (-1, 1))
    return cv2.inRange(colours, low, high) == 0


def _card_colour(pixels: NDArray, alpha: Mask, background: str) -> NDArray | None:
    """The colour of a page that only has its corners or its rim cut off, as a screenshot has."""
    solid = alpha > alpha.max() / 2
    if solid.mean() < _CARD:
        return None
    depth = cv2.distanceTransform(np.pad(solid, 1).view(np.uint8), cv2.DIST_C, 3)[1:-1, 1:-1]
    rim = pixels[depth == min(2, depth.max())]
    colour = np.median(rim, axis=0)
    is_page = colour.min() >= 255 * NEAR_WHITE or solid.mean() > _NEARLY_ALL or background != "auto"
    is_even = (np.abs(rim - colour).max(axis=1) < 1.5 * _VISIBLE).mean() > 0.85
    has_artwork = np.abs(pixels[depth > 1][::7] - colour).max(initial=0) > 4 * _VISIBLE
    return colour if is_page and is_even and has_artwork else None


def _lifted(pixels: NDArray, alpha: Mask) -> tuple[NDArray, NDArray | None]:
    """A prepared design's own colours, without the backdrop that its soft edges let through, and that backdrop."""
    if not len(outside := pixels[::4, ::4][alpha[::4, ::4] == 0]):
        return pixels, None
    backdrop, rim = np.median(outside[:: 1 + len(outside) // 1000], axis=0), (alpha > 0) & (alpha < 1)
    pixels[rim] = (backdrop + (pixels[rim] - backdrop) / alpha[rim][:, None]).clip(0, 255)
    return pixels, backdrop


def _on_white(pixels: NDArray, alpha: Mask | None) -> NDArray:
    colours: NDArray = cv2.cvtColor(pixels, cv2.COLOR_RGB2RGBA)
    if alpha is None:
        return colours
    if alpha.max() < 0.1:
        raise SheenError("The design is blank. If it is a logo on transparency, give its mask too.")
    colours = ~colours
    colours[..., 3] = cv2.convertScaleAbs(alpha, alpha=255 / float(alpha.max()))
    inks: NDArray = cv2.cvtColor(colours, cv2.COLOR_RGBA2mRGBA)
    return (inks.view("<u4") ^ 0xFFFFFF).view(np.uint8)


def _drawn(colours: NDArray, backdrop: NDArray | None) -> tuple[slice, ...]:
    drawn = colours[..., 3] > _VISIBLE
    if backdrop is not None:
        drawn &= _unlike(colours, backdrop, _VISIBLE)
    if not drawn.any():
        raise SheenError("The design is blank. If it is a logo on transparency, give its mask too.")
    sides = zip(bounds(drawn), drawn.shape, strict=True)
    return tuple(slice(max(own.start - _MARGIN, 0), min(own.stop + _MARGIN, side)) for own, side in sides)


def _within_limit(colours: NDArray) -> NDArray:
    if (scale := (_MOST_PIXELS / colours[..., 0].size) ** 0.5) >= 1:
        return np.ascontiguousarray(colours)
    size = [max(1, round(side * scale)) for side in colours.shape[1::-1]]
    return cv2.resize(colours, size, interpolation=cv2.INTER_AREA)
