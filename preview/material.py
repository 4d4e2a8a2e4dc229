"""A reference's stitching as an endless sheet of light and shade, without its colour, drawing or lighting."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..analogy import SynthesisConfig, synthesize
from ..imaging.filters import blur
from ..imaging.geometry import pad
from ..imaging.masks import Region, depth_in, erode, grow
from ..imaging.types import Mask, Picture
from ..support.errors import SheenError
from ..support.libraries import cv2
from .lattice import crosses, needle_holes, square_grid, strongest_waves, wave_guide
from .sheets import beaded, long_and_short, sequined, smoothed, standard
from .swatch import Swatch, find_swatches

FILLS = ("auto", "thread", "beads", "sequins")

_SHEET_SIDE = 448
_LARGEST_SWATCH = 340
_SCALES = 0.6 * 1.4 ** np.arange(10)
_CLEAR = 0.4, 0.55, 0.8  # the clarity of threads that are hardly, fairly and fully resolved
_AMPLE = 22  # feature sizes to the middle of a swatch that can be copied as it is
_UNBROKEN = 0.45  # how well satin correlates with itself further along the threads
_AIMLESS = 0.15, 0.25  # below this clarity a small or an ample swatch has no direction
_DARK_GAPS = -1.0  # the skewness of smooth beads with shadows between them; thread is as often light as dark
_SYNTHESIS_CONTRAST = 0.12


@dataclass(frozen=True)
class Material:
    sheet: NDArray
    """Square and tileable, with mean 0 and deviation 1. Threads run along its rows."""
    directed: bool
    """Threads side by side, which may be turned any way; not so crosses, knots or beads."""
    coarse: bool = False
    """Too large in its pieces for a narrow shape, as sequins are."""

    @cached_property
    def swell(self) -> NDArray:
        """The sheet without its fibres: high on a cross or bead, low between them."""
        return smoothed(self.sheet, 2).clip(-1.5, 1.5)


def learn_material(reference: Picture, foreground: Mask, seed: int = 0, fill: str = "auto") -> Material:
    """From a reference and its mask as `prepare_reference` gives them. `fill` is one of FILLS."""
    if fill == "sequins":
        return Material(sequined(_SHEET_SIDE, np.random.default_rng(seed % 2**64)), directed=False, coarse=True)
    swatches = find_swatches(reference, foreground)
    size = _feature_size(swatches[0])
    clarity = _clarity(swatches, 6 * size, size)
    ample = float(depth_in(swatches[0].usable).max()) > _AMPLE * size
    has_cells = clarity < _AIMLESS[ample] or (clarity < _CLEAR[0] and _skewness(swatches, size) < _DARK_GAPS)
    if fill == "beads" or (has_cells and fill != "thread"):
        return Material(_cell_sheet(swatches, size, ample and fill != "beads", seed), directed=False)
    return Material(_thread_sheet(swatches, size, clarity, seed), directed=True)


def _cell_sheet(swatches: Sequence[Swatch], size: float, ample: bool, seed: int) -> NDArray:
    relief, usable = _atlas([_turned(swatch, 0, 2.2 / size) for swatch in swatches], 9)
    waves = strongest_waves(relief * usable, 2)
    if ample and (grid := square_grid(waves)):
        return standard(0.6 * _grown(relief, usable, grid, seed) + crosses(grid, _SHEET_SIDE))
    sheet = _grown(relief, usable, waves, seed)
    return sheet if ample else beaded(sheet)


def _thread_sheet(swatches: Sequence[Swatch], size: float, clarity: float, seed: int) -> NDArray:
    relief, usable = _atlas([_turned(*_straightest(swatch, size), 1.2 / size**0.45) for swatch in swatches], 6)
    waves, random = strongest_waves(relief * usable, 1), np.random.default_rng(seed % 2**64)
    sheet = _grown(relief, usable, waves, seed)
    sheet = standard(sheet - 0.3 * smoothed(sheet, 1.3))  # scaling and voting have softened it
    if waves and (sheet * np.roll(sheet, 20, axis=1)).mean() > _UNBROKEN:
        return standard(sheet + 0.9 * needle_holes(waves[0], _SHEET_SIDE, random))
    # The less the photo resolves its threads, the more drawn ones make up for it.
    drawn = np.interp(clarity, _CLEAR, (0.75, 0.3, 0.2))
    combed = smoothed(sheet, (0, max(0, 6 * drawn - 1.5)))
    return standard((1 - drawn) * combed + drawn * long_and_short(_SHEET_SIDE, random))


def _atlas(swatches: Sequence[Swatch], stitch: float) -> NDArray:
    """The swatches side by side: their detail up to the size of a `stitch`, and where it is usable."""
    height = max(len(swatch.tone) for swatch in swatches)
    reliefs = [np.dstack([_relief(swatch, stitch), swatch.usable]) for swatch in swatches]
    return np.hstack([pad(item, (height + 8, item.shape[1] + 8), 0) for item in reliefs]).transpose(2, 0, 1)


def _grown(relief: NDArray, usable: Mask, waves: Sequence[complex], seed: int) -> NDArray:
    if not erode(usable > 0, 4).any():
        raise SheenError("The reference is too small to show its stitches. Give a closer or larger photo.")
    guides = [wave_guide(relief * usable, wave, _SHEET_SIDE) for wave in waves]
    config, shape = SynthesisConfig(iterations=8, coherence=2, tileable=True, seed=seed), (_SHEET_SIDE, _SHEET_SIDE)
    field = synthesize(relief * _SYNTHESIS_CONTRAST, guides, config, shape=shape, source_mask=usable)
    return standard(field.apply(relief))


def _clarity(swatches: Sequence[Swatch], reach: float, size: float) -> float:
    """The share of the gradients' energy that lies in one direction, within `reach` pixels."""
    windows = [_window(swatch, 400) for swatch in swatches]
    return float(np.concatenate([np.abs(_grain(item, size, reach)[item.usable]) for item in windows]).mean())


def _skewness(swatches: Sequence[Swatch], size: float) -> float:
    windows = [_window(swatch, 400) for swatch in swatches]
    detail = [(item.tone - _local_mean(item.tone, item.usable, 3 * size))[item.usable] for item in windows]
    return float((standard(np.concatenate(detail)) ** 3).mean())


def _local_mean(values: NDArray, usable: Region, sigma: float) -> NDArray:
    return blur(values * usable, sigma) / np.maximum(blur(usable, sigma), 1e-4)


def _feature_size(swatch: Swatch) -> float:
    """The blur, in pixels, that wipes out most of the stitches' contrast."""
    middle = _window(swatch, 400)
    means = np.array([_local_mean(middle.tone, middle.usable, sigma)[middle.usable] for sigma in _SCALES])
    weights = np.diff(means, axis=0).var(axis=1) ** 3 + 1e-30
    return float(np.exp(np.average(np.log(_SCALES[:-1]), weights=weights)))


def _grain(swatch: Swatch, size: float, reach: float) -> NDArray:
    """Complex: its angle is twice the threads' direction, and its length, up to 1, says how clear that is."""
    smooth = _local_mean(swatch.tone, swatch.usable, 0.7 * size)
    along = cv2.Scharr(smooth, cv2.CV_32F, 0, 1) - 1j * cv2.Scharr(smooth, cv2.CV_32F, 1, 0)
    parts = (along**2).real, (along**2).imag, np.abs(along) ** 2
    real, imaginary, energy = (blur(part * swatch.usable, reach) for part in parts)
    return (real + 1j * imaginary) / (energy + 1e-9)


def _straightest(swatch: Swatch, size: float) -> tuple[Swatch, float]:
    """The part whose threads run the commonest way, and that direction."""
    grain = _grain(swatch, size, 6 * size)
    votes = grain[swatch.usable][::7]
    trials = np.exp(1j * np.linspace(0, 2 * np.pi, 90, endpoint=False))
    best = trials[np.argmax([(np.maximum((votes / trial).real, 0) ** 8).sum() for trial in trials])]
    aligned = swatch.usable & (np.abs(np.angle(grain / best)) < 0.5)
    aligned = grow(erode(aligned, 3), 3)
    return Swatch(swatch.tone, aligned if erode(aligned, 6).any() else swatch.usable), float(np.angle(best)) / 2


def _turned(swatch: Swatch, direction: float, zoom: float) -> Swatch:
    """Scaled, and turned so that `direction` lies along the rows."""
    zoom = float(np.clip(zoom, 0.15, 2))
    swatch = _window(swatch, round(_LARGEST_SWATCH / zoom))
    height, width = swatch.tone.shape
    matrix = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), np.degrees(direction), zoom)
    extent = np.ceil(np.abs(matrix[:, :2]) @ (width, height))
    matrix[:, 2] += (extent - (width, height)) / 2
    size = int(extent[0]), int(extent[1])
    tone = blur(swatch.tone, 0.35 / zoom) if zoom < 0.8 else swatch.tone
    turned = cv2.warpAffine(tone, matrix, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    return Swatch(np.asarray(turned, np.float32), cv2.warpAffine(swatch.usable.astype(np.float32), matrix, size) > 0.5)


def _window(swatch: Swatch, side: int) -> Swatch:
    """The square of at most `side` that holds most of the usable area."""
    share = cv2.blur(swatch.usable.astype(np.float32), (side, side), borderType=cv2.BORDER_CONSTANT)
    middle = np.unravel_index(share.argmax(), share.shape)
    starts = (max(0, min(int(at) - side // 2, extent - side)) for at, extent in zip(middle, share.shape, strict=True))
    window = tuple(slice(start, start + side) for start in starts)
    return Swatch(swatch.tone[window], swatch.usable[window])


def _relief(swatch: Swatch, sigma: float) -> NDArray:
    """Light and shade of the stitches alone, equally strong everywhere."""
    detail = swatch.tone - _local_mean(swatch.tone, swatch.usable, sigma)
    relief = detail / np.sqrt(_local_mean(detail**2, swatch.usable, 2.5 * sigma) + 1e-6)
    return 3 * np.tanh(relief / 3)
