"""The files of one job: they share a name, appear together or not at all, and replace nothing."""

import re
import shutil
import unicodedata
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from .errors import SheenError
from .files import check_writable, is_free, stems

_LONGEST_NAME = 60


def safe_name(name: str) -> str:
    """Letters of any script, digits, - and _ only."""
    kept = (letter if unicodedata.category(letter)[0] in "LMN" or letter == "-" else "_" for letter in name[:500])
    safe = re.sub("_+", "_", unicodedata.normalize("NFC", "".join(kept)))[:_LONGEST_NAME].strip("_-") or "design"
    return f"{safe}_" if re.fullmatch(r"con|prn|aux|nul|(com|lpt)\d", safe, re.IGNORECASE) else safe  # Windows devices


@dataclass
class Job:
    stem: Path
    """In a hidden folder. Write each file at this path plus its ending."""
    paths: list[Path] = field(default_factory=list)
    """Where the files are once the job is done, in the order of their endings."""

    def write(self, files: dict[str, bytes]) -> None:
        for ending, content in files.items():
            Path(f"{self.stem}{ending}").write_bytes(content)


@contextmanager
def new_job(
    folder: Path, name: str, endings: Collection[str], plain_first: bool = False, joining: str = ""
) -> Iterator[Job]:
    """A job under the first numbered name that is free for all `endings`, or under the one that it is `joining`."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        candidates = [joining] if joining else stems(folder, name, endings, plain_first)
        if not (
            job := next(filter(None, (_claim(folder, stem, () if joining else endings) for stem in candidates)), None)
        ):
            raise SheenError(f"Another run is writing {folder / joining}.")
        try:
            yield job
            _publish(job, folder, list(endings))
        finally:
            shutil.rmtree(job.stem.parent, ignore_errors=True)
    except OSError as error:
        raise SheenError(f"Cannot write to {folder}: {error.strerror or error}.") from error


def empty_folder(folder: Path) -> Path:
    """The folder if it is empty, or else a new one within it: run_2, run_3 and so on."""
    check_writable(folder)
    if not any(folder.iterdir()):
        return folder
    for number in count(2):
        with suppress(FileExistsError):
            (folder := folder / f"run_{number}").mkdir()
            break
        folder = folder.parent
    return folder


def _claim(folder: Path, stem: str, endings: Collection[str]) -> Job | None:
    """Making the hidden folder is the claim, which only one of two runs at once can win."""
    try:
        (scratch := folder / f".{stem.lower()}.partial").mkdir()
    except FileExistsError:
        return None
    if is_free(folder, stem, endings):  # a run may have finished since the folder was listed
        return Job(scratch / stem)
    scratch.rmdir()
    return None


def _publish(job: Job, folder: Path, endings: list[str]) -> None:
    order = {f"{job.stem.name}{ending}": place for place, ending in enumerate(endings)}
    try:
        for file in sorted(job.stem.parent.iterdir(), key=lambda file: order[file.name]):
            if (folder / file.name).exists():
                raise SheenError(f"{folder / file.name} is there already.")
            job.paths.append(file.rename(folder / file.name))
    except BaseException:
        for path in job.paths:
            path.unlink()
        raise
