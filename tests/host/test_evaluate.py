"""The scoring nodes on a real server."""

import csv
import io
import json
import uuid

import numpy as np
import pytest
import torch
from harness.server import PromptError, node
from PIL import Image
from sheen.imaging.files import write_picture
from sheen.imaging.filters import blur, from_bytes, to_bytes
from sheen.imaging.geometry import resize
from sheen.imaging.samples import sample_design, sample_reference
from sheen.metrics.catalog import METRICS
from sheen.metrics.hfrd import hfrd
from sheen.metrics.histogram import hellinger, uv_histogram
from sheen.nodes.evaluate_io import tensor_batch
from sheen.preview.material import material_of
from sheen.preview.render import PreviewConfig, instant_preview
from sheen.support.errors import SheenError

PHOTO, DESIGN = (from_bytes(to_bytes(draw(64))) for draw in (sample_reference, sample_design))
WHITE = np.ones_like(PHOTO)


def load(server, picture):
    content = io.BytesIO()
    Image.fromarray(to_bytes(picture)).save(content, "PNG")
    return node("LoadImage", image=server.upload(content.getvalue(), f"{uuid.uuid4().hex}.png"))


def graph(server, node_type, batches, **settings):
    prompt = {}
    for name, (first, *rest) in batches.items():
        prompt[name] = load(server, first)
        for n, picture in enumerate(rest):
            prompt |= {f"{name} to {n}": prompt[name], f"{name} {n}": load(server, picture)}
            prompt[name] = node("ImageBatch", image1=[f"{name} to {n}", 0], image2=[f"{name} {n}", 0])
    return prompt | {"node": node(node_type, **{name: [name, 0] for name in batches}, **settings)}


def report(result):
    return json.loads(result.outputs["node"]["text"][0])


def test_evaluate_gives_scores_and_files_and_again_after_they_are_deleted(server):
    prompt = graph(server, "SheenEvaluate", {"image": [DESIGN, WHITE], "reference": [PHOTO], "design": [PHOTO]})
    result = server.run(prompt)
    good, blank = report(result)["pictures"]
    assert good["scores"]["hfrd"] == pytest.approx(hfrd(DESIGN, PHOTO).score)
    assert good["scores"]["histogram"] == pytest.approx(hellinger(uv_histogram(DESIGN), uv_histogram(PHOTO)))
    assert blank["scores"]["hfrd"] is None
    assert "no patch" in blank["reasons"]["hfrd"]
    assert report(result)["metrics"]["hfrd"].items() >= {"mean": good["scores"]["hfrd"], "scale": 100}.items()

    (file,) = result.outputs["node"]["files"]
    rows = list(csv.reader(server.view(file).decode("utf-8-sig").splitlines()))
    assert [row[0] for row in rows[:4]] == ["picture", "image 1", "image 2", "mean"]
    (server.base / "output" / file["subfolder"] / file["filename"]).unlink()
    shown = server.run(prompt).outputs["node"]
    assert server.view(shown["files"][0])
    assert server.view(shown["images"][0]).startswith(b"\x89PNG")


def test_a_black_logo_is_seen_through_its_mask(server):
    disc = np.hypot(*(np.indices((64, 64)) - 32)) < 20
    pictures = {"image": [np.dstack([~disc] * 3)], "design": [np.dstack([0 * WHITE, disc])]}
    prompt = graph(server, "SheenEvaluate", pictures, design_mask=["design", 1], mask=["image", 1])
    assert report(server.run(prompt))["pictures"][0]["scores"] == {"histogram": 0, "f1": 100, "iou": 1}


def test_pick_best_passes_on_the_best_unchanged(server):
    pictures = {"image": [WHITE, DESIGN, PHOTO], "reference": [PHOTO]}
    shown = {"best": node("TinyKeep", value=["node", 0]), "index": node("PreviewAny", source=["node", 1])}
    result = server.run(graph(server, "SheenPickBest", pictures, keep=2) | shown)
    assert np.array_equal(result.value("best").numpy(), [PHOTO, DESIGN])
    assert result.text("index") == "2"


def test_pick_best_never_takes_the_flat_logo_for_the_stitched_one(server):
    preview, _ = instant_preview(material_of(sample_reference()), sample_design(), config=PreviewConfig(size=512))
    stitched = resize(preview, DESIGN.shape)
    soft = np.where(DESIGN < 1, blur(stitched, 0.5), 1)
    pictures = {"image": [DESIGN, stitched], "reference": [soft], "design": [DESIGN]}
    for metrics, best in (("hfrd, histogram, iou", "0"), ("auto", "1")):
        prompt = graph(server, "SheenPickBest", pictures, metrics=metrics)
        assert server.run(prompt | {"index": node("PreviewAny", source=["node", 1])}).text("index") == best


@pytest.mark.parametrize(
    ("node_type", "metrics", "message"),
    [
        ("SheenEvaluate", "auto", "Got 3 pictures and 2 references"),
        ("SheenEvaluate", "kid", "at least 10"),
        ("SheenEvaluate", "clip", "compares with a prompt"),
        ("SheenPickBest", "fid", "cannot rank"),
    ],
)
def test_bad_input_names_its_cause(server, node_type, metrics, message):
    prompt = graph(server, node_type, {"image": [PHOTO] * 3, "reference": [PHOTO] * 2}, metrics=metrics)
    with pytest.raises(PromptError, match=message):
        server.run(prompt | {"shown": node("PreviewImage", images=["node", 0])})


def test_a_misspelt_metric_is_refused_on_queueing_and_a_wired_one_is_taken(server):
    prompt = graph(server, "SheenEvaluate", {"image": [PHOTO], "design": [PHOTO]}, metrics="lipps")
    with pytest.raises(PromptError, match="no metric 'lipps'"):
        server.queue(prompt)
    prompt["node"]["inputs"]["metrics"] = ["text", 0]
    assert list(report(server.run(prompt | {"text": node("PrimitiveString", value="F1")}))["metrics"]) == ["f1"]


def test_a_prompt_list_runs_the_graph_once_for_each_and_evaluate_gathers_the_results(server):
    sampling = {"seed": 0, "steps": 1, "cfg": 1, "sampler_name": "euler", "scheduler": "normal", "denoise": 1}
    prompts = {"positive": ["text", 0], "negative": ["text", 0]}
    prompt = {
        "list": node("SheenPromptList", prompts="patches", count=3),
        "model": node("TinyCheckpoint"),
        "text": node("CLIPTextEncode", clip=["model", 1], text=["list", 0]),
        "latent": node("EmptyLatentImage", width=64, height=64, batch_size=2),
        "sampler": node("KSampler", model=["model", 0], latent_image=["latent", 0], **prompts, **sampling),
        "picture": node("VAEDecode", samples=["sampler", 0], vae=["model", 2]),
        "photo": load(server, PHOTO),
        "node": node("SheenEvaluate", image=["picture", 0], reference=["photo", 0], prompts=["list", 1]),
    }
    assert len(report(server.run(prompt))["pictures"]) == 6


def test_a_list_of_prompts_pairs_with_a_list_of_batches():
    inputs = {"image": [torch.zeros(2, 8, 8, 3), torch.zeros(1, 16, 16, 1)], "prompts": ["a dog", "a cat"]}
    batch = tensor_batch(inputs, [METRICS["clip"]])
    assert batch.prompt == ["a dog", "a dog", "a cat"]
    assert batch.pictures[2].open().on_white.shape == (16, 16, 3)
    with pytest.raises(SheenError, match="3 pictures and 2 prompts"):
        tensor_batch(inputs | {"image": [torch.zeros(3, 8, 8, 3)]}, [METRICS["clip"]])


def test_folders_are_scored_again_only_when_they_change(server):
    write_picture(server.base / "input" / "scored design.png", DESIGN)
    write_picture(server.base / "output" / "scored" / "a.png", DESIGN)
    prompt = {"node": node("SheenEvaluateFolders", pictures="output\\scored", design="input/scored design.png")}
    assert report(server.run(prompt))["metrics"]["f1"]["mean"] == 100
    assert "node" in server.run(prompt).cached
    write_picture(server.base / "output" / "scored" / "b.png", PHOTO)
    assert [row["picture"] for row in report(server.run(prompt))["pictures"]] == ["a.png", "b.png"]


def test_folders_outside_the_hosts_are_refused(server, tmp_path):
    for path in ("output/../models", str(tmp_path)):
        with pytest.raises(PromptError, match="outside ComfyUI's input and output"):
            server.run({"node": node("SheenEvaluateFolders", pictures=path)})
