"""The four tasks and the baselines, on the one trainer."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from harness import tiny_diffusers
from sheen.backends.diffusers import DiffusersBackend
from sheen.imaging.control import canny
from sheen.imaging.samples import sample_design, sample_reference
from sheen.lora_train import complementary, sweeps
from sheen.lora_train.config import TrainConfig
from sheen.lora_train.keys import block_of
from sheen.lora_train.pairs import make_pair
from sheen.lora_train.similarity import soft_weights
from sheen.lora_train.store import Store
from sheen.lora_train.structure import coarse_edges, fit_edges
from sheen.lora_train.trainer import Trainer
from sheen.lora_train.training import Training
from sheen.sdxl.blocks import parse_blocks
from sheen.support.errors import SheenError
from sheen.support.progress import Progress

SMALL = TrainConfig("cake", stage1_steps=2, stage2_steps=1, resolution=64, rank=2, candidates=2, sampling_steps=3)
SMALL = replace(SMALL, inversion_steps=10)


@pytest.fixture(scope="module")
def backend():
    return DiffusersBackend(tiny_diffusers.pipeline(), torch.device("cpu"))


@pytest.mark.parametrize(
    ("task", "expected"),
    [
        ("embroidery", [("a yellow dog in [emb] style", True, False)]),
        ("sketch", [("a dog in [emb] style", True, False)]),
        ("appearance", [("a cake in [emb] style", True, True)]),
        (
            "artwork",
            [("a photo of a yellow dog", False, False), ("a photo of a yellow dog in [emb] style", True, True)],
        ),
    ],
)
def test_each_task_makes_its_own_complementary_data(backend, tmp_path, monkeypatch, task, expected):
    runs, seen, config = [], [], replace(SMALL, task=task)

    def watched(backend, lora, texts, config, progress, start=None, generate=complementary.generate):
        runs.append((texts[0], lora is not None, start is not None))
        return generate(backend, lora, texts, config, progress, start)

    monkeypatch.setattr(complementary, "generate", watched)
    pair = make_pair(sample_reference(128), sample_design(128) if task == "artwork" else None, "cake", config)
    training = Training(backend, [pair], config, Store(tmp_path, tmp_path), Progress(seen.append))
    assert list(training.run().losses) == ["stage1", "stage2"]
    assert runs == expected
    assert [status.fraction > 0.999 for status in seen[-2:]] == [False, True]
    (kept,) = complementary.kept_pairs(training.used_candidates())
    for made in (pair, kept):
        assert np.array_equal(made.plain, canny(made.styled)) == (task in ("sketch", "appearance"))


def test_only_embroidery_is_padded_with_white():
    wide = np.full((40, 100, 3), 0.3, np.float32)
    assert make_pair(wide, None, "", SMALL).styled[0, 0, 0] == 1
    assert np.allclose(make_pair(wide, None, "", replace(SMALL, task="sketch")).styled, 0.3)
    with pytest.raises(SheenError, match="needs both halves"):
        make_pair(wide, None, "", replace(SMALL, task="artwork"))


@pytest.mark.parametrize(
    ("method", "trained", "applied", "prompt"),
    [("db-lora", set(range(1, 12)), set(range(1, 12)), "a cake in [emb] style"), ("b-lora", {6, 7}, {7}, "a [emb]")],
)
def test_baselines_train_their_blocks_on_the_styled_picture_alone(backend, tmp_path, method, trained, applied, prompt):
    config = replace(SMALL, method=method)
    pairs = [make_pair(sample_reference(128), plain, "cake", config) for plain in (None, sample_design(128))]
    result, other = (Training(backend, [p], config, Store(tmp_path, tmp_path), Progress()).run() for p in pairs)
    torch.testing.assert_close(result.whole, other.whole, rtol=0, atol=0)
    assert {block_of(key) for key, tensor in result.whole.items() if "lora_up" in key and tensor.any()} == trained
    assert {block_of(key) for key in result.style} == applied
    assert torch.equal(
        Trainer(backend, config, applied).encode(pairs[0]).styled_prompt.pooled, backend.encode_prompt(prompt).pooled
    )


def test_several_references_take_turns(backend, tmp_path):
    config = replace(SMALL, stage2_steps=0)
    first, second = (
        make_pair(picture, None, "cake", config) for picture in (sample_reference(128), sample_design(128))
    )
    alone, both = (
        Training(backend, pairs, config, Store(tmp_path, tmp_path), Progress()).run()
        for pairs in ([first], [first, second])
    )
    assert [a == b for a, b in zip(alone.losses["stage1"], both.losses["stage1"], strict=True)] == [True, False]


def test_soft_weights_fall_from_the_chosen_blocks_to_the_most_similar():
    means = np.array([0.9, 0.2, 0.3, 0.7, 0.9, 0.6, 0.4, 0.5, 0.8, 0.9, 0.9], np.float32)
    weights = parse_blocks(soft_weights(np.tile(means[:, None], 10), 4)).blocks
    assert weights == {2: 1, 3: 1, 4: 0.5, 6: 0.75, 7: 1, 8: 1, 9: 0.25}


def test_coarse_edges_keep_the_outline_and_drop_the_fur():
    rows, columns = np.indices((512, 512))
    distance = np.hypot(rows - 256, columns - 256)
    fur = np.random.default_rng(0).uniform(-0.25, 0.25, (512, 512))
    picture = np.dstack([np.where(distance < 150, 0.4 + fur, 0.9)] * 3).astype(np.float32)
    edges = coarse_edges(picture)[..., 0]
    assert canny(picture)[distance < 130].mean() > 0.1
    assert edges[np.abs(distance - 150) > 10].mean() < 0.01
    assert edges[np.abs(distance - 150) < 1].mean() > 0.6


def test_another_nodes_edge_map_is_fitted_to_the_picture():
    lines, picture = np.ones((64, 128, 3), np.float32), np.zeros((128, 250, 3), np.float32)
    lines[32] = 0
    for given in (lines, 1 - lines):
        fitted = fit_edges(given, picture)
        assert fitted.shape == picture.shape
        assert (fitted[0].max(), fitted[64].min() > 0.5) == (0, True)
    with pytest.raises(SheenError, match="differ in shape"):
        fit_edges(lines, picture[:, :128])


def test_sweeps_read_their_values_or_name_the_bad_one():
    assert sweeps.timesteps("1000; 600,\n0") == [999, 600, 0]
    assert sweeps.block_sets("OUT01\n\n 2-3 \r\n") == ["7", "2,3"]
    for read, text, message in (
        (sweeps.timesteps, "0.6", "'0.6' is not"),
        (sweeps.block_sets, "2\n12", "'12' is not"),
        (sweeps.timesteps, "", "1 to 64"),
    ):
        with pytest.raises(SheenError, match=message):
            read(text)


def test_an_undescribed_embroidery_is_described_by_its_colours():
    design = np.ones((64, 64, 3), np.float32)
    design[8:40, 8:56], design[40:56, 8:56], design[0, 0] = (0.7, 0.82, 0.1), (0.42, 0.25, 0.1), (1, 0, 0)
    assert make_pair(design, design, " ", SMALL).description == "green and brown patch"
    assert make_pair(design, design, "avocado", SMALL).description == "avocado"
    assert make_pair(design, design, "", replace(SMALL, task="artwork")).description == "photo"
    assert make_pair(design * 0 + 1, None, "", SMALL).description == "patch"
