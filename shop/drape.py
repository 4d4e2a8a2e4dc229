"""The light on cloth, apart from its dye and print, and the folds that this light betrays."""

import numpy as np
from numpy.typing import NDArray

from ..imaging.filters import blur, grey, length, steepness
from ..imaging.geometry import Shape, resize, scaled_shape, shrink, stretch
from ..imaging.masks import Region, erode, grow
from ..imaging.types import Mask, Picture
from ..support.libraries import LazyModule

fft = LazyModule("scipy.fft", "scipy")

_PIXELS_PER_MM = 1.3  # too coarse for the weave, fine enough for a crease
_LARGEST = 640
_PRINT_STEP, _PRINT_TINT = 0.075, 0.016  # a fold changes brightness and hue more gently than this per pixel
_PALE_STEP = 0.022
_STRONGEST_FOLDS = 0.14


def find_shade(cloth: Picture, alpha: Mask, pixels_per_mm: float) -> Mask:
    """Log brightness, up to a constant, that `cloth` would have if it were plain.

    As in Retinex, gradients at sharp or coloured edges are dropped and the rest are integrated.
    """
    side = min(max(cloth.shape[:2]) * min(1, _PIXELS_PER_MM / pixels_per_mm), _LARGEST)
    finest = _without_weave(cloth, scaled_shape(cloth.shape, side))
    for coarser in (1, 2, 4):  # a pattern too fine to see between is averaged away
        shape = tuple(max(4, n) for n in scaled_shape(cloth.shape, side / coarser))
        small = resize(finest if coarser == 1 else blur(finest, 0.7 * coarser), shape)
        plain = _plain(small) & erode(resize(alpha, shape) > 0.9, 1)
        if plain.mean() > 0.15 * alpha.mean():
            break
    brightness = np.log(grey(small) + 0.06)
    shade = _integrate(*(_slope(brightness, plain, axis) for axis in (0, 1)))
    # The sheen of dark cloth makes its folds far stronger, as a ratio, than they would be on thread.
    contrast = float((shade - blur(shade, max(shape) / 8)).std())
    return stretch(blur(shade, 0.9) * min(1, _STRONGEST_FOLDS / max(contrast, 1e-6)), cloth.shape)


def fold_height(shade: Mask, light: complex, pixels_per_mm: float) -> Mask:
    """The relief in mm whose slope towards `light` gives `shade`, as far as stiff embroidery follows it."""
    shape = tuple(max(4, n) for n in scaled_shape(shade.shape, min(max(shade.shape), 192)))
    step = shade.shape[1] / shape[1] / pixels_per_mm
    small = stretch(shade, shape)
    padded = np.pad(small, [(0, n) for n in shape], "symmetric")
    down, across = np.meshgrid(*(2 * np.pi * fft.fftfreq(n, step) for n in padded.shape), indexing="ij")
    along, squared = across * light.real + down * light.imag, across**2 + down**2
    response = 1j * along / (along**2 + 0.3 * squared + 0.004) * np.exp(-squared * 2.2**2 / 2)
    height = fft.ifft2(fft.fft2(padded) * response).real[: shape[0], : shape[1]]
    return stretch(3 * height.astype(np.float32), shade.shape)


def _without_weave(cloth: Picture, shape: Shape) -> Picture:
    """Scaling by area alone would turn twill into a moiré."""
    double = shrink(cloth, 2 * max(shape))
    return resize(blur(double, 0.7 * max(double.shape[:2]) / max(shape) - 0.3), shape)


def _plain(cloth: Picture) -> Region:
    logs = np.log(cloth + 0.12)
    brightness = logs.mean(-1, keepdims=True)
    hue = blur(logs - brightness, 0.7)
    # Sobel's filter alone misses a line one pixel wide.
    sharp = np.maximum(steepness(logs) / 3**0.5, length(logs - blur(logs, 0.8)))
    # A pale print is no stronger than a fold, but its edge is a step, which blurring flattens far more.
    fine, coarse = (steepness(blur(logs, sigma)) / 3**0.5 for sigma in (0.6, 3))
    step = (fine > _PALE_STEP) & (fine > 1.8 * coarse) & (fine < 4 * coarse)
    return ~grow((sharp > _PRINT_STEP) | (steepness(hue) > _PRINT_TINT) | grow(step, 1), 1)


def _slope(brightness: Mask, plain: Region, axis: int) -> NDArray:
    """Steps to the next pixel; across the print, those of the plain cloth nearby."""
    steps = np.diff(brightness, axis=axis, append=np.take(brightness, [-1], axis))
    known = plain & np.roll(plain, -1, axis)
    nearby = blur(steps * known, 2.5) / (blur(known, 2.5) + 0.02)
    filled = np.where(known, steps, nearby)
    np.moveaxis(filled, axis, 0)[-1] = 0
    return filled


def _integrate(down: NDArray, across: NDArray) -> Mask:
    """The picture whose steps are nearest to these: Poisson's equation, which the cosine transform solves."""
    divergence = np.diff(down, axis=0, prepend=0) + np.diff(across, axis=1, prepend=0)
    rows, columns = (2 * np.cos(np.pi * np.arange(n) / n) - 2 for n in down.shape)
    eigenvalues = rows[:, None] + columns
    eigenvalues[0, 0] = np.inf
    return fft.idctn(fft.dctn(divergence) / eigenvalues).astype(np.float32)
