"""The trainer's promises, on the diffusers back end."""

import gc
import os
import re
import shutil
import stat
from dataclasses import fields, replace

import pytest
import torch
from harness import tiny_diffusers
from sheen.imaging.samples import sample_design, sample_reference
from sheen.lora_train import files, training
from sheen.lora_train.adapter import Adapter, Part, only_blocks
from sheen.lora_train.config import TrainConfig
from sheen.lora_train.pairs import make_pair
from sheen.lora_train.presets import styled_prompt
from sheen.lora_train.store import KEPT_CHECKPOINTS, Store
from sheen.lora_train.training import Training
from sheen.sdxl.lora import Merged
from sheen.sdxl.workspace import Workspace
from sheen.support.errors import SheenError
from sheen.support.progress import Progress
from torch.testing import assert_close

CONFIG = TrainConfig(
    stage1_steps=3, stage2_steps=3, resolution=64, rank=2, candidates=2, sampling_steps=1, inversion_steps=10
)
STYLE = (2, 3, 7, 8)


@pytest.fixture(scope="module")
def pair():
    return make_pair(sample_reference(128), None, "patch", CONFIG)


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "loras", tmp_path / "work")


@pytest.fixture(scope="module")
def unbroken(backend, pair, tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    return Training(backend, [pair], CONFIG, Store(folder, folder), Progress()).run()


def work_done(backend, pair, config, store, cancel_at=None):
    """The label of each piece of work, up to the one that is cancelled, and the result."""
    labels = []

    def report(status):
        labels.extend([] if status.is_notice else [status.label])
        if len(labels) == cancel_at:
            raise KeyboardInterrupt
        report.fraction = status.fraction

    try:
        trained = Training(backend, [pair], config, store, Progress(report)).run()
    except KeyboardInterrupt:
        return labels, None
    assert not labels or report.fraction == pytest.approx(1)
    return labels, trained


# Three steps, four pictures of one step each, and three steps. A picture that is under way is made again.
@pytest.mark.parametrize(("cancel_at", "repeated"), [(2, 0), (3, 0), (5, 1), (7, 1), (9, 0)])
def test_a_cancelled_training_loses_no_step_and_no_picture(backend, pair, store, unbroken, cancel_at, repeated):
    before, _ = work_done(backend, pair, CONFIG, store, cancel_at)
    assert not list(store.lora_folder.iterdir())
    after, resumed = work_done(backend, pair, CONFIG, store)
    assert len(before) + len(after) == 10 + repeated
    assert_close(resumed.whole, unbroken.whole, rtol=0, atol=0)
    assert resumed.losses == unbroken.losses
    assert sorted(path.suffix for path in store.work_folder.iterdir()) == [".checkpoint", ".pairs"]


def test_a_cancel_between_checkpoints_saves_one(backend, pair, store, monkeypatch):
    monkeypatch.setattr("sheen.lora_train.stage._WORK_PER_SAVE", 1e9)
    config = replace(CONFIG, stage1_steps=4, stage2_steps=0)
    work_done(backend, pair, config, store, cancel_at=3)
    assert work_done(backend, pair, config, store)[0] == ["Stage 1: step 4 of 4"]


def test_a_cancelled_training_is_freed_without_waiting_for_the_collector(backend, pair, store, request):
    def alive():
        return sum(type(thing) in (Part, Merged, torch.optim.AdamW) for thing in gc.get_objects())

    request.addfinalizer(gc.enable)
    gc.collect()
    gc.disable()
    before = alive()
    work_done(backend, pair, CONFIG, store, cancel_at=9)
    assert alive() == before


def test_a_description_that_is_too_long_is_refused_before_any_work(backend, pair, store):
    with pytest.raises(SheenError, match="longer than SDXL's 75 tokens"):
        Training(backend, [replace(pair, description="very " * 80)], CONFIG, store, Progress(pytest.fail)).run()


def test_a_cancelled_ranking_keeps_its_pictures(backend, pair, store):
    config = replace(CONFIG, candidates=4)
    assert work_done(backend, pair, config, store, cancel_at=8)[0][-1].startswith("Ranking")
    assert work_done(backend, pair, config, store)[0][0].startswith("Ranking")


def test_a_later_setting_repeats_no_earlier_work(backend, pair, store):
    def parts(**changes):
        return {label[:7] for label in work_done(backend, pair, replace(CONFIG, **changes), store)[0]}

    assert parts() == {"Stage 1", "Generat", "Stage 2"}
    assert parts(stage2_steps=1) == parts(schedule="exact") == {"Stage 2"}
    assert parts(block_count=2, inversion_steps=20) == parts(stage2_steps=0) == set()
    assert parts(candidates=1) == {"Generat", "Stage 2"}


def test_every_setting_and_picture_that_matters_is_part_of_the_key(backend, pair, store):
    def key(pair, config):
        job = Training(backend, [pair], config, store, Progress())
        return job._second(job._pairs_key).key

    base = replace(CONFIG, blocks="auto", candidates=4)
    other = {"blocks": "7", "schedule": "paper", "training_seed": 1, "method": "db-lora", "task": "sketch"}
    through_pair_or_model = {"description", "resolution", "precision"}
    names = [field.name for field in fields(base) if field.name not in through_pair_or_model]
    configs = [base, *(replace(base, **{name: other.get(name) or getattr(base, name) * 2}) for name in names)]
    pairs = [replace(pair, **change) for change in ({"styled": 1 - pair.styled}, {"plain": 1 - pair.plain})]
    pairs += [replace(pair, description="dog"), make_pair(pair.styled, None, "patch", replace(base, resolution=72))]
    keys = [key(pair, config) for config in configs] + [key(changed, base) for changed in pairs]
    assert len(set(keys)) == len(keys)
    assert key(pair, replace(CONFIG, blocks="OUT01 OUT02; 2-3")) == key(pair, CONFIG)


def test_a_lora_of_an_older_recipe_is_kept_but_not_handed_back(backend, pair, store, monkeypatch):
    config = replace(CONFIG, stage1_steps=1, stage2_steps=0)
    with monkeypatch.context() as patch:
        patch.setattr(training, "RECIPE", training.RECIPE - 1)
        older = work_done(backend, pair, config, store)[1]
    newer = work_done(backend, pair, config, store)[1]
    assert not newer.reused
    assert older.style_path.is_file() and older.style_path != newer.style_path


def test_a_training_on_the_cpu_says_so_first_with_its_time(backend, pair, store):
    seen = []
    for _ in range(2):
        Training(backend, [pair], replace(CONFIG, stage2_steps=0), store, Progress(seen.append)).run()
    assert [status.is_notice for status in seen] == [True, False, False, False]
    assert re.fullmatch(r"Training on the CPU, \d+:\d\d left", str(seen[0]))
    assert seen[0].seconds_left > 0


@pytest.mark.skipif(os.name == "nt", reason="Windows has no umask")
def test_the_half_trained_lora_is_named_so_and_the_umask_sets_the_mode(backend, pair, store):
    before = os.umask(0o027)
    try:
        job = Training(backend, [pair], CONFIG, store, Progress())
        job.stage1()
        job.run()
    finally:
        os.umask(before)
    names = [f"embroidery{kind}_00001" for kind in ("", "_whole", "_stage1", "_stage1_whole")]
    modes = {path.stem: stat.S_IMODE(path.stat().st_mode) for path in store.lora_folder.iterdir()}
    assert modes == dict.fromkeys(names, 0o640)


def test_an_unwritable_or_full_folder_fails_before_training(backend, pair, store, monkeypatch):
    seen = []
    store.lora_folder.write_text("a file is in the way")
    with pytest.raises(SheenError, match="Cannot write to"):
        Training(backend, [pair], CONFIG, store, Progress(seen.append)).run()
    store.lora_folder.unlink()
    monkeypatch.setattr(shutil, "disk_usage", lambda path, usage=shutil.disk_usage: usage(path)._replace(free=10**6))
    with pytest.raises(SheenError, match="1 MB free"):
        Training(backend, [pair], CONFIG, store, Progress(seen.append)).run()
    assert not seen


def test_a_save_that_dies_leaves_no_half_file_and_loses_nothing(backend, pair, store, unbroken, monkeypatch):
    older = store.lora_folder / "embroidery_whole_00001.safetensors"
    files.write_lora(older, {"mine": torch.ones(1)}, {})

    def dying(tensors, path, metadata, save=files.save_file):
        save(tensors, path, metadata)
        if path.parent == store.lora_folder:
            path.write_bytes(path.read_bytes()[:100])
            raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(SheenError, match="No space left"):
        patch.setattr(files, "save_file", dying)
        Training(backend, [pair], CONFIG, replace(store, checkpoint_seconds=1e9), Progress()).run()
    assert list(store.lora_folder.iterdir()) == [older]
    seen = []
    assert_close(
        Training(backend, [pair], CONFIG, store, Progress(seen.append)).run().whole, unbroken.whole, rtol=0, atol=0
    )
    assert all(status.is_notice for status in seen)
    assert list(files.read_lora(older)[0]) == ["mine"]


def test_an_edited_copy_is_not_taken_for_the_training(backend, pair, store):
    config = replace(CONFIG, stage2_steps=0)
    trained = Training(backend, [pair], config, store, Progress()).run()
    tensors, metadata = files.read_lora(trained.whole_path)
    files.write_lora(store.lora_folder / "a.safetensors", {key: 2 * t for key, t in tensors.items()}, metadata)
    assert_close(Training(backend, [pair], config, store, Progress()).run().whole, trained.whole, rtol=0, atol=0)


def test_abandoned_checkpoints_do_not_pile_up(store):
    for number in range(KEPT_CHECKPOINTS + 3):
        store.save(str(number), "checkpoint", {}, [])
    assert len(list(store.work_folder.iterdir())) == KEPT_CHECKPOINTS


def test_the_file_has_the_same_effect_in_diffusers(backend, unbroken):
    adapter = Adapter(backend.unet, STYLE, 2, 0)
    for _, _, up in adapter.matrices():
        up.normal_(std=0.05, generator=torch.Generator().manual_seed(0))
    adapter.refresh(changed=True)
    path, pipeline = unbroken.style_path.with_name("strong.safetensors"), tiny_diffusers.pipeline()
    files.write_lora(path, only_blocks(adapter.export(), STYLE), files.read_metadata(unbroken.style_path))
    pipeline.load_lora_weights(path.parent, weight_name=path.name)
    prompt, latent = backend.encode_prompt("a fox"), torch.randn(1, 4, 8, 8)
    added = {"text_embeds": prompt.pooled[None], "time_ids": torch.tensor([[64, 64, 0, 0, 64, 64]])}
    theirs = pipeline.unet(latent, 500, prompt.context[None], added_cond_kwargs=added).sample
    with Workspace(backend, 64, adapter.style.stacks) as workspace:
        told = backend.unet.condition(500, [prompt], (8, 8))
        base, ours = (workspace.predict(latent, told, base=base) for base in (True, False))
    assert (theirs - ours).norm() < 0.01 * (ours - base).norm()


def test_a_design_of_another_shape_is_not_the_references_design():
    with pytest.raises(SheenError, match="must depict the same thing"):
        make_pair(sample_design(128)[:64], sample_design(128)[:, :64], "patch", CONFIG)


def test_what_a_killed_save_left_is_cleared_away(store):
    store.work_folder.mkdir()
    old, under_way, users = (store.work_folder / f".{name}.partial" for name in ("a" * 32, "b" * 32, "notes"))
    for path, modified in ((old, (0, 0)), (under_way, None), (users, (0, 0))):
        path.touch()
        os.utime(path, modified)
    store.check_room(1)
    assert set(store.work_folder.iterdir()) == {under_way, users}


@pytest.mark.parametrize("typed", ["orange fox", "an orange fox", "orange fox in [emb] style"])
def test_a_description_gives_one_prompt_however_it_is_typed(typed):
    assert styled_prompt(typed) == "an orange fox in [emb] style"
