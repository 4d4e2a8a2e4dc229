"""Finding a design's threads."""

import io

import numpy as np
import pytest
from harness.sewing import BLACK, BLUE, RED, WHITE, artwork, box, design, disc, ring
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage
from sheen.embroidery.artwork.reader import PaletteConfig, read_artwork
from sheen.embroidery.machine.threads import Thread
from sheen.imaging.design import DesignConfig, prepare_design
from sheen.support.errors import SheenError

BADGE = disc(20, 60, 380, 340, fill=BLUE), box(120, 150, 280, 250, fill=WHITE), disc(180, 180, 220, 220)


def colours(found):
    return [thread.hex for thread in found.threads]


def shares(found):
    return {match.thread.hex: match.share for match in found.matches}


@pytest.mark.parametrize("shapes", [BADGE, [disc(20, 60, 380, 340, fill=WHITE), box(120, 150, 280, 250)]])
def test_a_raw_and_a_prepared_design_give_the_same_threads_white_included(shapes):
    raw = read_artwork(*design(*shapes))
    picture, foreground = prepare_design(*design(*shapes), DesignConfig(500))
    for prepared in (read_artwork(picture, None, foreground), read_artwork(picture), read_artwork(raw.snapped()[0])):
        assert shares(prepared) == pytest.approx(shares(raw), abs=0.01)
        assert prepared.aspect == pytest.approx(280 / 360, abs=0.01)
    assert WHITE in colours(raw)


@pytest.mark.parametrize("quality", [90, 75, 50])
def test_soft_edges_and_jpeg_ringing_become_no_thread(quality):
    found = read_artwork(saved_as_jpeg(design(*BADGE, backdrop=WHITE)[0], quality))
    assert colours(found) == [BLUE, WHITE, RED]
    assert [outline.geom_type for outline in found.outlines] == ["Polygon"] * 3


def test_a_grey_that_is_in_the_design_does_not_line_the_edges_of_black_and_white():
    found = artwork(
        box(0, 0, 400, 400, fill=WHITE), disc(40, 40, 240, 240, fill=BLACK), box(300, 300, 380, 380, fill="gray")
    )
    (grey,) = [index for index, thread in enumerate(found.threads) if thread.hex not in (WHITE, BLACK)]
    assert found.outlines[grey].geom_type == "Polygon"


def test_the_insides_of_letters_stay_bare_unless_asked_for():
    word = design(
        *(ring(x, 20, x + 70, 110, width=14, fill=BLACK) for x in (20, 110, 200)), size=(300, 130), backdrop=WHITE
    )
    assert colours(read_artwork(*word)) == [BLACK]
    assert set(colours(read_artwork(*word, config=PaletteConfig(background="around")))) == {BLACK, WHITE}
    assert read_artwork(*word, config=PaletteConfig(background="none")).aspect == pytest.approx(130 / 300, abs=0.01)
    assert colours(read_artwork(*design(*BADGE, backdrop=WHITE), config=PaletteConfig(background="everywhere"))) == [
        BLUE,
        RED,
    ]


def saved_as_jpeg(picture, quality):
    saved = io.BytesIO()
    Image.fromarray((picture * 255).astype(np.uint8)).save(saved, "JPEG", quality=quality)
    return np.asarray(Image.open(saved), np.float32) / 255


def lettered_emblem():
    """A white mountain on a red disc, over small bold letters with holes."""
    logo = Image.new("RGB", (600, 400), WHITE)
    draw = ImageDraw.Draw(logo)
    draw.ellipse((200, 20, 400, 220), RED)
    draw.polygon((230, 170, 290, 70, 370, 170), WHITE)
    draw.text((300, 300), "Begbie 908", BLUE, ImageFont.load_default(64), "mm", stroke_width=2)
    return np.asarray(logo, np.float32) / 255


@pytest.mark.parametrize("flaw", ["none", "jpeg", "line along the edge", "frame"])
def test_an_emblem_is_sewn_and_letters_stay_open_however_the_logo_was_saved(flaw):
    logo = saved_as_jpeg(lettered_emblem(), 60) if flaw == "jpeg" else lettered_emblem()
    if flaw in ("line along the edge", "frame"):
        logo = np.pad(
            logo, [(0, 2), (0, 0), (0, 0)] if flaw != "frame" else [(1, 1), (1, 1), (0, 0)], constant_values=0.5
        )
    found = read_artwork(logo)
    assert set(colours(found)) == {RED, WHITE, BLUE}
    assert found.outlines[colours(found).index(WHITE)].geom_type == "Polygon"
    assert shares(found) == pytest.approx(shares(read_artwork(lettered_emblem())), abs=0.02)


def test_two_blues_that_look_the_same_are_one_thread():
    assert len(artwork(box(0, 0, 200, 200, fill="#0e295a"), box(200, 0, 400, 200, fill="#0d275e")).matches) == 1


@pytest.mark.parametrize(
    ("chart", "config"),
    [
        (None, PaletteConfig(colors=1)),
        ([Thread((255, 0, 0))], PaletteConfig()),
        (None, PaletteConfig(bare_colors="#fff")),
    ],
    ids=["one colour", "one spool", "asked for"],
)
def test_an_emblem_without_a_thread_of_its_own_is_left_bare(chart, config):
    found = read_artwork(lettered_emblem(), chart=chart, config=config)
    assert WHITE not in colours(found)
    assert found.snapped()[1][24 + 140, 20 + 295] == 0


@pytest.mark.parametrize("backdrop", [(0, 0, 0, 0), WHITE])
def test_an_icon_of_32_pixels_keeps_its_eyes(backdrop):
    eyes = (disc(x, 11.3, x + 2.2, 14.3, fill="#303030") for x in (9.4, 19.7))
    labels = read_artwork(*design(disc(2, 2, 30, 30, fill="#ff7020"), *eyes, size=(32, 32), backdrop=backdrop)).labels
    assert ndimage.label(labels > 0)[1] == 2


def test_a_colours_name_means_the_designs_own_colour_of_that_name():
    flag = design(box(0, 0, 200, 400), box(200, 0, 400, 400, fill=BLUE))
    assert colours(read_artwork(*flag, config=PaletteConfig(bare_colors="red"))) == [BLUE]


def test_a_bare_colour_that_the_design_lacks_is_named():
    with pytest.raises(SheenError, match="Nothing that is sewn has the colour #00ff00"):
        read_artwork(lettered_emblem(), config=PaletteConfig(bare_colors="#00ff00"))


def test_the_snapped_design_has_the_threads_colours_where_the_design_had_its_own():
    picture, transparency = design(box(64, 64, 192, 128, fill="#f50a08"), size=(256, 256))
    snapped, foreground = read_artwork(picture, transparency).snapped()
    assert snapped[100, 100] == pytest.approx([1, 0, 0], abs=1e-3)
    assert np.abs(foreground - (1 - transparency)).mean() < 0.003


def test_a_blank_design_and_a_foreign_mask_are_refused():
    with pytest.raises(SheenError, match="blank"):
        read_artwork(np.zeros((64, 64, 3), np.float32))
    with pytest.raises(SheenError, match="foreground is 32 × 64"):
        read_artwork(design(*BADGE)[0], None, np.ones((64, 32), np.float32))
