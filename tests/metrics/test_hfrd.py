import numpy as np
import pytest
from sheen.metrics.hfrd import HFRDConfig, hfrd, measure_texture, show_patches
from sheen.support.errors import SheenError

NOISE = np.random.default_rng(0).random((1024, 1024, 3), np.float32)


def literal_ratio(picture, power):
    """The paper's description, step by step."""
    ratios = []
    for top in range(0, 1024, 256):
        for left in range(0, 1024, 256):
            patch = picture[top : top + 256, left : left + 256].astype(float)
            if (patch >= 240 / 255).all(axis=2).mean() <= 0.5:
                energy = np.abs(np.fft.fftshift(np.fft.fft2(patch @ [0.299, 0.587, 0.114]))) ** power
                ratios.append(energy[np.hypot(*(np.indices((256, 256)) - 128)) > 0.3 * 256].sum() / energy.sum())
    return 100 * np.mean(ratios)


@pytest.mark.parametrize("power", [1, 2])
def test_score_follows_the_papers_description(power):
    coarse = NOISE[:512, :512].repeat(2, 0).repeat(2, 1)
    coarse[:, :400] = 1
    expected = abs(literal_ratio(coarse, power) - literal_ratio(NOISE, power))
    assert hfrd(coarse, NOISE, HFRDConfig(squared=power == 2)).score == pytest.approx(expected, rel=1e-4)


def test_a_patch_counts_until_it_is_more_than_half_near_white():
    picture = NOISE * 0.9
    picture[:128, :256] = picture[:129, 256:512] = 240 / 255
    picture[:256, 512:768] = (1, 1, 239 / 255)
    texture = measure_texture(picture)
    assert texture.counted[0].tolist() == [True, False, True, True]
    shown = show_patches(picture, texture)
    assert np.array_equal(shown[10:240, 10:240], picture[10:240, 10:240])
    assert np.ptp(shown[:256, 256:512], axis=2).max() == 0


def test_other_shapes_are_centred_on_white():
    assert measure_texture(NOISE[:200, :400]).counted.sum(axis=1).tolist() == [0, 4, 4, 0]


def test_no_patch_is_an_error_that_names_the_picture():
    with pytest.raises(SheenError, match=r"no patch.*reference"):
        hfrd(NOISE, np.ones((64, 64, 3), np.float32))


def test_a_wordmark_that_fills_no_patch_is_scored_by_its_fullest():
    words = np.ones_like(NOISE)
    words[300:380, :700] = NOISE[300:380, :700]
    assert measure_texture(words).counted.sum(axis=1).tolist() == [0, 3, 0, 0]


def test_black_has_no_high_frequencies():
    assert measure_texture(NOISE * 0).ratio == 0
