"""Which shards are still to make. Each finished one records what it was made from."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from ...support.digest import digest
from ...support.errors import SheenError
from ...support.libraries import require
from ..folder import METADATA, TEST, TRAIN, find_splits, is_finished
from .plan import Job

RECIPE = ".recipe"


def unfinished(jobs: Sequence[Job], output: Path, seed: int) -> list[tuple[Job, str]]:
    """With their recipes. Refuses a folder in which old and new work would be mixed up."""
    content, todo = cache(_content), []
    for job in jobs:
        scans = [(m.name, {value: content(path) for value, path in (m.files or {}).items()}) for m in job.media]
        recipe = digest(replace(job.shot, mesh=content(job.model.path)), scans, seed)  # type: ignore[arg-type]
        shard, other_split = output / job.folder, TEST if job.model.split == TRAIN else TRAIN
        if (stray := output / other_split / job.folder.parts[1]).exists():
            raise SheenError(f"{job.model.name} is now for {job.model.split}, but is in {stray}. Delete that folder.")
        if not is_finished(shard):
            todo.append((job, recipe))
        elif not (shard / RECIPE).is_file() or (shard / RECIPE).read_bytes() != recipe.encode():
            raise SheenError(
                f"{shard} was made with other settings, exemplars or another {job.model.name}. "
                "Use the same ones to resume, or choose another output folder."
            )
    return todo


def count_others(jobs: Sequence[Job], output: Path) -> dict[str, int]:
    """The pictures that `output` holds besides those of `jobs`, such as those of a mesh that was since removed."""
    planned, splits = {output / job.folder for job in jobs}, find_splits(output) if output.is_dir() else ([], [])
    return {
        split: sum((shard / METADATA).read_bytes().count(b"\n") for shard in shards if shard not in planned)
        for split, shards in zip((TRAIN, TEST), splits, strict=True)
    }


def _content(path: Path) -> str:
    try:
        return str(require("blake3", "blake3").blake3().update_mmap(path).hexdigest())
    except OSError as error:
        raise SheenError(f"Cannot read {path}: {error.strerror or error}.") from error
