"""A photo's own light and shade: grown into a tile for threads and pile, or cut into stamps for crosses and beads."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ..analogy import SynthesisConfig, synthesize
from ..embroidery.style import THREAD_MM, Holes, Style
from ..imaging.filters import blur
from ..imaging.geometry import pad
from ..imaging.masks import erode, grow
from ..support.libraries import cv2, ndimage
from .lattice import strongest_waves, wave_guide
from .surface import Texture
from .swatch import Swatch

TILE_SIDE = 320

_TILE_PER_MM = 12.5
_STAMP = 24  # pixels across a cross or an ornament
_MOST_STAMPS = 80
_LEAST_LIKENESS = 0.12
_STAMPS_SHOWN = 0.85  # less than a tile, as they never lie exactly on the drawn shape
_SYNTHESIS_CONTRAST = 0.12
_CLARITY, _SHOWN = (0.2, 0.6), (0.35, 0.85)  # the clearer the photo's threads or stamps, the more of them is shown
_HOLES_APART_MM, _LONGEST_MM = 1.6, 5.5


def pixels_per_mm(style: Style) -> float:
    """The scale at which a style's texture is kept."""
    return _TILE_PER_MM if style.has_rows or style.fill in ("chenille", "lines") else _STAMP / style.unit_mm


def grain(swatch: Swatch, reach: float) -> NDArray:
    """Complex: its angle is twice the threads' direction, and its length, up to 1, says how clear that is."""
    smooth = swatch.mean(swatch.tone, 0.8)
    along = cv2.Scharr(smooth, cv2.CV_32F, 0, 1) - 1j * cv2.Scharr(smooth, cv2.CV_32F, 1, 0)
    parts = (along**2).real, (along**2).imag, np.abs(along) ** 2
    real, imaginary, energy = (blur(part * swatch.usable, reach) for part in parts)
    return (real + 1j * imaginary) / (energy + 1e-9)


def learn_texture(swatches: Sequence[Swatch], style: Style, seed: int) -> Texture | None:
    """None where the photo has too little of it to show."""
    if style.fill == "lines":
        return None
    if not style.has_rows and style.fill != "chenille":
        return _stamps(swatches, style)
    clarity = float(np.concatenate([np.abs(grain(item, 8)[item.usable]) for item in swatches]).mean())
    relief, usable = _atlas(list(map(_straightened, swatches)) if style.has_rows else swatches, 9)
    if not erode(usable > 0, 4).any():
        return None
    waves = strongest_waves(relief * usable, 2 if style.fill == "patterned" else 1) if style.has_rows else []
    guides = [wave_guide(relief * usable, wave, TILE_SIDE) for wave in waves]
    config = SynthesisConfig(iterations=6, coherence=2, tileable=True, seed=seed)
    field = synthesize(relief * _SYNTHESIS_CONTRAST, guides, config, shape=(TILE_SIDE,) * 2, source_mask=usable)
    tile = _standard(field.apply(relief))
    tile = _standard(tile - 0.4 * ndimage.gaussian_filter(tile, 1.3, mode="wrap"))  # scaling and voting softened it
    return Texture(tile, _TILE_PER_MM, float(np.interp(clarity if style.has_rows else 0.8 - clarity, _CLARITY, _SHOWN)))


def spacing(swatch: Swatch) -> float:
    """How far apart its crosses or beads lie, in stamps: the shift near one at which it is most like itself."""
    side, known = 2 * TILE_SIDE, swatch.usable.astype(np.float32)
    planes = _relief(swatch, _STAMP) * known, known
    products, overlaps = (np.fft.irfft2(np.abs(np.fft.rfft2(plane, (side, side))) ** 2) for plane in planes)
    likeness = products / (overlaps + 0.2 * overlaps.max()) / (products.max() / overlaps.max() + 1e-9)
    shifts = np.hypot(*np.meshgrid(*[np.fft.fftfreq(side, _STAMP / side)] * 2)).clip(1e-3)
    peaks = (likeness == ndimage.maximum_filter(likeness, 7, mode="wrap")) & (shifts > 0.4) & (shifts < 2.5)
    merit = np.append(likeness[peaks] * np.exp(-(np.log(shifts[peaks]) ** 2)), _LEAST_LIKENESS)
    return float(np.append(shifts[peaks], 1)[merit.argmax()])


def combed(texture: Texture) -> Texture:
    """Drawn out along the threads, for a fill that has none of the photo's needle holes."""
    return replace(
        texture, pixels=_standard(ndimage.gaussian_filter1d(texture.pixels, 0.4 * texture.per_mm, mode="wrap"))
    )


def find_holes(texture: Texture) -> Holes:
    """The darkest places along each row of the tile, and more between them where a stitch would be too long."""
    period = TILE_SIDE / texture.per_mm
    count = round(period / (THREAD_MM / 2))
    tones = ndimage.gaussian_filter(texture.pixels, (1.5, 2), mode="wrap")[np.arange(count) * TILE_SIDE // count]
    darkest = ndimage.minimum_filter1d(tones, 2 * int(_HOLES_APART_MM * texture.per_mm) + 1, axis=1, mode="wrap")
    rows = []
    for tone, least in zip(tones, darkest, strict=True):
        places = np.flatnonzero((tone == least) & (tone <= max(tone.min(), -0.3))) / texture.per_mm
        places = np.append(places, places[0] + period)
        marks = np.append(0, np.ceil(np.diff(places) / _LONGEST_MM).cumsum())
        rows.append(np.sort(np.interp(np.arange(marks[-1]), marks, places) % period).tolist())
    return Holes(rows, period, THREAD_MM / 2)


def _standard(values: NDArray) -> NDArray:
    return ((values - values.mean()) / max(values.std(), 1e-6)).astype(np.float32)


def _atlas(swatches: Sequence[Swatch], sigma: float) -> NDArray:
    """The swatches side by side: their detail up to the size `sigma`, and where it is usable."""
    height = max(len(swatch.usable) for swatch in swatches)
    reliefs = [np.dstack([_relief(swatch, sigma), swatch.usable]) for swatch in swatches]
    planes = np.hstack([pad(item, (height + 8, item.shape[1] + 8), 0) for item in reliefs]).transpose(2, 0, 1)
    return np.ascontiguousarray(planes)


def _relief(swatch: Swatch, sigma: float) -> NDArray:
    """Light and shade of the stitches alone, equally strong everywhere."""
    detail = swatch.tone - swatch.mean(swatch.tone, sigma)
    relief = detail / np.sqrt(swatch.mean(detail**2, 2.5 * sigma) + 1e-6)
    return 3 * np.tanh(relief / 3)


def _straightened(swatch: Swatch) -> Swatch:
    """The part whose threads run the commonest way, turned so that they run along the rows."""
    directions = grain(swatch, 8)
    votes, trials = directions[swatch.usable][::7], np.exp(1j * np.linspace(0, 2 * np.pi, 90, endpoint=False))
    best = trials[np.argmax([(np.maximum((votes / trial).real, 0) ** 8).sum() for trial in trials])]
    aligned = grow(erode(swatch.usable & (np.abs(np.angle(directions / best)) < 0.5), 3), 3)
    return Swatch(swatch.picture, aligned if erode(aligned, 6).any() else swatch.usable).turned(np.angle(best) / 2)


def _stamps(swatches: Sequence[Swatch], style: Style) -> Texture | None:
    """The places most like one round piece or, for crosses, like the middle of a cell of the grid."""
    if style.fill == "cross":
        swatches = [_squared(swatch) for swatch in swatches[:1]]
    relief, usable = _atlas(swatches, _STAMP / 2)
    reach = np.arange(-_STAMP, _STAMP + 1) / _STAMP
    if style.fill == "cross":
        template = np.cos(2 * np.pi * reach) + np.cos(2 * np.pi * reach[:, None])
    else:
        radius = 2 * np.hypot(reach, reach[:, None])[6:-6, 6:-6]
        template = (radius < 0.8) - 1.0 * (np.abs(radius - 1) < 0.15) - 2.0 * (radius < 0.2) * (style.fill == "sequins")
    padded = np.pad(relief * usable, len(template) // 2)
    likeness = cv2.matchTemplate(padded, template.astype(np.float32), cv2.TM_CCOEFF_NORMED)
    peaks = (likeness == ndimage.maximum_filter(likeness, _STAMP - 5)) & erode(usable > 0, _STAMP // 3)
    if peaks.sum() < 4:
        return None
    rows, columns = np.nonzero(peaks)
    best = np.argsort(-likeness[peaks])[: min(_MOST_STAMPS, 2 + len(rows) // 2)]
    shown = _STAMPS_SHOWN * float(np.interp(likeness[peaks][best].mean(), _CLARITY, _SHOWN))
    return Texture(relief, _STAMP / style.unit_mm, shown, (columns + 1j * rows)[best])


def _squared(swatch: Swatch) -> Swatch:
    """Turned and scaled so that its grid is upright, with cells of a stamp's size."""
    side = 2 * TILE_SIDE
    power = np.abs(np.fft.fft2(_relief(swatch, _STAMP / 2) * swatch.usable, (side, side))) ** 2
    waves = (np.linspace(0.7, 1.4, 60)[:, None] * np.exp(1j * np.radians(np.arange(-45, 45)))).ravel() * side / _STAMP
    both = [power[np.rint(wave.imag).astype(int), np.rint(wave.real).astype(int)] for wave in (waves, 1j * waves)]
    best = waves[np.argmax(both[0] * both[1] * np.abs(waves) ** 2)]
    return swatch.turned(float(np.angle(best)), abs(best) * _STAMP / side)
