"""The production nodes and their template on the real server, as a headless client uses them."""

import io
import json
import zipfile
from datetime import date

import numpy as np
import pytest
from harness.client import node
from harness.sewing import BLUE, WHITE, Sewn, box, design, disc
from PIL import Image
from pypdf import PdfReader
from sheen.imaging.files import read_picture
from shipped import read_prompt, titled

ENDINGS = [".dst", ".exp", ".jef", ".pes", ".svg", ".zip", "_operator.pdf", "_proof.pdf", "_threads.csv"]


@pytest.fixture(scope="module")
def logo(server):
    """White and blue on transparency, in a corner of its canvas."""
    picture, transparency = design(box(10, 10, 130, 90, fill=WHITE), disc(45, 25, 95, 75, fill=BLUE), size=(200, 160))
    file = io.BytesIO()
    Image.fromarray((np.dstack([picture, 1 - transparency]) * 255).astype(np.uint8)).save(file, "PNG")
    return server.upload(file.getvalue(), "production_logo.png")


def files(result):
    return sorted((entry for shown in result.outputs.values() for entry in shown.get("files", [])), key=str)


def job(logo, prefix="sheen/job", **palette):
    return {
        "logo": node("LoadImage", image=logo),
        "prepared": node("SheenPrepareDesign", image=["logo", 0], mask=["logo", 1], size=256),
        "palette": node("SheenThreadPalette", image=["prepared", 0], foreground=["prepared", 1], **palette),
        "plan": node("SheenStitchPlan", artwork=["palette", 2], width_mm=30, size=256),
        "save": node("SheenSaveMachineFiles", stitches=["plan", 0], filename_prefix=prefix, formats="DST"),
    }


def test_a_headless_client_gets_every_file_of_the_template_twice(server, logo):
    prompt = read_prompt("logo_to_machine_files")
    prompt[titled(prompt, "Logo")]["inputs"]["file"] = logo
    prompt[titled(prompt, "Width in mm")]["inputs"]["value"] = 45
    prompt[titled(prompt, "Stitch Plan")]["inputs"]["size"] = 256
    first, again = server.run(prompt), server.run(prompt)
    del first.outputs[titled(prompt, "Logo")]  # its thumbnail
    assert server.history()[again.prompt_id]["outputs"] == first.outputs
    served = {entry["filename"].removeprefix("logo_")[5:]: server.view(entry) for entry in files(again)}
    assert sorted(served) == ENDINGS
    assert len(zipfile.ZipFile(io.BytesIO(served[".zip"])).namelist()) == len(ENDINGS) - 1
    for file_format in ("dst", "pes", "jef", "exp"):
        sewn = Sewn.read(served[f".{file_format}"], file_format)
        assert (sewn.size, len(sewn.blocks)) == (pytest.approx((45, 30), abs=0.5), 2)
    (page,) = PdfReader(io.BytesIO(served["_proof.pdf"])).pages
    assert len(page.images) == 4
    assert f"{len(sewn.points):,}" in page.extract_text()
    assert "001 White" in page.extract_text()
    assert b"class_type" not in served["_proof.pdf"]
    assert server.view(again.outputs[titled(prompt, "Mock-up picture")]["images"][0]).startswith(b"\x89PNG")


def test_load_artwork_reads_as_the_command_does(server, tmp_path):
    exif = Image.Exif()
    exif[0x112] = 5  # mirrored, which Load Image gets wrong
    Image.fromarray(np.arange(72, dtype=np.uint8).reshape(4, 6, 3)).save(tmp_path / "turned.png", exif=exif)
    (tmp_path / "disc.svg").write_text('<svg viewBox="0 0 9 9"><circle cx="4" cy="4" r="4" fill="#c8102e"/></svg>')
    for path in sorted(tmp_path.iterdir()):
        load = node("SheenLoadArtwork", file=server.upload(path.read_bytes(), path.name), size=200)
        result = server.run({"load": load} | {key: node("TinyKeep", value=["load", int(key)]) for key in "01"})
        picture, transparency = read_picture(path, 200)
        assert np.array_equal(result.value("0")[0], picture)
        assert np.array_equal(result.value("1")[0], 0 * picture[..., 0] if transparency is None else transparency)


@pytest.mark.parametrize(
    ("inputs", "message"),
    [({"file": "../logo.png"}, "outside ComfyUI's input"), ({"image": "a.png"}, "not in `image`")],
)
def test_load_artwork_refuses_a_file_that_it_would_not_or_must_not_read(server, logo, inputs, message):
    with pytest.raises(Exception, match=message):
        server.run(
            {"load": node("SheenLoadArtwork", **{"file": logo} | inputs), "end": node("TinyKeep", value=["load", 0])}
        )


def test_edits_fabric_and_a_patch_border_reach_the_files(server, logo):
    graph = job(logo, "sheen/edited", edits="white: thread=225 order=2")
    graph["plan"]["inputs"] |= {"fabric": "cap", "patch_mm": 2, "patch_color": "black"}
    listed = server.view(files(server.run(graph))[1]).decode("utf-8-sig")
    assert [row.split(",")[2] for row in listed.splitlines()][2:] == ["225", "002"]


def test_two_nodes_share_a_jobs_name_and_a_corrected_proof_is_a_new_job_with_its_own_machine_file(server, logo):
    graph = job(logo, "sheen/%date:yyyy%\njoint")
    graph["proof"] = node("SheenProofSheet", stitches=["plan", 0], filename_prefix="sheen/%date:yyyy%\njoint")
    for customer, width in (("Fox", 30), ("Foxe", 30), ("Panda", 40)):
        graph["proof"]["inputs"]["customer"], graph["plan"]["inputs"]["width_mm"] = customer, width
        server.run(graph)
    for number, (customer, width) in enumerate((("Fox", 30), ("Foxe", 30), ("Panda", 40)), 1):
        stem = server.base / "output" / "sheen" / f"{date.today().year}_joint_{number:05}"
        text = PdfReader(f"{stem}_proof.pdf").pages[0].extract_text()
        assert f"for {customer}\n" in text
        assert stem.name in text
        assert Sewn.read(stem.with_suffix(".dst").read_bytes(), "dst").size[0] == pytest.approx(width, abs=0.3)


def test_a_reference_sets_the_style_of_the_plan(server, logo):
    graph, styles = job(logo) | {"photo": node("LoadImage", image="sheen_sample_embroidery.jpg")}, []
    for inputs in ({}, {"reference": ["photo", 0]}, {"outline": "running"}):
        graph["plan"]["inputs"] |= inputs
        styles.append(json.loads(server.run(graph).outputs["plan"]["text"][0])[0]["style"]["outline"])
    assert styles == ["none", "satin", "running"]


def test_a_shops_chart_is_used_and_read_again_when_it_changes(server, logo):
    for name in ("Snow", "Chalk white"):
        (server.base / "input" / "spools.csv").write_text(f"code;name;hex\n1;{name};#ffffff\n2;Navy;#102070\n")
        listed = server.view(files(server.run(job(logo, chart_file="spools.csv")))[1]).decode("utf-8-sig")
        assert [row.split(",")[3] for row in listed.splitlines()] == ["name", name, "Navy"]


def test_a_saved_file_gets_a_safe_name_and_can_be_loaded_and_drawn(server, logo):
    saved = files(server.run(job(logo, "sheen/Müller left")))[0]
    assert saved["filename"] == "Müller_left_00001.dst"
    loader = node("SheenLoadMachineFile", file=server.upload(server.view(saved), "made.dst"), size=128)
    result = server.run({"load": loader, "report": node("PreviewAny", source=["load", 3])})
    assert json.loads(result.text("report"))[0]["width_mm"] == pytest.approx(30, abs=0.2)


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"prefix": "../job"}, "inside the output folder"), ({"chart_file": "../chart.csv"}, "outside ComfyUI's input")],
)
def test_names_stay_inside_the_hosts_folders(server, logo, settings, message):
    with pytest.raises(Exception, match=message):
        server.run(job(logo, **settings))
