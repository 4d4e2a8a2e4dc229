"""What cannot be sewn, what is only noted, and who reads which."""

import json
import re

import numpy as np
import pytest
from harness.sewing import BLUE, artwork, box, design, disc, line
from PIL import Image, ImageDraw, ImageFont
from pypdf import PdfReader
from sheen.cli import main
from sheen.embroidery.artwork.reader import read_artwork
from sheen.embroidery.machine.pattern import Block, Pattern
from sheen.embroidery.machine.threads import Thread
from sheen.embroidery.stitches.config import StitchConfig
from sheen.embroidery.stitches.planner import plan_stitches
from sheen.imaging.files import read_picture
from sheen.shop.check import CheckConfig, check_sewability
from sheen.shop.proof import make_proof


def logo(letter_pixels):
    """1,000 pixels wide: a disc with a speck, a hairline and a line of capitals."""
    image = Image.new("RGB", (1040, 600), "white")
    draw = ImageDraw.Draw(image)
    draw.ellipse((370, 20, 670, 320), "#c8102e")
    draw.rectangle((500, 150, 502, 152), "black")
    draw.line((20, 360, 1019, 360), "black", 5)
    draw.text((520, 450), "SINCE HUTCHESON", "black", ImageFont.load_default(letter_pixels / 0.7), "mm", stroke_width=1)
    return image


def checked(letter_pixels, width_mm=100):
    return check_sewability(read_artwork(np.asarray(logo(letter_pixels), np.float32) / 255), CheckConfig(width_mm))


@pytest.mark.parametrize(
    ("shapes", "lines", "gaps"),
    [
        ([box(0, 0, 400, 100), line(0, 200, 400, 200, width=4)], 1, 0),
        ([box(0, 0, 198, 200), box(201, 0, 400, 200)], 0, 1),
        ([box(0, 0, 400, 300), box(50, 50, 198, 200, fill=BLUE), box(201, 50, 300, 200, fill=BLUE)], 0, 1),
        ([("polygon", (0, 100, 400, 200, 0, 300), {"fill": BLUE})], 0, 0),
    ],
    ids=["1 mm line", "0.67 mm of cloth", "0.67 mm of ground", "sharp corner"],
)
def test_thin_lines_and_gaps_are_marked_and_noted_and_pass(shapes, lines, gaps):
    result = check_sewability(artwork(*shapes))
    assert (result.passes, len(result.lines), len(result.gaps), len(result.notes())) == (
        True,
        lines,
        gaps,
        lines + gaps,
    )
    red, _, blue = np.moveaxis(result.overlay(), -1, 0)
    assert ((red - blue > 0.5).any(), (blue - red > 0.5).any()) == (bool(lines), bool(gaps))


def test_small_lettering_fails_up_to_the_width_that_it_names():
    result = checked(25)
    assert re.fullmatch(r"Lettering 2\.[5-9] mm tall cannot be read\.", *result.warnings())
    assert [checked(25, result.smallest_width_mm - less).passes for less in (0, 1)] == [True, False]
    assert (np.abs(result.marked() - np.divide((230, 13, 51), 255)).max(axis=2) < 0.01).sum() > 2000
    assert checked(50).passes
    assert "Lettering 5" in checked(50).notes()[0]


@pytest.mark.parametrize(("width_mm", "lost"), [(30, 1), (50, 0)])
def test_the_specks_that_it_names_are_those_that_get_no_stitches(width_mm, lost):
    found = artwork(box(0, 0, 400, 200), box(100, 100, 105, 105, fill=BLUE))
    notes = check_sewability(found, CheckConfig(width_mm)).notes()
    assert sum("1 speck too small" in note for note in notes) == lost
    assert len(plan_stitches(found, StitchConfig(width_mm)).blocks) == 2 - lost


def test_a_design_of_dust_fails():
    dust = artwork(*(disc(x, y, x + 5, y + 5) for x in range(0, 400, 10) for y in range(0, 100, 10)))
    assert "too many" in check_sewability(dust).verdict()
    assert "100% of the design" in check_sewability(dust, CheckConfig(30)).verdict()


def test_a_poor_thread_too_few_pixels_and_shading_are_noted():
    square = design(box(5, 5, 75, 75), size=(80, 80))
    pixels, thread = check_sewability(read_artwork(*square, chart=[Thread((0, 0, 0), "002", "Black")])).notes()
    assert "70 pixels wide" in pixels
    assert "No thread is close to #ff0000: it is sewn in 002 Black" in thread
    ramp = np.linspace(0, 1, 400, dtype=np.float32)
    shaded = check_sewability(read_artwork(np.dstack([*np.meshgrid(ramp, ramp), np.zeros((400, 400), np.float32)])))
    assert shaded.passes
    assert "shaded" in " ".join(shaded.notes())


def test_ordinary_brand_logos_pass(shared_data):
    logos = sorted((shared_data / "logos").glob("*.svg"))
    assert [path.name for path in logos if not check_sewability(read_artwork(*read_picture(path))).passes] == []


def test_the_customer_sees_the_artwork_and_faults_and_the_operator_the_notes(tmp_path, capsys):
    for name, letters in (("good", 70), ("small", 25)):
        logo(letters).save(tmp_path / f"{name}.png")
    (tmp_path / "bad.svg").write_text("<svg")
    designs = [str(tmp_path / name) for name in ("good.png", "bad.svg", "small.png")]
    assert main(["stitch", *designs, "--fabric", "knit", "--json", "-o", str(tmp_path)]) == 2
    printed = capsys.readouterr()
    assert ["error" in report for report in json.loads(printed.out)] == [False, True, False]
    assert "1 of 3 designs failed" in printed.err
    good, small, operator = (
        PdfReader(tmp_path / f"{name}.pdf").pages[0] for name in ("good_proof", "small_proof", "good_operator")
    )
    assert ("Your artwork" in good.extract_text(), len(good.images)) == (True, 2)
    assert ["cannot be read" in page.extract_text() for page in (good, small)] == [False, True]
    for words in ("speck", "under 1.3 mm", "cut-away", "0.32 mm pull"):
        assert (words in operator.extract_text(), words in good.extract_text()) == (True, False)


def test_a_proof_of_very_many_colour_changes_stays_a_page(tmp_path):
    blocks = (Block(Thread((turn % 256, 0, 0)), (np.array([0, 20 + 1j * turn / 100]),)) for turn in range(2000))
    (tmp_path / "a.pdf").write_bytes(make_proof(Pattern(tuple(blocks))))
    (page,) = PdfReader(tmp_path / "a.pdf").pages
    assert page.mediabox.height < 843
    assert "1,976 more" in page.extract_text()
