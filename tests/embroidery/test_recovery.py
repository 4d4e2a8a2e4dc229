"""The flat colours and shapes behind a logo's pixels."""

import io

import numpy as np
import pytest
from harness.sewing import BLACK, BLUE, RED, WHITE, artwork, box, design, disc, line, ring
from PIL import Image, ImageFilter
from sheen.embroidery.artwork.reader import PaletteConfig, read_artwork
from sheen.embroidery.machine.threads import colour_gaps
from sheen.embroidery.shapes import parts, shapely
from sheen.imaging.color_names import read_colours

ORANGE, GREY, CREAM, GOLD = "#ff6012", "#dfdfdf", "#feeac9", "#deb228"
FACE = (
    disc(40, 20, 360, 330, fill=ORANGE),
    disc(10, 200, 170, 330, fill=GREY),
    disc(230, 200, 390, 330, fill=GREY),
    disc(150, 240, 250, 370, fill=CREAM),
    disc(170, 265, 230, 310, fill=BLACK),
    disc(110, 130, 140, 170, fill=BLUE),
)


def image(*shapes, **options):
    return Image.fromarray((design(*shapes, backdrop=WHITE, **options)[0] * 255).round().astype(np.uint8))


def saved(picture, form, quality=80, **options):
    picture.save(file := io.BytesIO(), form, quality=quality, **options)
    return Image.open(file)


def read(picture, **settings):
    return read_artwork(np.asarray(picture, np.float32) / 255, config=PaletteConfig(**settings))


def assert_colours(found, *expected):
    gaps = colour_gaps(read_colours(" ".join(expected)), [match.rgb for match in found.matches])
    assert gaps.shape[1] == len(expected)
    assert gaps.min(axis=1).max() < 4


@pytest.mark.parametrize(
    "spoil",
    [
        lambda face: saved(face, "JPEG"),
        lambda face: saved(face, "WEBP"),
        lambda face: saved(face.resize((160, 160), Image.LANCZOS), "JPEG"),
        lambda face: saved(saved(face, "JPEG").resize((1100, 1100), Image.BICUBIC), "JPEG"),
        lambda face: face.filter(ImageFilter.UnsharpMask(1.5, 60, 0)),
    ],
    ids=["jpeg", "webp", "small", "enlarged", "sharpened"],
)
def test_no_colour_is_lost_or_invented(spoil):
    found = read(spoil(image(*FACE)))
    assert_colours(found, ORANGE, GREY, CREAM, BLACK, BLUE)
    assert found.aspect == pytest.approx(350 / 380, abs=0.015)


@pytest.mark.parametrize("form", ["PNG", "JPEG"])
def test_lines_of_one_pixel_stay_whole(form):
    rings = (
        disc(4, 4, 136, 136, fill=BLUE),
        disc(30, 30, 110, 110, fill=WHITE),
        ring(14, 14, 126, 126, width=1, fill=GOLD),
    )
    seams = (line(x, 50, x + 4.5, 90, width=1, fill=BLACK) for x in (55, 68.5, 82))
    found = read(saved(image(*rings, *seams, size=(140, 140)), form, 90, subsampling=0))
    gold, black = (
        found.outlines[colour_gaps([rgb], [t.rgb for t in found.threads]).argmin()]
        for rgb in read_colours(f"{GOLD} #000")
    )
    assert [len(part.interiors) for part in parts(gold)] == [1]
    assert len(parts(black)) == 3


def test_a_full_stop_of_two_pixels_survives_a_jpeg():
    found = read(
        saved(image(box(10, 10, 100, 40, fill=BLACK), box(104, 38, 105.7, 39.7, fill=BLACK), size=(120, 60)), "JPEG")
    )
    assert len(parts(found.outlines[0])) == 2


def test_an_edge_is_placed_between_the_pixels():
    (outline,) = artwork(disc(5, 5, 59, 59), size=(64, 64)).outlines
    radii = shapely.distance(outline.centroid, shapely.points(outline.exterior.coords))
    assert np.ptp(radii) / radii.mean() * 27 < 0.45


def test_a_translucent_colour_is_sewn_as_it_looks_and_a_faint_one_is_named():
    found = artwork(
        box(0, 0, 190, 200), box(210, 0, 400, 200, fill=(0, 0, 200, 204)), box(0, 220, 400, 260, fill=(0, 0, 0, 70))
    )
    assert_colours(found, RED, "#3333d3")
    assert "half transparent" in found.changes[0]


def test_a_page_with_rounded_corners_or_in_a_dark_margin_is_backdrop():
    page = ("rounded_rectangle", (0, 0, 400, 400), {"radius": 40, "fill": WHITE})
    rounded, framed = (
        design(page, disc(100, 150, 300, 250)),
        design(box(30, 60, 370, 340, fill=WHITE), disc(100, 150, 300, 250), backdrop="#222"),
    )
    for given in (rounded, framed):
        assert_colours(read_artwork(*given), RED)
    assert_colours(read_artwork(*rounded, config=PaletteConfig(background="none")), RED, WHITE)
    assert_colours(
        artwork(("rounded_rectangle", (0, 0, 400, 400), {"radius": 240, "fill": BLUE}), disc(100, 150, 300, 250)),
        RED,
        BLUE,
    )


def test_a_coloured_field_that_is_left_bare_is_named_and_shows_between_lines():
    fence = [line(20, y, 380, y, width=6, fill=WHITE) for y in (100, 200, 300)] + [
        line(x, 40, x, 360, width=6, fill=WHITE) for x in (100, 130, 300)
    ]
    found = artwork(*fence, disc(90, 90, 110, 110), backdrop="#009c3b")
    assert_colours(found, WHITE, RED)
    assert "#009c3b is left bare" in found.changes[0]


def test_colours_that_share_a_thread_are_named():
    found = read_artwork(*design(*FACE), config=PaletteConfig(colors=4))
    assert any(CREAM in words and GREY in words and "share" in words for words in found.changes)


def test_a_noisy_gradient_becomes_a_few_broad_bands():
    rows, columns = np.mgrid[0:400, 0:400] / 400
    ramp = rows + 0.12 * ((columns * 7).astype(int) % 2) + np.random.default_rng(0).normal(0, 0.006, rows.shape)
    picture = np.dstack([1 + 0 * ramp, 0.9 - 0.75 * ramp, 0.1 + 0.2 * ramp]).clip(0, 1).astype(np.float32)
    found = read_artwork(picture)
    assert found.shaded > 0.9
    assert 3 <= len(found.threads) <= sum(len(parts(outline)) for outline in found.outlines) <= 10
    assert max(outline.length for outline in found.outlines) < 5 * len(found.labels)


def test_an_outline_is_sewn_after_what_it_encloses():
    cells = [box(x, y, x + 100, y + 100) for x in (25, 150, 275) for y in (25, 150, 275)]
    assert [thread.hex for thread in artwork(box(0, 0, 400, 400, fill=BLACK), *cells, size=(480, 480)).threads] == [
        RED,
        BLACK,
    ]


def test_lettering_in_a_band_comes_after_the_band_though_its_thread_came_first():
    letters = (line(x, 180, x, 220, width=6, fill=WHITE) for x in range(80, 340, 30))
    found = artwork(
        box(0, 0, 400, 400, fill=WHITE),
        box(0, 160, 400, 240, fill=BLUE),
        *letters,
        disc(9, 9, 40, 40, fill=BLUE),
        size=(420, 480),
    )
    assert [thread.hex for thread in found.threads] == [WHITE, BLUE, WHITE]
    assert len(parts(found.outlines[2])) == 9
