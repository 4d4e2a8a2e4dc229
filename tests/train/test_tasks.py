"""The four tasks and the baselines, on the one trainer."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from sheen.imaging.control import canny
from sheen.imaging.samples import sample_design, sample_reference
from sheen.lora_train import complementary, sweeps
from sheen.lora_train.config import TrainConfig
from sheen.lora_train.keys import block_of
from sheen.lora_train.pairs import encode_pair, make_pair
from sheen.lora_train.similarity import soft_weights
from sheen.lora_train.store import Store
from sheen.lora_train.structure import coarse_edges, fit_edges
from sheen.lora_train.training import Training
from sheen.sdxl.blocks import parse_blocks
from sheen.support.errors import SheenError
from sheen.support.progress import Progress

SMALL = TrainConfig("cake", stage1_steps=2, stage2_steps=1, resolution=64, rank=2, candidates=2, sampling_steps=3)
SMALL = replace(SMALL, inversion_steps=10)


def generations(backend, folder, monkeypatch, config):
    """Each picture's prompt, guidance, number of LoRA blocks and start, and the finished training."""
    runs, seen = [], []

    def watched(backend, lora, text, sampling, seed, progress, start, generate=complementary.generate):
        runs.append((text, sampling.guidance, sum(len(stack.blocks) for stack in lora), start is not None))
        return generate(backend, lora, text, sampling, seed, progress, start)

    monkeypatch.setattr(complementary, "generate", watched)
    pair = make_pair(sample_reference(128), sample_design(128) if config.task == "artwork" else None, "cake", config)
    training = Training(backend, [pair], config, Store(folder, folder), Progress(seen.append))
    assert list(training.run().losses) == ["stage1", "stage2"]
    assert [status.fraction > 0.999 for status in seen[-2:]] == [False, True]
    return runs, pair, training.used_candidates()


def test_the_default_is_three_unranked_patches_repainted_by_the_whole_lora(backend, tmp_path, monkeypatch):
    config = replace(SMALL, candidates=TrainConfig.candidates, sampling_steps=1)
    runs, _, candidates = generations(backend, tmp_path, monkeypatch, config)
    subjects = ("yellow dog", "silver robot", "red car")
    manner = "clear lines, uniform color, simple design, white background, solo, best quality"
    assert runs == [
        *((f"an embroidery patch of a cartoon {subject}, {manner}", 5, 0, False) for subject in subjects),
        *((f"a {subject} in [emb] style", 7, 11, True) for subject in subjects),
    ]
    assert [(c.kept, c.style_similarity) for c in candidates] == [(True, None)] * 3


def test_the_patch_is_cut_out_onto_white(backend, tmp_path, monkeypatch):
    on_blue, encoded = np.full((64, 64, 3), (0.2, 0.4, 0.8), np.float32), []
    on_blue[16:48, 16:48] = 1, 0, 0
    monkeypatch.setattr(backend, "decode", lambda latent: on_blue)
    monkeypatch.setattr(
        backend, "encode", lambda picture, real=backend.encode: encoded.append(picture) or real(picture)
    )
    generations(backend, tmp_path, monkeypatch, replace(SMALL, candidates=1))
    start = encoded[2]  # after the reference pair
    assert (start[0, 0].tolist(), start[32, 32].tolist()) == ([1, 1, 1], [1, 0, 0])


@pytest.mark.parametrize(("settings", "made", "kept"), [({"schedule": "paper"}, 10, 3), ({"candidates": 4}, 4, 1)])
def test_the_paper_schedule_or_more_candidates_are_ranked(backend, tmp_path, monkeypatch, settings, made, kept):
    config = replace(SMALL, **{"candidates": TrainConfig.candidates, "sampling_steps": 1} | settings)
    runs, _, candidates = generations(backend, tmp_path, monkeypatch, config)
    assert [run[1:] for run in runs] == [(7, 4, False)] * made
    assert sum(c.kept for c in candidates) == kept
    assert sum(c.content_similarity is not None for c in candidates) == made / 2


@pytest.mark.parametrize(
    ("task", "expected"),
    [
        ("sketch", [("a dog in [emb] style", 7, 4, False)]),
        ("appearance", [("a cake in [emb] style", 7, 4, True)]),
        ("artwork", [("a photo of a yellow dog", 7, 0, False), ("a photo of a yellow dog in [emb] style", 7, 4, True)]),
    ],
)
def test_each_other_task_makes_its_own_complementary_data(backend, tmp_path, monkeypatch, task, expected):
    runs, pair, candidates = generations(backend, tmp_path, monkeypatch, replace(SMALL, task=task, candidates=1))
    assert runs == expected
    for made in (pair, *complementary.kept_pairs(candidates)):
        assert np.array_equal(made.plain, canny(made.styled)) == (task != "artwork")


def test_only_embroidery_is_padded_with_white():
    wide = np.full((40, 100, 3), 0.3, np.float32)
    assert make_pair(wide, None, "", SMALL).styled[0, 0, 0] == 1
    assert np.allclose(make_pair(wide, None, "", replace(SMALL, task="sketch")).styled, 0.3)
    with pytest.raises(SheenError, match="needs both halves"):
        make_pair(wide, None, "", replace(SMALL, task="artwork"))


@pytest.mark.parametrize(
    ("method", "trained", "applied", "prompt"),
    [
        ("db-lora", set(range(1, 12)), set(range(1, 12)), "a red cake in [emb] style"),
        ("b-lora", {6, 7}, {7}, "a [emb]"),
    ],
)
def test_baselines_train_their_blocks_on_the_styled_picture_alone(backend, tmp_path, method, trained, applied, prompt):
    config = replace(SMALL, method=method)
    pairs = [make_pair(sample_reference(128), plain, "red cake", config) for plain in (None, sample_design(128))]
    result, other = (Training(backend, [p], config, Store(tmp_path, tmp_path), Progress()).run() for p in pairs)
    torch.testing.assert_close(result.whole, other.whole, rtol=0, atol=0)
    assert {block_of(key) for key, tensor in result.whole.items() if "lora_up" in key and tensor.any()} == trained
    assert {block_of(key) for key in result.style} == applied
    encoded = encode_pair(backend, pairs[0], config.baseline)
    for heard in (encoded.plain_prompt, encoded.styled_prompt):
        assert torch.equal(heard.context, backend.encode_prompt(prompt).context)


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


def test_a_description_that_names_no_colour_gains_the_designs():
    design = np.ones((64, 64, 3), np.float32)
    design[8:40, 8:56], design[40:56, 8:56], design[0, 0] = (0.7, 0.82, 0.1), (0.42, 0.25, 0.1), (1, 0, 0)
    assert make_pair(design, design, " ", SMALL).description == "green and brown patch"
    assert make_pair(design, design, "An avocado", SMALL).description == "green and brown avocado"
    assert make_pair(design, design, "bored olive", SMALL).description == "green and brown bored olive"
    assert make_pair(design, design, "a Green avocado", SMALL).description == "a Green avocado"
    assert make_pair(design, design, "", replace(SMALL, task="artwork")).description == "photo"
    assert make_pair(design * 0 + 1, None, "", SMALL).description == "patch"
