"""Machine files, the SVG, the thread list, the proof, the drawing and the command."""

import csv
import io
import json
from xml.etree import ElementTree

import numpy as np
import pystitch
import pytest
from harness.sewing import BLUE, RED, Sewn, artwork, box, design, disc
from PIL import Image
from pypdf import PdfReader
from sheen.cli import main
from sheen.cli.stitch import demo
from sheen.embroidery.artwork.reader import read_artwork
from sheen.embroidery.machine.charts import load_chart
from sheen.embroidery.machine.formats import FORMATS, encode
from sheen.embroidery.machine.pattern import Block, Pattern
from sheen.embroidery.machine.reading import read_machine_file
from sheen.embroidery.machine.threads import Thread
from sheen.embroidery.stitches.config import StitchConfig
from sheen.embroidery.stitches.planner import plan_stitches
from sheen.preview.drawing import DrawingConfig, draw_pattern
from sheen.shop.export import ENDINGS, machine_files
from sheen.shop.proof import ProofConfig, make_proof
from sheen.shop.quote import QuoteConfig
from sheen.support.errors import SheenError
from sheen.support.jobs import new_job, safe_name

AWKWARD = '=1+1 <b>"Müller" & Söhne</b> (a)\\'


def export(pattern, stem, *options):
    with new_job(stem.parent, stem.name, ENDINGS, plain_first=True) as job:
        job.write(machine_files(pattern, job.stem.name, *options))
    return job.paths


@pytest.fixture(scope="module")
def islands():
    """Two red squares 30 mm apart on a diagonal, and a blue dot."""
    found = artwork(box(0, 0, 80, 80), box(320, 320, 400, 400), disc(20, 340, 70, 390, fill=BLUE))
    return plan_stitches(found, StitchConfig(width_mm=50))


def table(path):
    return list(csv.DictReader(io.StringIO(path.read_text(encoding="utf-8-sig"))))


def test_a_design_of_four_inches_is_refused_for_the_hoop_of_that_name():
    square = artwork(box(0, 0, 400, 400), box(10, 10, 390, 390, fill=(0, 0, 0, 0)))
    with pytest.raises(SheenError, match="A width of 100 mm fits"):
        plan_stitches(square, StitchConfig(101.6, "4 × 4"))
    assert plan_stitches(square, StitchConfig(100, "4x4")).size == (100, 100)
    with pytest.raises(SheenError, match=r"A width of (49\.9|50) mm fits"):
        plan_stitches(artwork(box(0, 0, 199.7, 400)), StitchConfig(60, "100x100"))


@pytest.mark.parametrize("opaque", [False, True])
def test_a_logo_in_a_corner_with_a_stray_pixel_is_cleaned_and_centred(opaque):
    picture, transparency = design(box(5, 5, 65, 35), backdrop="white" if opaque else (0, 0, 0, 0))
    picture[380, 390] = transparency[380, 390] = 0
    sewn = Sewn.of(plan_stitches(read_artwork(picture, transparency), StitchConfig(width_mm=40)))
    assert [len(block) for block in sewn.blocks] == [1]
    assert sewn.size == pytest.approx((40, 20), abs=0.5)
    assert abs(sewn.centre) < 0.1


def test_an_awkward_name_gives_valid_files(islands, tmp_path):
    paths = export(islands, tmp_path / safe_name("Müller_left_chest_00001"), FORMATS)
    assert {path.stem for path in paths[:4]} == {"Müller_left_chest_00001"}
    header = paths[0].read_bytes()[:512]
    assert (header[:3], header[19:23], header.isascii()) == (b"LA:", b"\rST:", True)
    expected = np.concatenate([run for block in islands.blocks for run in block.runs])
    for path in paths[:4]:
        assert Sewn.read(path.read_bytes(), path.suffix[1:]).points == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("name", "safe"),
    [("../../a b", "a_b"), ("C:\\x", "C_x"), ("花", "花"), ("हिन्दी\n1", "हिन्दी_1"), ("?", "design"), ("NUL", "NUL_")],
)
def test_a_name_cannot_leave_its_folder(name, safe):
    assert safe_name(name) == safe


@pytest.mark.parametrize("file_format", FORMATS)
def test_islands_have_a_trim_between_them(islands, file_format):
    sewn = Sewn.of(islands, file_format)
    assert ([len(block) for block in sewn.blocks], sewn.untrimmed_jumps) == ([2, 1], 0)


def test_no_dst_move_is_over_the_limit_even_on_a_diagonal(islands):
    records = np.frombuffer(encode(islands, "dst", "a")[512:], np.uint8).reshape(-1, 3).tolist()
    reader = pystitch.DstReader
    assert max(np.hypot(reader.decode_dx(*record), reader.decode_dy(*record)) for record in records) <= 121


@pytest.mark.parametrize("file_format", FORMATS)
@pytest.mark.parametrize("longest", [12.0, 12.2, 40.0])
def test_a_long_stitch_keeps_its_needle_points(file_format, longest):
    run = np.array([0, 2j, longest + 2j, longest + 4j])
    content = encode(Pattern((Block(Thread((200, 0, 0)), (run,)),)), file_format, "a")
    commands = getattr(pystitch, f"read_{file_format}")(io.BytesIO(content)).stitches
    points = [complex(x, y) / 10 for x, y, command in commands if command == pystitch.STITCH]
    assert list(dict.fromkeys(points)) == pytest.approx(run)


def test_close_navies_and_pink_get_distinct_unreserved_codes_and_the_list_names_the_real_threads(tmp_path):
    chart = [
        Thread((14, 31, 100), "N1", "Navy"),
        Thread((14, 31, 124), "N2", "Marine"),
        Thread((255, 200, 200), "P1", "Pink"),
    ]
    bands = [box(0, 100 * index, 400, 100 * index + 100, fill=thread.hex) for index, thread in enumerate(chart)]
    pattern = plan_stitches(read_artwork(*design(*bands), chart=chart), StitchConfig(width_mm=30))
    pes, jef, thread_list = export(pattern, tmp_path / "a", ["pes", "jef"])
    content = pes.read_bytes()
    codes = content[int.from_bytes(content[8:12], "little") + 49 :][:3]
    assert content.startswith(b"#PES0001")
    assert len(set(codes)) == 3
    assert set(codes) <= set(range(1, 62))
    assert len({thread.color for thread in pystitch.read(str(jef)).threadlist}) == 3
    assert sorted((row["code"], row["name"]) for row in table(thread_list)) == [
        (item.code, item.name) for item in chart
    ]
    assert not any("Applique" in thread.name for thread in load_chart("Brother"))


def test_names_stay_text_in_svg_csv_and_pdf(islands, tmp_path):
    block = islands.blocks[0]
    pattern = Pattern((Block(Thread((1, 2, 3), "7", AWKWARD), block.runs, block.outline),))
    svg, thread_list = export(pattern, tmp_path / "a", ["svg"], f"{AWKWARD}\0")
    root = ElementTree.parse(svg).getroot()
    assert (root.get("width"), root.get("viewBox"), root[0].text.strip()) == ("50mm", "0 0 50 50", AWKWARD)
    assert root[1].get("{http://www.inkscape.org/namespaces/inkscape}label") == f"1. 7 {AWKWARD}"
    assert table(thread_list)[0]["name"] == f"'{AWKWARD}"
    proof = PdfReader(io.BytesIO(make_proof(pattern, config=ProofConfig(customer=AWKWARD))))
    assert f"for {AWKWARD}" in proof.pages[0].extract_text()


@pytest.mark.parametrize(("width", "paper"), [(94, (210, 297)), (300, (420, 297))])
def test_the_proof_is_one_page_at_true_size_with_time_and_price(width, paper):
    run = np.linspace(0, width, 7000) + 20j * (np.arange(7000) % 2)
    pattern, grey = Pattern((Block(Thread((0, 0, 0), "002", "Black"), (run,)),)), np.full((8, 8, 3), 0.5, np.float32)
    quote = QuoteConfig(price_per_1000=1.5, setup_fee=20, quantity=10, currency="€")
    (page,) = PdfReader(io.BytesIO(make_proof(pattern, grey, quote=quote, drawing=grey))).pages
    assert np.multiply(page.mediabox[2:], 25.4 / 72) == pytest.approx(paper, abs=0.1)
    placed = [values for values, operator in page.get_contents().operations if operator == b"cm" and values[0] > 1]
    assert placed[0][0] * 25.4 / 72 == pytest.approx(width + 6, abs=0.01)
    for fact in (
        f"{width}.0 × 20.0 mm",
        "7,000",
        "about 10 min",
        "€10.50",
        "€125.00",
        "002 Black",
        "35.0 m",
        "Signature",
    ):
        assert fact in page.extract_text()


def test_the_drawing_shows_each_thread_in_its_colour_and_no_jump(islands):
    drawn = draw_pattern(islands, DrawingConfig(size=560, cloth="#00ff00"))
    picture, mask = drawn.picture, drawn.cover
    for (row, column), colour in {(80, 80): (1, 0, 0), (486, 86): (0.04, 0.18, 0.52), (280, 280): (0, 1, 0)}.items():
        assert picture[row - 9 : row + 9, column - 9 : column + 9].mean(axis=(0, 1)) == pytest.approx(colour, abs=0.14)
    assert mask.sum() / 100 == pytest.approx(2 * 100 + np.pi * 3.125**2, rel=0.1)


@pytest.mark.parametrize(("rgb", "is_pale"), [((255, 255, 255), False), ((200, 0, 0), True)])
def test_the_cloth_shows_the_outline_unless_one_is_named(islands, rgb, is_pale):
    pattern = Pattern((Block(Thread(rgb), islands.blocks[0].runs),))
    assert (draw_pattern(pattern, DrawingConfig(200)).picture[0, 0].mean() > 0.7) == is_pale
    assert draw_pattern(pattern, DrawingConfig(200, "Navy")).picture[0, 0] == pytest.approx(
        (0.12, 0.17, 0.42), abs=0.05
    )


def test_half_a_cent_is_rounded_up():
    patterns = (Pattern((Block(Thread((0, 0, 0)), (np.arange(count) + 0j,)),)) for count in (4015, 5655))
    assert [QuoteConfig().unit_price(pattern) for pattern in patterns] == [4.02, 5.66]


def test_other_programs_files_are_read(shared_data):
    paths = [*(shared_data / "stitches").iterdir(), *(shared_data / "embroidery").glob("*.dst")]
    patterns = {path.name: read_machine_file(path) for path in paths}
    assert patterns["avocado.dst"].size == pytest.approx((57, 76), abs=0.5)
    assert patterns["Star.DST"].size == patterns["Star.JEF"].size == patterns["Star.pes"].size
    assert min(len(pattern.blocks) for name, pattern in patterns.items() if name.startswith("random1")) >= 9


def test_a_machine_file_takes_given_colours_and_a_damaged_one_is_refused(islands, tmp_path):
    dst, pes, _ = export(islands, tmp_path / "a", ["dst", "pes"])
    assert [block.thread.hex for block in read_machine_file(dst, "#123456, abcdef").blocks] == ["#123456", "#abcdef"]
    with pytest.raises(SheenError, match="has 2 colours and 1 are given"):
        read_machine_file(dst, "navy")
    for path in (dst, pes):
        path.write_bytes(path.read_bytes()[:100])
        with pytest.raises(SheenError, match="damaged"):
            read_machine_file(path)


def test_the_command_writes_every_file_and_replaces_none(tmp_path, capsys):
    Image.new("RGB", (60, 30), RED).save(tmp_path / "blank.png")
    command = ["stitch", str(tmp_path / "blank.png"), "--width-mm", "20", "-o", str(tmp_path / "out"), "--size", "200"]
    assert main(command) == 2
    assert "blank" in capsys.readouterr().err
    for stem in ("up", "up_2"):
        assert main([*command, "--background", "none", "--name", "../up", "--json"]) == 0
        report = json.loads(capsys.readouterr().out)
        endings = [
            ".dst",
            ".pes",
            ".jef",
            ".exp",
            ".svg",
            "_threads.csv",
            "_stitches.png",
            "_proof.pdf",
            "_operator.pdf",
        ]
        assert report["files"] == [str(tmp_path / "out" / f"{stem}{ending}") for ending in endings]
    assert (report["width_mm"], report["check"]["passes"]) == (20, True)
    assert main(["stitch", report["files"][0], "-o", str(tmp_path), "--size", "200", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["stitches"] == report["stitches"]


def test_the_demo_goes_from_the_samples_to_mockup_proof_and_machine_files(tmp_path):
    paths = {path.name: path for path in demo(tmp_path)}
    assert Sewn.read(paths["boat.pes"].read_bytes(), "pes").size[0] == pytest.approx(100, abs=0.2)
    assert len(PdfReader(paths["boat_proof.pdf"]).pages[0].images) == 3
    red, _, blue = np.moveaxis(np.asarray(Image.open(paths["boat_mockup.png"]), int), -1, 0)
    assert (red - blue > 100).any()
