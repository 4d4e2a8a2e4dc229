"""Renders, paints and writes shards, one at a time."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from ...imaging.types import Mask
from ...support.errors import SheenError
from ...support.files import check_writable
from ...support.progress import Progress
from ..folder import TEST, TRAIN, Record, write_shard
from ..gloss import Gloss, label_series
from ..media.exemplar import Exemplar
from ..media.library import SYNTHETIC_MEDIA, Medium, find_media
from ..media.stylize import paint_tone
from ..prompts import caption
from ..studio.passes import Passes
from ..studio.renderer import Renderer, Shot, start_renderer
from ..studio.stage import ROUGHNESS
from .pictures import edge_file, tinted_files
from .plan import DatasetConfig, Job, count_pictures, file_label, find_models, plan_jobs
from .resume import RECIPE, count_others, unfinished

_BLOCK = 4096  # a file takes whole blocks of the disk


@dataclass(frozen=True)
class Estimate:
    train_pictures: int
    test_pictures: int
    shards: int
    shards_to_make: int
    megabytes: float = 0
    seconds: float = 0
    earlier_pictures: int = 0
    """Of the pictures counted, those in the folder that this run would not make."""

    def __str__(self) -> str:
        time_needed = f"{self.seconds / 3600:.1f} h" if self.seconds > 5400 else f"{self.seconds / 60:.1f} min"
        disk = f"{self.megabytes / 1000:.1f} GB" if self.megabytes > 2000 else f"{self.megabytes:.0f} MB"
        earlier = f", of which {self.earlier_pictures:,} are from other runs into this folder"
        return (
            f"{self.train_pictures:,} training and {self.test_pictures:,} evaluation pictures"
            f"{earlier if self.earlier_pictures else ''}. "
            f"Shards to make: {self.shards_to_make:,} of {self.shards:,}, about {disk} and {time_needed}."
        )


def make_dataset(
    meshes: Path,
    output: Path,
    config: DatasetConfig,
    exemplars: Path | None = None,
    *,
    announce: Callable[[Estimate], None] = lambda estimate: None,
    progress: Progress | None = None,
    plan_only: bool = False,
    leave_out: str = "",
) -> Estimate:
    """Checks every input, announces the cost, and makes the shards that `output` lacks."""
    models, progress = find_models(meshes, config.test_meshes, leave_out), progress or Progress()
    jobs = plan_jobs(models, find_media(exemplars) if exemplars else SYNTHETIC_MEDIA, config)
    todo = unfinished(jobs, output, config.seed)
    if todo and not plan_only:
        check_writable(output)
    with start_renderer() as renderer:
        factory, pending = _Factory(renderer, config, progress), [job for job, _ in todo]
        factory.check(pending)
        planned, earlier = count_pictures(jobs), count_others(jobs, output)
        train, test = (planned[split] + earlier[split] for split in (TRAIN, TEST))
        estimate = Estimate(train, test, len(jobs), len(todo), *factory.cost(pending), sum(earlier.values()))
        announce(estimate)
        if todo and not plan_only:
            check_writable(output, round(estimate.megabytes * 1e6))
            progress.expect("paintings", sum(len(job.media) for job in pending) * len(ROUGHNESS))
            for job, recipe in todo:
                factory.make(job, output / job.folder, recipe)
    return estimate


class _Factory:
    def __init__(self, renderer: Renderer, config: DatasetConfig, progress: Progress) -> None:
        self._renderer, self._config, self._progress = renderer, config, progress
        self._render = lru_cache(maxsize=1)(self._labelled_render)
        self._exemplars: dict[tuple[int, float], Exemplar] = {}

    def check(self, jobs: Sequence[Job]) -> None:
        for path in dict.fromkeys(job.model.path for job in jobs):
            self._renderer.check(path)

    def cost(self, jobs: Sequence[Job]) -> tuple[float, float]:
        """Megabytes and seconds, from the first render and a painting of it in each medium."""
        if not jobs:
            return 0, 0
        start = time.perf_counter()
        self._render(jobs[0].shot)
        rendering, sizes, seconds = time.perf_counter() - start, [], []
        for medium, roughness, colors in list(jobs[0].paintings())[:: len(ROUGHNESS) + 1][:5]:
            self._exemplar(medium, roughness)
            start = time.perf_counter()
            tone = self._paint(jobs[0], medium, roughness)
            sizes += [len(content) + _BLOCK // 2 for content in tinted_files(tone, colors)]
            self._condition(jobs[0], tone, roughness)
            seconds.append(time.perf_counter() - start)
        painting = float(np.median(seconds)) * len(ROUGHNESS) * sum(len(job.media) for job in jobs)
        megabytes = float(np.mean(sizes)) * sum(job.pictures for job in jobs) / 1e6
        return round(megabytes, 1), round(painting + rendering * len({job.shot for job in jobs}), 1)

    def make(self, job: Job, shard: Path, recipe: str) -> None:
        try:
            shard.mkdir(parents=True, exist_ok=True)
            (shard / RECIPE).write_bytes(recipe.encode())
            records = [record for painting in job.paintings() for record in self._write(job, shard, *painting)]
        except OSError as error:
            raise SheenError(f"Cannot write to {shard}: {error.strerror or error}.") from error
        write_shard(shard, records)

    def _write(
        self, job: Job, shard: Path, medium: Medium, roughness: float, colors: Sequence[str]
    ) -> Iterator[Record]:
        tone, gloss = self._paint(job, medium, roughness), self._render(job.shot)[1][roughness]
        stem, subject = f"{file_label(medium.name)}-r{round(100 * roughness):02}", job.model.subject
        (shard / f"{stem}-edges.png").write_bytes(self._condition(job, tone, roughness))
        facts = {"gloss": gloss.level, "skewness": round(gloss.skewness, 3), "roughness": roughness}
        facts |= {"view": job.view, "light": job.light}
        names = {"medium": medium.name, "artist": medium.artist, "mesh": job.model.name}
        for color, content in zip(colors, tinted_files(tone, colors), strict=True):
            name, text = f"{stem}-{color.replace(' ', '')}.png", caption(subject, gloss.word, color, medium.name)
            (shard / name).write_bytes(content)
            yield Record(name, f"{stem}-edges.png", text, subject, {"color": color, **names, **facts})
        self._progress.advance(1, f"{job.model.name}, {medium.name}")

    def _paint(self, job: Job, medium: Medium, roughness: float) -> Mask:
        seed = self._config.seed * 10**4 + job.view * 100 + job.light
        return paint_tone(self._exemplar(medium, roughness), self._render(job.shot)[0], roughness, seed)

    def _condition(self, job: Job, tone: Mask, roughness: float) -> bytes:
        held_out = job.model.split == TEST
        return edge_file(self._render(job.shot)[0].picture(roughness) if held_out else tone[..., None].repeat(3, -1))

    def _exemplar(self, medium: Medium, roughness: float) -> Exemplar:
        key = id(medium), medium.sphere_for(roughness)
        if key not in self._exemplars:
            self._exemplars[key] = medium.exemplar(roughness, self._config.size)
        return self._exemplars[key]

    def _labelled_render(self, shot: Shot) -> tuple[Passes, dict[float, Gloss]]:
        passes = self._renderer.render(shot)
        try:
            labels = label_series([passes.luminance(value) for value in ROUGHNESS], passes.mask)
        except SheenError as error:
            raise SheenError(f"Cannot use {shot.mesh}, turned by {shot.turn:g} degrees. {error}") from error
        return passes, dict(zip(ROUGHNESS, labels, strict=True))
