"""StyLit: patches of a painted sphere go where the light on the object is the same."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ...analogy import Field, Guide, SynthesisConfig, synthesize
from ...imaging.filters import blur
from ...imaging.geometry import halved
from ...imaging.masks import bounds, depth_in, distance_to
from ...imaging.types import Mask, Picture
from ..studio.passes import Passes
from .easel import SHEET, mix, ramp
from .exemplar import Exemplar

WEIGHTS = {"mask": 4, "rim": 1, "direct": 2, "bounce": 1, "highlight": 8, "reflection": 1.5, "shade": 4}
_FREEHAND_WEIGHTS = {"mask": 6, "rim": 3, "direct": 1, "highlight": 5, "shade": 2}
_LARGE = 768

Window = tuple[slice, slice]


def paint_tone(exemplar: Exemplar, target: Passes, roughness: float, seed: int = 0) -> Mask:
    """The object in grey, on white."""
    reach = max(1, len(target.mask) // 64)
    drawn = distance_to((target.mask > 0) | (target.shade > 0.02)) <= 2 * reach
    painted, window = np.ones_like(target.mask), _even(bounds(drawn), 2 * reach, len(drawn))
    painted[window] = _match(exemplar.tone, exemplar, target, roughness, seed, window).apply(exemplar.tone)
    return mix(1.0, painted * _lines(exemplar, target), blur(drawn, reach / 2)).astype(np.float32)


def paint_colours(exemplar: Exemplar, target: Passes, roughness: float, seed: int = 0) -> Picture:
    """The object and its backdrop in the colours of a scan."""
    assert exemplar.colours is not None
    whole = np.s_[0 : len(target.mask), 0 : len(target.mask)]
    painted = _match(exemplar.colours, exemplar, target, roughness, seed, whole).apply(exemplar.colours)
    return painted * _lines(exemplar, target)[..., None]


def _even(window: Window, margin: int, side: int) -> Window:
    rows, columns = (slice(max(part.start - margin, 0) // 2 * 2, min(part.stop + margin, side)) for part in window)
    return rows, columns


def _match(style: NDArray, exemplar: Exemplar, target: Passes, roughness: float, seed: int, window: Window) -> Field:
    """For a `window` of the target. Strokes grow with the picture, so a large one is matched at half its size."""
    if len(style) >= _LARGE:
        rows, columns = (slice(part.start // 2, (part.stop + 1) // 2) for part in window)
        small = replace(exemplar, tone=halved(exemplar.tone), passes=exemplar.passes.halved(exemplar.roughness))
        field = _match(halved(style), small, target.halved(roughness), roughness, seed, (rows, columns))
        return field.doubled(style.shape, target.mask[window].shape)
    known, wanted = light_guides(exemplar.passes, exemplar.roughness), light_guides(target, roughness)
    weights = _FREEHAND_WEIGHTS if exemplar.freehand else WEIGHTS
    known |= _light_as_painted(exemplar) if exemplar.freehand else {}
    guides = [Guide(known[name], wanted[name][window], weight) for name, weight in weights.items()]
    config = SynthesisConfig(coherence=2.5, iterations=5, seed=seed)
    return synthesize(style, guides, config, source_mask=_usable(exemplar, roughness))


def _light_as_painted(exemplar: Exemplar) -> dict[str, NDArray]:
    """Nobody knows the lamp of a freehand sphere, so its own brightness stands for the light."""
    mask, tone = exemplar.passes.mask, _broad_tone(exemplar)
    dark, lit, bright, brightest = np.quantile(tone[mask > 0.5], (0.03, 0.8, 0.93, 0.99)) + np.arange(4) * 1e-4
    peak = exemplar.passes.highlight(exemplar.roughness).max()
    return {"direct": ramp(tone, dark, lit) * mask, "highlight": peak * ramp(tone, bright, brightest) * mask}


def _broad_tone(exemplar: Exemplar) -> NDArray:
    mask = exemplar.passes.mask
    return blur(exemplar.tone * mask, len(mask) / 80) / np.maximum(blur(mask, len(mask) / 80), 1e-3)


def _usable(exemplar: Exemplar, roughness: float) -> NDArray:
    """A glossy sphere may stand in for a matte one, but without its highlight, which even use would spread about."""
    inside, tone = exemplar.passes.mask > 0.5, _broad_tone(exemplar)
    barred = 0.55 * max(roughness - exemplar.roughness - 0.15, 0)
    return ~inside | (tone <= np.quantile(tone[inside], 1 - barred))


def light_guides(passes: Passes, roughness: float) -> dict[str, NDArray]:
    return {
        "mask": passes.mask,
        "rim": blur(passes.mask, 5 * len(passes.mask) / SHEET),
        "direct": passes.direct,
        "bounce": passes.bounce,
        "highlight": passes.highlight(roughness),
        "reflection": passes.reflection(roughness),
        "shade": passes.shade,
    }


def _lines(exemplar: Exemplar, target: Passes) -> NDArray:
    """A sphere has no inner contours to copy, so they are drawn, as much darker as its outline is than its body."""
    depth = depth_in(exemplar.passes.mask > 0.5) / max(1, len(exemplar.tone) // 170)
    outline, body = (depth > 0) & (depth <= 1), (depth > 2) & (depth <= 5)
    darker = 1 - exemplar.tone[outline].mean() / max(exemplar.tone[body].mean(), 1e-3)
    return 1 - np.float32(np.clip(0.4 + darker, 0.4, 0.8)) * blur(target.contours, 0.6)
