"""`sheen score` on folders as people keep them, and the ranking."""

import re
import subprocess
import sys
import tracemalloc
import unicodedata
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from sheen.cli import main
from sheen.imaging.design import DesignConfig, prepare_design
from sheen.imaging.files import write_picture
from sheen.imaging.filters import from_bytes, to_bytes
from sheen.imaging.reference import prepare_reference
from sheen.imaging.samples import sample_design, sample_reference
from sheen.lora_train.prompt_lists import prompt_list
from sheen.metrics.catalog import METRICS, choose_metrics
from sheen.metrics.config import ScoreConfig
from sheen.metrics.evaluate import Row, Scores, evaluate
from sheen.metrics.folders import folder_batch
from sheen.metrics.hfrd import hfrd
from sheen.metrics.histogram import hellinger, uv_histogram
from sheen.metrics.ranking import rank
from sheen.support.errors import SheenError
from sheen.support.tables import read_table

PHOTO, DESIGN = (from_bytes(to_bytes(draw(64))) for draw in (sample_reference, sample_design))
WHITE = np.ones_like(PHOTO)


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(files):
    for name, picture in files.items():
        write_picture(name, picture)


def score(arguments):
    """The CSV as {picture: {column: cell}}, with columns by their first word."""
    assert main(["score", *arguments.split(), "-o", "out/t.csv"]) == 0
    header, *rows = read_table("out/t.csv")
    return {row[0]: dict(zip((name.split()[0] for name in header), row, strict=True)) for row in rows}


def test_a_reference_on_white_needs_no_pytorch_and_the_command_leaves_garbage_collection_on():
    save({"a.png": PHOTO, "photo.png": DESIGN, "design.png": DESIGN})
    script = "import gc, sys; from sheen.cli import main; print(main(), 'torch' in sys.modules, gc.isenabled())"
    command = [sys.executable, "-c", script, "score", "a.png", "-r", "photo.png", "-d", "design.png"]
    assert subprocess.run(command, capture_output=True).stdout.split()[-3:] == [b"0", b"False", b"True"]


def test_a_photo_has_the_hfrd_of_its_cut_out_without_being_asked():
    photo = from_bytes(to_bytes(sample_reference(256)))
    save({"a.png": PHOTO, "photo.png": photo})
    expected = hfrd(PHOTO, prepare_reference(photo)[0]).score
    assert float(score("a.png -r photo.png -m hfrd --cut-out")["a.png"]["hfrd"]) == pytest.approx(expected, abs=0.01)
    assert float(score("a.png -r photo.png -m hfrd")["a.png"]["hfrd"]) == pytest.approx(expected, abs=0.01)


def test_folders_pair_whatever_the_case_suffix_accent_or_counter_and_list_in_natural_order():
    save({"r/10.png": PHOTO, "r/2.PNG": DESIGN, "r/Fox_00001_.png": PHOTO, "r/é.png": DESIGN, "photo.png": PHOTO})
    accent = unicodedata.normalize("NFD", "É.png")
    save({"d/10.bmp": DESIGN, "d/2.tif": DESIGN, "d/FOX.png": PHOTO, f"d/{accent}": DESIGN})
    for litter in ("r/._2.png", "r/Thumbs.db", "d/notes.txt"):
        Path(litter).write_text("no picture")
    table = score("r -d d -r photo.png")
    assert list(table) == ["2.PNG", "10.png", "Fox_00001_.png", "é.png", "mean", "standard deviation"]
    assert [row["design"] for row in table.values()][:3] == ["2.tif", "10.bmp", "FOX.png"]
    assert float(table["10.png"]["histogram"]) == pytest.approx(
        hellinger(uv_histogram(PHOTO), uv_histogram(DESIGN)), abs=1e-4
    )
    assert float(table["mean"]["histogram"]) == pytest.approx(
        hellinger(uv_histogram(PHOTO), uv_histogram(DESIGN)) / 4, abs=1e-4
    )
    assert float(table["2.PNG"]["hfrd"]) == pytest.approx(hfrd(DESIGN, PHOTO).score, abs=1e-4)
    assert "hfrd [FFT amplitude; x100]" in read_table("out/t.csv")[0]
    assert Image.open("out/t.png").width > 500


def test_what_cannot_be_scored_is_an_empty_cell_with_its_reason_and_stays_out_of_the_mean():
    save({"r/=blank.png": WHITE, "r/cut.png": PHOTO, "r/good.png": DESIGN, "photo.png": PHOTO})
    Path("r/cut.png").write_bytes(Path("r/cut.png").read_bytes()[:300])
    table = score("r -r photo.png")
    assert table["=blank.png"]["hfrd"] == table["cut.png"]["hfrd"] == ""
    assert "no patch" in table["=blank.png"]["note"]
    assert "truncated" in table["cut.png"]["note"]
    assert table["mean"]["hfrd"] == table["good.png"]["hfrd"]
    assert table["mean"]["note"] == "HFRD covers 1 of 3 pictures."
    assert "\n'=blank.png" in Path("out/t.csv").read_text(encoding="utf-8")


@pytest.mark.parametrize("level", [0, 255])
def test_a_logo_on_transparency_lines_up_with_its_padded_result(level):
    logo = np.full((111, 333, 4), level, np.uint8)
    logo[..., 3] = 0
    logo[20:80, 40:200, 3] = 255
    Image.fromarray(logo).save("logo.png")
    pixels = from_bytes(logo)
    save({"result.png": prepare_design(pixels[..., :3], 1 - pixels[..., 3], DesignConfig(256))[0]})
    row = score("result.png -d logo.png")["result.png"]
    assert float(row["histogram"]) < 0.1
    assert float(row["f1"]) > 95
    assert float(row["iou"]) > 0.98


def test_a_design_stored_on_its_side_is_not_refused():
    save({"result.png": DESIGN[16:48]})
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(to_bytes(np.rot90(DESIGN[16:48]))).save("design.png", exif=exif)
    assert float(score("result.png -d design.png")["mean"]["f1"]) == 100


def test_several_folders_are_compared_by_their_means(capsys):
    save({"ours/a.png": DESIGN, "theirs/a.png": PHOTO, "design.png": DESIGN})
    score("ours theirs -d design.png -m histogram")
    assert re.search(
        rf"ours +0.00\ntheirs +{hellinger(uv_histogram(PHOTO), uv_histogram(DESIGN)):.2f}", capsys.readouterr().out
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("r -d one", "no design for b.png"),
        ("one -d r", "No picture goes with b.png"),
        ("one -d twice", "a.bmp, a.png, and either"),
        ("wide.png -d r/a.png", "wide.png with a.png. The image is 640 × 64 and the design is 64 × 64"),
        ("r -r one -m fid", "at least 10 pictures and 10 references. Got 2 and 1"),
        ("r -r wide.png -m lpips", "LPIPS compares with a design"),
        ("r -r wide.png -m ssim", "no metric 'ssim'"),
        ("r -r wide.png -m hfrd:-1", "above 0"),
        ("r", "Give a reference or a design"),
        ("absent -r wide.png", "Cannot read absent"),
        ("bad -r wide.png", "x.png is not a picture"),
        ("r -m clip --prompts three.txt", "3 prompts for 2 pictures"),
        ("r -r wide.png --size 8", "64 to 2048"),
        ("r -r wide.png -o r", "among the inputs"),
        ("r -r one/a.png -o wide.csv", "would replace wide.png"),
    ],
)
def test_bad_input_is_refused_with_its_cause(capsys, arguments, message):
    save(dict.fromkeys(["r/a.png", "r/b.png", "one/a.png", "twice/a.png", "twice/a.bmp", "bad/a.png"], PHOTO))
    save({"wide.png": np.tile(DESIGN, (1, 10, 1))})
    Path("bad/x.png").write_text("no picture")
    Path("three.txt").write_text("a\nb\nc\n")
    assert main(["score", *arguments.split()]) == 2
    assert message in capsys.readouterr().err
    assert not list(Path().rglob("*.csv"))


def test_a_second_run_keeps_the_first_and_a_subset_is_allowed_on_request():
    save({"r/a.png": PHOTO, "d/a.png": DESIGN, "d/b.png": DESIGN})
    assert [main(["score", "r", "-d", "d", "--subset"]) for _ in range(2)] == [0, 0]
    assert sorted(path.name for path in Path().rglob("*.csv")) == ["scores.csv", "scores_2.csv"]


def test_prompts_come_from_a_file_or_a_folder():
    save({"r/a.png": PHOTO, "r/b.png": PHOTO})
    Path("all.txt").write_text("a café\r\n\r\n a fox \r\n", encoding="utf-16", newline="")
    Path("r/A.txt").write_text("a café", encoding="utf-8-sig")
    Path("r/b.TXT").write_text("a\nfox\n")
    for prompts in ("all.txt", "r"):
        assert folder_batch([METRICS["clip"]], Path("r"), prompts=Path(prompts)).prompt == ["a café", "a fox"]


def test_memory_does_not_grow_with_the_number_of_pictures():
    def peak(count):
        save({f"{count}/{n}.png": PHOTO for n in range(count)})
        metrics = choose_metrics("auto", ["design"])
        tracemalloc.start()
        evaluate([folder_batch(metrics, Path(str(count)), design=Path(str(count)))], metrics, ScoreConfig())
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    few = [peak(2), peak(5)][-1]  # the first run also imports
    assert (peak(45) - few) / 40 < PHOTO.nbytes / 10


def ranked(text, **columns):
    rows = [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]
    rows = [Row("", scores={k: v for k, v in row.items() if v is not None}, reasons={"": "Why."}) for row in rows]
    return rank(Scores("", {}, rows), choose_metrics(text, ["reference", "design"]))


def test_ranking_follows_directions_and_weights_and_puts_the_unscored_last():
    assert ranked("hfrd", hfrd=[None, 5, 1, 5]) == [(2, 1), (1, 2.5), (3, 2.5), (0, 4)]
    assert ranked("hfrd, iou:3", hfrd=[1, 2], iou=[0.5, 0.9]) == [(1, 1.25), (0, 1.75)]
    assert ranked("IoU hfrd", hfrd=[1, 2], iou=[0.5, 0.9]) == [(1, 1.5), (0, 1.5)]
    with pytest.raises(SheenError, match=r"No picture could be scored\. Why"):
        ranked("hfrd", hfrd=[None])


def test_the_prompt_lists_are_the_papers(shared_data, capsys):
    paper = (shared_data.parent / "papers" / "emolora-supplement.txt").read_text(encoding="utf-8")
    printed = re.findall(r'^- \(\d+\) "(.*)"', paper, re.MULTILINE)
    assert prompt_list("complementary") == printed[:10]
    assert prompt_list("patches") == [f"{prompt}, simple background, white background" for prompt in printed[10:]]
    main(["prompts", "patches", "--plain"])
    assert capsys.readouterr().out.splitlines() == [prompt.removesuffix(" in [emb] style") for prompt in printed[10:]]
