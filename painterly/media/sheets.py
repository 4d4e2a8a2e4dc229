"""The sheets that an artist paints, and finding the painting again in a scan or photo of one."""

from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from ...imaging.filters import from_bytes, grey, steepness, to_bytes
from ...imaging.geometry import resize, shrink
from ...imaging.types import Picture
from ...plots.fonts import label_font
from ...support.errors import SheenError
from ...support.libraries import cv2
from ..studio.shading import light_sphere
from ..studio.stage import PAINTED, REFERENCE_LIGHT, light_at
from .exemplar import MAX_SIZE

SHEET_NAMES = tuple(f"sphere_roughness_{round(100 * roughness):02}" for roughness in PAINTED)

_PAGE, _LEFT, _TOP, _MARKER = (1400, 1980), 188, 770, 96  # A4's proportions
_MARKERS = [(x, y) for y in (_TOP - 110, _TOP + MAX_SIZE + 14) for x in (_LEFT - 110, _LEFT + MAX_SIZE + 14)]
_LOOKS = ("Very glossy", "Glossy", "Somewhat matte", "Very matte")
_BRIEF = """Paint the sphere at left, with its
shadow, over the faint lines below.

Use one medium, in grey, and
leave the paper around it white.

Keep the four black squares clear,
and in view when you scan it."""


def reference_sheet(roughness: float) -> Picture:
    """The render to look at, above its outlines to paint over. The markers also tell the roughness."""
    # Not `reference_sphere`, whose cache would hold on to 130 MB or more after this one export.
    sphere, number = light_sphere(MAX_SIZE, light_at(REFERENCE_LIGHT), [roughness]), PAINTED.index(roughness)
    regions = np.dstack([sphere.mask, sphere.highlight(roughness) > 0.3, sphere.shade > 0.15]).astype(np.float32)
    page = Image.new("RGB", _PAGE, "white")
    page.paste(Image.fromarray(to_bytes(resize(sphere.picture(roughness), (580, 580)))), (90, 50))
    page.paste(Image.fromarray(to_bytes(1 - 0.14 * (2 * steepness(regions)).clip(0, 1))), (_LEFT, _TOP))
    for corner, place in enumerate(_MARKERS):
        page.paste(Image.fromarray(cv2.aruco.generateImageMarker(_dictionary(), 4 * number + corner, _MARKER)), place)
    draw = ImageDraw.Draw(page)
    draw.text((720, 130), f"{_LOOKS[number]}\nroughness {roughness:g}", "black", label_font(48))
    draw.text((720, 280), _BRIEF, "#444444", label_font(30))
    return from_bytes(np.asarray(page))


def cut_from_sheet(scan: Picture) -> tuple[Picture, float] | None:
    """The painted square, upright, and its roughness; None for a picture without markers."""
    scan = shrink(scan, 2600)
    corners, ids, _ = cv2.aruco.ArucoDetector(_dictionary()).detectMarkers(to_bytes(grey(scan)))
    found = [(int(name), points) for name, points in zip(np.ravel(ids if corners else []), corners, strict=True)]
    sheets = [number for number, count in Counter(name // 4 for name, _ in found).items() if count > 1]
    sheets = [number for number in sheets if number < len(PAINTED)]
    if not sheets:
        return None
    found = [(name, points) for name, points in found if name // 4 == sheets[0]]
    if len(sheets) > 1 or len(dict(found)) < len(found):
        raise SheenError("it shows several sheets. Scan each by itself")
    if len(found) < 3:
        raise SheenError("two of its four black squares are hidden. Scan the whole sheet")
    seen = np.vstack([points.reshape(4, 2) for _, points in found])
    mapping = cv2.findHomography(seen, np.vstack([_corners(name % 4) for name, _ in found]))[0]
    square = cv2.warpPerspective(scan, mapping, (MAX_SIZE,) * 2, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(square, np.float32), PAINTED[sheets[0]]


def _corners(corner: int) -> NDArray:
    return np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * (_MARKER - 1.0) + _MARKERS[corner] - (_LEFT, _TOP)


def _dictionary() -> Any:
    return cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50)
