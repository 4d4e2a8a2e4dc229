"""Five media, imitated by code. Each function gives the grey painting of the easel's sphere."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ...imaging.filters import from_bytes
from ...imaging.types import Mask
from ..prompts import MEDIA
from .easel import SHEET, Easel, mix, ramp


def oil(easel: Easel) -> Mask:
    """Opaque strokes of a flat bristle brush, whose ridges catch the light."""
    shadow = _brushed(easel, easel.floor, easel.floor < 0.9, 5, ((12, 50, 260),))
    sheen = mix(easel.body, 1.0, 0.8 * easel.glint**1.5)
    body = _brushed(easel, sheen, easel.mask > 0.99, -40, ((24, 64, 420), (13, 40, 230)))
    cover = ramp(easel.wobble(easel.soften(easel.mask, 1.5), 0.7, 18), 0.3, 0.7)
    paint = mix(
        mix(1.0, shadow, ramp((1 - easel.floor) * (1 + 0.3 * easel.streaks(5, 30, 2)), 0.07, 0.14)), body, cover
    )
    bristles = easel.streaks(-40, 26, 2.2)
    dab = ramp(easel.wobble(easel.glint, 1, 10) + 0.07 * bristles, 0.62, 0.95)
    return mix(paint, 0.98 + 0.02 * bristles, dab)


def watercolor(easel: Easel) -> Mask:
    """Glazes that dry darker at their rims, with backruns, pigment in the paper's hollows, and the highlight spared."""
    tone = easel.wobble(easel.soften(easel.tone, 1), 0.9, 16)
    wet = easel.noise(60) + 0.35 * easel.noise(18) + 0.14 * easel.noise(5)
    density = np.zeros_like(tone)
    for limit, strength, stray in ((0.88, 0.17, 0.012), (0.56, 0.17, 0.03), (0.43, 0.22, 0.03), (0.3, 0.34, 0.03)):
        wash = ramp(tone + stray * (easel.noise(34) + 0.35 * easel.noise(7)), limit + 0.008, limit - 0.008)
        dry = mix(wash, easel.soften(wash, 9) * (tone < 0.9), ramp(easel.noise(110), 0.2, 1) * (limit < 0.9))
        density += strength * (dry * (1 + 0.13 * easel.noise(60)) + 2.6 * (dry - easel.soften(dry, 2.2)).clip(0))
    backrun = ramp(wet, 0.85, 0.95)
    density *= 1 - 0.22 * ramp(wet, 0.9, 1.6) + 0.45 * (easel.soften(backrun, 2) - backrun).clip(0)
    density *= 1 + 0.065 * easel.noise(2.6) + 0.04 * easel.noise(6)
    return np.exp(-1.15 * density.clip(0))


def ink_pen(easel: Easel) -> Mask:
    """Lines of one strength, crossed more often where it is darker."""
    ink = easel.outline(12, 0.9, 2.2)
    for limit, angle, gap in ((0.86, 50, 8), (0.5, -35, 8), (0.36, 8, 7.5), (0.25, 85, 6)):
        wanted = ramp(easel.tone + 0.035 * easel.streaks(angle, 50, 4), limit + 0.02, limit - 0.02)
        ink = np.maximum(ink, _hatching(easel, angle, gap) * wanted)
    return mix(1 - 0.22 * easel.soften(ink, 2.5) * (1 - easel.glint), 0.14 + 0.03 * easel.noise(9), ink)


def charcoal(easel: Easel) -> Mask:
    """Black dust on the paper's tooth over a smudged ground, a searching outline, and an erased highlight."""
    tooth = 0.8 * easel.noise(1.7) + 0.5 * easel.noise(3.4)
    dark = 1 - easel.tone
    marks = 0.1 * easel.streaks(-58, 70, 7) + 0.07 * easel.streaks(-48, 45, 2.5) + 0.05 * easel.streaks(25, 60, 5)
    pressure = dark * (1 + 1.3 * marks) + 0.6 * easel.soften(easel.outline(15, 2.2, 3.2), 1.1)
    smudge = 0.62 * mix(dark, easel.soften(dark, 7), 0.4 * (1 - easel.glint)) * (1 + 0.14 * easel.noise(40))
    dust = ramp(pressure + 0.17 * tooth, 0.42, 1.02) * ramp(pressure, 0.03, 0.2)
    return (1 - smudge) * (1 - 0.93 * dust)


def soft_crayon(easel: Easel) -> Mask:
    """Waxy back-and-forth strokes that skip the paper's hollows, with a darker stick over the shade."""
    tooth = 0.75 * easel.noise(2.4) + 0.5 * easel.streaks(52, 7, 2)
    dark = 1 - easel.wobble(easel.tone, 1, 8)
    line = easel.soften(easel.outline(10, 1.3, 4), 0.9)
    strokes = easel.streaks(52, 80, 4.5)
    wax = ramp(0.14 + 1.75 * dark + line + 0.13 * strokes + 0.24 * tooth, 0.3, 0.68) * ramp(dark + line, 0.04, 0.16)
    over = ramp(dark + 0.55 * line + 0.09 * easel.streaks(40, 60, 3.6) + 0.08 * tooth, 0.5, 0.92)
    return mix(1.0, mix(0.8 - 0.42 * dark - 0.04 * strokes, 0.23, over), wax)


def _hatching(easel: Easel, angle: float, gap: float) -> Mask:
    canvas, along = easel.blank(), np.exp(-1j * np.radians(angle))
    for offset in np.arange(-0.7 * SHEET, 0.7 * SHEET, gap):
        start = -0.7 * SHEET - easel.random.uniform(0, 60)
        while start < 0.7 * SHEET:
            reach = easel.random.uniform(50, 120)
            path = np.linspace(start, start + reach, 4) + 1j * (offset + easel.random.normal(0, 0.55, 4))
            easel.stroke(canvas, SHEET / 2 * (1 + 1j) + path * along, easel.random.uniform(0.8, 1), 1)
            start += reach + easel.random.uniform(-3, 4)
    return ramp(from_bytes(canvas), 0.05, 0.8)


def _brushed(easel: Easel, tone: NDArray, region: NDArray, angle: float, brushes: tuple) -> Mask:
    """`brushes` holds the width, length and number of each layer's strokes."""
    paint, height = (255 * np.where(region, tone, tone[region].mean())).astype(np.uint8), easel.blank(128)
    for width, reach, count in brushes:
        for point in easel.scatter(region, count):
            along = np.exp(-1j * np.radians(angle + easel.random.normal(0, 24)))
            _dab(easel, paint, height, tone, point, along * reach * easel.random.uniform(0.6, 1.2), width)
    relief = easel.soften(from_bytes(height), 0.7)
    shift = round(easel.scale)
    return from_bytes(paint) + 0.5 * (relief - np.roll(relief, (shift, -shift), (0, 1)))


def _dab(easel: Easel, paint: NDArray, height: NDArray, tone: NDArray, at: complex, span: complex, width: int) -> None:
    random, steps = easel.random, np.linspace(-0.5, 0.5, 7)
    stray = np.clip(random.normal(0, 0.05), -0.07, 0.1)  # one black dab would be copied about like dirt
    level, thickness = easel.at(tone, at) + stray, random.uniform(0.3, 0.7)
    # The brush stops where the tone changes, or it would drag the dark over the light.
    ends = max(abs(easel.at(tone, at + span * end) - level) for end in (-0.4, 0.4))
    span *= 0.55 if ends > 0.15 else 1
    spine = at + span * (steps + 1j * random.normal(0, 0.25) * steps**2)
    for offset in np.arange(-width / 2, width / 2, 2):
        path = (spine + 1j * span / abs(span) * offset)[random.integers(2) :]
        easel.stroke(paint, path, level + random.normal(0, 0.016), 2)
        easel.stroke(height, path, thickness + random.normal(0, 0.1), 2)


PAINTERS: dict[str, Callable[[Easel], Mask]] = dict(
    zip(MEDIA, (oil, watercolor, ink_pen, charcoal, soft_crayon), strict=True)
)
