"""Colour correction is the paper's swap, and stays on the design wherever the result put it."""

import numpy as np
import pytest
import torch
from sheen.imaging.color import ColorConfig, color_correct
from sheen.imaging.design import DesignConfig, prepare_design
from sheen.imaging.geometry import resize
from sheen.support.errors import SheenError
from skimage.color import lab2rgb, rgb2lab

PICTURE, DESIGN = np.random.default_rng(0).random((2, 150, 200, 3), np.float32)


def tiles(height, width):
    colours = np.random.default_rng(1).uniform(0.2, 0.8, (height // 20 + 1, width // 20 + 1, 3)).astype(np.float32)
    return colours.repeat(20, 0).repeat(20, 1)[:height, :width].copy()


def colourless(picture):
    return lab2rgb(rgb2lab(picture) * [1, 0, 0]).astype(np.float32)


def test_a_tensor_is_corrected_as_a_tensor():
    corrected = color_correct(torch.tensor(PICTURE), DESIGN, ColorConfig(match_lightness=True))
    assert np.array_equal(corrected.numpy(), color_correct(PICTURE, DESIGN, ColorConfig(match_lightness=True)))


@pytest.mark.filterwarnings("ignore:Conversion from CIE-LAB")
@pytest.mark.parametrize("strength", [1, 0.3])
def test_lightness_is_the_results_and_colour_the_designs(strength):
    lab = rgb2lab(PICTURE)
    lab[..., 1:] += strength * (rgb2lab(DESIGN) - lab)[..., 1:]
    np.testing.assert_allclose(color_correct(PICTURE, DESIGN, ColorConfig(strength)), lab2rgb(lab), atol=2e-4)


def test_no_strength_and_masked_pixels_change_nothing():
    assert np.array_equal(color_correct(PICTURE, DESIGN, ColorConfig(0)), PICTURE)
    mask = np.zeros((150, 200), np.float32)
    mask[:50] = 1
    corrected = color_correct(PICTURE, DESIGN, mask=mask)
    assert np.array_equal(corrected[:50], PICTURE[:50])
    np.testing.assert_allclose(corrected[50:], color_correct(PICTURE, DESIGN, mask=np.zeros((64, 64)))[50:], atol=2e-4)


def test_matching_lightness_darkens_grey_and_keeps_the_stitches():
    design = np.full((64, 128, 3), 0.15, np.float32)
    design[:, 64:] = (0.8, 0.6, 0.3)
    stitched = np.full_like(design, 0.5)
    stitched[::2] += 0.1
    lightness = rgb2lab(color_correct(stitched, design, ColorConfig(match_lightness=True)))[..., 0]
    for half in (np.s_[:, :64], np.s_[:, 64:]):
        assert lightness[half].mean() == pytest.approx(rgb2lab(design)[half][..., 0].mean(), abs=0.5)
        assert lightness[half].std() == pytest.approx(rgb2lab(stitched)[..., 0].std(), rel=0.15)


@pytest.mark.parametrize(
    "route",
    [
        lambda design: prepare_design(design)[0],
        lambda design: prepare_design(design, config=DesignConfig(0))[0],
        lambda design: prepare_design(design, config=DesignConfig(512))[0],
        lambda design: resize(prepare_design(design)[0], (576, 1536)),
        lambda design: resize(design, (166, 500)),
        lambda design: design[2:330, :1000],
    ],
    ids=["prepared", "only padded", "smaller", "upscaled", "rescaled", "trimmed by the VAE"],
)
def test_a_wide_design_stays_aligned_with_its_result(route):
    design = tiles(333, 1001)
    result = route(design)
    assert np.abs(color_correct(colourless(result), design) - result).max() < 0.01


def test_the_designs_own_mask_is_aligned_too():
    design, mask = tiles(333, 1001), np.zeros((333, 1001), np.float32)
    mask[:100] = 1
    result, foreground = prepare_design(design, mask)
    changed = np.abs(color_correct(colourless(result), design, mask=mask) - colourless(result)).max(axis=2) > 0
    assert not changed[foreground == 0].any() and changed[foreground == 1].mean() > 0.99


def test_another_aspect_ratio_is_refused():
    with pytest.raises(SheenError, match=r"200 × 150.*1001 × 333"):
        color_correct(PICTURE, tiles(333, 1001))
