"""Every shipped template on the real server. A new template is covered as soon as its files exist."""

import importlib
import io
import json
import math
import re

import numpy as np
import pytest
import torch
from harness import ROOT
from harness.client import node
from harness.server import Interrupted, Server
from PIL import Image, ImageDraw
from shipped import MAIN, NAMES, WORKFLOWS, input_specs, of_type, read_prompt, read_workflow, titled, upstream

REBUILD = "is stale: run python tools/build_templates.py"
MODEL_TYPES = ("MODEL", "VAE", "CONTROL_NET")


@pytest.fixture
def catalog(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "tools")
    return importlib.import_module("templates.catalog")


def entries(result, kind):
    return [entry for shown in result.outputs.values() for entry in shown.get(kind, [])]


def pixels(server, entry):
    return np.asarray(Image.open(io.BytesIO(server.view(entry))))


def test_the_workflows_are_what_their_source_gives(server, object_info, catalog):
    oldest = importlib.import_module("sheen.nodes").OLDEST_HOST
    if server.get("/system_stats").json()["system"]["comfyui_version"] != oldest:
        pytest.skip(f"the templates are built on ComfyUI {oldest}")
    expected = catalog.workflow_files(object_info)
    assert {path.relative_to(WORKFLOWS).as_posix() for path in WORKFLOWS.rglob("*.json")} == expected.keys(), REBUILD
    for name, text in expected.items():
        assert json.loads((WORKFLOWS / name).read_text(encoding="utf-8")) == json.loads(text), f"{name} {REBUILD}"


def test_the_thumbnails_and_samples_are_what_their_source_gives(server, catalog):
    expected = catalog.thumbnail_files(server) | importlib.import_module("templates.samples").sample_pictures()
    assert {path.relative_to(WORKFLOWS).as_posix() for path in WORKFLOWS.rglob("*.[jp][pn]g")} == expected.keys()
    for name, picture in expected.items():
        shipped = Image.open(WORKFLOWS / name)
        assert shipped.size == picture.size, f"{name} {REBUILD}"
        # Averaged over blocks, since other versions of the libraries lay strokes and letters a little differently.
        difference = np.asarray(shipped.convert("RGB").reduce(32), int) - np.asarray(picture.reduce(32))
        assert np.abs(difference).max() <= 12, f"{name} {REBUILD}"


def test_the_host_lists_every_template_and_serves_its_thumbnail(server):
    assert MAIN in NAMES
    assert sorted(server.get("/workflow_templates").json()["ComfyUI-Sheen"]) == NAMES
    for name in NAMES:
        assert server.get(f"/api/workflow_templates/ComfyUI-Sheen/{name}.jpg").content.startswith(b"\xff\xd8")


@pytest.mark.parametrize("name", NAMES)
def test_a_template_reads_left_to_right_and_uses_only_core_nodes_and_ours(object_info, name):
    workflow = read_workflow(name)
    nodes = {item["id"]: item for item in workflow["nodes"]}
    assert all(nodes[link[1]]["pos"] < nodes[link[3]]["pos"] for link in workflow["links"])
    assert nodes[1]["type"] == "MarkdownNote"
    for entry in read_prompt(name).values():
        module = object_info[entry["class_type"]]["python_module"]
        assert module in ("nodes", "custom_nodes.ComfyUI-Sheen") or module.startswith("comfy_extras.")


@pytest.mark.parametrize("name", NAMES)
def test_only_samplers_change_their_seed_and_every_model_has_a_link(name):
    nodes = read_workflow(name)["nodes"]
    assert {item["type"] for item in nodes if "randomize" in item["widgets_values"]} <= {"KSampler"}
    for item in nodes:
        if item["type"] in ("CheckpointLoaderSimple", "ControlNetLoader"):
            assert f"[{item['widgets_values'][0]}](https://" in nodes[0]["widgets_values"][0]


def test_the_main_template_runs_on_a_real_photo_and_a_new_logo_does_not_retrain(server, small, shared_data):
    prompt = small(MAIN)
    (trainer,) = of_type(prompt, "SheenTrainEmoLoRA")
    prompt[titled(prompt, "Embroidery photo")]["inputs"]["image"] = server.upload(
        shared_data / "embroidery/avocado.jpg"
    )
    results = []
    for logo in ("noto_fox.png", "noto_rose.png"):
        prompt[titled(prompt, "Logo")]["inputs"]["file"] = server.upload(shared_data / "designs" / logo)
        results.append(server.run(prompt))
    assert [trainer in result.cached for result in results] == [False, True]
    fox, rose = (pixels(server, result.outputs[titled(prompt, "Embroidered logo")]["images"][0]) for result in results)
    assert fox.shape == (64, 64, 3)
    assert not np.array_equal(fox, rose)


def test_the_main_template_loses_no_step_to_a_cancel_and_a_restart(server, small, tmp_path):
    prompt, steps = small(MAIN), 20
    (trainer,) = of_type(prompt, "SheenTrainEmoLoRA")
    prompt[trainer]["inputs"] |= {"stage1_steps": steps, "candidates": 0}
    prompt["whole"] = node("TinyKeep", value=[trainer, 1])
    reached = []

    def cancel(event):
        if event["type"] == "text" and (step := re.match(r"Stage 1: step (\d+)", event["data"])):
            reached.append(int(step[1]))
            if reached[-1] > 1:
                own.interrupt()

    with Server(tmp_path) as own:
        with pytest.raises(Interrupted):
            own.run(prompt, on_event=cancel)
        own.restart()
        resumed = own.run(prompt)
        whole = resumed.value("whole")
        assert pixels(own, resumed.outputs[titled(prompt, "Embroidered logo")]["images"][0]).shape == (64, 64, 3)
    assert reached[-1] < int(re.match(r"Stage 1: step (\d+)", resumed.of_type("text")[1])[1]) <= steps
    torch.testing.assert_close(whole, server.run(prompt).value("whole"), rtol=0, atol=0)


@pytest.mark.parametrize("name", [name for name in NAMES if of_type(read_prompt(name), "SheenColorCorrect")])
def test_a_template_does_not_leave_black_grey(name):
    assert all(entry["inputs"]["match_lightness"] for entry in of_type(read_prompt(name), "SheenColorCorrect").values())


def test_a_headless_run_and_the_same_again_both_give_files_and_scores(server, small):
    prompt = small(MAIN)
    (reference,) = of_type(prompt, "SheenPrepareReference")
    saved = prompt[titled(prompt, "Embroidered logo")]["inputs"]["images"]
    prompt["score"] = node("SheenHFRD", image=saved, reference=[reference, 0])
    first, again = server.run(prompt), server.run(prompt)
    assert again.outputs == first.outputs
    assert math.isfinite(again.outputs["score"]["score"][0])
    assert [entry["filename"].rpartition(".")[2] for entry in entries(again, "files")].count("safetensors") == 2
    assert all(server.view(entry) for entry in entries(again, "files") + entries(again, "images"))
    assert {first.prompt_id, again.prompt_id} <= server.history().keys()


def logo_on_transparency(level):
    """A bar twice as wide as it is high. Only the alpha channel tells it from the rest."""
    logo, file = Image.new("RGBA", (256, 256), (level, level, level, 0)), io.BytesIO()
    ImageDraw.Draw(logo).rectangle((48, 88, 207, 167), fill=(level, level, level, 255))
    logo.save(file, "PNG")
    return file.getvalue()


def pictures_given_to_models(prompt, object_info):
    """The links that bring a user's picture, as yet untouched by any model, to a node that runs one."""
    types = {
        key: {name: spec[0] for name, spec in input_specs(object_info, entry).items() if name in entry["inputs"]}
        for key, entry in prompt.items()
    }
    runs_model = {key for key in prompt if any(kind in MODEL_TYPES for kind in types[key].values())}
    links = [prompt[key]["inputs"][name] for key in runs_model for name, kind in types[key].items() if kind == "IMAGE"]
    return [link for link in links if not upstream(prompt, link[0]) & runs_model]


@pytest.mark.parametrize("level", [0, 255], ids=["black", "white"])
@pytest.mark.parametrize("name", [name for name in NAMES if of_type(read_prompt(name), "SheenPrepareDesign")])
def test_a_logo_on_transparency_reaches_the_sampler(server, small, object_info, name, level):
    prompt = small(name)
    designs = of_type(prompt, "SheenPrepareDesign")
    for design in designs.values():
        design["inputs"]["size"] = 256
        loader = prompt[design["inputs"]["image"][0]]["inputs"]
        loader["file" if "file" in loader else "image"] = server.upload(logo_on_transparency(level))
    links = [link for link in pictures_given_to_models(prompt, object_info) if upstream(prompt, link[0]) & set(designs)]
    assert links
    for link in links:
        needed = {key: prompt[key] for key in upstream(prompt, link[0])}
        picture = server.run(needed | {"given": node("TinyKeep", value=link)}).value("given")[0].numpy()
        rows, columns = np.nonzero(np.abs(picture - picture[0, 0]).max(axis=-1) > 0.2)
        assert [columns.min(), rows.min(), columns.max(), rows.max()] == pytest.approx([48, 88, 207, 167], abs=4)


@pytest.mark.parametrize("name", NAMES)
def test_every_prepare_node_gets_its_pictures_mask(name):
    prompt = read_prompt(name)
    for entry in (of_type(prompt, "SheenPrepareDesign") | of_type(prompt, "SheenPrepareReference")).values():
        assert entry["inputs"]["mask"] == [entry["inputs"]["image"][0], 1]
