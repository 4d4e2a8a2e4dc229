"""Writing files so that a failure or a kill never leaves half of one."""

import os
import shutil
import tempfile
import time
import uuid
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from .errors import SheenError


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` once the block has filled it."""
    scratch = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            scratch.touch()
            mode = scratch.stat().st_mode
            yield scratch
            if scratch.stat().st_mode != mode:  # some writers put a private file in its place; the umask decides
                scratch.chmod(mode)
            with scratch.open("rb+") as written:
                os.fsync(written.fileno())
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise SheenError(f"Cannot write {path}: {error.strerror or error}.") from error


def stems(folder: Path, name: str, endings: Collection[str], plain_first: bool = False) -> Iterator[str]:
    """Those of name_00001, name_00002… or of name, name_2… that replace no file with any of these endings."""
    taken = {path.name.lower() for path in folder.glob("*")}  # on a machine's USB stick, case does not count
    counters = (f"_{number}" * (number > 1) if plain_first else f"_{number:05}" for number in count(1))
    named = (name + counter for counter in counters)
    return (stem for stem in named if not any(f"{stem}{ending}".lower() in taken for ending in endings))


def is_free(folder: Path, stem: str, endings: Collection[str]) -> bool:
    return not any((folder / f"{stem}{ending}").exists() for ending in endings)


def remove_abandoned(folder: Path) -> None:
    """Delete what killed writes left behind. No write that is under way has been still for an hour."""
    for scratch in folder.glob(f".{'[0-9a-f]' * 32}.partial"):
        with suppress(OSError):
            if time.time() - scratch.stat().st_mtime > 3600:
                scratch.unlink()


def check_writable(folder: Path, needed_bytes: int = 0) -> None:
    """Fail now, not after the long work, if `folder` cannot take `needed_bytes`."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder):
            free = shutil.disk_usage(folder).free
    except OSError as error:
        raise SheenError(f"Cannot write to {folder}: {error.strerror or error}.") from error
    if free < needed_bytes:
        raise SheenError(f"{folder} has {free / 1e6:.0f} MB free and this needs {needed_bytes / 1e6:.0f} MB.")
