"""Logos survive preparation whatever their transparency, size and backdrop."""

import numpy as np
import pytest
from sheen.embroidery.artwork.labels import BARE
from sheen.embroidery.artwork.reader import read_artwork
from sheen.imaging.control import canny, tile
from sheen.imaging.design import DesignConfig, prepare_design
from sheen.imaging.files import read_picture
from sheen.imaging.geometry import fit_square
from sheen.support.errors import SheenError

KEEP = DesignConfig(size=0)
RADIUS = np.hypot(*(np.indices((128, 128)) - 64))
DISC = (RADIUS < 50).astype(np.float32)


def filled(colour, shape=(128, 128)):
    return np.full((*shape, 3), colour, np.float32)


def ring_on(backdrop, middle=8):
    """A blue disc with a white middle."""
    picture = filled(backdrop)
    picture[RADIUS < 50], picture[middle > RADIUS] = (0.1, 0.2, 0.8), 1
    return picture


@pytest.mark.parametrize("colour", [0, 0.5, 0.97, 1])
def test_a_logo_that_is_only_in_the_mask_survives(colour):
    design, foreground = prepare_design(filled(colour), 1 - DISC, KEEP)
    assert np.array_equal(foreground, DISC)
    assert design[64, 64] == pytest.approx(colour)
    assert abs(design[0, 0, 0] - colour) >= 0.4
    assert canny(design)[..., 0].sum() > 280  # the whole circle


def test_small_white_lettering_beside_a_black_logo_survives():
    picture, alpha = filled(0), DISC.copy()
    picture[120:125, 60:65], alpha[120:125, 60:65] = 1, 1
    design, _ = prepare_design(picture, 1 - alpha, KEEP)
    assert (design[64, 64, 0], design[0, 0, 0], design[122, 62, 0]) == (0, 0.5, 1)


@pytest.mark.parametrize(("backdrop", "transparency"), [(0, 1 - DISC), (1, None), ((0.9, 0.8, 0.2), None)])
def test_white_inside_a_shape_is_part_of_it(backdrop, transparency):
    design, foreground = prepare_design(ring_on(backdrop), transparency, KEEP)
    assert np.array_equal(foreground > 0.5, DISC > 0.5)
    assert design[0, 0] == pytest.approx(backdrop or 1)


@pytest.mark.parametrize("middle", [8, 35])
def test_a_letters_hole_is_cleared_exactly_when_production_clears_it(middle):
    labels = read_artwork(ring_on(1, middle)).labels
    is_sewn = labels[len(labels) // 2, len(labels) // 2] != BARE
    assert prepare_design(ring_on(1, middle), config=KEEP)[1][64, 64] == is_sewn == (middle == 8)


@pytest.mark.parametrize("mask", [np.zeros((64, 64)), np.full((100, 128), 1 / 255)])
def test_masks_of_opaque_files_change_nothing(mask):
    picture = ring_on(1)[14:114]
    for odd, clean in zip(prepare_design(picture, mask), prepare_design(picture), strict=True):
        assert np.array_equal(odd, clean)


@pytest.mark.parametrize(
    ("shape", "size", "expected"),
    [
        ((333, 1001), 1024, (384, 1024)),
        ((333, 1001), 0, (384, 1024)),
        ((1, 1), 64, (64, 64)),
        ((3000, 2), 128, (128, 64)),
        ((50, 70), 100, (128, 128)),
    ],
)
def test_any_shape_is_padded_once(shape, size, expected):
    noise = np.random.default_rng(0).random((*shape, 3), np.float32) * 0.8
    design, foreground = prepare_design(noise, config=DesignConfig(size))
    assert design.shape == (*expected, 3) and design.dtype == foreground.dtype == np.float32
    again = prepare_design(design, config=DesignConfig(size))
    assert np.array_equal(again[0], design) and np.array_equal(again[1], foreground)


def test_a_flag_keeps_its_white_field_and_not_its_padding():
    flag = filled(1, (100, 128))
    flag[:, :30] = flag[:, -30:] = (1, 0, 0)
    foreground = prepare_design(flag, config=KEEP)[1]
    assert foreground[14:114].all() and foreground.sum() == 100 * 128


def test_real_designs_are_prepared_once(shared_data):
    for path in (shared_data / "designs").glob("*.png"):
        design, foreground = prepare_design(*read_picture(path), DesignConfig(256))
        assert foreground.mean() > 0.015, path.name
        assert np.array_equal(prepare_design(design, config=DesignConfig(256))[0], design), path.name


@pytest.mark.parametrize(("mask", "cause"), [(np.ones((128, 128)), "whole picture"), (DISC[:64], "128 × 64")])
def test_unusable_masks_are_refused(mask, cause):
    with pytest.raises(SheenError, match=cause):
        prepare_design(filled(0), mask)


def test_fit_square_centres_on_white():
    assert fit_square(filled(0, (10, 20)), 8)[:, 0, 0].tolist() == [1, 1, 0, 0, 0, 0, 1, 1]


def test_tile_is_a_15_pixel_gaussian():
    dot = filled(0, (41, 41))
    dot[20, 20] = 1
    bell = np.exp(-(np.arange(-7, 8) ** 2) / (2 * 7.5**2))
    np.testing.assert_allclose(tile(dot)[13:28, 13:28, 0], np.outer(bell, bell) / bell.sum() ** 2, atol=1e-6)


@pytest.mark.parametrize(("step", "found"), [(49, False), (51, True)])  # Sobel gives four times the step
def test_canny_starts_edges_at_200(step, found):
    assert canny(np.dstack([np.indices((16, 16))[1] // 8 * step / 255] * 3)).any() == found
