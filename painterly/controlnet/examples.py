"""The endless stream of training examples.

An example's picture, caption, noise and timestep follow from the seed and its position in the stream alone. So
neither the number of processes nor a restart changes what is learned.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ...imaging.files import read_picture
from ...imaging.geometry import describe, fit_long_side, pad, same_aspect
from ...imaging.masks import border, composite
from ...imaging.types import Picture
from ...support.errors import SheenError
from ..folder import METADATA, ImageFolder, find_splits
from .config import ControlNetConfig

_ORDER, _EXAMPLE = range(2)
_READERS = 4


@dataclass(frozen=True)
class Example:
    picture: Picture
    condition: Picture
    caption: str
    seed: int
    """For its noise and timestep."""


class Examples:
    def __init__(self, folder: ImageFolder, config: ControlNetConfig) -> None:
        self.folder, self._config = folder, config

    def at(self, position: int) -> Example:
        epoch, place = divmod(position, len(self.folder))
        shard, record = self.folder[int(_order(self._config.seed, epoch, len(self.folder))[place])]
        random = np.random.default_rng([self._config.seed, _EXAMPLE, position])
        dropped = random.random() < self._config.subject_dropout
        caption = without_subject(record.text, record.subject) if dropped else record.text
        pair = _read_pair(shard / record.file_name, shard / record.conditioning_image, self._config.resolution)
        return Example(*pair, caption, int(random.integers(2**62)))

    def batches(self, positions: Iterable[Sequence[int]]) -> Iterator[list[Example]]:
        """Each batch is read while the one before it is in use."""
        with ThreadPoolExecutor(_READERS) as pool:
            waiting = None
            for batch in positions:
                ready, waiting = waiting, pool.map(self.at, batch)
                if ready is not None:
                    yield list(ready)
            if waiting is not None:
                yield list(waiting)


def open_dataset(root: Path, held_out: Path | None, config: ControlNetConfig) -> tuple[Examples, Examples | None]:
    """The training examples and, if there are any, the held-out ones."""
    training_shards, held_out_shards = find_splits(root)
    if held_out is not None:
        held_out_shards = [shard for split in find_splits(held_out) for shard in split]
        named = {shard.resolve() for shard in held_out_shards}
        training_shards = [shard for shard in training_shards if shard.resolve() not in named]
    training, unseen = ImageFolder(training_shards), ImageFolder(held_out_shards)
    if held_out is not None and not unseen:
        raise SheenError(f"{held_out} holds no pictures. Each shard folder needs a {METADATA}.")
    if not training:
        raise SheenError(f"{root} holds no training pictures. Each shard folder needs a {METADATA}.")
    if config.subject_dropout and training.without_subject:
        raise SheenError(
            f'--subject-dropout needs "subject" in {METADATA}, and {training.without_subject:,} lines have none.'
        )
    return Examples(training, config), Examples(unseen, replace(config, subject_dropout=0)) if unseen else None


def without_subject(caption: str, subject: str) -> str:
    """Only its first mention: an orange may be painted in orange."""
    return re.sub(rf"\s*(?<![\w-]){re.escape(subject)}(?![\w-])", "", caption, count=1, flags=re.IGNORECASE).strip()


@lru_cache(maxsize=4)
def _order(seed: int, epoch: int, count: int) -> NDArray:
    return np.random.default_rng([seed, _ORDER, epoch]).permutation(count)


def _read_pair(picture_path: Path, condition_path: Path, side: int) -> tuple[Picture, Picture]:
    picture, condition = _read_on_white(picture_path), _read_on_white(condition_path)
    if not same_aspect(picture.shape, condition.shape):
        raise SheenError(
            f"{picture_path} is {describe(picture.shape)} and its condition {condition_path} is "
            f"{describe(condition.shape)}. They must have the same proportions."
        )
    return _square(picture, side), _square(condition, side)


def _read_on_white(path: Path) -> Picture:
    picture, transparency = read_picture(path)
    return picture if transparency is None else composite(picture, 1 - transparency)


def _square(picture: Picture, side: int) -> Picture:
    return pad(fit_long_side(picture, side), (side, side), np.median(border(picture), axis=0))
