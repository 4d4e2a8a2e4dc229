"""The trainer's promises, on the diffusers back end."""

import os
import shutil
from dataclasses import fields, replace
from itertools import pairwise

import pytest
import torch
from harness import tiny_diffusers
from sheen.backends.diffusers import DiffusersBackend
from sheen.imaging.samples import sample_design, sample_reference
from sheen.lora_train import files
from sheen.lora_train.adapter import only_blocks
from sheen.lora_train.config import TrainConfig
from sheen.lora_train.pairs import encode_pair, make_pair
from sheen.lora_train.presets import styled_prompt
from sheen.lora_train.store import KEPT_CHECKPOINTS, Store
from sheen.lora_train.trainer import BANK_DRAWS, Trainer
from sheen.lora_train.training import Training
from sheen.sdxl.backend import choose_dtype
from sheen.sdxl.conditioning import Conditioning
from sheen.sdxl.memory import MemoryPlan
from sheen.sdxl.unet import UNet
from sheen.support.errors import SheenError
from sheen.support.progress import Progress
from torch.testing import assert_close

CONFIG = TrainConfig(
    stage1_steps=3, stage2_steps=3, resolution=64, rank=2, candidates=1, sampling_steps=1, inversion_steps=10
)
STYLE = (2, 3, 7, 8)


@pytest.fixture(scope="module")
def backend():
    return DiffusersBackend(tiny_diffusers.pipeline(), torch.device("cpu"))


@pytest.fixture(scope="module")
def pair():
    return make_pair(sample_reference(128), None, "patch", CONFIG)


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "loras", tmp_path / "work", checkpoint_seconds=0)


@pytest.fixture(scope="module")
def unbroken(backend, pair, tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    return Training(backend, [pair], CONFIG, Store(folder, folder), Progress()).run()


def test_the_style_update_moves_nothing_else_even_by_momentum(backend, pair, monkeypatch):
    trainer, snapshots = Trainer(backend, CONFIG, STYLE), []
    step = trainer._optimizer.step

    def watched_step():
        step()
        snapshots.append(
            {n: torch.cat([p.detach().flatten() for p in trainer.adapter.parameters([n])]) for n in range(1, 12)}
        )

    monkeypatch.setattr(trainer._optimizer, "step", watched_step)
    encoded = [encode_pair(backend, pair)]
    for generated in ([], encoded):
        trainer.iterate(MemoryPlan(backend, 64), 0, encoded, generated)
    moved = [tuple(n for n in a if not torch.equal(a[n], b[n])) for a, b in pairwise(snapshots)]
    assert moved == [STYLE, tuple(range(1, 12)), STYLE, STYLE]


def test_banked_base_predictions_change_no_gradient(backend, pair):
    encoded = [encode_pair(backend, p) for p in (pair, make_pair(sample_design(64), None, "dog", CONFIG))]
    results = []
    for forget in (False, True):
        trainer = Trainer(backend, CONFIG, STYLE)
        for step in (0, BANK_DRAWS):
            trainer.iterate(MemoryPlan(backend, 64), step, encoded[:1], encoded[1:])
            assert len(trainer._bank) == 1
            if forget:
                trainer._bank.clear()
        results.append(trainer.adapter.parameters())
    assert_close(*results, rtol=0, atol=0)


@pytest.mark.parametrize("stop_at", ["Stage 1: step 2", "Ranking", "Stage 2: step 2"])
def test_a_cancelled_training_resumes_to_the_same_result(backend, pair, store, unbroken, stop_at):
    def cancel(status):
        if status.label.startswith(stop_at):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Training(backend, [pair], CONFIG, store, Progress(cancel)).run()
    assert not list(store.lora_folder.iterdir())
    seen = []
    resumed = Training(backend, [pair], CONFIG, store, Progress(seen.append)).run()
    assert_close(resumed.whole, unbroken.whole, rtol=0, atol=0)
    assert resumed.losses == unbroken.losses
    assert not [status for status in seen if status.label.startswith(("Stage 1: step 1", "Stage 1: step 2"))]
    assert seen[-1].fraction == pytest.approx(1)
    assert not list(store.work_folder.glob("*.checkpoint"))


def test_running_out_of_memory_steps_down_and_goes_on(backend, pair, store, unbroken, monkeypatch):
    def cramped(unet, latents, timestep, conditioning, lora=None, allowance=None, run=UNet.__call__, **options):
        predicted = run(unet, latents, timestep, conditioning, lora, allowance, **options)
        if allowance and allowance.left > 0:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return predicted

    monkeypatch.setattr(UNet, "__call__", cramped)
    lean = Training(backend, [pair], CONFIG, store, Progress()).run()
    assert lean.losses["stage1"] == unbroken.losses["stage1"]
    assert_close(lean.whole, unbroken.whole, rtol=0, atol=2e-4)


def test_no_memory_at_all_is_a_clear_error(backend):
    with pytest.raises(SheenError, match="Lower the resolution"):
        MemoryPlan(backend, 64).attempt(lambda: torch.empty(2**60, dtype=torch.uint8))


def test_every_setting_and_picture_is_part_of_the_key(backend, pair, store):
    other = {"description": "dog", "blocks": "7", "schedule": "paper", "precision": "fp32", "training_seed": 1}
    other |= {"method": "db-lora", "task": "sketch"}
    configs = [replace(CONFIG, **{f.name: other.get(f.name) or getattr(CONFIG, f.name) * 2}) for f in fields(CONFIG)]
    jobs = [([pair], config) for config in (CONFIG, *configs)]
    jobs += [([replace(pair, **{half: 1 - pair.styled})], CONFIG) for half in ("styled", "plain")]
    keys = [Training(backend, *job, store, Progress())._second(None).key for job in jobs]
    assert len(set(keys)) == len(jobs)
    assert (
        Training(backend, [pair], replace(CONFIG, blocks="OUT01 OUT02; 2-3"), store, Progress())._second(None).key
        == keys[0]
    )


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
    assert not seen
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


def test_a_card_without_bf16_uses_fp16(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda including_emulation: False)
    assert {choose_dtype(asked, torch.device("cuda"), torch.float16) for asked in ("auto", "bf16")} == {torch.float16}


def test_the_file_has_the_same_effect_in_diffusers(backend, pair, unbroken):
    trainer = Trainer(backend, CONFIG, STYLE)
    for _, _, up in trainer.adapter.matrices():
        up.normal_(std=0.2, generator=torch.Generator().manual_seed(0))
    encoded, pipeline = encode_pair(backend, pair), tiny_diffusers.pipeline()
    path = unbroken.style_path.with_name("strong.safetensors")
    files.write_lora(path, only_blocks(trainer.adapter.export(), STYLE), files.read_metadata(unbroken.style_path))
    pipeline.load_lora_weights(path.parent, weight_name=path.name)
    prompt = encoded.plain_prompt
    added = {"text_embeds": prompt.pooled[None], "time_ids": torch.tensor([[64, 64, 0, 0, 64, 64]])}
    theirs = pipeline.unet(encoded.plain, 500, prompt.context[None], added_cond_kwargs=added).sample
    base, ours = (
        backend.unet(encoded.plain, 500, Conditioning([prompt]), w) for w in (None, trainer.adapter.weights(STYLE))
    )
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
