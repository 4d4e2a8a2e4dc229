"""The picture nodes on a real server, fed by its own Load Image."""

import io
import json
import uuid

import numpy as np
import pytest
import torch
from harness.server import PromptError, node
from PIL import Image
from sheen.imaging.filters import to_bytes
from sheen.imaging.samples import sample_design, sample_reference
from sheen.nodes.embroidery import ColorCorrect
from sheen.nodes.pictures import PrepareDesign, PrepareReference
from sheen.support.errors import SheenError
from sheen.support.prompts import escape_prompt

DISC = np.hypot(*(np.indices((96, 128)) - 48)) < 40


def load(server, picture, suffix="png", **options):
    content = io.BytesIO()
    picture = picture if isinstance(picture, Image.Image) else Image.fromarray(to_bytes(picture))
    picture.save(content, suffix, **options)
    return node("LoadImage", image=server.upload(content.getvalue(), f"{uuid.uuid4().hex}.{suffix}"))


def keep(source, *outputs):
    return {name: node("TinyKeep", value=[source, index]) for index, name in enumerate(outputs)}


def prepared(loader):
    return {"load": loader, "prepare": node("SheenPrepareDesign", image=["load", 0], mask=["load", 1], size=128)}


@pytest.mark.parametrize("level", [0, 1])
def test_a_logo_on_transparency_reaches_the_control_pictures(server, level):
    logo = np.dstack([np.full((*DISC.shape, 3), level), DISC])
    graph = {**prepared(load(server, logo)), **keep("preset", "canny", "tile")}
    result = server.run({**graph, "preset": node("SheenEmbroideryPreset", design=["prepare", 0], preset="flat")})
    assert result.value("canny")[..., 0].sum() > 220
    assert (result.value("tile")[0, 64, 48] - result.value("tile")[0, 0, 0]).abs().min() > 0.45


@pytest.mark.parametrize(("mode", "suffix"), [("L", "png"), ("RGBA", "png"), ("P", "gif"), ("RGB", "webp")])
def test_opaque_files_equal_the_clean_one(server, mode, suffix):
    clean = Image.fromarray(~DISC).convert("RGB")
    odd, expected = (
        server.run({**prepared(loader), **keep("prepare", "design", "mask")})
        for loader in (load(server, clean.convert(mode), suffix, lossless=True), load(server, clean))
    )
    for name in ("design", "mask"):
        torch.testing.assert_close(odd.value(name), expected.value(name), atol=0.01, rtol=0)


def test_a_fourth_channel_is_the_mask_and_inputs_stay_untouched():
    alpha = torch.from_numpy(DISC)[None].float()
    white = torch.ones(1, *DISC.shape, 3)
    four = torch.cat([white, alpha[..., None]], dim=-1).half()
    before, expected = four.clone(), PrepareDesign.execute(white, 1 - alpha, size=128).args
    for mask in (None, torch.zeros(1, 64, 64), 1 - alpha[0]):
        torch.testing.assert_close(PrepareDesign.execute(four, mask, size=128).args, expected)
    assert torch.equal(four, before)


def test_one_grey_channel_equals_three():
    grey = torch.from_numpy(~DISC)[None, ..., None].float()
    torch.testing.assert_close(PrepareDesign.execute(grey).args, PrepareDesign.execute(grey.repeat(1, 1, 1, 3)).args)


def test_designs_are_broadcast_paired_or_refused():
    results, designs = torch.rand(2, 4, 16, 16, 3, generator=torch.Generator().manual_seed(0))
    for count in (1, 4):
        batch = ColorCorrect.execute(results, designs[:count])[0]
        assert torch.equal(batch[3:], ColorCorrect.execute(results[3:], designs[count - 1 : count])[0])
    with pytest.raises(SheenError, match="4 pictures in image and 3 in design"):
        ColorCorrect.execute(results, designs[:3])


def test_cut_outs_of_different_sizes_form_one_batch():
    masks = torch.ones(2, 64, 64)
    masks[0, :10, :30] = masks[1, :20, :5] = 0
    references, foregrounds = PrepareReference.execute(torch.zeros(1, 64, 64, 3), masks).args
    assert references.shape == (2, 20, 30, 3) and foregrounds.sum((1, 2)).tolist() == [300, 100]


def test_bypassing_colour_correction_passes_the_result(server):
    inputs = server.get("/object_info/SheenColorCorrect").json()["SheenColorCorrect"]["input_order"]
    assert inputs["required"] == ["image", "design"]  # bypass passes on the first input of the output's type


@pytest.mark.parametrize(
    ("preset", "expected"), [("flat", [0.5, 0.5, 0.95, 30, 7, 1]), ("sequin", [0, 0.4, 0.85, 30, 7, 0])]
)
def test_presets_are_the_authors(server, preset, expected):
    graph = {"load": load(server, sample_design(64))}
    graph["preset"] = node("SheenEmbroideryPreset", design=["load", 0], preset=preset)
    result = server.run(graph | {f"out{n}": node("PreviewAny", source=["preset", n]) for n in range(2, 9)})
    assert [float(result.text(f"out{n}")) for n in range(2, 8)] == expected
    assert result.text("out8") == "in [emb] style"


def test_photo_to_score_reaches_history_each_time(server):
    graph = {
        "load": load(server, sample_reference(768)),
        "reference": node("SheenPrepareReference", image=["load", 0], mask=["load", 1]),
        "flat": node("SheenFlatten", image=["reference", 0]),
        "correct": node("SheenColorCorrect", image=["reference", 0], design=["flat", 0]),
        "score": node("SheenHFRD", image=["flat", 0], reference=["correct", 0]),
    }
    first, again = (server.run(graph).outputs["score"] for _ in range(2))
    (pair,) = json.loads(first["text"][0])["pairs"]
    assert first == again and first["score"][0] == pytest.approx(abs(pair["image_ratio"] - pair["reference_ratio"]))
    assert first["score"][0] > 0


def test_a_picture_with_no_patch_fails_with_the_reason(server):
    graph = {"load": load(server, np.ones((64, 64, 3)))}
    with pytest.raises(PromptError, match="no patch"):
        server.run(graph | {"score": node("SheenHFRD", image=["load", 0], reference=["load", 0])})


def test_gloss_prompt_escapes_the_users_words(server):
    settings = {"gloss": "matte", "color": "ivory", "medium": "ink pen", "template": "short"}
    graph = {"prompt": node("SheenGlossPrompt", subject="fox (red:2)", **settings)}
    result = server.run(graph | {"show": node("PreviewAny", source=["prompt", 0])})
    assert result.text("show") == r"A matte fox \(red:2\) in ivory ink pen"


@pytest.mark.parametrize(
    "text", ["fox (red:1.5)", "((a) :)", r"a \(b\) \\(c) \ ", "embedding:x a embedding:", "(embedding:x)", "in [emb]"]
)
def test_escaped_text_gives_clips_own_tokens_unweighted(comfy, tmp_path, text):
    tokenizer = comfy.sd1_clip.SDTokenizer(embedding_directory=str(tmp_path), pad_to_max_length=False)
    (tokens,) = tokenizer.tokenize_with_weights(escape_prompt(text))
    assert tokens == [(token, 1.0) for token in tokenizer.tokenizer(text)["input_ids"]]
