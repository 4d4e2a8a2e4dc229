"""The metrics that need no weights, against their formulas written out and against other libraries."""

import numpy as np
import pytest
import torch
from scipy import linalg, ndimage
from scipy.spatial.distance import dice, jaccard
from sheen.imaging.control import canny
from sheen.imaging.geometry import resize
from sheen.imaging.samples import sample_design, sample_reference
from sheen.metrics import distribution
from sheen.metrics.distribution import FeatureSet, fid, kid
from sheen.metrics.histogram import hellinger, uv_histogram
from sheen.metrics.structure import edge_f1, edges, foreground, foreground_iou, result_foreground
from sheen.support.errors import SheenError


def literal_histogram(picture):
    """HistoGAN's equations 1 to 3, one channel at a time."""
    pixels = torch.from_numpy(picture).permute(2, 0, 1)[None]
    if max(picture.shape) > 256:
        pixels = torch.nn.functional.interpolate(pixels, (256, 256), mode="bilinear")
    rgb = pixels.reshape(3, -1).double().numpy()
    logs, intensity = np.log(rgb + 1e-6), np.sqrt((rgb**2).sum(axis=0) + 1e-6)
    layers = []
    for own in range(3):
        ratios = [logs[own] - logs[other] for other in range(3) if other != own]
        u, v = (1 / (1 + ((ratio[:, None] - np.linspace(-3, 3, 64)) / 0.02) ** 2) for ratio in ratios)
        layers.append((u * intensity[:, None]).T @ v)
    return np.array(layers) / np.sum(layers)


def disc(radius, hole=0):
    distance = np.hypot(*(np.indices((96, 96)) - 48))
    return (distance < radius) & (distance >= hole)


def painted(region, ink=(0.8, 0.1, 0.1), paper=(1, 1, 1)):
    return np.where(region[..., None], ink, paper).astype(np.float32)


@pytest.mark.parametrize("shape", [(300, 200), (40, 70), (1, 1)])
def test_histogram_loss_equals_the_formula(shape):
    noise = np.random.default_rng(0).random((*shape, 3), np.float32)
    design = resize(sample_design(128), shape)
    first, second = literal_histogram(noise), literal_histogram(design)
    np.testing.assert_allclose(uv_histogram(design), second, rtol=2e-3, atol=1e-9)
    assert hellinger(uv_histogram(noise), uv_histogram(design)) == pytest.approx(
        100 * np.sqrt(1 - np.sqrt(first * second).sum()), abs=1e-3
    )


def test_a_black_picture_has_a_histogram():
    assert uv_histogram(np.zeros((8, 8, 3), np.float32)).sum() == pytest.approx(1)


def test_f1_is_the_dice_coefficient_of_the_canny_maps():
    photo = sample_reference(128)
    other = ndimage.gaussian_filter(photo, (1, 1, 0))
    expected = 1 - dice(canny(other)[..., 0].ravel() > 0, canny(photo)[..., 0].ravel() > 0)
    assert 0.1 < expected < 0.9
    assert edge_f1(edges(other), edges(photo)) == pytest.approx(100 * expected)


@pytest.mark.parametrize("inverted", [False, True])
def test_a_picture_matches_its_own_edge_map_either_way_round(inverted):
    picture = painted(disc(30))
    sketch = 1 - canny(picture) if inverted else canny(picture)
    assert edge_f1(edges(picture), edges(sketch)) == 100


def test_a_solid_black_shape_is_not_taken_for_an_edge_map():
    picture = painted(disc(30), ink=(0, 0, 0))
    assert np.array_equal(edges(picture), canny(picture)[..., 0] > 0)


def test_tolerance_forgives_a_shift_and_no_edges_score_nothing():
    line = np.eye(1, 20, 5, dtype=bool).repeat(20, axis=0)
    assert [edge_f1(np.roll(line, 2), line, tolerance) for tolerance in (0, 1, 2)] == [0, 0, 100]
    assert edge_f1(np.zeros_like(line), line) == 0
    with pytest.raises(SheenError, match="no edges"):
        edge_f1(line, np.zeros_like(line))


def test_iou_is_the_jaccard_index_on_any_plain_backdrop():
    small, large = disc(20), np.roll(disc(30), 14, axis=0)
    score = foreground_iou(foreground(painted(small)), foreground(painted(large, paper=(0.1, 0.2, 0.5))))
    assert score == pytest.approx(1 - jaccard(small.ravel(), large.ravel()))


def test_holes_count_only_where_both_sides_have_transparency():
    ring, full = disc(30, hole=15), disc(30)
    cut_ring, cut_full = (foreground(painted(region), region.astype(np.float32)) for region in (ring, full))
    assert foreground_iou(foreground(painted(ring)), cut_ring) == 1
    assert foreground_iou(cut_full, cut_ring) == pytest.approx(ring.sum() / full.sum())


def test_a_picture_without_a_backdrop_has_no_foreground():
    with pytest.raises(SheenError, match="no plain backdrop"):
        result_foreground(np.random.default_rng(0).random((64, 64, 3), np.float32))


def test_a_result_on_cloth_is_found():
    weave = np.random.default_rng(0).normal(0, 0.02, (96, 96, 1)) + np.linspace(-0.15, 0.15, 96)[:, None]
    on_cloth = resize((painted(disc(30), paper=(0.7, 0.7, 0.6)) + weave).clip(0, 1).astype(np.float32), (384, 384))
    with pytest.raises(SheenError):
        foreground(on_cloth)
    assert foreground_iou(result_foreground(on_cloth), foreground(resize(painted(disc(30)), (384, 384)))) > 0.92


def feature_set(vectors):
    features = FeatureSet()
    for vector in vectors:
        features.add(torch.tensor(vector, dtype=torch.float32))
    return features


def two_sets(first, second, width=12):
    random = np.random.default_rng(1)
    return random.normal(size=(first, width)) @ random.normal(size=(width, width)), random.gamma(
        2, size=(second, width)
    )


@pytest.mark.parametrize("counts", [(40, 55), (2500, 1100)])
def test_fid_equals_the_formula_with_scipys_matrix_root(counts):
    x, y = two_sets(*counts)
    a, b = np.cov(x.T), np.cov(y.T)
    expected = np.square(x.mean(0) - y.mean(0)).sum() + np.trace(a + b - 2 * linalg.sqrtm(a @ b).real)
    assert fid(feature_set(x), feature_set(y)) == pytest.approx(expected, rel=1e-6)


def test_fid_of_a_shifted_set_is_the_squared_shift_even_with_few_pictures():
    x, _ = two_sets(10, 0, width=200)
    assert fid(feature_set(x), feature_set(x + 0.5)) == pytest.approx(200 * 0.25, abs=1e-4)


def test_kid_equals_the_sum_over_pairs():
    x, y = two_sets(11, 17)

    def mean_kernel(a, b):
        return np.mean(
            [(p @ q / 12 + 1) ** 3 for i, p in enumerate(a) for j, q in enumerate(b) if a is not b or i != j]
        )

    expected = mean_kernel(x, x) + mean_kernel(y, y) - 2 * mean_kernel(x, y)
    assert kid(feature_set(x), feature_set(y)) == pytest.approx(expected, rel=1e-5)


def test_kids_sample_is_bounded_and_drawn_from_the_whole_stream(monkeypatch):
    monkeypatch.setattr(distribution, "KID_SAMPLE", 200)
    sample = torch.cat(feature_set(np.arange(2000.0)[:, None]).sample)
    assert len(sample) == 200
    assert sample.mean() == pytest.approx(1000, abs=120)
