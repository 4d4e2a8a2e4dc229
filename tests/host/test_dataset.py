"""The dataset, Instant Paint and Gloss Meter nodes on a real server."""

import json
import sys

import pytest
from harness.client import PromptError, node
from harness.meshes import write_exemplar, write_meshes
from sheen.painterly.folder import ImageFolder, find_shards


@pytest.fixture(scope="module")
def inputs(server):
    folder = server.base / "input"
    write_meshes(folder / "3d" / "good", "pebble.glb")
    write_exemplar(folder / "spheres" / "charcoal" / "24.png")
    (write_meshes(folder / "3d" / "bad", "fine.obj") / "torn.ply").write_text("ply\nformat")
    return folder


def dataset(mesh_folder="3d/good", name="sets/pebbles"):
    settings = {"size": 64, "views": 1, "lights": 1, "samples": 4, "exemplars": "spheres"}
    return {"make": node("SheenDataset", mesh_folder=mesh_folder, name=name, **settings)}


def test_a_dataset_is_written_to_the_output_folder_and_not_made_twice(server, inputs):
    first, again = (json.loads(server.run(dataset()).outputs["make"]["text"][0]) for _ in range(2))
    assert (first["train_pictures"], first["shards_to_make"], again["shards_to_make"]) == (7, 1, 0)
    assert len(ImageFolder(find_shards(server.base / "output" / "sets" / "pebbles"))) == 7


def test_a_broken_mesh_is_named_and_the_server_lives(server, inputs):
    with pytest.raises(PromptError, match=r"torn\.ply"):
        server.run(dataset("3d/bad"))
    assert server.get("/system_stats").ok


@pytest.mark.parametrize("prompt", [dataset("../models"), dataset(name="../input/set")], ids=["read", "write"])
def test_paths_stay_inside_the_hosts_folders(server, inputs, prompt):
    with pytest.raises(PromptError, match=r"(in|out)put folder"):
        server.run(prompt)


@pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege")
def test_a_link_among_the_meshes_does_not_lead_outside(server):
    (server.base / "private.obj").write_text("v 0 0 0")
    (server.base / "input" / "linked").mkdir()
    (server.base / "input" / "linked" / "a.obj").symlink_to(server.base / "private.obj")
    with pytest.raises(PromptError, match=r"a\.obj is outside"):
        server.run(dataset("linked"))


def test_the_meter_reads_the_gloss_that_a_mesh_was_painted_at(server, inputs):
    settings = {"mesh": "3d/good/pebble.glb", "medium": "ink pen", "gloss": "semi-glossy", "size": 64}
    prompt = {
        "paint": node("SheenInstantPaintMesh", **settings),
        "meter": node("SheenGlossMeter", image=["paint", 1], foreground=["paint", 2]),
    }
    assert json.loads(server.run(prompt).outputs["meter"]["text"][0])[0]["word"] == "semi-glossy"
    del prompt["meter"]["inputs"]["foreground"]
    with pytest.raises(PromptError, match="Wire foreground"):
        server.run(prompt)


def test_reference_sheets_are_recognised_and_refused_while_unpainted(server):
    settings = {"medium": "ink pen", "gloss": "matte", "size": 64}
    prompt = {
        "sheets": node("SheenReferenceSpheres"),
        "load": node("LoadImage", image="sheen_sample_sketch.png"),
        "paint": node("SheenInstantPaint", image=["load", 0], exemplar=["sheets", 0], **settings),
        "kept": node("TinyKeep", value=["paint", 0]),
    }
    with pytest.raises(PromptError, match="has not been painted"):
        server.run(prompt)
