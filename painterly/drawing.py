"""Any flat picture as a shape to paint, with its colours and inner lines."""

from dataclasses import dataclass

import numpy as np

from ..embroidery.artwork.reader import read_shapes
from ..imaging.design import opaque
from ..imaging.filters import blur, grey, steepness, to_bytes
from ..imaging.geometry import fit_long_side, resize, shrink
from ..imaging.masks import Region, bounds, erode, grow, opacity, pieces
from ..imaging.types import Mask, Picture
from ..support.errors import SheenError
from .condition import is_line_work
from .paper import JUDGED_AT, clean_paper
from .silhouette import enclosed

_PAPER_SIDE = 768
_TINTED = 0.25  # a colour's range over its channels


@dataclass(frozen=True)
class Drawing:
    silhouette: Mask
    lines: Mask
    colours: Picture | None
    """None for a black or white silhouette, or a sketch in one pen."""


def read_drawing(picture: Picture, transparency: Mask | None) -> Drawing:
    """Clip art goes to embroidery's artwork reader. A sketch is all that its marks enclose."""
    picture, transparency = _off_its_canvas(picture, transparency)
    seen = opaque(picture, transparency, _PAPER_SIDE)
    is_digital = opacity(transparency, picture.shape) is not None or _has_flat_colour(seen)
    if is_digital and not is_line_work(shrink(seen, JUDGED_AT)):
        return _clip_art(picture, transparency)
    clean = clean_paper(seen)
    marks = clean.min(axis=-1) < 0.8
    if not marks.any():
        raise SheenError("The picture shows no shape. Give clip art, a silhouette or a closed outline.")
    shape = enclosed(marks)
    if is_digital and not _is_sketch(seen, marks, shape):
        return _clip_art(picture, transparency)
    return _sketch(clean, marks, shape)


def _off_its_canvas(picture: Picture, transparency: Mask | None) -> tuple[Picture, Mask | None]:
    """A photo of a sketch stays one when it is pasted on a plain or transparent canvas."""
    alpha = opacity(transparency, picture.shape)
    pasted = np.abs(grey(picture) - grey(picture[:1, :1])) > 0.01 if alpha is None else alpha > 0.99
    if pasted.any() and pasted[window := bounds(pasted)].mean() > 0.98:
        photo = shrink(picture[window], JUDGED_AT)
        if np.median(photo, axis=(0, 1)).min() > 0.5 and is_line_work(photo):
            return picture[window], None
    return picture, transparency


def _has_flat_colour(picture: Picture) -> bool:
    """A few exact colours cover much of it, as never in a photo."""
    counts = np.unique(to_bytes(picture[::3, ::3]).reshape(-1, 3) @ [65536, 256, 1], return_counts=True)[1]
    return bool(np.sort(counts)[-3:].sum() > 0.4 * counts.sum())


def _is_sketch(picture: Picture, marks: Region, shape: Region) -> bool:
    """One object, where words are many, in black or uneven strokes, where thin clip art has flat colours."""
    areas, cores = pieces(grow(marks, max(marks.shape) // 100))[1], erode(marks, 1)
    ink = picture[cores if cores.sum() > marks.sum() / 10 else marks]
    is_coloured = np.mean(np.ptp(ink, axis=-1) > 0.08) > 0.3
    is_even = np.sort(np.unique(to_bytes(ink) // 16 @ [256, 16, 1], return_counts=True)[1])[-4:].sum() > 0.5 * len(ink)
    encloses = areas.max() > 0.6 * areas.sum() and shape.sum() > 1.5 * marks.sum()
    return bool(not is_even if is_coloured else encloses)


def _sketch(clean: Picture, marks: Region, shape: Region) -> Drawing:
    """Colouring gives it colours. Lines in one pen, of whatever colour, are only lines."""
    side, tinted = max(shape.shape), np.ptp(clean, axis=-1) > _TINTED
    silhouette = blur(grow(shape, max(1, side // 300)), side / 400)  # or a fine pen's open strokes would blur away
    if (erode(blur(tinted, side / 100) > 0.45, side // 60) & shape).sum() < 0.04 * shape.sum():
        return Drawing(silhouette, 1 - clean.min(axis=-1), None)
    weight = np.where(tinted, 4, 1).astype(np.float32) * shape
    colours = blur(clean * weight[..., None], side / 250) / np.maximum(blur(weight, side / 250), 1e-3)[..., None]
    return Drawing(silhouette, (1 - clean.max(axis=-1)) * marks, colours)


def _clip_art(picture: Picture, transparency: Mask | None) -> Drawing:
    flat, shape, source = read_shapes(picture, transparency)
    lines = resize((2 * steepness(fit_long_side(source, JUDGED_AT)) - 0.1).clip(0, 1), shape.shape)
    inks = flat[::2, ::2][shape[::2, ::2]]
    is_plain = not len(inks) or max(np.mean(inks.max(axis=1) < 0.2), np.mean(inks.min(axis=1) > 0.9)) > 0.99
    return Drawing(shape.astype(np.float32), lines, None if is_plain else flat)
