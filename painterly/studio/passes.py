"""The light on an object, split by the way it came."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ...imaging.color import from_linear
from ...imaging.filters import blur
from ...imaging.geometry import halved, shrink, stretch
from ...imaging.types import Mask, Picture
from .stage import UP

_EXPOSURE = 0.22


@dataclass(frozen=True)
class Passes:
    """Light is linear, 0 off the object, and 1 where a matte surface faces the lamp."""

    mask: Mask
    normals: NDArray
    direct: NDArray
    bounce: NDArray
    specular: Mapping[float, NDArray]
    """By roughness."""
    shadow: Mask
    """The share of the lamp that is hidden from the floor."""
    contours: Mask
    """Lines inside the outline."""

    def halved(self, roughness: float) -> "Passes":
        """At half the size, and at one roughness."""
        planes = self.mask, self.normals, self.direct, self.bounce, self.specular[roughness], self.shadow, self.contours
        mask, normals, direct, bounce, specular, shadow, contours = map(halved, planes)
        return Passes(mask, normals, direct, bounce, {roughness: specular}, shadow, contours)

    def luminance(self, roughness: float) -> NDArray:
        return self.direct + self.bounce + self.specular[roughness]

    def picture(self, roughness: float) -> Picture:
        """The photorealistic render, on white."""
        open_floor = 1 - self.mask
        floor = open_floor * (1 - self.shade / np.maximum(open_floor, 1e-3)).clip(0) ** 2.2
        return np.dstack([from_linear(_EXPOSURE * self.luminance(roughness) + floor)] * 3).astype(np.float32)

    def highlight(self, roughness: float) -> Mask:
        """Specular light in 0..1, so compressed that a faint sheen counts beside a mirror's glint.

        Glints are widened, as painters widen them: at true size they would be lost among the strokes.
        """
        light = self.specular[roughness]
        light = np.maximum(light, blur(light, len(light) / 170) ** 2 * 1.2 * (roughness < 0.3)) * self.mask
        return light / (light + 0.6)

    def reflection(self, roughness: float) -> Mask:
        """How clearly the object mirrors the floor."""
        facing = self.normals[..., 2].clip(0, 1)
        upwards = self.normals @ UP.astype(np.float32)
        horizon = np.tanh((UP[2] - 2 * facing * upwards) / (0.04 + 4 * roughness**2))
        seen = (0.5 + 0.5 * horizon) * (3 - 4 * upwards).clip(0, 1)  # a real floor ends before it rims the top
        return (seen * (0.6 + 0.4 * (1 - facing) ** 2) * (1 - roughness) ** 2 * self.mask).astype(np.float32)

    @cached_property
    def shade(self) -> Mask:
        """The cast shadow as a painter shows it: darkest by the object, and gone before the frame."""
        side = len(self.mask)
        fade = (np.minimum(np.arange(side), np.arange(side)[::-1]) / (0.1 * side) - 0.15).clip(0, 1)
        near = stretch(2.5 * blur(coarse := shrink(self.mask, 128), len(coarse) / 25), self.mask.shape).clip(0, 1)
        return (self.shadow * (0.35 + 0.35 * near) * np.outer(fade, fade)).astype(np.float32)
