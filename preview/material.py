"""Learning a material from a photo of embroidery."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..embroidery.machine.hoops import AUTO
from ..embroidery.stitches.config import Traits, with_fill
from ..embroidery.style import Style
from ..imaging.filters import blur
from ..imaging.geometry import fit_long_side, resize
from ..imaging.masks import composite, erode
from ..imaging.reference import prepare_reference
from ..imaging.types import Mask, Picture
from ..support.digest import digest
from .surface import Material, Surface
from .swatch import Swatch, find_swatches
from .texture import TILE_SIDE, combed, find_holes, grain, learn_texture, pixels_per_mm, spacing
from .traits import Reading, read_traits

_MOST_ENLARGED = (2.5, 8.0)  # threads, and larger pieces
_ONE_DIRECTION = 0.8
_DOUBT = 0.25  # another fill that is this likely is named too
_POSSIBLE = 0.1  # a photo that is less likely to be patterned gets drawn waves
_REMEMBERED = 16
_learned: dict[str, Material] = {}


def learn_material(reference: Picture, foreground: Mask, seed: int = 0, fill: str = AUTO) -> Material:
    """From a reference and its mask as `prepare_reference` gives them. `fill` overrides the kind that is read."""
    Traits(fill=fill)
    reading = read_traits(reference, foreground)
    style = with_fill(reading.style, fill)
    swatches = _swatches(reference, foreground, reading, style)
    if style.fill in ("cross", "beads"):  # these repeat, which measures them better than the network can
        apart = spacing(swatches[0])
        reading, style = (
            replace(reading, pixels_per_mm=reading.pixels_per_mm * apart),
            replace(style, size_mm=style.size_mm / apart),
        )
        swatches = _swatches(reference, foreground, reading, style)
    texture = learn_texture(swatches, style, seed % 2**64)
    if style.has_rows:
        style = _directed(style, reference, foreground, reading.pixels_per_mm)
    if texture and style.fill == "patterned" and reading.odds["patterned"] > _POSSIBLE:
        style = replace(style, holes=find_holes(texture))
    elif texture and style.fill in ("patterned", "satin"):
        texture = combed(texture)
    surface = replace(_surface(swatches, style), texture=texture)
    crop = composite(swatches[0].picture, 0.35 + 0.65 * blur(swatches[0].usable | (texture is None), 1.5))
    return Material(style, surface, crop, _alternative(reading) if fill == AUTO else "")


def material_of(photo: Picture, transparency: Mask | None = None, seed: int = 0, fill: str = AUTO) -> Material:
    """From a photo as it is. The last few are remembered, so that each further design costs only its stitches."""
    key = digest(photo, transparency, seed, fill)
    if key not in _learned:
        _learned[key] = learn_material(*prepare_reference(photo, transparency), seed, fill)
    for old in list(_learned)[:-_REMEMBERED]:
        del _learned[old]
    return _learned[key]


def _swatches(reference: Picture, foreground: Mask, reading: Reading, style: Style) -> list[Swatch]:
    zoom = min(pixels_per_mm(style) / reading.pixels_per_mm, _MOST_ENLARGED[not style.has_rows])
    return find_swatches(reference, foreground, reading.typical, style.unit_mm * reading.pixels_per_mm, zoom, TILE_SIDE)


def _alternative(reading: Reading) -> str:
    second = sorted(reading.odds, key=reading.odds.__getitem__)[-2]
    return second if reading.odds[second] > _DOUBT else ""


def _directed(style: Style, reference: Picture, foreground: Mask, scale: float) -> Style:
    """One angle if the threads of the whole piece agree on it."""
    picture = fit_long_side(reference, round(np.clip(8 * max(reference.shape) / scale, 64, 640)))
    inside = erode(resize(foreground, picture.shape) > 0.5, 8)
    directions = grain(Swatch(picture, inside), 6)[inside]
    votes = directions * np.abs(directions) ** 2
    agreed = abs(votes.sum()) > _ONE_DIRECTION * np.abs(votes).sum() and style.direction != "form"
    angle = float(-np.angle(votes.sum(), deg=True) / 2 % 180)
    return replace(style, angle=angle, direction="one" if agreed else style.direction)


def _surface(swatches: Sequence[Swatch], style: Style) -> Surface:
    """Gloss from the highlights, relief from the shadows, fuzz from fine detail of no direction, and unevenness from
    how much the tone wanders."""
    tones, wander, clarity = (np.concatenate(values) for values in zip(*map(_measures, swatches), strict=True))
    dark, light = np.percentile(tones, (5, 98))
    aimless = 1 - clarity.mean() if style.has_rows else {"chenille": 1, "knots": 0.6, "cross": 0.5}.get(style.fill, 0)
    return Surface(
        gloss=float(np.interp(light, (0.1, 0.5), (0.15, 1))) if style.fill != "chenille" else 0.1,
        fuzz=float(np.interp(aimless, (0.35, 1), (0, 0.9))),
        unevenness=float(np.interp(wander.std() / (tones.std() + 1e-6), (0.2, 0.7), (0, 1))),
        depth=float(np.interp(-dark, (0.08, 0.5), (0.75, 1.4))),
    )


def _measures(swatch: Swatch) -> tuple[Mask, Mask, Mask]:
    tone = np.log(swatch.tone.clip(0) + 0.1)
    broad = swatch.mean(tone, 25)
    planes = tone - broad, swatch.mean(tone, 4) - broad, np.abs(grain(swatch, 5))
    return planes[0][swatch.usable], planes[1][swatch.usable], planes[2][swatch.usable]
