"""The dataset format: a Hugging Face image folder in shards.

A shard is a folder with a `metadata.jsonl`, which is written last: a folder without one is unfinished and is not read.
Training shards lie under `train/` and held-out ones under `test/`. Conditions are dark lines on white, as
`edges.edge_map` gives them.
"""

import json
import os
import zlib
from array import array
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..support.errors import SheenError
from ..support.files import atomic_write

METADATA = "metadata.jsonl"
TRAIN, TEST = "train", "test"

_HELD_OUT = ("validation", "valid", "val", "dev", TEST, "testing", "evaluation", "eval")  # Hugging Face's names
_REQUIRED = ("file_name", "conditioning_image", "text")


@dataclass(frozen=True)
class Record:
    """One line of a shard's metadata. Both paths are relative to the shard, with forward slashes."""

    file_name: str
    conditioning_image: str
    text: str
    subject: str = ""
    """The object's name as it stands in `text`, for subject dropout."""
    extra: Mapping[str, Any] = field(default_factory=dict)
    """Further columns. Hugging Face needs the same ones on every line."""


def write_shard(shard: Path, records: Iterable[Record]) -> None:
    """Finish a shard whose pictures are in place."""
    with atomic_write(shard / METADATA) as scratch, scratch.open("w", encoding="utf-8", newline="\n") as file:
        for record in records:
            row = {name: getattr(record, name) for name in (*_REQUIRED, "subject")} | dict(record.extra)
            file.write(json.dumps(row, ensure_ascii=False, allow_nan=False) + "\n")


def is_finished(shard: Path) -> bool:
    return (shard / METADATA).is_file()


def read_shard(shard: Path) -> Iterator[Record]:
    return (_parse(line, shard, number) for number, _, line in _lines(shard))


def find_shards(folder: Path) -> list[Path]:
    """The finished shards at or below `folder`, in the same order on every system."""
    if is_finished(folder):
        return [folder]
    return [shard for below in _subfolders(folder) for shard in find_shards(below)]


def find_splits(root: Path) -> tuple[list[Path], list[Path]]:
    """The training shards and the held-out ones: those under a folder named test, validation or the like."""
    if not root.is_dir():
        raise SheenError(f"There is no folder {root}.")
    shards = find_shards(root)
    if is_finished(root):
        shards += [shard for below in _subfolders(root) if _is_held_out(below, root) for shard in find_shards(below)]
    return [s for s in shards if not _is_held_out(s, root)], [s for s in shards if _is_held_out(s, root)]


class ImageFolder:
    """Any record of many shards by its number. It checks every line once, and keeps 8 bytes for each."""

    def __init__(self, shards: Iterable[Path]) -> None:
        self._shards = list(shards)
        self._starts: list[int] = []
        self._offsets = array("q")
        self.checksum = 0
        """Of all the metadata, whatever its line ends."""
        self.without_subject = 0
        for shard in self._shards:
            self._starts.append(len(self))
            self._index(shard)

    def __len__(self) -> int:
        return len(self._offsets)

    def __getitem__(self, index: int) -> tuple[Path, Record]:
        """The record and the shard that its paths are relative to."""
        offset, shard = self._offsets[index], self._shards[bisect_right(self._starts, index % len(self)) - 1]
        with (shard / METADATA).open("rb") as file:
            file.seek(offset)
            return shard, _parse(file.readline(), shard, None)

    def _index(self, shard: Path) -> None:
        files = _Files(shard)
        for number, offset, line in _lines(shard):
            record = _parse(line, shard, number)
            for name in (record.file_name, record.conditioning_image):
                if name not in files:
                    raise SheenError(f"{_place(shard, number)} names {name}, and there is no such file.")
            self._offsets.append(offset)
            self.checksum = zlib.crc32(line.strip(), self.checksum)
            self.without_subject += not record.subject


class _Files:
    """Which files exist, from one listing a folder: asking for each of a million is slow on a network disk."""

    def __init__(self, shard: Path) -> None:
        self._shard = shard
        self._listings: dict[str, set[str]] = {}

    def __contains__(self, path: str) -> bool:
        folder, _, name = path.rpartition("/")
        if folder not in self._listings:
            self._listings[folder] = set(next(os.walk(self._shard / folder), ("", [], []))[2])
        return name in self._listings[folder] or (self._shard / path).is_file()


def _subfolders(folder: Path) -> list[Path]:
    try:
        with os.scandir(folder) as entries:
            return [folder / name for name in sorted(e.name for e in entries if e.is_dir() and e.name[0] != ".")]
    except FileNotFoundError:
        return []
    except OSError as error:
        raise SheenError(f"Cannot read {folder}: {error.strerror or error}.") from error


def _is_held_out(folder: Path, root: Path) -> bool:
    """The outermost split name decides: a shard under train/ may be named after a mesh called test."""
    names = (part.lower() for part in folder.relative_to(root).parts)
    return next((name for name in names if name in (TRAIN, *_HELD_OUT)), TRAIN) != TRAIN


def _lines(shard: Path) -> Iterator[tuple[int, int, bytes]]:
    """The number, byte offset and content of each line that is not blank."""
    try:
        with (shard / METADATA).open("rb") as file:
            offset = 0
            for number, line in enumerate(file, 1):
                if line.strip():
                    yield number, offset, line
                offset += len(line)
    except OSError as error:
        raise SheenError(f"Cannot read {shard / METADATA}: {error.strerror or error}.") from error


def _place(shard: Path, number: int | None) -> str:
    return f"{shard / METADATA}, line {number}," if number else f"{shard / METADATA} has changed, and a line"


def _parse(line: bytes, shard: Path, number: int | None) -> Record:
    try:
        row = json.loads(line.decode("utf-8-sig"))
    except ValueError as error:
        raise SheenError(f"{_place(shard, number)} is not JSON in UTF-8: {error}.") from error
    for name in _REQUIRED:
        if not isinstance(row, dict) or not isinstance(row.get(name), str):
            raise SheenError(f'{_place(shard, number)} needs a string in "{name}".')
    picture, condition, text = map(row.pop, _REQUIRED)
    return Record(
        picture.replace("\\", "/"), condition.replace("\\", "/"), text, str(row.pop("subject", "") or "").strip(), row
    )
