"""A drawing lifted off photographed paper: without the desk, the shading, the ruling and stray marks."""

import numpy as np
from numpy.typing import NDArray

from ..imaging.filters import blur, grey, spread, steepness
from ..imaging.geometry import resize, shrink
from ..imaging.masks import Region, border, depth_in, erode, grow, pieces, touching
from ..imaging.types import Picture
from ..support.libraries import cv2

JUDGED_AT = 512
WIDEST_LINE = 0.03  # of the long side

_LIGHT_SIDE = 192
_SHADING = 0.022  # the steepest change of bare paper, in log brightness for each pixel at that size
_LEAST_SHEET = 0.3  # of the picture
_FAINTEST = 0.035  # the share of the paper's light that a mark takes


def clean_paper(picture: Picture) -> Picture:
    """The drawing's marks in their own hues on pure white, with the strongest at full strength."""
    picture = dark_on_light(picture)
    paper, sheet = _paper(shrink(picture, _LIGHT_SIDE))
    ink = (1 - picture / resize(paper, picture.shape)).clip(0, 1)
    strength = np.maximum(np.maximum(ink[..., 0], ink[..., 1]), ink[..., 2])
    inside = resize(sheet.astype(np.float32), picture.shape) > 0.99
    lower, middle = np.percentile(strength[inside][::3], (16, 50))
    grain = min(float(middle + 4 * (middle - lower)), 0.2) + 0.5 / 255
    smooth, faintest = blur(strength, 0.7) * inside, max(grain, min(_FAINTEST, float(strength.max()) / 4))
    marks = touching(smooth > faintest, smooth > 2 * faintest)
    drawn = marks & ~_ruling(smooth * marks, inside)
    if not (marks := _main_drawing(drawn if drawn.sum() > max(marks.shape) / 2 else marks, smooth, inside)).any():
        return np.ones_like(picture)
    darkest = float(np.percentile(strength[marks], 90))
    return 1 - ((ink - grain) / max(darkest - grain, 2 / 255)).clip(0, 1) * grow(marks, 1)[..., None]


def on_its_sheet(picture: Picture) -> Picture:
    """The picture with paper in place of whatever surrounds the sheet."""
    paper, sheet = _paper(shrink(picture, _LIGHT_SIDE))
    inside = resize(sheet.astype(np.float32), picture.shape) > 0.99
    return np.where(inside[..., None], picture, resize(paper, picture.shape))


def dark_on_light(picture: Picture) -> Picture:
    """Ink is the minority: it pulls a pixel further from its surroundings than paper does."""
    tone = shrink(grey(picture), JUDGED_AT)
    contrast = tone - blur(tone, max(tone.shape) / 50)
    return 1 - picture if (contrast**3).sum() > 0 and np.median(tone) < 0.6 else picture


def under_marks(picture: Picture, width: float) -> Picture:
    """The picture without its dark marks that are narrower than `width` of its long side."""
    reach = max(1, round(width * max(picture.shape) / 2))
    # Without the margin, paper that darkens towards the frame would count as a mark.
    wider = cv2.copyMakeBorder(blur(picture, 1), reach, reach, reach, reach, cv2.BORDER_REPLICATE)
    closed = cv2.morphologyEx(wider, cv2.MORPH_CLOSE, np.ones((2 * reach + 1,) * 2, np.uint8))
    return np.asarray(closed[reach:-reach, reach:-reach], np.float32)


def _paper(small: Picture) -> tuple[Picture, Region]:
    """Bare paper is the largest bright area that changes only slowly. Its colour everywhere, and its sheet."""
    bare = under_marks(small, WIDEST_LINE)
    numbers, areas = pieces(steepness(np.log(bare + 0.05)) < _SHADING * 3**0.5)
    if not areas.any():
        return np.maximum(under_marks(small, 0.5), 1e-3), np.ones(numbers.shape, bool)
    colours = np.stack([np.bincount(numbers.ravel(), plane.ravel()) for plane in cv2.split(bare)], 1)
    colours = colours / np.maximum(areas, 1)[:, None]
    main = (areas * (colours.min(axis=1) + 0.01) ** 2).argmax()
    ratios = colours / np.maximum(colours[main], 1e-3)
    is_alike = (np.ptp(ratios, axis=1) < 0.12) & (ratios.mean(axis=1) > 0.55) & (areas > areas[main] / 20)
    is_bare = is_alike & ((ratios.mean(axis=1) > 0.88) | np.isin(np.arange(len(areas)), border(numbers)))
    is_bare[main] = is_alike[main] = True
    return np.maximum(spread(bare, is_bare[numbers], 1), 1e-3), _sheet(is_alike[numbers])


def _sheet(paper: Region) -> Region:
    hull = cv2.convexHull(cv2.findNonZero(paper.view(np.uint8)))
    sheet = cv2.fillConvexPoly(np.zeros(paper.shape, np.uint8), hull, (1,)) > 0
    is_sheet = sheet.mean() > _LEAST_SHEET and sheet.sum() > 0.85 * np.prod(cv2.minAreaRect(hull)[1])
    return erode(sheet, 1) if is_sheet else np.ones_like(sheet)


def _ruling(strength: NDArray, sheet: Region) -> Region:
    """Straight lines from side to side of the sheet, except where a darker stroke crosses them."""
    marks, found = strength > 0, np.zeros(strength.shape, np.float32)
    side = max(marks.shape)
    thin = marks & ~grow(erode(marks, 2 + side // 250), 2 + side // 250)
    lines = cv2.HoughLines(thin.view(np.uint8), 1, np.pi / 720, min(marks.shape) // 2)
    steps, near = np.arange(-2 * side, 2 * side), cv2.dilate(strength, np.ones((3, 3), np.uint8))
    for offset, angle in [] if lines is None else lines.reshape(-1, 2)[:1500]:
        points = (offset + 1j * steps) * np.exp(1j * angle)
        x, y = np.rint(points.real).astype(int), np.rint(points.imag).astype(int)
        within = (x >= 0) & (x < marks.shape[1]) & (y >= 0) & (y < marks.shape[0])
        x, y = (values[within][sheet[y[within], x[within]]] for values in (x, y))
        if len(x) > 20 and all((part > 0).mean() > 0.7 for part in np.array_split(near[y, x], 8)):
            found[y, x] = np.maximum(found[y, x], np.median(near[y, x]))
    return strength < 1.4 * cv2.dilate(found, np.ones((5 + side // 256 * 2,) * 2, np.uint8))


def _main_drawing(marks: Region, strength: NDArray, sheet: Region) -> Region:
    """The group of marks with the most ink, and the others that lie within it or are of its order."""
    numbers, areas = pieces(grow(marks, max(2, max(marks.shape) // 100)))
    ink = np.bincount(numbers[marks], strength[marks], len(areas))
    at_edge = np.bincount(numbers[marks & (depth_in(sheet, 3) < 4)], minlength=len(areas)) > 0
    main = (ink * np.where(at_edge, 0.2, 1)).argmax()
    if not ink[main]:
        return marks
    hull = cv2.convexHull(cv2.findNonZero((numbers == main).view(np.uint8)))
    enclosed = cv2.fillConvexPoly(np.zeros(marks.shape, np.uint8), hull, (1,)) > 0
    inside = np.bincount(numbers[enclosed], minlength=len(areas)) > areas / 2
    return marks & (inside | ((ink > 0.15 * ink[main]) & ~at_edge))[numbers]
