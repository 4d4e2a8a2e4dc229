"""Which way the rows of each fill run."""

import numpy as np

from ..shapes import Area, box_sides, shapely, to_points
from ..style import Style
from .paths import split
from .plan import Grain

_TURNS = (0, 90, 60, 120, 30, 150)  # from the first fill's angle, in order of preference
_SLOPES = (0.35, 0.7)  # of curved rows at the ends of a shape


class Directions:
    def __init__(self) -> None:
        self._grains: dict[Area, Grain] = {}
        self._turns: dict[Area, int] = {}

    def choose(self, fill: Area, style: Style) -> Grain:
        """The same each time for one shape, so that the bands of a gradient run on into each other."""
        if fill not in self._grains and style.direction == "form":
            self._grains[fill] = _along_form(fill)
        elif fill not in self._grains:
            turn = 0 if style.direction == "one" else self._least_like_neighbours(fill, style.angle)
            self._grains[fill] = Grain(complex(np.exp(-1j * np.radians(style.angle + turn))))
        return self._grains[fill]

    def _least_like_neighbours(self, fill: Area, angle: float) -> int:
        """So that each fill stands out in the light."""
        others = list(self._turns)
        taken = [self._turns[others[index]] for index in shapely.STRtree(others).query(fill, "dwithin", 1.0)]
        long_side, short_side = box_sides(fill)
        if abs(long_side) > 3 * abs(short_side):  # rows along a slim shape would leave its edges ragged
            taken.append(round(-np.angle(long_side, deg=True) - angle) % 180)
        turn = max(_TURNS, key=lambda turn: min((90 - abs(abs(turn - other) - 90) for other in taken), default=90))
        self._turns[fill] = turn
        return turn


def _along_form(fill: Area) -> Grain:
    """Along the shape's length, bent as its middle line is. Even a straight shape gets an arc, to catch the light."""
    points = split(to_points(shapely.get_exterior_ring(max(shapely.get_parts(fill), key=shapely.area))), 0.5)
    direction = complex(np.exp(0.5j * np.angle(np.square(points - points.mean()).sum())))
    places = points / direction
    middle, reach = (places.real.max() + places.real.min()) / 2, max(np.ptp(places.real) / 2, 0.1)
    squares = np.square((places.real - middle) / reach)
    slope = 2 * np.cov(squares, places.imag)[0, 1] / (squares.var() + 1e-9) / reach
    return Grain(direction, float(np.copysign(np.clip(abs(slope), *_SLOPES), slope)) / 2 / reach, middle)
