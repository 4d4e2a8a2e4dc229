"""The whole method on one set of reference pairs. Whatever is on disk already is not done again."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import cached_property

import torch

from ..imaging.filters import from_bytes, to_bytes
from ..sdxl.backend import Backend
from ..support.digest import digest
from ..support.progress import Progress
from .complementary import Candidate, complementary_passes, kept_pairs, make_candidates
from .config import TrainConfig
from .files import FORMAT_VERSION, describe
from .pairs import Pair
from .presets import styled_prompt
from .similarity import block_similarity, least_similar
from .stage import Stage
from .store import Losses, Store, TrainedLora
from .trainer import Trainer

_PARAMETERS_PER_RANK = 1_451_520


class Training:
    def __init__(
        self, backend: Backend, references: Sequence[Pair], config: TrainConfig, store: Store, progress: Progress
    ) -> None:
        self._backend, self._references, self._config = backend, references, config
        self._store, self._progress = store, progress
        model = (backend.contents(), backend.schedule, str(backend.unet.dtype))
        self._first = Stage(1, config.stage1_steps, digest(FORMAT_VERSION, model, references, config.stage1_settings()))
        self._pairs_key = digest(self._first.key, config.candidates, config.sampling_steps)

    def run(self) -> TrainedLora:
        """Stage 1, complementary data and stage 2."""
        if not self._config.stage2_steps:
            trained = self.stage1()
        else:
            second = self._second(None)
            if found := self._store.find(second.key):
                return found
            second.expect(self._progress)
            trained = self._stage2(second, kept_pairs(self.candidates()))
        self._store.discard(self._first.key, "checkpoint")
        return trained

    def stage1(self) -> TrainedLora:
        if found := self._store.find(self._first.key):
            return found
        trainer, losses = self._after_stage1
        return self._publish(self._first.key, trainer, replace(self._config, stage2_steps=0), {"stage1": losses})

    def candidates(self) -> list[Candidate]:
        if stored := self._stored_candidates():
            return stored
        self._progress.expect("pairs", complementary_passes(self._backend.schedule, self._config))
        trainer, _ = self._after_stage1
        candidates = make_candidates(
            self._backend, trainer.adapter, self._style_blocks, self._references[0], self._config, self._progress
        )
        pictures = {
            f"{index}.{half}": torch.from_numpy(to_bytes(picture))
            for index, candidate in enumerate(candidates)
            for half in ("styled", "plain")
            if (picture := getattr(candidate, half)) is not None
        }
        self._store.save(self._pairs_key, "pairs", pictures, [candidate.scores() for candidate in candidates])
        return candidates

    def used_candidates(self) -> list[Candidate]:
        """Those behind the result of `run`, if they are still on disk."""
        return self._stored_candidates() if self._config.stage2_steps else []

    def _stored_candidates(self) -> list[Candidate]:
        pictures, records = self._store.load(self._pairs_key, "pairs") or ({}, [])
        for name, picture in pictures.items():
            index, half = name.split(".")
            records[int(index)][half] = from_bytes(picture.numpy())
        return [Candidate(**record) for record in records]

    def stage2(self, generated: Sequence[Pair]) -> TrainedLora:
        """Stage 2 on pairs that the user has seen, and perhaps replaced."""
        if not self._config.stage2_steps:
            return self.stage1()
        second = self._second(generated)
        return self._store.find(second.key) or self._stage2(second, generated)

    def _second(self, generated: Sequence[Pair] | None) -> Stage:
        return Stage(2, self._config.stage2_steps, digest(self._first.key, self._config, generated))

    def _stage2(self, second: Stage, generated: Sequence[Pair]) -> TrainedLora:
        self._check(generated)
        second.expect(self._progress)
        trainer, first_losses = self._after_stage1
        del self._after_stage1  # the trainer is about to move on
        losses = second.resume(trainer, self._store) or []
        second.run(self._backend, trainer, losses, self._references, generated, self._store, self._progress)
        trained = self._publish(second.key, trainer, self._config, {"stage1": first_losses, "stage2": losses})
        self._store.discard(second.key, "checkpoint")
        return trained

    @cached_property
    def _after_stage1(self) -> tuple[Trainer, Losses]:
        self._check(self._references)
        self._first.expect(self._progress)
        trainer = Trainer(self._backend, self._config, self._style_blocks)
        losses = self._first.resume(trainer, self._store) or []
        self._first.run(self._backend, trainer, losses, self._references, (), self._store, self._progress)
        return trainer, losses

    @cached_property
    def _style_blocks(self) -> tuple[int, ...]:
        if blocks := self._config.fixed_blocks:
            return blocks
        if saved := self._store.load(self._first.key, "blocks"):
            return tuple(saved[1])
        matrix = block_similarity(self._backend, self._references, self._config, self._progress)
        blocks = least_similar(matrix, self._config.block_count)
        self._store.save(self._first.key, "blocks", {}, blocks)
        return blocks

    def _check(self, pairs: Sequence[Pair]) -> None:
        """Fail before the long work on a full disk or a prompt that is too long."""
        self._store.check_room(self._config.rank * _PARAMETERS_PER_RANK)
        for description in {pair.description for pair in pairs}:
            self._backend.encode_prompt(styled_prompt(description))

    def _publish(self, key: str, trainer: Trainer, config: TrainConfig, losses: dict[str, Losses]) -> TrainedLora:
        metadata = describe(self._style_blocks, config.rank, asdict(config))
        return self._store.publish(key, trainer.adapter.export(), metadata, losses)
