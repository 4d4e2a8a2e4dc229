"""Training through /prompt on a real server."""

import io
import itertools
import json
import re

import psutil
import pytest
import safetensors.torch
import torch
from harness.server import Interrupted, PromptError, Server, node
from PIL import Image
from sheen.imaging.filters import to_bytes
from sheen.imaging.samples import sample_design, sample_reference
from sheen.lora_train.files import read_metadata
from sheen.sdxl.blocks import parse_blocks

SMALL = {"blocks": "2,3,7,8", "stage1_steps": 2, "resolution": 64, "rank": 2}
STAGE2 = {"stage2_steps": 2, "candidates": 2, "sampling_steps": 2, "inversion_steps": 10}
CHECKPOINT = {"model": ["checkpoint", 0], "clip": ["checkpoint", 1], "vae": ["checkpoint", 2]}
_numbers = itertools.count()


def upload(server, picture, name):
    file = io.BytesIO()
    Image.fromarray(to_bytes(picture)).save(file, "PNG")
    return node("LoadImage", image=server.upload(file.getvalue(), name))


def inputs(server, **checkpoint):
    return {
        "checkpoint": node("TinyCheckpoint", **checkpoint),
        "photo": upload(server, sample_reference(128), "ref.png"),
    }


def training(server, checkpoint=None, **settings):
    """A graph that no other test has trained."""
    settings = CHECKPOINT | SMALL | {"description": f"patch {next(_numbers)}", "stage2_steps": 0} | settings
    return inputs(server, **checkpoint or {}) | {"train": node("SheenTrainEmoLoRA", reference=["photo", 0], **settings)}


def sampling(model=("checkpoint", 0), seed=1):
    settings = {"steps": 2, "cfg": 3, "sampler_name": "euler", "scheduler": "normal", "denoise": 1, "seed": seed}
    links = {"positive": ["text", 0], "negative": ["text", 0], "latent_image": ["empty", 0], "model": list(model)}
    return {
        "text": node("CLIPTextEncode", clip=["checkpoint", 1], text="a fox"),
        "empty": node("EmptyLatentImage", width=64, height=64, batch_size=1),
        "sampler": node("KSampler", **settings, **links),
        "sample": node("TinyKeep", value=["sampler", 0]),
    }


def resample(server):
    """Sample from the checkpoint that the server holds, with a prompt that is new to the cache but reads the same."""
    graph = inputs(server) | sampling()
    graph["text"]["inputs"]["text"] += " " * next(_numbers)
    result = server.run(graph)
    assert "sampler" not in result.cached
    return result.value("sample")["samples"]


def report(result, name="train"):
    return json.loads(result.outputs[name]["text"][0])


def loras(server):
    return set((server.base / "output" / "loras" / "sheen").glob("*"))


def cancel_after_first_step(server, graph):
    def cancel(event):
        if event["type"] == "text" and "step" in event["data"]:
            server.interrupt()

    with pytest.raises(Interrupted):
        server.run(graph, on_event=cancel)


def test_the_whole_method_gives_files_progress_and_pictures(server):
    keep = {name: node("TinyKeep", value=["train", index]) for index, name in enumerate(("style", "whole", "plot"))}
    result = server.run(training(server, **STAGE2 | {"candidates": 5}) | keep)
    style, whole = (safetensors.torch.load(server.view(entry)) for entry in result.outputs["train"]["files"])
    torch.testing.assert_close((style, whole), (result.value("style"), result.value("whole")), rtol=0, atol=0)
    blocks = {re.search(r"unet_(.*)_1_transformer", key)[1] for key in style}
    assert blocks == {"input_blocks_5", "input_blocks_7", "output_blocks_1", "output_blocks_2"}
    assert len(whole) == 3 * 8 * (5 + 6 * 2)
    assert all(tensor.any() for tensor in whole.values())
    metadata = read_metadata(server.base / "output" / "loras" / "sheen" / report(result)["style_file"])
    assert (metadata["sheen.format_version"], metadata["sheen.style_blocks"]) == ("1", "2,3,7,8")
    assert metadata["sheen.trigger_words"] == "in [emb] style"
    assert json.loads(metadata["sheen.settings"])["candidates"] == 5
    candidates = sorted(report(result)["candidates"], key=lambda c: -c["style_similarity"])
    assert [c["content_similarity"] is not None for c in candidates] == [True] * 3 + [False] * 2
    assert [c["kept"] for c in sorted(candidates[:3], key=lambda c: c["content_similarity"])] == [True, True, False]
    notice, first_step, *_ = result.of_type("text")
    assert re.fullmatch(r"Training on the CPU, \d+:\d\d left", notice)
    assert re.fullmatch(r"Stage 1: step 1 of 2, \d+:\d\d left", first_step)
    assert result.of_type("preview")
    bar = [data["value"] for data in result.of_type("progress") if data["node"] == "train"]
    assert bar == sorted(bar)
    assert bar[0] < 100
    assert bar[-1] == 1000
    assert result.value("plot").std() > 0.01


def test_the_stage_nodes_give_what_the_one_node_gives(server):
    graph = training(server, **STAGE2)
    first = {key: value for key, value in graph["train"]["inputs"].items() if key not in STAGE2}
    pairs = {"styled": ["pairs", 0], "plain": ["pairs", 1], "descriptions": ["pairs", 2]}
    stages = inputs(server) | {
        "first": node("SheenTrainStage1", **first, inversion_steps=10),
        "pairs": node("SheenComplementaryPairs", training=["first", 6], candidates=2, sampling_steps=2),
        "second": node("SheenTrainStage2", training=["first", 6], stage2_steps=2, **pairs),
        "keep": node("TinyKeep", value=["second", 1]),
    }
    staged = server.run(stages).value("keep")
    for path in (server.base / "output" / "sheen" / "training").iterdir():
        path.unlink()
    at_once = server.run(graph | {"keep": node("TinyKeep", value=["train", 1])}).value("keep")
    torch.testing.assert_close(staged, at_once, rtol=0, atol=0)
    stages["own"] = upload(server, sample_design(96), "own.png")
    stages["second"] = node(
        "SheenTrainStage2", training=["first", 6], stage2_steps=2, styled=["own", 0], descriptions=""
    )
    replaced = server.run(stages).value("keep")
    assert any(not torch.equal(replaced[key], staged[key]) for key in staged)


def test_chosen_blocks_plug_into_the_trainer_and_the_loader(server):
    graph = training(server, blocks=["similarity", 1]) | {
        "flat": node("SheenFlatten", image=["photo", 0]),
        "similarity": node(
            "SheenBlockSimilarity", **CHECKPOINT, styled=["photo", 0], plain=["flat", 0], steps=10, resolution=64
        ),
        "matrix": node("PreviewAny", source=["similarity", 2]),
        "apply": node(
            "SheenApplyLoRA", model=["checkpoint", 0], lora=["train", 1], blocks=["similarity", 1], strength=1
        ),
        "applied": node("PreviewAny", source=["apply", 1]),
    }
    result = server.run(graph)
    found = json.loads(result.text("matrix"))
    lowest = sorted((torch.tensor(found["matrix"]).mean(1).argsort()[:4] + 1).tolist())
    assert torch.tensor(found["matrix"]).shape == (11, 10)
    assert (
        list(parse_blocks(report(result)["style_blocks"]).blocks)
        == json.loads(result.text("applied"))["blocks"]
        == lowest
    )
    assert (
        len(
            parse_blocks(report(server.run(training(server, blocks="auto", inversion_steps=10)))["style_blocks"]).blocks
        )
        == 4
    )


def test_the_whole_lora_keeps_its_blocks_and_trigger_words_between_nodes(server):
    choice = {"lora": ["train", 1], "blocks": "auto", "strength": 1}
    graph = training(server, blocks="1,5,10") | {
        "apply": node("SheenApplyLoRA", model=["checkpoint", 0], **choice),
        "applied": node("PreviewAny", source=["apply", 1]),
        "save": node("SheenSaveLoRA", filename_prefix="loras/own_blocks", **choice),
    }
    result = server.run(graph)
    assert json.loads(result.text("applied"))["blocks"] == [1, 5, 10]
    saved = read_metadata(server.base / "output" / "loras" / report(result, "save")["file"])
    assert (saved["sheen.style_blocks"], saved["sheen.trigger_words"]) == ("1,5,10", "in [emb] style")


def test_sampling_is_the_same_after_training_ends_is_cancelled_or_fails(server):
    before = resample(server)
    apply = {"apply": node("SheenApplyLoRA", model=["checkpoint", 0], lora=["train", 0], blocks="auto", strength=50)}
    styled = server.run(training(server, **STAGE2) | apply | sampling(("apply", 0))).value("sample")["samples"]
    assert not torch.equal(styled, before)
    assert not report(server.run(training(server)))["reused"]
    assert torch.equal(resample(server), before)
    cancel_after_first_step(server, training(server, stage1_steps=10_000))
    assert torch.equal(resample(server), before)
    with pytest.raises(PromptError, match="step 1 of stage 1"):
        server.run(with_upstream_lora(server, training(server), float("nan")))
    assert torch.equal(resample(server), before)


def with_upstream_lora(server, graph, value):
    name = f"upstream{next(_numbers)}.safetensors"
    key = "lora_unet_middle_block_1_proj_in"
    tensors = {f"{key}.lora_down.weight": torch.ones(1, 128), f"{key}.lora_up.weight": torch.full((128, 1), value)}
    safetensors.torch.save_file(tensors, server.base / "models" / "loras" / name)
    upstream = node("LoraLoaderModelOnly", model=["checkpoint", 0], lora_name=name, strength_model=1)
    return graph | {
        "upstream": upstream,
        "train": node("SheenTrainEmoLoRA", **graph["train"]["inputs"] | {"model": ["upstream", 0]}),
    }


def test_cancelling_five_times_returns_the_memory(server):
    def cancelled():
        cancel_after_first_step(server, training(server, stage1_steps=10_000, rank=128))
        server.run({"wait": node("PreviewAny", source=str(next(_numbers)))})
        return psutil.Process(server.process.pid).memory_info().rss

    first, *_, last = (cancelled() for _ in range(6))
    assert last - first < 300e6  # five trainings hold 600 MB; the allocator's own reserve wanders by 160 MB


def test_a_nan_names_the_step_and_stores_nothing(server):
    before = set((server.base / "output").rglob("*.*"))
    with pytest.raises(PromptError, match="step 1 of stage 1: the loss is NaN"):
        server.run(with_upstream_lora(server, training(server), float("nan")))
    assert set((server.base / "output").rglob("*.*")) == before


def test_a_restart_or_a_new_name_does_not_retrain(tmp_path):
    with Server(tmp_path) as server:
        graph = training(server, **STAGE2)
        first = report(server.run(graph))
        server.restart()
        again = server.run(graph)
        assert report(again) == first | {"reused": True}
        assert not again.of_type("text")
        graph["train"]["inputs"]["name"] = "Müller left chest"
        assert report(server.run(graph))["style_file"] == "Müller left chest_00001.safetensors"
        (tmp_path / "output" / "loras" / "sheen" / "Müller left chest_00001.safetensors").unlink()
        restored = server.run(graph)
        assert report(restored)["reused"]
        assert all(server.view(entry) for entry in restored.outputs["train"]["files"])


def test_another_checkpoint_or_upstream_lora_retrains(server):
    graph = training(server)
    reused = [report(server.run(graph))["reused"]]
    reused += [report(server.run(with_upstream_lora(server, graph, value)))["reused"] for value in (0.01, 0.02, 0.01)]
    reused += [report(server.run(graph | inputs(server, seed=seed)))["reused"] for seed in (5, 0)]
    skip = {"skip": node("CLIPSetLastLayer", clip=["checkpoint", 1], stop_at_clip_layer=-3)}
    graph["train"]["inputs"]["clip"] = ["skip", 0]
    reused += [report(server.run(graph | skip))["reused"]]
    assert reused == [False, False, False, True, False, True, False]


@pytest.mark.parametrize(("dtype", "precision"), [("fp8", "auto"), ("fp16", "fp16"), ("bf16", "bf16")])
def test_narrow_weights_train(server, dtype, precision):
    graph = training(server, {"dtype": dtype}, precision=precision) | {"keep": node("TinyKeep", value=["train", 1])}
    assert all(tensor.isfinite().all() and tensor.any() for tensor in server.run(graph).value("keep").values())


@pytest.mark.parametrize(
    ("checkpoint", "settings", "message"),
    [
        ({"kind": "v_prediction"}, {}, "v-prediction"),
        ({"kind": "inpainting"}, {}, "inpainting"),
        ({"kind": "sd1"}, {}, "SDXL base model, and the model is SD15"),
        ({}, {"blocks": "12"}, "'12' is not one of SDXL's attention blocks"),
        ({}, {"blocks": "7:0.5"}, "without weights"),
        ({}, {"resolution": 100}, "multiple of 8"),
        ({}, {"name": "../x"}, "The name"),
        ({}, {"description": "very " * 80}, "longer than SDXL's 75 tokens"),
    ],
)
def test_bad_input_is_refused_before_the_first_step(server, checkpoint, settings, message):
    events, before = [], loras(server)
    with pytest.raises(PromptError, match=message):
        server.run(training(server, checkpoint, **settings), on_event=events.append)
    assert not [event for event in events if event["type"] == "text"]
    assert loras(server) == before


def test_a_gated_lora_upstream_is_refused_and_not_ignored(server):
    graph = with_upstream_lora(server, training(server), 0.01)
    settings = {"model": ["checkpoint", 0], "blocks": "all", "strength": 1, "start_timestep": 500}
    graph["upstream"] = node("SheenLoadLoRA", lora_name=graph["upstream"]["inputs"]["lora_name"], **settings)
    with pytest.raises(PromptError, match="Apply that after training"):
        server.run(graph)


@pytest.mark.skipif(psutil.virtual_memory().available < 11e9, reason="the full-size UNet needs 11 GB of free memory")
def test_both_stages_on_the_full_size_architecture(server, shared_data):
    once = dict.fromkeys(("stage1_steps", "stage2_steps", "candidates", "sampling_steps"), 1)
    graph = training(server, {"full_size": True}, rank=32, **once)
    try:
        files = server.run(graph).outputs["train"]["files"]
        style, whole = (safetensors.torch.load(server.view(entry)) for entry in files)
    finally:
        server.free()
    shapes = json.loads((shared_data / "lora-keys" / "sdxl_base_shapes_input_blocks.json").read_text())["shapes"]
    attention = {
        "lora_" + name.replace(".", "_"): shape for name, shape in shapes.items() if re.search(r"attn\d\.to_", name)
    }
    assert {key.split(".")[0] for key in whole} == attention.keys()
    for name, (outputs, inputs_) in attention.items():
        assert (whole[f"{name}.lora_up.weight"].shape, whole[f"{name}.lora_down.weight"].shape) == (
            (outputs, 32),
            (32, inputs_),
        )
        assert whole[f"{name}.lora_up.weight"].any()
    sizes = [(len(lora) // 3, sum(t.numel() for t in lora.values() if t.ndim)) for lora in (style, whole)]
    assert sizes == [(256, 21_970_944), (560, 46_448_640)]
