"""Where on a garment the embroidery goes, in mm along its curved surface."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..imaging.types import Mask
from ..support.errors import SheenError
from ..support.settings import check_limits
from .garment import PRODUCTS, Body

_STEEPEST = 0.97  # the sine of the angle beyond which the surface continues straight


@dataclass(frozen=True)
class MockupConfig:
    placement: str = "shirt, left chest"
    width_mm: float = 100.0
    """Of the artwork, along the cloth."""
    right_mm: float = 0.0
    down_mm: float = 0.0
    rotation: float = 0.0
    """Clockwise, in degrees."""
    garment_width_mm: float = 0.0
    """The width of the garment's body; 0 takes the usual one."""
    curve: float = 1.0
    folds: float = 1.0
    thickness_mm: float = 1.0
    light_angle: float = -40.0
    """Where the light comes from, in degrees clockwise from the top."""

    def __post_init__(self) -> None:
        if self.placement not in PRODUCTS:
            raise SheenError(f"There is no placement {self.placement!r}. Give one of: {'; '.join(PRODUCTS)}.")
        check_limits(self, LIMITS)

    @property
    def light(self) -> complex:
        """The direction towards the light, as x + iy with y down."""
        return complex(-1j * np.exp(1j * np.radians(self.light_angle)))


HELP = {
    "placement": "The garment, which gives its usual width, curve and place.",
    "width_mm": "The width of the artwork. Left chest is 90 to 100 mm.",
    "right_mm": "Moves it to the right of the usual place.",
    "down_mm": "Moves it below the usual place.",
    "rotation": "Degrees clockwise.",
    "garment_width_mm": "Without sleeves or peak. 0 is the usual width.",
    "curve": "0 is flat and 1 is this garment's usual curve.",
    "folds": "How much the folds bend and shade it. 0 is a stiff patch.",
    "thickness_mm": "About 1 for flat stitching, 2 for a patch, 3 for puff.",
    "light_angle": "Where the light comes from, clockwise from the top.",
}
LIMITS = {
    "width_mm": (5, 1000),
    "right_mm": (-1000, 1000),
    "down_mm": (-1000, 1000),
    "rotation": (-360, 360),
    "garment_width_mm": (0, 5000),
    "curve": (0, 2),
    "folds": (0, 3),
    "thickness_mm": (0, 5),
    "light_angle": (-180, 180),
}


@dataclass(frozen=True)
class Surface:
    """A cylinder or dome. Points of the photo are x + iy in pixels."""

    centre: complex
    """Of the embroidery."""
    pixels_per_mm: float
    nearest: complex
    """The point that faces the camera."""
    bend: float
    """One over the radius in pixels."""
    dome: bool

    def unrolled(self, points: NDArray) -> NDArray:
        """How far each point is from the centre, in mm along the cloth."""
        return (self._flat(points) - self._flat(np.array(self.centre, np.complex64))) / self.pixels_per_mm

    def _flat(self, points: NDArray) -> NDArray:
        offset = points - self.nearest
        if not self.bend:
            return offset
        x, y = offset.real * self.bend, offset.imag * self.bend
        if self.dome:  # a cap is a cylinder at the band, narrows above it, and is seen from a little above
            x = x / np.sqrt(1 - 0.45 * y.clip(-1, 0) ** 2)
            y = _arc(0.8 * y) / 0.8 + 0.16 * (1 - np.sqrt(1 - x.clip(-_STEEPEST, _STEEPEST) ** 2))
        return (_arc(x) + 1j * y) / self.bend


def place(body: Body | None, config: MockupConfig, area: Mask | None, aspect: float) -> Surface:
    """The product's usual place or, with `area`, the middle of it at the scale that fills it."""
    product = PRODUCTS[config.placement]
    width_mm = config.garment_width_mm or product.width_mm
    if area is None:
        if body is None:
            raise SheenError(
                "The photo does not show one whole garment on a plain backdrop: it may be worn, cropped or among other "
                "things. Paint where the embroidery goes, and give that as area."
            )
        scale = body.width / width_mm
        centre = complex(body.middle + product.right * body.width, body.top + product.down * body.height)
        nearest = complex(body.middle, body.top + 0.7 * body.height)
    else:
        rows, columns = (np.flatnonzero((area > 0.5).any(axis=axis)) for axis in (1, 0))
        scale = float(min(np.ptp(columns) + 1, (np.ptp(rows) + 1) / aspect) / config.width_mm)
        centre = nearest = complex(columns[0] + columns[-1] + 1, rows[0] + rows[-1] + 1) / 2
    centre += complex(config.right_mm, config.down_mm) * scale
    return Surface(centre, scale, nearest, 2 * product.curve * config.curve / (width_mm * scale), product.dome)


def _arc(sine: NDArray) -> NDArray:
    inside = sine.clip(-_STEEPEST, _STEEPEST)
    return np.arcsin(inside) + (sine - inside) / (1 - _STEEPEST**2) ** 0.5
