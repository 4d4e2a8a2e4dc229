"""What a dataset will hold. The same jobs are counted and carried out."""

import re
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, product
from pathlib import Path, PurePosixPath

import numpy as np

from ...support.errors import SheenError
from ..folder import TEST, TRAIN
from ..instant import HELP as PAINT_HELP
from ..instant import check_stage
from ..media.library import Medium, visible_files
from ..media.tint import colors_of
from ..settings import SIZE
from ..studio.renderer import SAMPLES, Shot
from ..studio.stage import FIRST_TURN, REFERENCE_LIGHT, ROUGHNESS
from ..studio.tracer.meshes import FORMATS

MOST = {"views": 72, "lights": 72, "samples": 1024}
HELP = {
    "size": "The side of each picture, in pixels.",
    "views": "Views of each training mesh.",
    "lights": "Positions of the lamp for each view.",
    "test_meshes": "Holds out the last few meshes for evaluation, besides those in a folder named test.",
    "up": PAINT_HELP["up"],
    "samples": "Light paths for each pixel.",
    "seed": PAINT_HELP["seed"],
    "shard": "This process's part of the work: 2/8 is the second of eight.",
}

_LAST_LIGHT = -70


@dataclass(frozen=True)
class DatasetConfig:
    size: int = SIZE
    views: int = 3
    lights: int = 4
    test_meshes: int = 0
    up: str = "y"
    samples: int = SAMPLES
    seed: int = 0
    shard: str = "1/1"

    def __post_init__(self) -> None:
        check_stage(self.size, self.up)
        for name, most in MOST.items():
            if not 1 <= getattr(self, name) <= most:
                raise SheenError(f"The number of {name} is {getattr(self, name)}. Give one from 1 to {most}.")
        if not 1 <= self.part[0] <= self.part[1]:
            raise SheenError(f"The shard is {self.shard!r}. Write it like 2/8, for the second of eight parts.")

    @property
    def part(self) -> tuple[int, int]:
        numbers = re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", self.shard)
        return (int(numbers[1]), int(numbers[2])) if numbers else (0, 0)


@dataclass(frozen=True)
class Model:
    path: Path
    name: str
    """Its path inside the mesh folder."""
    split: str = TRAIN

    @property
    def subject(self) -> str:
        """`tea_pot-02.obj` and `TeaPot.obj` are both a tea pot."""
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", PurePosixPath(self.name).stem)
        return " ".join(word for word in re.findall(r"[^\W_]+", spaced.lower()) if not word.isdigit()) or "object"


@dataclass(frozen=True)
class Job:
    """One shard: one render, in all the media of one artist."""

    model: Model
    view: int
    light: int
    shot: Shot
    media: tuple[Medium, ...]

    @property
    def folder(self) -> Path:
        leaf = f"v{self.view}-l{self.light}-{file_label(self.media[0].artist)}"
        return Path(self.model.split, file_label(PurePosixPath(self.model.name).name), leaf)

    def paintings(self) -> Iterator[tuple[Medium, float, tuple[str, ...]]]:
        return ((medium, value, colors_of(medium.name)) for medium, value in product(self.media, ROUGHNESS))

    @property
    def pictures(self) -> int:
        return sum(len(colors) for *_, colors in self.paintings())


def file_label(name: str) -> str:
    """Safe on any system, and without the separators around which Hugging Face looks for a split's name."""
    return "".join(re.findall(r"[A-Za-z0-9]+", name.title()))[:40] + f"X{zlib.crc32(name.encode(errors='replace')):08X}"


def find_models(folder: Path, test_meshes: int = 0, leave_out: str = "") -> list[Model]:
    """`leave_out` lists file names, with commas between them."""
    found, skipped = visible_files(folder, FORMATS), {name.strip() for name in leave_out.split(",")} - {""}
    paths = {path: path.relative_to(folder) for path in found if path.name not in skipped}
    if skipped - {path.name for path in found} or not paths:
        listed = ", ".join(path.name for path in found[:50])
        raise SheenError(f"leave_out must name some of these meshes, and not all: {listed}.")
    names = Counter(path.name for path in paths)
    if repeated := next((path for path in paths if names[path.name] > 1), None):
        raise SheenError(f"{folder} has several meshes named {repeated.name}. The name is the subject of the captions.")
    free = [path for path, name in paths.items() if TEST not in name.as_posix().lower().split("/")]
    if test_meshes and not 0 < test_meshes < len(free):
        raise SheenError(f"Cannot hold out {test_meshes} of {len(free)} training meshes.")
    training = set(free[: len(free) - test_meshes])
    return [Model(path, name.as_posix(), TRAIN if path in training else TEST) for path, name in paths.items()]


def plan_jobs(models: Sequence[Model], media: Sequence[Medium], config: DatasetConfig) -> list[Job]:
    """This process's jobs. Those that share a render stay together. Held-out meshes have one view."""
    artists = [tuple(group) for _, group in groupby(sorted(media, key=lambda m: m.artist), lambda m: m.artist)]
    angles = np.linspace(REFERENCE_LIGHT, _LAST_LIGHT, config.lights).tolist()
    renders = [
        (model, view, light)
        for model in models
        for view, light in product(range(config.views if model.split == TRAIN else 1), range(config.lights))
    ]
    jobs: list[Job] = []
    for model, view, light in renders[config.part[0] - 1 :: config.part[1]]:
        turn = FIRST_TURN + 360 * view / config.views
        shot = Shot(model.path, config.size, turn, angles[light], config.up, config.samples)
        jobs += (Job(model, view, light, shot, own) for own in artists)
    return jobs


def count_pictures(jobs: Sequence[Job]) -> dict[str, int]:
    return {split: sum(job.pictures for job in jobs if job.model.split == split) for split in (TRAIN, TEST)}
