"""Sizes, and the hoops that hold them."""

import math
import re

from ...support.errors import SheenError

MIN_WIDTH_MM = 5.0
MAX_SIDE_MM = 500.0
DEFAULT_WIDTH_MM = 100.0
AUTO = "auto"
HOOPS = {(4, 4): (100, 100), (5, 7): (130, 180), (8, 8): (200, 200), (6, 10): (160, 260), (8, 12): (200, 300)}
"""The inches that a hoop is sold as, and the millimetres that it really sews."""


def check_size(width: float, height: float) -> None:
    if not (width >= MIN_WIDTH_MM and max(width, height) <= MAX_SIDE_MM):
        raise SheenError(
            f"The design would be {width:g} × {height:.0f} mm. "
            f"Give a width of at least {MIN_WIDTH_MM:g} mm that keeps both sides within {MAX_SIDE_MM:g} mm."
        )


def choose_hoop(hoop: str, width: float, height: float, border: complex = 0) -> str:
    """The hoop's size in words: for `auto` the smallest usual one, if any. A named hoop must hold the design.

    A `border` adds to the width and the height, and stays as wide when the design shrinks.
    """

    width, height = max(width, 1e-6), max(height, 1e-6)  # a machine file may be one line

    def room(field: tuple[float, ...]) -> float:
        return _largest_width((field[0] - border.real, field[1] - border.imag), height / width)

    if (field := parse_hoop(hoop)) is None:
        fitting = [size for size in HOOPS.values() if room(size) >= width]
        return "{:g} × {:g} mm".format(*min(fitting, key=math.prod)) if fitting else ""
    if room(field) < width:
        raise SheenError(
            f"The design is {width + border.real:.1f} × {height + border.imag:.1f} mm "
            f"and the {hoop} hoop sews {field[0]:g} × {field[1]:g} mm. "
            f"A width of {math.floor(room(field) * 10) / 10:g} mm fits."
            + (room(field[::-1]) >= width)
            * f" It also fits sideways: give the hoop as {field[1]:g}x{field[0]:g} and turn it on the machine."
        )
    return "{:g} × {:g} mm".format(*field)


def parse_hoop(hoop: str) -> tuple[float, float] | None:
    """Width and height in mm from `130x180` or a name in inches such as `5x7`; None for `auto`."""
    if hoop.strip().lower() in (AUTO, ""):
        return None
    found = re.fullmatch(r'(\d{1,4})(?:mm|in|")?[x×*](\d{1,4})(?:mm|in|")?', "".join(hoop.lower().split()))
    size = (int(found[1]), int(found[2])) if found else (0, 0)
    named = HOOPS | {inches[::-1]: field[::-1] for inches, field in HOOPS.items()}
    if size not in named and min(size) < 20:
        names = ", ".join(f"{width}x{height}" for width, height in HOOPS)
        raise SheenError(f"The hoop is {hoop!r}. Give {AUTO}, its field in mm such as 130x180, or one of {names}.")
    return named.get(size, size)


def largest_width(hoop: str, aspect: float) -> float:
    return _largest_width(parse_hoop(hoop) or (math.inf, math.inf), aspect)


def describe_size(width: float, height: float) -> str:
    return f"{width:.1f} × {height:.1f} mm ({width / 25.4:.2f} × {height / 25.4:.2f} in)"


def _largest_width(field: tuple[float, ...], aspect: float) -> float:
    return min(field[0], field[1] / aspect) + 1e-9
