import io
import itertools

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage
from sheen.imaging.files import read_picture
from sheen.preview.material import Material
from sheen.preview.render import PreviewConfig, Zone, instant_preview
from sheen.support.errors import SheenError
from skimage.color import deltaE_ciede2000, rgb2lab

DISC = np.hypot(*(np.indices((200, 260)) - 100)) < 80


def on_white(area, colour=(0.8, 0.2, 0.1)):
    return np.where(area[..., None], colour, 1).astype(np.float32)


def assert_true_and_textured(picture, colour, area):
    lab = rgb2lab(picture[area])
    assert deltaE_ciede2000(lab.mean(axis=0), rgb2lab(colour)) <= 3, colour
    assert deltaE_ciede2000(rgb2lab(picture[area].mean(axis=0)), rgb2lab(colour)) <= 3, colour
    assert lab[:, 0].std() >= 2, colour


def thread_direction(picture):
    """In degrees, from the structure tensor."""
    down, across = np.gradient(picture.mean(axis=2))
    return np.degrees(np.angle(-((across + 1j * down) ** 2).sum()) / 2) % 180


@pytest.mark.parametrize("side", [40, 100], ids=["satin", "fill"])
def test_every_colour_is_true_and_shows_stitches(threads, side):
    colours = np.array([*itertools.product((0, 0.5, 1), repeat=3), (0.05,) * 3, (0.95,) * 3, (0, 0.1, 0.2)], np.float32)
    cells = np.kron(np.random.default_rng(0).permutation(30).reshape(5, 6), np.ones((side, side), int))
    picture, cover = instant_preview(threads, colours[cells])
    assert cover[4:-4, 4:-4].min() > 0.99
    for number, colour in enumerate(colours):
        assert_true_and_textured(picture, colour, ndimage.binary_erosion(cells == number, iterations=4))


@pytest.mark.parametrize("name", ["noto_panda", "noto_rose", "flag_canada", "flag_california"])
def test_the_flat_regions_of_real_designs_are_true(threads, shared_data, name):
    design, transparency = read_picture(shared_data / "designs" / f"{name}.png")
    picture, _ = instant_preview(threads, design, transparency)
    keys = np.where(transparency is not None and transparency > 0, -1, np.rint(design * 255) @ (65536, 256, 1))
    values, counts = np.unique(keys[keys >= 0], return_counts=True)
    areas = [ndimage.binary_erosion(keys == key, iterations=4) for key in values[counts > 2000]]
    assert len(areas) >= 2
    for area in filter(lambda area: area.sum() > 300, areas):
        assert_true_and_textured(picture, design[area][0], area)


@pytest.mark.parametrize("shape", [(1, 1), (3, 500), (17, 23), (333, 201), (150, 2600)])
def test_the_result_has_the_designs_size(threads, shape):
    design = np.random.default_rng(0).random((2, 2, 3), np.float32).repeat(-(-shape[0] // 2), 0)
    design = design.repeat(-(-shape[1] // 2), 1)[: shape[0], : shape[1]]
    picture, cover = instant_preview(threads, design)
    assert (picture.shape, cover.shape) == (design.shape, shape)
    assert picture.dtype == cover.dtype == np.float32
    assert 0 <= picture.min() <= picture.max() <= 1


def test_the_mask_follows_the_artwork_with_a_sewn_edge_and_no_shadow(threads):
    picture, cover = instant_preview(threads, on_white(DISC))
    assert cover[ndimage.binary_erosion(DISC, iterations=3)].min() == 1
    assert cover[~ndimage.binary_dilation(DISC, iterations=4)].max() == 0
    assert picture[184, 100].max() < picture[16, 100].min()
    bare, _ = instant_preview(threads, on_white(DISC), config=PreviewConfig(shadow=0))
    assert bare[~ndimage.binary_dilation(DISC, iterations=4)].min() > 0.999


@pytest.mark.parametrize("level", [0, 1])
def test_artwork_that_only_transparency_shows_is_sewn(threads, level):
    picture, cover = instant_preview(threads, np.full((*DISC.shape, 3), level, np.float32), np.float32(~DISC))
    assert ((cover > 0.5) == DISC).mean() > 0.98
    assert_true_and_textured(picture, np.full(3, float(level)), ndimage.binary_erosion(DISC, iterations=4))
    assert abs(picture[0, -1, 0] - level) > 0.3


def test_satin_runs_across_each_stroke_and_a_hairline_survives(threads):
    strokes = np.zeros((256, 256), bool)
    strokes[20:40, 20:236] = strokes[60:236, 20:40] = strokes[150, 80:230] = True
    picture, cover = instant_preview(threads, on_white(strokes))
    assert thread_direction(picture[25:35, 60:200]) == pytest.approx(90, abs=15)
    assert (thread_direction(picture[80:210, 25:35]) + 90) % 180 == pytest.approx(90, abs=15)
    assert cover[149:152, 84:226].sum(axis=0).min() > 0.5


def test_a_letters_counter_stays_open_and_an_eyes_white_is_sewn(threads):
    radius = np.hypot(*(np.indices(DISC.shape) - 100))
    letter = on_white(DISC & (radius > 55))
    eye = np.where((radius < 30)[..., None], on_white(radius > 15, (0, 0, 0)), on_white(DISC))
    assert [instant_preview(threads, design)[1][100, 100] for design in (letter, eye)] == [0, 1]


def test_a_counter_stays_open_in_a_jpeg_and_is_sewn_if_asked_for(threads):
    file, letter = io.BytesIO(), on_white(DISC & (np.hypot(*(np.indices(DISC.shape) - 100)) > 55))
    Image.fromarray(np.uint8(letter * 255)).save(file, "jpeg", quality=50)
    assert instant_preview(threads, np.float32(Image.open(file)) / 255)[1][70:130, 70:130].max() == 0
    assert instant_preview(threads, letter, config=PreviewConfig(background="around"))[1][100, 100] == 1


def test_jpeg_ringing_is_not_sewn(threads):
    file = io.BytesIO()
    Image.fromarray(np.uint8(on_white(DISC) * 255)).save(file, "jpeg", quality=40)
    _, cover = instant_preview(threads, np.float32(Image.open(file)) / 255)
    assert cover[~ndimage.binary_dilation(DISC, iterations=4)].max() < 0.5


def test_a_gradient_is_kept_and_sewn_as_one(threads):
    design = np.linspace((0.9, 0.3, 0.2), (0.2, 0.4, 0.8), 300, dtype=np.float32)[None].repeat(200, axis=0)
    picture, _ = instant_preview(threads, design)
    assert np.abs(ndimage.gaussian_filter(picture - design, (8, 8, 0))[30:-30, 30:-30]).max() < 0.08
    assert np.ptp([thread_direction(picture[40:160, left : left + 60]) for left in (30, 120, 210)]) < 10


def test_the_stitch_scale_sets_the_size_of_the_stitches(threads):
    def crossings(scale):
        inside = instant_preview(threads, on_white(DISC), config=PreviewConfig(scale, edge=0))[0][60:140, 60:140, 0]
        return sum(np.diff(inside > inside.mean(), axis=axis).sum() for axis in (0, 1))

    assert crossings(1) / crossings(2) == pytest.approx(2, rel=0.3)


def test_the_outline_is_satin_across_every_side_unless_left_out(threads):
    square = np.zeros((400, 400), bool)
    square[40:360, 40:360] = True

    def turn_between_sides(edge):
        picture, _ = instant_preview(threads, on_white(square), config=PreviewConfig(edge=edge))
        return abs(thread_direction(picture[46:60, 120:280]) - thread_direction(picture[120:280, 46:60])) % 180

    assert turn_between_sides(8) == pytest.approx(90, abs=15)
    assert abs(turn_between_sides(0) - 90) > 45


def test_relief_sets_the_strength_of_light_and_shade(threads):
    def shade(relief):
        picture, _ = instant_preview(threads, on_white(DISC, (0.6, 0.4, 0.3)), config=PreviewConfig(relief=relief))
        return rgb2lab(picture[60:140, 60:140])[..., 0].std()

    assert shade(0) < 0.5
    assert shade(1) / shade(0.5) == pytest.approx(2, rel=0.25)


def test_a_zone_takes_its_own_material_and_leaves_the_rest(threads):
    stripes = Material(np.tile(np.float32(1.4 * np.sin(np.arange(448) * np.pi / 8)), (448, 1)), directed=False)
    design, right = np.full((200, 400, 3), 0.5, np.float32), np.float32(np.indices((20, 40))[1] >= 20)
    picture, _ = instant_preview(threads, design, zones=[Zone(stripes, right)])
    assert thread_direction(picture[40:160, 240:360]) == pytest.approx(90, abs=2)
    assert abs(thread_direction(picture[40:160, 40:160]) - 90) > 10


def test_the_seed_decides_and_the_design_is_left_alone(threads):
    design = on_white(DISC)
    first, again, other = (instant_preview(threads, design, config=PreviewConfig(seed=n))[0] for n in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)
    assert np.array_equal(design, on_white(DISC))


def test_a_design_of_noise_is_sewn_all_over(threads):
    design = np.random.default_rng(0).random((64, 64, 3), np.float32)
    picture, cover = instant_preview(threads, design)
    assert cover.mean() > 0.95
    assert picture.mean() == pytest.approx(0.5, abs=0.08)


def test_bad_input_is_named(threads):
    with pytest.raises(SheenError, match="stitch_scale is 9"):
        PreviewConfig(stitch_scale=9)
    for mask, message in ((np.zeros((64, 64)), "region 1 is empty"), (np.ones((64, 64)), "region 1 is 64 × 64")):
        with pytest.raises(SheenError, match=message):
            instant_preview(threads, on_white(DISC), zones=[Zone(threads, mask)])
    with pytest.raises(SheenError, match="whole picture is transparent"):
        instant_preview(threads, on_white(DISC), np.ones(DISC.shape, np.float32))
