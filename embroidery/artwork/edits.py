"""A user's word on single colours: `red: thread=225 stitch=satin; #1d3557: angle=30 order=1`."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from ...imaging.color_names import parse_colour, read_colour
from ...support.errors import SheenError
from ...support.settings import check_choices
from ..machine.hoops import AUTO
from ..machine.threads import Thread, colour_gaps, to_hex

STITCHES = (AUTO, "fill", "satin", "run")
EXAMPLE = "red: thread=225 stitch=satin; #1d3557: angle=30 order=1"

_SAME_CODE, _SAME_NAME = 10.0, 20.0  # in CIEDE2000
_SETTINGS: dict[str, Callable[[str], Any]] = {"thread": str, "stitch": str.lower, "angle": float, "order": int}
_LONGEST = 4000


@dataclass(frozen=True)
class Edit:
    thread: str = ""
    """A code or name in the chart."""
    stitch: str = AUTO
    angle: float | None = None
    order: int | None = None
    """From 1."""

    def __post_init__(self) -> None:
        check_choices(self, {"stitch": STITCHES})
        if not 0 <= (self.angle or 0) <= 180 or (self.order is not None and self.order < 1):
            raise SheenError("In an edit, the angle is 0 to 180 and the order counts from 1.")

    def spool(self, chart: Sequence[Thread]) -> Thread | None:
        if not self.thread:
            return None
        for names in ([thread.code for thread in chart], [thread.name for thread in chart]):
            keys = [name.casefold().lstrip("0") for name in names]
            if (wanted := self.thread.casefold().lstrip("0")) in keys:
                return chart[keys.index(wanted)]
        raise SheenError(f"The chart has no thread {self.thread!r}, or it is not in stock. Give its code or name.")


def read_edits(text: str) -> list[tuple[str, Edit]]:
    """Each colour as typed, with its edit."""
    if len(text) > _LONGEST:
        raise SheenError(f"The edits have more than {_LONGEST:,} characters.")
    edits = []
    for entry in filter(None, map(str.strip, re.split(r"[;\n]", text))):
        colour, *words = (word.strip(" ,:\t") for word in re.split(r"\b(\w+)\s*=", entry))
        try:
            settings = {
                key.lower(): _SETTINGS[key.lower()](value) for key, value in zip(words[::2], words[1::2], strict=True)
            }
        except (KeyError, ValueError):
            settings = {}
        if not settings:
            raise SheenError(f"Cannot read the edit {entry[:60]!r}. Write it as in: {EXAMPLE}")
        read_colour(colour)
        edits.append((colour, Edit(**settings)))
    return edits


def meant(word: str, colours: NDArray, setting: str) -> int:
    """Which of a design's 8-bit colours a word stands for. A name means its red, whichever red that is."""
    gaps = colour_gaps([read_colour(word)], colours)[0]
    if gaps.min() > (_SAME_CODE if parse_colour(word) else _SAME_NAME):
        own = " ".join(to_hex(colour) for colour in colours.tolist())
        raise SheenError(f"Nothing that is sewn has the colour {word}. In {setting}, give one of {own}.")
    return int(gaps.argmin())
