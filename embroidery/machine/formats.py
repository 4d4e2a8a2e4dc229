"""Writing machine files, through pystitch."""

import io
import re
import struct
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import repeat

import numpy as np

from ...support.errors import SheenError
from ..shapes import Points
from .charts import load_chart
from .integrity import pystitch
from .pattern import Pattern
from .reading import Loaded
from .threads import distinct_threads

FORMATS = ("dst", "pes", "jef", "exp", "vp3")

_OWN_CHARTS = {"pes": "Brother", "jef": "Janome"}
_MOST_PES_BLOCKS = 255
# In tenths of a mm. DST's limit of 121 holds for each axis, and 84 keeps a diagonal move under it too.
_LONGEST_JUMP, _LONGEST_PES_JUMP, _LONGEST_STITCH = 84, 2000, 120
_JEF_HOOPS = {(50, 50): 1, (110, 110): 0, (126, 110): 3, (140, 200): 2, (200, 200): 4}
_DST_HEADER, _DST_TRIM = 512, 3

_Command = tuple[int, int, int]
"""x and y in tenths of a mm, and what the machine does there."""


def encode(pattern: Pattern, file_format: str, name: str) -> bytes:
    """A loaded file keeps its commands. In any other, the thread is trimmed before every jump."""
    if file_format == "pes" and len(pattern.blocks) > _MOST_PES_BLOCKS:
        raise SheenError(
            f"PES holds {_MOST_PES_BLOCKS} colour blocks, and this has {len(pattern.blocks)}. Leave it out."
        )
    threads = pattern.threads if isinstance(pattern, Loaded) else [block.thread for block in pattern.blocks]
    shown = distinct_threads(threads, load_chart(_OWN_CHARTS[file_format])) if file_format in _OWN_CHARTS else {}
    native, stream = pystitch.EmbPattern(), io.BytesIO()
    native.metadata("name", _label(name))
    for thread in (shown.get(thread, thread) for thread in threads):
        native.add_thread({"hex": thread.hex, "catalog": thread.code, "name": thread.name, "brand": thread.brand})
    reach = _LONGEST_PES_JUMP if file_format == "pes" else _LONGEST_JUMP  # a PES trims at each jump
    native.stitches = list((_kept if isinstance(pattern, Loaded) else _planned)(pattern, file_format, reach))
    if isinstance(pattern, Loaded):  # the PES writer edits stops in place
        native.stitches = list(map(list, native.stitches))
    # pystitch's encoding pass takes as long as the writing, and would drop commands. JEF omits trims unless told.
    getattr(pystitch, f"write_{file_format}")(native, stream, {"encode": False, "trims": True})
    return _with_true_header(stream.getvalue(), file_format, pattern)


def shortcomings(pattern: Pattern, formats: Sequence[str]) -> list[str]:
    """What these formats cannot hold of the pattern, in words."""
    found = {"jef": ["JEF has no hoop code for this size, so a machine may not list it."] * (not _jef_hoops(pattern))}
    if isinstance(pattern, Loaded):
        loose = [jumps for jumps, is_trimmed in pattern.moves if jumps and not is_trimmed]
        counts = {
            "sequins are plain moves": (pattern.count(pystitch.SEQUIN_EJECT), ("pes", "jef", "exp", "vp3")),
            "stops are lost": (pattern.count(pystitch.STOP), ("vp3",)),
            "untrimmed jumps are trimmed": (len(loose), ("pes",)),
            "untrimmed jumps are stitches": (len(loose), ("vp3",)),
            "long jumps count as trims": (sum(jumps >= _DST_TRIM for jumps in loose), ("dst",)),
        }
        for words, (count, kinds) in counts.items():
            for kind in kinds if count else ():
                found.setdefault(kind, []).append(f"In {kind.upper()}, its {words} ({count:,}).")
    return [words for kind in formats for words in found.get(kind, [])]


def _label(name: str) -> str:
    """A header has room for 15 letters of one byte."""
    letters = unicodedata.normalize("NFKD", name.replace("ß", "ss")).encode("ascii", "ignore").decode()
    return re.sub(r"[^A-Za-z0-9-]+", "_", letters)[:15].strip("_-") or "design"


def _planned(pattern: Pattern, file_format: str, reach: int) -> Iterator[_Command]:
    position = 0j
    for index, block in enumerate(pattern.blocks):
        if index:
            yield from _at(np.array([position]), pystitch.COLOR_CHANGE)
        for run in block.runs:
            points = (run * 10).round()
            yield from _at(_way(position, points[0], reach), pystitch.JUMP)
            yield from _stitches(points, file_format)
            yield from _at(points[-1:], pystitch.TRIM)
            position = points[-1]
    yield from _at(np.array([position]), pystitch.END)


def _kept(pattern: Pattern, file_format: str, reach: int) -> Iterator[_Command]:
    """The file's own commands, with moves that the format can make."""
    assert isinstance(pattern, Loaded)
    points, codes, position = pattern.commands[:, :2] @ np.array([1, 1j]), pattern.commands[:, 2], 0j
    sequins = (pystitch.SEQUIN_EJECT, pystitch.SEQUIN_MODE) if file_format == "dst" else ()
    for own in np.split(np.arange(len(codes)), np.flatnonzero(np.diff(codes)) + 1):
        if (code := int(codes[own[0]])) == pystitch.STITCH:
            is_near = abs(points[own[0]] - position) <= _LONGEST_STITCH
            yield from _at(_way(position, position if is_near else points[own[0]], reach), pystitch.JUMP)
            yield from _stitches(points[own], file_format)
            position = points[own[-1]]
        elif code in (pystitch.TRIM, pystitch.STOP, pystitch.COLOR_CHANGE):
            yield from _at(np.full(len(own), position), code)
        elif code in sequins:
            yield from _at(points[own], code)
            position = points[own[-1]]
        elif code in (pystitch.JUMP, pystitch.SEQUIN_EJECT):
            for point in points[own[-1:] if file_format == "pes" else own]:
                yield from _at(_way(position, point, max(reach, _LONGEST_STITCH)), pystitch.JUMP)
                position = point
    yield from _at(np.array([position]), pystitch.END)


def _stitches(points: Points, file_format: str) -> Iterator[_Command]:
    """A stitch too long for the format is made as jumps up to its last stretch."""
    steps = np.diff(points).view(float).reshape(-1, 2)
    longest, start = _LONGEST_PES_JUMP if file_format in ("pes", "vp3") else _LONGEST_STITCH, 0
    for index in np.flatnonzero(np.abs(steps).max(axis=1) > longest).tolist():
        yield from _at(points[start : (start := index + 1)], pystitch.STITCH)
        yield from _at(_way(points[index], points[start], _LONGEST_STITCH)[:-1], pystitch.JUMP)
    yield from _at(points[start:], pystitch.STITCH)


def _way(start: complex, end: complex, reach: int) -> Points:
    return np.linspace(start, end, int(np.ceil(abs(end - start) / reach)) + 1, dtype=np.complex128)[1:].round()


def _at(points: Points, command: int) -> Iterator[_Command]:
    """Tuples: a list for each stitch would have Python's garbage collector search all of ComfyUI again and again."""
    return zip(points.real.astype(int).tolist(), points.imag.astype(int).tolist(), repeat(command))


def _with_true_header(content: bytes, file_format: str, pattern: Pattern) -> bytes:
    """pystitch counts a DST trim as one record, and gives a JEF that fills its hoop a smaller hoop's code."""
    if file_format == "dst":
        return re.sub(rb"ST: *\d+", b"ST:%7d" % ((len(content) - _DST_HEADER) // 3), content, count=1)
    if file_format == "jef":
        return content[:32] + struct.pack("<I", [*_jef_hoops(pattern), _JEF_HOOPS[200, 200]][0]) + content[36:]
    return content


def _jef_hoops(pattern: Pattern) -> list[int]:
    return [code for field, code in _JEF_HOOPS.items() if np.less_equal(pattern.size, field).all()]
