"""The embroidery is found on any ground and in any light, and flattened to its design."""

import cv2
import numpy as np
import pytest
from sheen.embroidery.style import Style
from sheen.imaging.files import read_picture
from sheen.imaging.flatten import FlattenConfig, flatten
from sheen.imaging.geometry import shrink
from sheen.imaging.masks import composite
from sheen.imaging.reference import ReferenceConfig, prepare_reference
from sheen.imaging.samples import sample_design, sample_reference, sample_sketch
from sheen.preview.render import PreviewConfig, sew_preview
from sheen.preview.surface import Material, Surface
from sheen.support.errors import SheenError

SIDE = 768
Y, X = np.indices((SIDE, SIDE)) / SIDE
RADIUS = np.hypot(X - 0.5, Y - 0.5)
PATCH = RADIUS < 0.411  # the sample's satin border ends here


@pytest.fixture(scope="module")
def photo():
    return sample_reference(SIDE)


def cloth(colour):
    weave = np.random.default_rng(0).normal(1, 0.03, (SIDE, SIDE, 1))
    return (weave * colour).clip(0, 1).astype(np.float32) * np.ones(3, np.float32)


def placed(photo, ground, scale=0.5, at=(0.4, 0.1)):
    matrix = np.array([[scale, 0, at[0] * SIDE], [0, scale, at[1] * SIDE]])
    patch, alpha = (cv2.warpAffine(layer, matrix, (SIDE, SIDE)) for layer in (photo, PATCH.astype(np.float32)))
    return ground + (patch - ground) * alpha[..., None]


def lit_from_the_side(picture):
    across = np.linspace(0.55, 1, picture.shape[1], dtype=np.float32)
    return picture * across[:, None]


def hoop():
    picture = cloth((0.25, 0.3, 0.35))
    picture[RADIUS < 0.44] = (0.8, 0.65, 0.42)
    picture[RADIUS < 0.41] = cloth(0.88)[RADIUS < 0.41]
    return picture


def colours(picture):
    return np.unique(picture[::2, ::2].reshape(-1, 3), axis=0)


@pytest.mark.parametrize(
    ("scene", "scale"),
    [
        (lambda photo: photo, 1),
        (lit_from_the_side, 1),
        (lambda photo: placed(photo, cloth(0.08)), 0.5),
        (lambda photo: placed(photo, cloth((0.7, 0.1, 0.15))), 0.5),
        (lambda photo: placed(photo, np.ones_like(photo)), 0.5),
        (lambda photo: placed(photo, cloth(0.7), 0.2), 0.2),
        (lambda photo: placed(photo, hoop(), at=(0.25, 0.25)), 0.5),
        (lambda photo: placed(photo, cloth(0.8)) * np.where(X + Y < 0.9, 0.6, 1)[..., None].astype(np.float32), 0.5),
    ],
    ids=["linen", "side light", "black", "red", "white", "small", "hoop on a table", "hard shadow"],
)
def test_the_patch_is_cut_out_onto_white(photo, scene, scale):
    reference, foreground = prepare_reference(scene(photo))
    assert foreground.sum() == pytest.approx(PATCH.sum() * scale**2, rel=0.07)
    assert foreground.shape == pytest.approx((0.822 * 1.06 * SIDE * scale,) * 2, rel=0.05)
    assert (reference[foreground == 0] == 1).all() and reference.dtype == foreground.dtype == np.float32


def test_light_is_evened_out(photo):
    def imbalance(picture, config):
        reference, foreground = prepare_reference(picture, config=config)
        left, right = (half.sum() for half in np.array_split(reference[..., 1] * foreground, 2, axis=1))
        return abs(left / right - 1)

    assert imbalance(lit_from_the_side(photo), ReferenceConfig(even_light=False)) > 0.15
    assert imbalance(lit_from_the_side(photo), ReferenceConfig()) < 0.04


def test_a_mask_overrides_the_search_and_keeps_every_pixel(photo):
    mask = np.ones((SIDE, SIDE), np.float32)
    mask[10:110, 20:220] = 0
    reference, foreground = prepare_reference(photo, mask)
    assert np.array_equal(reference[foreground == 1], photo[mask == 0])


def test_stitches_that_fill_the_frame_are_kept_whole(photo):
    close_up = photo[210:560, 210:560]
    reference, foreground = prepare_reference(close_up)
    assert np.array_equal(reference, close_up) and foreground.all()


def sewn_on(ground, area, colour, **settings):
    """The photo, and the area under thread."""
    design = np.full((SIDE, SIDE, 3), colour, np.float32)
    material = Material(Style(), Surface(), design)
    drawn = sew_preview(material, design, np.float32(~area), PreviewConfig(size=SIDE, **settings))[1]
    return composite(drawn.thread, drawn.cover, ground), drawn.cover.sum()


def test_stitches_in_the_cloths_own_colour_are_found():
    picture, area = sewn_on(cloth(0.75), RADIUS < 0.2, 0.75, width_mm=35)
    assert prepare_reference(picture)[1].sum() == pytest.approx(area, rel=0.2)


def test_a_print_beside_the_embroidery_is_left_out(photo):
    ground = cloth(0.8)
    ground[450:700, 40:290] *= sample_design(250)
    assert prepare_reference(placed(photo, ground))[1].sum() == pytest.approx(PATCH.sum() / 4, rel=0.07)


@pytest.mark.parametrize("picture", [cloth(0), cloth(0.6), lit_from_the_side(cloth(0.8)), np.ones((64, 64, 3), "f4")])
def test_bare_cloth_is_an_error(picture):
    with pytest.raises(SheenError, match="no embroidery"):
        prepare_reference(picture)


def test_a_large_cut_out_is_scaled_down(photo):
    assert 250 <= max(prepare_reference(photo, config=ReferenceConfig(size=256))[1].shape) <= 256


@pytest.mark.parametrize(
    ("name", "share"),  # of the photo; model-labelled
    [
        ("avocado", 0.29),
        ("sakura", 0.095),
        ("hex_cross_stitch", 0.21),
        pytest.param(
            "patches_glasses_bee", 0.28, marks=pytest.mark.xfail(strict=True, reason="its black shadow stays")
        ),
        ("binding_silk_flowers", 0.87),
        ("binding_pearls_goldwork", 0.86),
    ],
)
def test_real_photos_turned_recoloured_and_relit(shared_data, name, share):
    photo = shrink(read_picture(shared_data / "embroidery" / f"{name}.jpg")[0], 1100)
    for variant in (photo, np.rot90(photo[..., [2, 0, 1]]), lit_from_the_side(shrink(photo, 800))):
        assert prepare_reference(variant)[1].sum() / variant[..., 0].size == pytest.approx(share, rel=0.2)


def test_flatten_recovers_a_design_from_under_stitches():
    design = sample_design(SIDE)
    shade = np.where(design.min(axis=2) < 0.99, 1 + 0.15 * np.sin((X + 2 * Y) * 500), 1)
    flat = flatten((design * shade[..., None]).clip(0, 1).astype(np.float32))
    assert (np.abs(flat - design).max(axis=2) < 0.08).mean() > 0.97
    assert len(colours(flat)) == 7


def test_flatten_keeps_a_line_of_one_thread_on_stitches_and_on_white():
    design = np.where((RADIUS < 0.3)[..., None], np.float32([0.9, 0.7, 0.2]), 1)
    design *= np.where(RADIUS < 0.3, 1 + 0.1 * np.sin((X + 2 * Y) * 500), 1)[..., None]
    line = np.abs(Y - 0.4 - 0.1 * np.sin(9 * X)) < 1 / SIDE
    flat = flatten(np.where(line[..., None], np.float32([0.1, 0.1, 0.4]), design).astype(np.float32))
    assert (flat[line, 0] < 0.4).mean() > 0.9
    assert (flat[..., 0] < 0.4).sum() < 2 * line.sum()


def test_flatten_leaves_white_white_and_repeats_itself(photo):
    reference, foreground = prepare_reference(photo)
    flat = flatten(reference)
    assert flat.shape == reference.shape and (flat[foreground == 0] == 1).mean() > 0.995
    assert np.array_equal(flat, flatten(reference))
    assert len(colours(flatten(reference, FlattenConfig(colors=3)))) == 4


@pytest.mark.parametrize("shape", [(64, 64), (64, 900), (301, 77), (1, 1)])
@pytest.mark.parametrize("contrast", [0, 0.02, 1])
@pytest.mark.parametrize("level", [0, 0.5, 1])
def test_flatten_takes_any_picture(shape, contrast, level):
    picture = (level + contrast * np.random.default_rng(0).normal(size=(*shape, 3))).clip(0, 1).astype(np.float32)
    flat = flatten(picture)
    assert flat.shape == picture.shape and flat.dtype == np.float32 and len(colours(flat)) <= 11
    assert abs(flat.mean() - level) < (0.03 if contrast < 1 else 0.5)


def test_samples_are_the_same_each_time(photo):
    assert np.array_equal(photo, sample_reference(SIDE))
    assert sample_design(96).shape == sample_sketch(96).shape == (96, 96, 3)


def test_line_work_is_cut_out_without_the_cloth_inside_it():
    lines = (np.abs(RADIUS - 0.3) < 0.006) | (np.abs(RADIUS - 0.15) < 0.006)
    picture, area = sewn_on(cloth(0.85), lines, (0.7, 0.1, 0.1), width_mm=40, fill="lines")
    assert prepare_reference(picture)[1].sum() == pytest.approx(area, rel=0.2)
