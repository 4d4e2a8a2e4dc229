"""Another program's machine file as a pattern."""

from dataclasses import dataclass
from itertools import chain, groupby
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...imaging.color_names import read_colours
from ...support.errors import SheenError
from ..shapes import Points
from .integrity import DamagedError, pystitch, read_whole
from .pattern import Block, Pattern
from .threads import Thread

READABLE = ("dst", "pes", "jef", "exp", "vp3", "pec", "hus", "sew", "shv", "u01", "tbf", "dsb", "dsz", "pcs")
MISREAD = ("xxx",)
"""pystitch gets the size or the colours of half the known files wrong, and they have nothing to check that by."""
MAX_BYTES = 3_000_000
MAX_STITCHES = 500_000
MAX_READ_MM = 1500

_STAND_INS = "#2a9d8f #ffc53d #e8453c #1d3557 #f4f1ea #8e5ea2 #f08a3c #6aa84f #3d3d3d"


@dataclass(frozen=True, eq=False, kw_only=True)
class Loaded(Pattern):
    """It keeps what blocks cannot say: stops, sequins and which jumps are trimmed."""

    commands: NDArray
    """Rows of x and y in tenths of a mm, and pystitch's code for what the machine does there."""
    threads: tuple[Thread, ...]
    """One for each stretch between colour changes."""

    def count(self, command: int) -> int:
        return int(np.count_nonzero(self.commands[:, 2] == command))

    @property
    def moves(self) -> list[tuple[int, bool]]:
        """For each way from one stitch to the next of a colour that is no stitch: its jumps, and whether it trims."""
        codes = self.commands[:, 2]
        sewn = np.flatnonzero(np.isin(codes, (pystitch.STITCH, pystitch.SEQUIN_EJECT)))
        ways = [codes[sewn[gap] : sewn[gap + 1]].tolist() for gap in np.flatnonzero(np.diff(sewn) > 1)]
        return [(way.count(pystitch.JUMP), pystitch.TRIM in way) for way in ways if pystitch.COLOR_CHANGE not in way]

    @property
    def trims(self) -> int:
        return sum(is_trimmed for _, is_trimmed in self.moves)


def read_machine_file(path: str | Path, colours: str = "") -> Loaded:
    """The stitches of a file. `colours` lists #rrggbb in sewing order, for formats such as DST that hold none."""
    native = _parse(Path(path))
    commands = np.array(native.stitches, float).reshape(-1, 3).round().astype(np.int64)
    codes = commands[:, 2] = commands[:, 2] & pystitch.COMMAND_MASK
    changes = np.isin(codes, (pystitch.COLOR_CHANGE, pystitch.NEEDLE_SET)) & ((codes == pystitch.STITCH).cumsum() > 0)
    if not (turns := _turns(commands, changes)):
        raise SheenError(f"{path} holds no stitches. It may be damaged, or not in the format that its name says.")
    numbers = list(dict.fromkeys(number for number, _ in turns))
    if 2 * len(numbers) < changes.sum():
        raise SheenError(f"{path} is damaged: most of its colours have no stitches.")
    threads, note = _threads(native, colours, numbers)
    pattern = Pattern(tuple(Block(threads[number], runs) for number, runs in turns))
    if max(pattern.size) > MAX_READ_MM or pattern.stitches > MAX_STITCHES:
        raise SheenError(f"{path} is damaged, or has more than {MAX_STITCHES:,} stitches or {MAX_READ_MM} mm a side.")
    # A change to a colour without stitches is a stop. Before the first stitch and after the last it is nothing.
    sewn = (codes == pystitch.STITCH).cumsum()
    is_kept = ~np.isin(codes, (pystitch.COLOR_CHANGE, pystitch.NEEDLE_SET)) | (changes & (sewn < sewn[-1]))
    is_new = np.isin(changes.cumsum(), numbers[1:])
    commands[changes, 2] = np.where(is_new, pystitch.COLOR_CHANGE, pystitch.STOP)[changes]
    commands[:, :2] -= round(10 * pattern.centre.real), round(10 * pattern.centre.imag)
    return Loaded(pattern.centred().blocks, note=note, commands=commands[is_kept], threads=tuple(threads.values()))


def _parse(path: Path) -> Any:
    if (kind := path.suffix[1:].lower()) not in READABLE:
        raise SheenError(f"{path} is not a machine file that can be read. These can: {', '.join(READABLE)}.")
    try:
        if path.stat().st_size > MAX_BYTES:
            raise SheenError(f"{path} is larger than {MAX_BYTES // 10**6} MB.")
        return read_whole(path.read_bytes(), kind)
    except SheenError:
        raise
    except OSError as error:
        raise SheenError(f"Cannot read {path}: {error.strerror or error}.") from error
    except Exception as error:  # the readers fail in many ways on a damaged file
        cause = f": {error}" * isinstance(error, DamagedError)
        raise SheenError(f"{path} is damaged, or not in the format that its name says{cause}.") from error


def _turns(commands: NDArray, changes: NDArray) -> list[tuple[int, tuple[Points, ...]]]:
    """Each turn between colour changes or stops: its thread's number and its stretches of stitching."""
    points, codes = commands[:, :2] @ np.array([0.1, 0.1j]), commands[:, 2]
    numbers, turns, sewn = changes.cumsum(), (changes | (codes == pystitch.STOP)).cumsum(), codes == pystitch.STITCH
    runs = np.split(np.flatnonzero(sewn), np.flatnonzero(np.diff(np.flatnonzero(sewn)) > 1) + 1) if sewn.any() else []
    grouped = (list(group) for _, group in groupby(runs, lambda run: turns[run[0]]))
    found = ((int(numbers[own[0][0]]), _without_jumps([points[run].tolist() for run in own])) for own in grouped)
    return [(number, runs) for number, runs in found if runs]


def _without_jumps(runs: list[list[complex]]) -> tuple[Points, ...]:
    """Jumps are clipped off the cloth, except between lone needle points: formats write a very long stitch that way."""
    joined: list[list[complex]] = []
    for lone, group in groupby(runs, lambda run: len(set(run)) < 2):
        members = list(group)
        joined += [list(chain.from_iterable(members))] if lone else members
    return tuple(np.array(run) for run in joined if len(set(run)) > 1)


def _thread(native: Any) -> Thread:
    rgb = native.get_red(), native.get_green(), native.get_blue()
    brand = "Janome" if native.brand == "Jef" else native.brand  # pystitch names it after the format
    return Thread(rgb, *(str(text or "") for text in (native.catalog_number, native.description, brand)))


def _threads(native: Any, colours: str, numbers: list[int]) -> tuple[dict[int, Thread], str]:
    """For each colour block that has stitches: the one given, else the file's own, else a stand-in. And a note."""
    own = [_thread(item) for item in native.threadlist if item is not None]
    if given := [Thread(rgb) for rgb in read_colours(colours)]:
        if len(given) != len(numbers):
            raise SheenError(f"The file has {len(numbers)} colours and {len(given)} are given. List one for each.")
        note = "The typed colours replace the file's own threads. Clear them to keep those." * bool(own)
        return dict(zip(numbers, given, strict=True)), note
    threads = own or [Thread(rgb, name="Stand-in colour") for rgb in read_colours(_STAND_INS)]
    return {number: threads[number % len(threads)] for number in numbers}, ""
