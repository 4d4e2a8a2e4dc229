"""The LoRA nodes through /prompt."""

import json

import comfy.utils
import folder_paths
import pytest
import torch
from harness import tiny_models
from harness.loras import random_lora, text_shapes, unet_shapes
from harness.server import PromptError, node
from sheen.lora_train.files import STYLE_BLOCKS_KEY, read_lora, write_lora
from sheen.nodes.lora import SheenApplyLoRA, SheenSaveLoRA

MODEL, CLIP = ["load", 0], ["load", 1]


@pytest.fixture(scope="module")
def model():
    return tiny_models.model()


@pytest.fixture(scope="module")
def lora(model):
    return random_lora(unet_shapes(model, ".attn") | text_shapes(tiny_models.clip()))


@pytest.fixture
def name(server, lora, request):
    file = f"{request.node.originalname}.safetensors"
    write_lora(server.base / "models" / "loras" / file, lora, {"ss_output_name": "Füchse", "sshs_model_hash": "1"})
    return file


def sampling(loader, clip=CLIP):
    inputs = {"model": ["lora", 0], "positive": ["text", 0], "negative": ["text", 0], "latent_image": ["empty", 0]}
    settings = {"seed": 1, "steps": 2, "cfg": 1.0, "sampler_name": "euler", "scheduler": "simple", "denoise": 1.0}
    return {
        "load": node("TinyCheckpoint"),
        "lora": loader,
        "text": node("CLIPTextEncode", clip=clip, text="a fox"),
        "empty": node("EmptyLatentImage", width=64, height=64, batch_size=1),
        "sample": node("KSampler", **inputs, **settings),
        "latent": node("TinyKeep", value=["sample", 0]),
    }


def latent(server, loader, clip=CLIP):
    return server.run(sampling(loader, clip)).value("latent")["samples"]


def load(name, blocks="auto", **more):
    return node("SheenLoadLoRA", model=MODEL, lora_name=name, blocks=blocks, strength=1.0, **more)


def save(name, prefix, blocks="auto"):
    return {"save": node("SheenSaveLoRA", lora_name=name, blocks=blocks, strength=1.0, filename_prefix=prefix)}


def test_all_with_clip_samples_as_the_stock_loader_does(server, name):
    stock = node("LoraLoader", model=MODEL, clip=CLIP, lora_name=name, strength_model=1.0, strength_clip=1.0)
    expected = latent(server, stock, ["lora", 1])
    assert torch.equal(latent(server, load(name, "all", clip=CLIP), ["lora", 2]), expected)
    gated = latent(server, load(name, "all", clip=CLIP, end_timestep=1), ["lora", 2])
    torch.testing.assert_close(gated, expected, rtol=1e-3, atol=1e-2)
    assert not torch.allclose(latent(server, load(name, "all")), expected, atol=0.1)


def test_the_clip_output_without_a_clip_says_what_to_wire(server, name):
    with pytest.raises(PromptError, match="Wire clip"):
        latent(server, load(name), ["lora", 2])


def test_a_file_replaced_under_its_name_is_read_again(server, name, lora):
    prompt = {"load": node("TinyCheckpoint"), "lora": load(name), "report": node("PreviewAny", source=["lora", 1])}
    assert json.loads(server.run(prompt).text("report"))["blocks"] == [2, 3, 7, 8]
    write_lora(server.base / "models" / "loras" / name, lora, {STYLE_BLOCKS_KEY: "1,5"})
    assert json.loads(server.run(prompt).text("report"))["blocks"] == [1, 5]


def test_a_saved_copy_is_served_and_loads_in_the_stock_loader(server, name):
    (entry,) = server.run(save(name, "loras/copy", "3,7:0.5")).outputs["save"]["files"]
    path = server.base / "output" / "loras" / entry["filename"]
    assert server.view(entry) == path.read_bytes()
    expected = {"ss_output_name": "Füchse", STYLE_BLOCKS_KEY: "3,7", "sheen.filter": '{"3": 1.0, "7": 0.5}'}
    assert read_lora(path)[1] == expected
    stock = node("LoraLoaderModelOnly", model=MODEL, lora_name=path.name, strength_model=1.0)
    torch.testing.assert_close(latent(server, stock), latent(server, load(name, "3,7:0.5")))


def test_a_save_is_cached_until_its_file_is_deleted_and_never_overwrites(server, name):
    prompt = save(name, "kept")
    (first,) = server.run(prompt).outputs["save"]["files"]
    content = server.view(first)
    assert server.run(prompt).outputs["save"]["files"] == [first]
    for _ in range(2):
        (server.base / "output" / first["filename"]).unlink()
        assert len(server.view(*server.run(prompt).outputs["save"]["files"])) == len(content)
    content = server.view(first)
    assert server.run(save(name, "kept", "1")).outputs["save"]["files"] != [first]
    assert server.view(first) == content


@pytest.mark.parametrize("prefix", ["../outside", "loras/../../outside", "..", "", "what?"])
def test_a_name_cannot_leave_the_output_folder(server, name, prefix):
    with pytest.raises(PromptError, match="Cannot save as"):
        server.run(save(name, prefix))
    assert not list(server.base.glob("*.safetensors"))


def test_a_trained_lora_is_applied_and_saved(model, lora):
    patched, report, _ = SheenApplyLoRA.execute(model=model, lora=lora, blocks="auto", strength=1.0).args
    assert len(patched.patches) == json.loads(report)["layers_matched"] == 7 * 8
    (entry,) = SheenSaveLoRA.execute(lora=lora, blocks="auto", strength=1.0, filename_prefix="loras/a").ui["files"]
    saved = folder_paths.get_output_directory() + "/loras/" + entry["filename"]
    assert len(comfy.utils.load_torch_file(saved)) == 7 * 8 * 3
