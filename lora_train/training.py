"""The whole method on one set of reference pairs. Whatever is on disk already is not done again."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import cached_property

import torch

from ..imaging.filters import from_bytes, to_bytes
from ..sdxl.backend import Backend, model_key
from ..sdxl.conditioning import MAX_PROMPT_TOKENS
from ..sdxl.cost import cpu_notice, seconds_per_pass
from ..support.digest import digest
from ..support.errors import SheenError
from ..support.progress import Progress
from .complementary import Candidate, Complementary, kept_pairs
from .config import TrainConfig
from .files import describe
from .pairs import Pair, encode_pair
from .presets import styled_prompt
from .similarity import block_similarity, expect_analysis, least_similar
from .stage import Stage
from .store import Losses, Notebook, Store, TrainedLora
from .trainer import Trainer

RECIPE = 2
"""Part of every key. It goes up when the same inputs would train another LoRA, so that no older one is reused."""

_PARAMETERS_PER_RANK = 1_451_520
_STAGE1_PASSES, _STAGE2_PASSES, _FAST_STAGE2_PASSES = 4.2, 18.4, 13.4


class Training:
    def __init__(
        self, backend: Backend, references: Sequence[Pair], config: TrainConfig, store: Store, progress: Progress
    ) -> None:
        self._backend, self._references, self._config = backend, references, config
        self._store, self._progress = store, progress
        key = digest("recipe", RECIPE, model_key(backend), references, config.stage1_settings())
        self._first = Stage(1, config.stage1_steps, key, _STAGE1_PASSES)
        self._pairs_key = digest(key, config.pair_settings())

    def run(self) -> TrainedLora:
        """Stage 1, complementary data and stage 2."""
        if not self._config.stage2_steps:
            return self._stage1(self._store)
        second = self._second(self._pairs_key)
        if found := self._store.find(second.key):
            return found
        second.expect(self._progress, self._store.steps_done(second.key))
        return self._stage2(second, kept_pairs(self.candidates()))

    def stage1(self) -> TrainedLora:
        """The half-trained LoRA, under a name that says so."""
        return self._stage1(replace(self._store, tag="_stage1"))

    def _stage1(self, store: Store) -> TrainedLora:
        if found := store.find(self._first.key):
            return found
        trainer, losses = self._after_stage1
        return self._publish(store, self._first, trainer, replace(self._config, stage2_steps=0), {"stage1": losses})

    def candidates(self) -> list[Candidate]:
        if stored := self._stored_candidates():
            return stored
        notebook = Notebook(self._store, self._pairs_key)
        complementary = Complementary(self._backend, self._references[0], self._config, notebook, self._progress)
        complementary.expect()
        candidates = complementary.make(self._after_stage1[0].adapter, self._style_blocks)
        pictures = {
            f"{index}.{half}": torch.from_numpy(to_bytes(picture))
            for index, candidate in enumerate(candidates)
            for half in ("styled", "plain")
            if (picture := getattr(candidate, half)) is not None
        }
        self._store.save(self._pairs_key, "pairs", pictures, [candidate.scores() for candidate in candidates])
        notebook.discard()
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

    def _second(self, generated: Sequence[Pair] | str) -> Stage:
        key = digest(self._first.key, self._config.stage2_settings(), generated)
        passes = _FAST_STAGE2_PASSES if self._config.takes_shortcuts else _STAGE2_PASSES
        return Stage(2, self._config.stage2_steps, key, passes)

    def _stage2(self, second: Stage, generated: Sequence[Pair]) -> TrainedLora:
        self._check(generated)
        second.expect(self._progress, self._store.steps_done(second.key))
        trainer, first_losses = self._after_stage1
        del self._after_stage1  # the trainer is about to move on
        losses = {"stage1": first_losses, "stage2": self._finish(second, trainer, generated)}
        trained = self._publish(self._store, second, trainer, self._config, losses)
        self._store.discard(second.key, "checkpoint")
        return trained

    @cached_property
    def _after_stage1(self) -> tuple[Trainer, Losses]:
        """All long work starts here. Stage 1's last checkpoint stays, for trainings that differ only later."""
        self._check(self._references)
        self._first.expect(self._progress, self._store.steps_done(self._first.key))
        if not self._known_blocks():
            expect_analysis(len(self._references), self._config, self._progress)
        if (unet := self._backend.unet).device.type == "cpu":
            each = seconds_per_pass(unet.parameter_count, unet.dtype, self._config.resolution)
            self._progress.announce(cpu_notice(), each)
        trainer = Trainer(self._backend, self._config, self._style_blocks)
        return trainer, self._finish(self._first, trainer, ())

    def _finish(self, stage: Stage, trainer: Trainer, generated: Sequence[Pair]) -> Losses:
        losses = stage.resume(trainer, self._store)
        if len(losses) < stage.steps:
            references, others = (
                [encode_pair(self._backend, pair, self._config.baseline) for pair in pairs]
                for pairs in (self._references, generated)
            )
            stage.run(trainer, losses, references, others, self._store, self._progress)
        return losses

    def _known_blocks(self) -> tuple[int, ...]:
        return self._config.fixed_blocks or tuple((self._store.load(self._first.key, "blocks") or ({}, ()))[1])

    @cached_property
    def _style_blocks(self) -> tuple[int, ...]:
        if blocks := self._known_blocks():
            return blocks
        matrix = block_similarity(self._backend, self._references, self._config, self._progress)
        blocks = least_similar(matrix, self._config.block_count)
        self._store.save(self._first.key, "blocks", {}, blocks)
        return blocks

    def _check(self, pairs: Sequence[Pair]) -> None:
        """Fail before the long work on a full disk or a prompt that is too long."""
        self._store.check_room(self._config.rank * _PARAMETERS_PER_RANK)
        for text in (styled_prompt(pair.description) for pair in pairs):
            if not self._backend.fits(text):
                raise SheenError(
                    f"The prompt {text[:60]!r}… is longer than SDXL's {MAX_PROMPT_TOKENS} tokens. Shorten it."
                )

    def _publish(
        self, store: Store, stage: Stage, trainer: Trainer, config: TrainConfig, losses: dict[str, Losses]
    ) -> TrainedLora:
        settings = asdict(config) | {"candidates": config.candidate_count, "recipe": RECIPE}
        metadata = describe(self._style_blocks, config.rank, settings)
        return store.publish(stage.key, trainer.adapter.export(), metadata, losses)
