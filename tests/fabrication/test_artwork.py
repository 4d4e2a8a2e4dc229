"""Finding a design's threads, and checking its detail."""

import io

import numpy as np
import pytest
from harness.sewing import BLACK, BLUE, RED, WHITE, artwork, box, design, disc, line, ring
from PIL import Image
from sheen.fabrication.artwork import PaletteConfig, read_artwork
from sheen.fabrication.check import CheckConfig, check_sewability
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
    saved = io.BytesIO()
    Image.fromarray((design(*BADGE, backdrop=WHITE)[0] * 255).astype(np.uint8)).save(saved, "JPEG", quality=quality)
    found = read_artwork(np.asarray(Image.open(saved), np.float32) / 255)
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


@pytest.mark.parametrize(
    ("shapes", "lines", "gaps", "smallest"),
    [
        ([box(0, 0, 400, 100), line(0, 200, 400, 200, width=4)], 1, 0, 130),
        ([box(0, 0, 198, 200), box(201, 0, 400, 200)], 0, 1, 150),
        ([box(0, 0, 400, 300), box(50, 50, 198, 200, fill=BLUE), box(201, 50, 300, 200, fill=BLUE)], 0, 1, 150),
    ],
    ids=["1 mm line", "0.67 mm of cloth", "0.67 mm of ground"],
)
def test_thin_lines_and_gaps_are_marked_and_the_smallest_width_passes(shapes, lines, gaps, smallest):
    found = artwork(*shapes)
    result = check_sewability(found)
    assert (result.passes, len(result.lines), len(result.gaps)) == (False, lines, gaps)
    assert result.smallest_width_mm == pytest.approx(smallest, rel=0.1)
    assert check_sewability(found, CheckConfig(result.smallest_width_mm)).passes
    assert not check_sewability(found, CheckConfig(result.smallest_width_mm - 1)).passes
    red, _, blue = np.moveaxis(result.overlay(), -1, 0)
    assert ((red - blue > 0.5).any(), (blue - red > 0.5).any()) == (bool(lines), bool(gaps))


def test_a_sharp_corner_passes_and_a_gradient_does_not():
    assert check_sewability(artwork(("polygon", (0, 100, 400, 200, 0, 300), {"fill": RED}))).passes
    ramp = np.linspace(0, 1, 200, dtype=np.float32)
    result = check_sewability(read_artwork(np.dstack([*np.meshgrid(ramp, ramp), np.zeros((200, 200), np.float32)])))
    assert not result.passes
    assert "shaded" in result.verdict()
