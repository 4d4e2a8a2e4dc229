"""Machine files, through pystitch."""

import io
import re
import unicodedata
from collections.abc import Iterator
from itertools import chain, groupby, repeat
from pathlib import Path
from typing import Any

import numpy as np

from ...imaging.color_names import read_colours
from ...support.errors import SheenError
from ...support.libraries import LazyModule
from ..shapes import Points
from .charts import load_chart
from .pattern import Block, Pattern
from .threads import Thread, distinct_threads

pystitch = LazyModule("pystitch", "pystitch")

FORMATS = ("dst", "pes", "jef", "exp")
READABLE = (*FORMATS, "pec", "vp3", "xxx", "hus", "sew", "shv", "u01", "tbf", "dsb", "dsz", "pcs")
MAX_BYTES = 3_000_000
MAX_STITCHES = 500_000
MAX_READ_MM = 1500

_OWN_CHARTS = {"pes": "Brother", "jef": "Janome"}
# A move's limit of 12.1 mm holds for each axis; 8.4 mm keeps a diagonal one under it too.
_LONGEST_JUMP = 84
_SAFE_STITCH_MM = 12.0
_STAND_INS = "#2a9d8f #ffc53d #e8453c #1d3557 #f4f1ea #8e5ea2 #f08a3c #6aa84f #3d3d3d"

_Command = tuple[int, int, int]
"""x and y in tenths of a mm, and what the machine does there."""


def safe_name(name: str, longest: int = 60) -> str:
    """Letters, digits, - and _ only: machines read no other, and a header has no room for more than one byte each."""
    letters = unicodedata.normalize("NFKD", name.replace("ß", "ss")).encode("ascii", "ignore").decode()
    safe = re.sub(r"[^A-Za-z0-9-]+", "_", letters)[:longest].strip("_-") or "design"
    return f"{safe}_" if re.fullmatch(r"con|prn|aux|nul|(com|lpt)\d", safe, re.IGNORECASE) else safe  # Windows devices


def encode(pattern: Pattern, file_format: str, name: str) -> bytes:
    """The machine file, in which the thread is trimmed before every jump."""
    threads = [block.thread for block in pattern.blocks]
    shown = distinct_threads(threads, load_chart(_OWN_CHARTS[file_format])) if file_format in _OWN_CHARTS else {}
    native, stream = pystitch.EmbPattern(), io.BytesIO()
    native.metadata("name", safe_name(name, 15))
    for thread in threads:
        native.add_thread(shown.get(thread, thread).hex)
    native.stitches = list(_commands(pattern))
    # pystitch's encoding pass takes as long as the writing, and all that is left for it is to split long stitches.
    too_long = any((np.abs(np.diff(run)) > _SAFE_STITCH_MM).any() for block in pattern.blocks for run in block.runs)
    settings = {"encode": too_long, "trims": True}  # JEF omits trims unless told
    getattr(pystitch, f"write_{file_format}")(native, stream, settings)
    return stream.getvalue()


def _commands(pattern: Pattern) -> Iterator[_Command]:
    position = np.zeros(1, complex)
    for index, block in enumerate(pattern.blocks):
        if index:
            yield from _at(position, pystitch.COLOR_CHANGE)
        for run in block.runs:
            points = (run * 10).round()
            jumps = int(np.ceil(abs(points[0] - position[0]) / _LONGEST_JUMP))
            yield from _at(np.linspace(position[0], points[0], jumps + 1)[1:].round(), pystitch.JUMP)
            yield from _at(points, pystitch.STITCH)
            yield from _at(position := points[-1:], pystitch.TRIM)
    yield from _at(position, pystitch.END)


def _at(points: Points, command: int) -> Iterator[_Command]:
    """Tuples: a list for each stitch would have Python's garbage collector search all of ComfyUI again and again."""
    return zip(points.real.astype(int).tolist(), points.imag.astype(int).tolist(), repeat(command))


def read_machine_file(path: str | Path, colours: str = "") -> Pattern:
    """The stitches of a file. `colours` lists #rrggbb in sewing order, for formats such as DST that hold none."""
    native = _parse(Path(path))
    if not (turns := _turns(native.stitches)):
        raise SheenError(f"{path} holds no stitches. It may be damaged, or not in the format that its name says.")
    numbers = list(dict.fromkeys(number for number, _ in turns))
    threads = _threads(native, colours, numbers)
    pattern = Pattern(tuple(Block(threads[number], runs) for number, runs in turns))
    if max(pattern.size) > MAX_READ_MM or pattern.stitches > MAX_STITCHES:
        raise SheenError(f"{path} is damaged, or has more than {MAX_STITCHES:,} stitches or {MAX_READ_MM} mm a side.")
    return pattern.centred()


def _parse(path: Path) -> Any:
    if path.suffix[1:].lower() not in READABLE:
        raise SheenError(f"{path} is not a machine file. These can be read: {', '.join(READABLE)}.")
    read = pystitch.read
    try:
        native = None if path.stat().st_size > MAX_BYTES else read(str(path))
    except OSError as error:
        raise SheenError(f"Cannot read {path}: {error.strerror or error}.") from error
    except Exception as error:  # the readers fail in many ways on a damaged file
        raise SheenError(f"{path} is damaged, or not in the format that its name says.") from error
    if native is None:
        raise SheenError(f"{path} is larger than {MAX_BYTES // 10**6} MB.")
    return native


def _turns(commands: list[list[int]]) -> list[tuple[int, tuple[Points, ...]]]:
    """Each turn between colour changes or stops: its thread's number and its stretches of stitching."""
    stitch, stop, mask = pystitch.STITCH, pystitch.STOP, pystitch.COMMAND_MASK
    changes = (pystitch.COLOR_CHANGE, pystitch.NEEDLE_SET)
    turns: list[tuple[int, list[list[complex]]]] = [(0, [[]])]
    for x, y, command in commands:
        number, runs = turns[-1]
        if command & mask == stitch:
            runs[-1].append(complex(x, y) / 10)
        elif command & mask in (stop, *changes) and (len(turns) > 1 or runs[0]):
            turns.append((number + (command & mask != stop), [[]]))
        elif runs[-1]:
            runs.append([])
    return [(number, joined) for number, runs in turns if (joined := _without_jumps(runs))]


def _without_jumps(runs: list[list[complex]]) -> tuple[Points, ...]:
    """Jumps are clipped off the cloth, except between lone needle points: formats write a very long stitch that way."""
    joined: list[list[complex]] = []
    for lone, group in groupby(runs, lambda run: len(set(run)) < 2):
        members = list(group)
        joined += [list(chain.from_iterable(members))] if lone else members
    return tuple(np.array(run) for run in joined if len(set(run)) > 1)


def _thread(native: Any) -> Thread:
    rgb = native.get_red(), native.get_green(), native.get_blue()
    brand = _OWN_CHARTS.get(str(native.brand).lower(), native.brand)  # pystitch names Janome's after the format
    return Thread(rgb, *(str(text or "") for text in (native.catalog_number, native.description, brand)))


def _threads(native: Any, colours: str, numbers: list[int]) -> dict[int, Thread]:
    """For each colour block that has stitches: the one given, else the file's own, else a stand-in."""
    if given := [Thread(rgb) for rgb in read_colours(colours)]:
        if len(given) != len(numbers):
            raise SheenError(f"The file has {len(numbers)} colours and {len(given)} are given. List one for each.")
        return dict(zip(numbers, given, strict=True))
    own = [_thread(item) for item in native.threadlist if item is not None]
    threads = own or [Thread(rgb, name="Stand-in colour") for rgb in read_colours(_STAND_INS)]
    return {number: threads[number % len(threads)] for number in numbers}
