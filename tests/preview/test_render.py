import io
import itertools
from dataclasses import replace

import numpy as np
import pytest
from harness.sewing import Sewn
from PIL import Image
from scipy import ndimage
from sheen.embroidery.machine.formats import encode
from sheen.embroidery.machine.reading import read_machine_file
from sheen.embroidery.machine.threads import to_hex
from sheen.embroidery.shapes import shapely
from sheen.embroidery.style import ORNAMENT_MM
from sheen.imaging.files import read_picture
from sheen.imaging.samples import sample_design
from sheen.preview.drawing import DrawingConfig, draw_pattern
from sheen.preview.marks import Frame, topmost
from sheen.preview.ornaments import lay_ornaments
from sheen.preview.render import PreviewConfig, Zone, instant_preview, sew_preview
from sheen.preview.surface import Surface, Texture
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


def parallel(picture):
    """From 0 to 1: how much of the detail runs one way."""
    down, across = np.gradient(picture.mean(axis=2))
    return abs(((across + 1j * down) ** 2).sum()) / (across**2 + down**2).sum()


def preview(material, design, transparency=None, zones=(), **settings):
    """At the design's own size, so that their pixels can be compared."""
    return instant_preview(material, design, transparency, PreviewConfig(size=max(design.shape), **settings), zones)


def on_cloth(design, transparency=None):
    """The design and its transparency, with room around it."""
    transparency = 0 * design[..., 0] if transparency is None else transparency
    return np.pad(design, [(20, 20), (20, 20), (0, 0)]), np.pad(transparency, 20, constant_values=1)


@pytest.mark.parametrize("width_mm", [35, 90], ids=["satin", "fill"])
def test_every_colour_is_true_and_shows_stitches(threads, width_mm):
    colours = np.array([*itertools.product((0, 0.5, 1), repeat=3), (0.05,) * 3, (0.95,) * 3, (0, 0.1, 0.2)], np.float32)
    cells = np.kron(np.arange(10).reshape(2, 5), np.ones((100, 100), int))
    for some in colours[np.arange(30).reshape(10, 3).T]:
        picture, cover = preview(threads, *on_cloth(some[cells]), width_mm=width_mm, colors=10)
        assert cover[26:-26, 26:-26].min() > 0.99
        for number, colour in enumerate(some):
            assert_true_and_textured(
                picture, colour, np.pad(ndimage.binary_erosion(cells == number, iterations=10), 20)
            )


@pytest.mark.parametrize("name", ["noto_panda", "noto_rose", "flag_canada", "flag_california"])
def test_the_flat_regions_of_real_designs_are_true(threads, shared_data, name):
    design, transparency = read_picture(shared_data / "designs" / f"{name}.png")
    design, transparency = on_cloth(design, transparency)
    picture, _ = preview(threads, design, transparency)
    keys = np.where(transparency > 0, -1, np.rint(design * 255) @ (65536, 256, 1))
    values, counts = np.unique(keys[keys >= 0], return_counts=True)
    areas = [ndimage.binary_erosion(keys == key, iterations=4) for key in values[counts > 2000]]
    assert len(areas) >= 2
    for area in filter(lambda area: area.sum() > 300, areas):
        assert_true_and_textured(picture, design[area][0], area)


@pytest.mark.parametrize(
    ("shape", "result"),
    [((32, 32), (1024, 1024)), ((10, 500), (20, 1024)), ((333, 201), (1024, 618)), ((150, 2600),) * 2],
)
def test_the_result_has_the_designs_shape_at_1024_pixels_or_more_and_a_margin(threads, shape, result):
    design = np.random.default_rng(0).random((2, 2, 3), np.float32).repeat(-(-shape[0] // 2), 0)
    design = design.repeat(-(-shape[1] // 2), 1)[: shape[0], : shape[1]]
    picture, cover = instant_preview(threads, design)
    assert (picture.shape, cover.shape) == ((*result, 3), result)
    assert picture.dtype == cover.dtype == np.float32
    assert 0 <= picture.min() <= picture.max() <= 1
    assert (cover[[0, -1]].max(), cover[:, [0, -1]].max()) == (0, 0)
    assert cover.mean() > 0.4


def test_the_mask_follows_the_artwork_with_a_sewn_edge_and_no_shadow(threads):
    picture, cover = preview(threads, on_white(DISC))
    assert cover[ndimage.binary_erosion(DISC, iterations=3)].min() == 1
    assert cover[~ndimage.binary_dilation(DISC, iterations=4)].max() == 0
    assert picture[184, 100].max() < picture[16, 100].min()
    bare, _ = preview(threads, on_white(DISC), shadow=0)
    assert bare[~ndimage.binary_dilation(DISC, iterations=4)].min() > 0.999


@pytest.mark.parametrize("level", [0, 1])
def test_artwork_that_only_transparency_shows_is_sewn(threads, level):
    picture, cover = preview(threads, np.full((*DISC.shape, 3), level, np.float32), np.float32(~DISC))
    assert ((cover > 0.5) == DISC).mean() > 0.98
    assert_true_and_textured(picture, np.full(3, float(level)), ndimage.binary_erosion(DISC, iterations=4))
    assert abs(picture[0, -1, 0] - level) > 0.3


def test_satin_runs_across_each_stroke_and_a_hairline_survives(threads):
    strokes = np.zeros((256, 256), bool)
    strokes[20:40, 20:236] = strokes[60:236, 20:40] = strokes[150, 80:230] = True
    picture, cover = preview(threads, on_white(strokes.repeat(3, 0).repeat(3, 1)), width_mm=40)
    assert thread_direction(picture[75:105, 180:600]) == pytest.approx(90, abs=15)
    assert (thread_direction(picture[240:630, 75:105]) + 90) % 180 == pytest.approx(90, abs=15)
    assert cover[447:456, 252:678].sum(axis=0).min() > 0.5


def test_a_letters_counter_stays_open_and_an_eyes_white_is_sewn(threads):
    radius = np.hypot(*(np.indices(DISC.shape) - 100))
    letter = on_white(DISC & (radius > 55))
    eye = np.where((radius < 30)[..., None], on_white(radius > 15, (0, 0, 0)), on_white(DISC))
    assert [preview(threads, design)[1][100, 100] for design in (letter, eye)] == [0, 1]


def test_a_counter_stays_open_in_a_jpeg_and_is_sewn_if_asked_for(threads):
    file, letter = io.BytesIO(), on_white(DISC & (np.hypot(*(np.indices(DISC.shape) - 100)) > 55))
    Image.fromarray(np.uint8(letter * 255)).save(file, "jpeg", quality=50)
    assert preview(threads, np.float32(Image.open(file)) / 255)[1][70:130, 70:130].max() == 0
    assert preview(threads, letter, background="around")[1][100, 100] == 1


def test_jpeg_ringing_is_not_sewn(threads):
    file = io.BytesIO()
    Image.fromarray(np.uint8(on_white(DISC) * 255)).save(file, "jpeg", quality=40)
    _, cover = preview(threads, np.float32(Image.open(file)) / 255)
    assert cover[~ndimage.binary_dilation(DISC, iterations=4)].max() < 0.5


def test_a_gradient_is_kept_and_sewn_as_one(threads):
    design, around = on_cloth(np.linspace((0.9, 0.3, 0.2), (0.2, 0.4, 0.8), 600, dtype=np.float32)[None].repeat(400, 0))
    picture, _ = preview(threads, design, around, colors=4)
    assert np.abs(ndimage.gaussian_filter(picture - design, (8, 8, 0))[60:-60, 60:-60]).max() < 0.08
    assert np.ptp([thread_direction(picture[80:320, left : left + 120]) for left in (70, 260, 440)]) < 10


def test_the_stitches_are_as_coarse_as_the_photos_unless_a_width_or_a_scale_is_given(threads):
    def width(size_mm, design=DISC, **settings):
        material = replace(threads, style=replace(threads.style, size_mm=size_mm))
        return sew_preview(material, on_white(design), config=PreviewConfig(size=64, **settings))[0].plan.size[0]

    assert [width(50), width(100), width(100, stitch_scale=2), width(100, width_mm=30)] == pytest.approx(
        [50, 100, 50, 30], abs=1.1
    )
    assert width(50, DISC & (np.arange(260) % 8 < 6)) > 70  # gaps of 2 px would close at 50 mm


def test_the_outline_is_satin_across_every_side_unless_left_out(threads):
    square = np.zeros((400, 400), bool)
    square[40:360, 40:360] = True

    def turn_between_sides(edge):
        picture, _ = preview(threads, on_white(square.repeat(2, 0).repeat(2, 1)), edge=edge, width_mm=50)
        return abs(thread_direction(picture[92:112, 240:560]) - thread_direction(picture[240:560, 92:112])) % 180

    assert turn_between_sides(8) == pytest.approx(90, abs=15)
    assert abs(turn_between_sides(0) - 90) > 45


def test_relief_sets_the_strength_of_light_and_shade(threads):
    def shade(relief):
        picture, _ = preview(threads, on_white(DISC, (0.6, 0.4, 0.3)), relief=relief)
        return rgb2lab(picture[60:140, 60:140])[..., 0].std()

    assert shade(0) < 0.5
    assert shade(1) / shade(0.5) == pytest.approx(2, rel=0.25)


def test_a_zone_takes_its_own_material_and_leaves_the_rest(threads):
    beads = replace(threads, style=replace(threads.style, fill="beads"), surface=Surface())
    design, right = on_cloth(np.full((360, 760, 3), 0.5, np.float32)), np.float32(np.indices((20, 40))[1] >= 20)
    picture, _ = preview(threads, *design, zones=[Zone(beads, right)], width_mm=60)
    assert parallel(picture[80:320, 80:340]) > 0.4 > 0.15 > parallel(picture[80:320, 460:720])


def test_the_saved_dst_has_the_previews_geometry(threads, tmp_path):
    for fill in ("tatami", "patterned", "satin", "cross", "lines"):
        config = PreviewConfig(fill=fill, outline="satin", width_mm=60)
        job = sew_preview(threads, sample_design(400), config=config)[0]
        (path := tmp_path / "a.dst").write_bytes(encode(job.plan, "dst", "a"))
        loaded = read_machine_file(path, " ".join(to_hex(match.rgb) for match in in_sewing_order(job)))
        shown, saved = (draw_pattern(*item) for item in ((job.plan, DrawingConfig(), job.as_designed), (loaded,)))
        assert np.abs(shown.cover - saved.cover).sum() < 0.06 * saved.cover.sum()
        both = np.minimum(shown.cover, saved.cover) > 0.9
        fine = [
            (tone - ndimage.gaussian_filter(tone, 4))[both] for tone in (shown.thread.mean(2), saved.thread.mean(2))
        ]
        assert np.corrcoef(fine)[0, 1] > 0.5, fill
        assert (np.abs(shown.thread - saved.thread).max(axis=2)[both] < 0.35).mean() > 0.97


def in_sewing_order(job):
    return [next(match for match in job.artwork.matches if match.thread == block.thread) for block in job.plan.blocks]


def test_the_picture_covers_what_an_independent_reader_finds_in_the_file(threads):
    letter = on_white(DISC & (np.arange(260) % 50 < 35))
    job, drawn = sew_preview(threads, letter, config=PreviewConfig(fill="lines", width_mm=64, size=1040))
    found = Sewn.of(job.plan).visible((800, 800), 80) >= 0
    shown = drawn.cover[:, :800] > 0.5
    for first, second in ((found, shown), (shown, found)):
        assert ndimage.distance_transform_edt(~first)[second].max() < 9  # pixels of 0.1 mm


@pytest.mark.parametrize("fill", ORNAMENT_MM)
def test_ornaments_are_drawn_at_their_size_where_the_file_has_rows(threads, fill):
    design, config = on_cloth(np.full((600, 600, 3), 0.5, np.float32)), PreviewConfig(fill=fill, width_mm=50, size=640)
    job, drawn = sew_preview(threads, *design, config)
    shown, saved = drawn.picture[120:520, 120:520], draw_pattern(job.plan).picture[300:900, 300:900]
    assert parallel(shown) < 0.2 < 0.4 < parallel(saved)
    marks = lay_ornaments(shapely.box(0, 0, 50, 50), fill, 0, 0, np.random.default_rng(0))
    assert marks.widths.mean() == pytest.approx(ORNAMENT_MM[fill], rel=0.02)
    assert (topmost(marks, Frame((480, 480), 1 + 1j, 10)) >= 0).mean() > 0.85


def test_an_outline_lies_on_top_of_ornaments(threads):
    square = on_cloth(np.full((600, 600, 3), 0.5, np.float32))
    picture, _ = preview(threads, *square, fill="chenille", edge=8, width_mm=50)
    assert thread_direction(picture[30:48, 150:500]) == pytest.approx(90, abs=10)
    assert (thread_direction(picture[150:500, 30:48]) + 90) % 180 == pytest.approx(90, abs=10)


def test_the_photos_texture_lies_along_each_fills_rows(threads):
    stripes = Texture(np.tile(np.float32(1.4 * np.sin(np.arange(320) * np.pi / 16)), (320, 1)), 12.5, weight=1)
    material, design = replace(threads, surface=Surface(texture=stripes)), on_cloth(np.full((400, 400, 3), 0.5, "f4"))
    for angle in (20, 70):
        picture, _ = preview(material, *design, angle=angle, width_mm=40)
        assert thread_direction(picture[100:340, 100:340]) == pytest.approx(90 - angle, abs=4)


@pytest.mark.parametrize("trait", ["gloss", "fuzz", "unevenness"])
def test_each_trait_of_the_surface_can_be_set(threads, trait):
    config = PreviewConfig(size=512, width_mm=40)
    (_, least), (job, most) = (
        sew_preview(threads, on_white(DISC), None, replace(config, **{trait: n})) for n in (0, 1)
    )
    assert np.abs(most.picture - least.picture)[most.cover > 0.9].mean() > 0.002
    assert job.describe()["style"][trait] == 1


def test_the_cut_out_has_no_fringe_of_the_backdrop(threads):
    cut_out = sew_preview(threads, on_white(DISC, (0, 0, 0.5)), config=PreviewConfig(size=260))[1].cut_out
    assert cut_out[(cut_out[..., 3] > 0.1) & (cut_out[..., 3] < 0.9)][:, 0].mean() < 0.1


def test_the_seed_decides_and_the_design_is_left_alone(threads):
    design = on_white(DISC)
    first, again, other = (preview(threads, design, seed=n)[0] for n in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)
    assert np.array_equal(design, on_white(DISC))


def test_a_design_of_noise_is_sewn_all_over(threads):
    design = np.random.default_rng(0).random((64, 64, 3), np.float32)
    picture, cover = preview(threads, design)
    assert cover[6:-6, 6:-6].mean() > 0.95
    assert picture[6:-6, 6:-6].mean() == pytest.approx(0.5, abs=0.08)


def test_bad_input_is_named(threads):
    with pytest.raises(SheenError, match="stitch_scale is 9"):
        PreviewConfig(stitch_scale=9)
    for mask, message in ((np.zeros((64, 64)), "region 1 is empty"), (np.ones((64, 64)), "region 1 is 64 × 64")):
        with pytest.raises(SheenError, match=message):
            preview(threads, on_white(DISC), zones=[Zone(threads, mask)])
    with pytest.raises(SheenError, match="whole picture is transparent"):
        preview(threads, on_white(DISC), np.ones(DISC.shape, np.float32))
