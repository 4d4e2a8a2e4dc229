"""The sales nodes and the ACE++ template on a real server."""

import csv
import io
import json

import numpy as np
import pytest
from harness.server import PromptError, node
from PIL import Image, ImageDraw
from sheen.metrics.survey.sample import SAMPLE_SURVEY
from shipped import of_type, read_prompt, read_workflow, titled

ACE = "garment_mockup_with_ace"


def upload(server, name, level, size=(128, 128), box=(16, 32, 111, 95)):
    """A bar that only the alpha channel tells from the rest."""
    picture, file = Image.new("RGBA", size, (level, level, level, 0)), io.BytesIO()
    ImageDraw.Draw(picture).rectangle(box, fill=(level, level, level, 255))
    picture.save(file, "PNG")
    return server.upload(file.getvalue(), name)


def rows(server, entry):
    return list(csv.reader(io.StringIO(server.view(entry).decode("utf-8-sig"))))


def test_a_white_logo_lands_on_a_black_transparent_garment(server):
    prompt = {
        "logo": node("LoadImage", image=upload(server, "white_logo.png", 255)),
        "design": node("SheenPrepareDesign", image=["logo", 0], mask=["logo", 1], size=128),
        "bag": node("LoadImage", image=upload(server, "bag.png", 0, (400, 400), (10, 10, 389, 389))),
        "two": node("RepeatImageBatch", image=["design", 0], amount=2),
        "mockup": node(
            "SheenMockup",
            embroidery=["two", 0],
            garment=["bag", 0],
            foreground=["design", 1],
            garment_mask=["bag", 1],
            placement="bag",
        ),
        "keep": node("TinyKeep", value=["mockup", 0]),
    }
    pictures = server.run(prompt).value("keep").numpy()
    assert pictures.shape == (2, 400, 400, 3)
    assert pictures[0, 0, 0, 0] == 1
    assert (pictures[0, 260, 20:380, 0] > 0.5).sum() == pytest.approx(100, abs=3)


def test_sequins_come_back_as_csv(server):
    picture, file = Image.new("RGB", (300, 200), "navy"), io.BytesIO()
    ImageDraw.Draw(picture).circle((199.5, 99.5), 20, "gold")
    picture.save(file, "PNG")
    prompt = {
        "load": node("LoadImage", image=server.upload(file.getvalue(), "one_sequin.png")),
        "all": node("SolidMask", value=1.0, width=300, height=200),
        "measure": node("SheenMeasureSequins", image=["load", 0], foreground=["all", 0], width_mm=30),
    }
    header, piece = rows(server, server.run(prompt).outputs["measure"]["files"][0])
    assert header[:4] == ["x_mm", "y_mm", "diameter_mm", "color"]
    assert list(map(float, piece[:3])) == pytest.approx([5, 0, 4], abs=0.15)


def test_a_survey_is_pasted_or_named_and_a_changed_file_is_read_again(server):
    pasted = server.run({"tally": node("SheenTally", survey=SAMPLE_SURVEY)}).outputs["tally"]
    assert rows(server, pasted["files"][0])[1] == ["without preview", "1", "Boat", "Satin", "8"]
    for content, same in ((SAMPLE_SURVEY.replace(",", ";"), True), ("first,second\nA,B\n", False)):
        (server.base / "input" / "votes.csv").write_text(content)
        named = server.run({"tally": node("SheenTally", survey="votes.csv")}).outputs["tally"]
        assert (json.loads(named["text"][0]) == json.loads(pasted["text"][0])) == same
        assert named["files"] != pasted["files"]


def test_files_stay_inside_the_hosts_folders(server):
    (server.base / "outside.csv").write_text(SAMPLE_SURVEY)
    for name in ("../outside.csv", "..\\outside.csv", str(server.base / "outside.csv")):
        with pytest.raises(PromptError, match="outside ComfyUI's input and output folders"):
            server.run({"tally": node("SheenTally", survey=name)})
    with pytest.raises(PromptError, match="inside the output folder"):
        server.run({"tally": node("SheenTally", survey=SAMPLE_SURVEY, filename_prefix="../tally")})


def test_a_jpeg_logo_in_a_catalogue_stays_on_white(server):
    logo, file = Image.open(server.base / "input" / "sheen_sample_logo.png").reduce(4), io.BytesIO()
    logo.save(file, "JPEG", quality=35)
    listed = {"references": "sheen_sample_embroidery.jpg", "designs": server.upload(file.getvalue(), "poor.jpg")}
    prompt = {
        "pairs": node("SheenCataloguePairs", **listed, size=256),
        "preview": node("SheenInstantPreview", reference=["pairs", 0], design=["pairs", 1], mask=["pairs", 3]),
        "keep": node("TinyKeep", value=["preview", 0]),
    }
    assert server.run(prompt).value("keep")[0, :8].min() > 0.95


def test_a_folder_of_logos_is_paired_with_every_reference(server):
    (server.base / "input" / "logos").mkdir()
    for name, level in (("logo_10.png", 0), ("logo_2.png", 255)):
        (server.base / "input" / upload(server, name, level)).rename(server.base / "input" / "logos" / name)
    references = "\n".join(f"{upload(server, f'style{n}.png', 60 * n)} = Style {n}" for n in (1, 2, 3))
    pictures = {"previews": ["pairs", 1], "references": ["pairs", 0], "designs": ["pairs", 1]}
    prompt = {
        "pairs": node("SheenCataloguePairs", references=references, designs="logos", size=128),
        "sheet": node("SheenCatalogue", **pictures, reference_names=["pairs", 4], cell_size=100),
        "keep": node("TinyKeep", value=["sheet", 0]),
        "names": node("PreviewAny", source=["pairs", 5]),
    }
    result = server.run(prompt)
    assert result.text("names") == "logo 2\nlogo 10"
    sheet = result.value("keep")[0].numpy()
    assert sheet[62, [174, 286, 398], 0] == pytest.approx(np.array([60, 120, 180]) / 255, abs=0.02)
    assert sheet[[194, 326], 398, 0].tolist() == [1, 0]


def test_the_host_validates_the_ace_template_as_shipped(server):
    """Empty files stand for the models, so the run gets as far as reading one."""
    models = [model for item in read_workflow(ACE)["nodes"] for model in item["properties"].get("models", [])]
    paths = [server.base / "models" / model["directory"] / model["name"] for model in models]
    try:
        for path in paths:
            path.parent.mkdir(exist_ok=True)
            path.touch()
        with pytest.raises(PromptError, match=r"^(UNET|VAE|DualCLIP)Loader: "):
            server.run(read_prompt(ACE))
    finally:
        for path in paths:
            path.unlink()


def test_the_ace_template_repaints_the_place_alone(server):
    """At an eighth of its size, with a small random model for FLUX."""
    prompt = read_prompt(ACE)
    loaders = {"LoraLoaderModelOnly": 0, "DualCLIPLoader": 1, "VAELoader": 2}
    swapped = {key: ["tiny", slot] for kind, slot in loaders.items() for key in of_type(prompt, kind)}
    for entry in prompt.values():
        for name, value in entry["inputs"].items():
            if isinstance(value, list):
                entry["inputs"][name] = swapped.get(value[0], value)
            elif name.endswith(("width", "height", "steps")) or name in "xy":
                entry["inputs"][name] = value // 8
    (fill,) = of_type(prompt, "InpaintModelConditioning").values()
    kept = {name: fill["inputs"][name] for name in ("pixels", "mask")} | {
        "out": [titled(prompt, "Keep the rest exact"), 0]
    }
    result = server.run(
        prompt | {"tiny": node("TinyCheckpoint")} | {n: node("TinyKeep", value=v) for n, v in kept.items()}
    )
    pixels, mask, out = (result.value(name)[0].numpy() for name in kept)
    assert pixels.shape[:2] == mask.shape == (128, 256)
    assert not mask[:, :128].any()
    assert np.array_equal((out != pixels[:, 128:]).any(axis=-1), mask[:, 128:] > 0)
