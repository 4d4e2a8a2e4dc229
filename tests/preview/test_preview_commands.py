import json
import re
from pathlib import Path

import numpy as np
import pytest
from harness import ROOT
from harness.sewing import Sewn
from PIL import Image
from pypdf import PdfReader
from sheen.cli import demo, main
from sheen.imaging.files import write_picture
from sheen.imaging.samples import sample_design, sample_sequins


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, patch):
    monkeypatch.chdir(tmp_path)
    write_picture("photo.jpg", patch[0])
    write_picture("logo.png", sample_design(200)[10:190])
    write_picture("left.png", np.float32(np.indices((180, 200))[1] < 100))


def test_embroider_needs_no_checkpoint():
    assert (
        main(["embroider", "photo.jpg", "logo.png", "-o", "out.png", "--cut-out", "--region", "photo.jpg", "left.png"])
        == 0
    )
    result = np.asarray(Image.open("out.png"))
    assert result.shape == (922, 1024, 4)
    assert [result[0, 0, 3], result[461, 512, 3]] == [0, 255]


def stitch(capsys, *arguments):
    assert main(["stitch", "logo.png", "-o", "out", "--size", "300", "--json", *arguments]) == 0
    report = json.loads(capsys.readouterr().out)
    return report, {Path(name).name.removeprefix("logo").lstrip("_0123456789"): Path(name) for name in report["files"]}


def test_stitch_sews_the_photos_style_at_its_coarseness_or_at_the_given_width(capsys):
    (plain, _), (styled, files) = (
        stitch(capsys, "--width-mm", "90"),
        stitch(capsys, "--like", "photo.jpg", "--width-mm", "90"),
    )
    assert [(item["style"]["fill"], item["style"]["outline"]) for item in (plain, styled)] == [
        ("tatami", "none"),
        ("tatami", "satin"),
    ]
    assert styled["width_mm"] == pytest.approx(90, abs=0.2)
    assert len(Sewn.read(files[".dst"].read_bytes(), "dst").points) == styled["stitches"] > 1.1 * plain["stitches"]
    assert "style.png" in files and "preview.png" not in files
    unsized, _ = stitch(capsys, "--like", "photo.jpg", "--hoop", "40x40")
    assert 35 < max(unsized["width_mm"], unsized["height_mm"]) <= 40


def test_the_proof_says_what_the_file_holds_in_place_of_sequins(capsys):
    write_picture("sequins.jpg", sample_sequins())
    report, files = stitch(capsys, "--like", "sequins.jpg", "--width-mm", "60")
    assert (report["style"]["fill"], report["style"]["sewable"]) == ("sequins", False)
    (page,) = PdfReader(files["proof.pdf"]).pages
    assert "cannot sew sequins. The machine files hold a tatami fill instead" in page.extract_text()
    assert len(page.images) == 3  # the stitches, the original artwork and the sequins


def test_a_photo_without_embroidery_asks_for_a_mask_and_writes_nothing(capsys):
    assert main(["stitch", "logo.png", "--like", "logo.png", "-o", "out"]) == 2
    assert "mask" in capsys.readouterr().err
    assert not list(Path().glob("out/*"))


def test_the_manuals_python_lines_run():
    (lines,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "preview.md").read_text(encoding="utf-8"), re.DOTALL)
    exec(lines, names := {})
    assert (names["picture"].shape, names["mask"].max()) == ((922, 1024, 3), 1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("style.safetensors logo.png -o out.png", "A LoRA needs --checkpoint"),
        ("photo.jpg logo.png -o out.jpg --cut-out", "format with transparency"),
        ("photo.jpg logo.png -o out.png --relief 7", "relief is 7"),
        ("photo.jpg missing.png -o out.png", "missing.png"),
        ("photo.jpg logo.png -o left.png --region photo.jpg left.png", "would replace one of the inputs"),
        ("photo.jpg logo.png -o out.png --cut-out --checkpoint any", "belong to the instant preview"),
    ],
)
def test_bad_arguments_are_named(capsys, arguments, message):
    assert main(["embroider", *arguments.split()]) == 2
    assert message in capsys.readouterr().err
    assert not list(Path().glob("out.*"))


def test_the_demo_writes_under_the_current_folder_and_runs_other_commands_demos(monkeypatch, capsys):
    for command, name in ((demo.paint, "painted"), (demo.stitch, "stitched"), (demo.tally, "other")):
        monkeypatch.setattr(command, "demo", lambda folder, name=name: [folder / f"{name}.png"])
    assert main(["demo"]) == 0
    assert Image.open("sheen-output/demo/embroidery.png").size == (1024, 1024)
    assert capsys.readouterr().out.rstrip().endswith("other.png")
