"""Where a design lies in a result that was scaled, padded or trimmed on its way through the sampler."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..support.errors import SheenError
from .design import padding_colour
from .filters import grey
from .geometry import SDXL_MULTIPLE, Shape, centred, describe, pad, padded_shape, resize, same_aspect, scaled_shape
from .types import Picture

_LATENT_PIXEL = 8


@dataclass(frozen=True)
class Placement:
    """Scale to `scaled`, centre on `canvas`, then scale that to `final`."""

    scaled: Shape
    canvas: Shape
    final: Shape

    def apply(self, picture: Picture, fill: ArrayLike) -> Picture:
        placed = resize(picture, self.scaled)
        if self.scaled != self.canvas:
            outer = tuple(map(max, self.scaled, self.canvas))
            placed = pad(placed, outer, fill)[centred(self.canvas, outer)]
        return resize(placed, self.final)


def find_placement(design: Picture, result: Picture) -> Placement:
    """Of the routes that lead from the design's size to the result's, the one that fits the result best."""
    routes = _routes(design.shape[:2], result.shape[:2])
    if not routes:
        raise SheenError(
            f"The image is {describe(result.shape)} and the design is {describe(design.shape)}: their aspect ratios "
            "differ by more than padding explains. Give the design that the image was made from."
        )
    if len(routes) == 1:
        return routes[0]
    plain, fill, seen = grey(design), grey(padding_colour(design)), grey(result)
    return min(routes, key=lambda route: float(np.square(route.apply(plain, fill) - seen).mean()))


def _routes(design: Shape, result: Shape) -> list[Placement]:
    if design == result:
        return [Placement(result, result, result)]
    routes = [Placement(result, result, result)] if same_aspect(design, result) else []
    trimmed = tuple(side - side % _LATENT_PIXEL for side in design)  # as VAE Encode does
    routes += [Placement(design, result, result)] if result == trimmed else []
    for scaled in (design, scaled_shape(design, max(result))):
        if any(padded_shape(scaled, multiple) == result for multiple in (_LATENT_PIXEL, 16, 32, SDXL_MULTIPLE)):
            routes.append(Placement(scaled, result, result))
    usual = scaled_shape(design, 1024)
    if same_aspect(padded_shape(usual), result):  # prepared as usual, then upscaled
        routes.append(Placement(usual, padded_shape(usual), result))
    return list(dict.fromkeys(routes))
