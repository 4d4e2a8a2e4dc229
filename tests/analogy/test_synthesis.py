import numpy as np
import pytest
import torch
from scipy import ndimage
from sheen.analogy import Field, Guide, SynthesisConfig, synthesize
from sheen.support.errors import SheenError


def grain(shape, seed=0):
    noise = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), 1)
    return (0.08 * noise / noise.std()).astype(np.float32)


def ramp(height, width):
    return np.tile(np.linspace(0.2, 0.8, width, dtype=np.float32), (height, 1))


def test_the_result_follows_the_guide_and_keeps_the_grain():
    source, target = ramp(64, 64), ramp(75, 51).T
    style = source + grain(source.shape)
    result = synthesize(style, [Guide(source, target, 4)]).apply(style)
    assert result.shape == target.shape
    assert np.abs(ndimage.gaussian_filter(result - target, 4)).mean() < 0.03
    assert (result - target).std() == pytest.approx(0.08, rel=0.25)


@pytest.mark.parametrize("winner", [0, 1])
def test_the_heavier_of_two_contrary_guides_wins(winner):
    source = ramp(48, 48)
    targets = source, source[:, ::-1]
    guides = [Guide(source, target, 10 if number == winner else 0.1) for number, target in enumerate(targets)]
    assert np.abs(synthesize(source, guides).apply(source) - targets[winner]).mean() < 0.04


def test_even_use_keeps_a_smooth_half_from_taking_over():
    style = 0.5 + grain((64, 64)) * (np.arange(64) >= 32)

    def rough_share(uniformity):
        field = synthesize(style, config=SynthesisConfig(uniformity=uniformity), shape=(96, 96))
        return (field.positions[..., 1] >= 32).mean()

    assert rough_share(0) < rough_share(1)
    assert 0.3 < rough_share(1) < 0.7


def test_the_seed_decides_the_field():
    first, again, other = (
        synthesize(grain((40, 40)), config=SynthesisConfig(seed=seed), shape=(32, 32)).positions for seed in (1, 1, 2)
    )
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_one_field_serves_every_recolouring():
    style = 0.5 + grain((40, 40))
    field = synthesize(style, shape=(30, 50))
    tint = np.array([1, 0.5, 0.2], np.float32)
    np.testing.assert_allclose(field.apply(style[..., None] * tint), field.apply(style)[..., None] * tint, atol=1e-5)
    with pytest.raises(SheenError, match="the style was 40 × 40"):
        field.apply(style[1:])


def test_a_coherent_field_copies_exactly():
    source = grain((20, 30))
    field = Field(torch.arange(600).view(20, 30)[4:15, 7:20], source.shape, 5)
    np.testing.assert_allclose(field.apply(source), source[4:15, 7:20], atol=1e-6)
    assert field.positions[0, 0].tolist() == [4, 7]


def test_a_field_that_is_voted_in_several_bands_copies_exactly():
    source = np.random.default_rng(0).random((310, 210, 2), np.float32)
    index = torch.arange(310 * 210).view(310, 210)[4:305, 3:204]
    assert Field(index, (310, 210), 5).apply(source) == pytest.approx(source[4:305, 3:204], abs=1e-5)


def test_nothing_comes_from_outside_the_source_mask():
    mask = np.hypot(*(np.indices((64, 64)) - 30)) < 22
    field = synthesize(grain(mask.shape), shape=(60, 60), source_mask=mask)
    assert field.apply(~mask).max() == 0


def test_a_tileable_result_has_no_seam():
    style = grain((64, 64))
    result = synthesize(style, config=SynthesisConfig(tileable=True), shape=(64, 64)).apply(style)
    for picture in (result, result.T):
        assert np.abs(picture[0] - picture[-1]).mean() < 1.5 * np.abs(np.diff(picture, axis=0)).mean()


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_the_gpu_follows_the_guide_too():
    source = ramp(64, 64)
    field = synthesize(source, [Guide(source, source.T, 4)], device="cuda")
    assert np.abs(field.apply(source) - source.T).mean() < 0.03


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "a guide or the shape"),
        ({"shape": (3, 40)}, "at least 5 pixels"),
        ({"guides": [Guide(ramp(9, 9), ramp(20, 20))]}, "source of guide 1 is 9 × 9"),
        ({"guides": [Guide(ramp(20, 20), np.zeros((20, 20, 3)))]}, "number of channels"),
        ({"guides": [Guide(ramp(20, 20), ramp(20, 20) * np.nan)]}, "finite"),
        ({"shape": (20, 20), "source_mask": np.eye(20)}, "no usable area"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(SheenError, match=message):
        synthesize(ramp(20, 20), **arguments)
