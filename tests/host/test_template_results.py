"""What each template makes of its samples. There is no small FLUX: test_sale.py runs the template that loads it."""

import copy
import csv
import io
import json

import numpy as np
import pystitch
import pytest
import safetensors.torch
import torch
from harness.client import node
from PIL import Image
from scipy import ndimage
from shipped import MODEL_FREE, NAMES, WORKFLOWS, of_type, read_prompt, titled, upstream

SAMPLED = [
    name for name in NAMES if of_type(prompt := read_prompt(name), "KSampler") and not of_type(prompt, "UNETLoader")
]
LORA_NODES = ("SheenLoadLoRA", "SheenApplyLoRA", "SheenStyleSwitch")


class Run:
    """A template as shipped."""

    def __init__(self, server, name):
        self.server, self.prompt = server, read_prompt(name)
        self.outputs = server.run(self.prompt).outputs

    def shown(self, title):
        return self.outputs[titled(self.prompt, title)]

    def picture(self, title):
        return Image.open(io.BytesIO(self.server.view(self.shown(title)["images"][0]))).convert("RGB")

    def file(self, title, ending):
        (entry,) = [entry for entry in self.shown(title)["files"] if entry["filename"].endswith(ending)]
        return self.server.view(entry)


def sample(name):
    return Image.open(WORKFLOWS / "samples" / f"sheen_sample_{name}").convert("RGB")


def coloured_part(picture):
    """All that is not white or grey, stretched to 32 × 32."""
    rows, columns = np.nonzero(ndimage.binary_opening(np.ptp(np.asarray(picture), axis=2) > 50, iterations=2))
    box = np.array([columns.min(), rows.min(), columns.max(), rows.max()]).tolist()
    return np.asarray(picture.crop(box).resize((32, 32)), float)


def shows(picture, design):
    """Whether the design's colours are in their places."""
    found, wanted = (part - part.mean(2, keepdims=True) for part in map(coloured_part, (picture, design)))
    return np.corrcoef(found.ravel(), wanted.ravel())[0, 1] > 0.8


def grain(picture):
    """Of the middle. Flat colour has none."""
    grey = np.asarray(picture.convert("L"), float)
    middle = grey[tuple(slice(side // 3, 2 * side // 3) for side in grey.shape)]
    return np.median(np.abs(middle - ndimage.uniform_filter(middle, 7)))


def size_mm(dst):
    left, top, right, bottom = pystitch.read_dst(io.BytesIO(dst)).bounds()
    return (right - left) / 10, (bottom - top) / 10


def check_embroidery_instant_preview(run):
    assert shows(run.picture("Preview"), sample("logo.png"))
    assert grain(run.picture("Preview")) > 2 > grain(sample("logo.png"))
    assert run.shown("Instant Preview")["text"][0].startswith("Tatami")


def check_logo_to_machine_files(run):
    assert run.shown("Sewability Check")["sewability"][0]["passes"]
    assert shows(run.picture("Stitches"), sample("logo.png"))
    assert size_mm(run.file("Proof Sheet", ".dst"))[0] == pytest.approx(100, abs=0.5)
    worn, bare = run.picture("Mock-up picture"), sample("garment.jpg")
    assert 0.003 < (np.abs(np.asarray(worn.resize(bare.size), int) - bare).max(axis=2) > 40).mean() < 0.1


def check_open_machine_file(run):
    assert shows(run.picture("Stitches"), sample("badge.png"))
    assert size_mm(run.file("Proof Sheet", ".dst")) == pytest.approx((100, 100), abs=0.5)


def check_catalogue(run):
    assert [text.split()[0] for text in run.shown("Instant Preview")["text"]] == ["Tatami"] * 2 + ["Sequins."] * 2
    page = run.picture("Catalogue")
    vivid, _ = ndimage.label(ndimage.binary_closing(np.ptp(np.asarray(page), axis=2) > 50, iterations=6))
    cells = [page.crop((x.start, y.start, x.stop, y.stop)) for y, x in ndimage.find_objects(vivid)]
    for design in ("logo.png", "badge.png"):  # itself, and in both styles
        assert sum(shows(cell, sample(design)) for cell in cells if min(cell.size) > 80) == 3


def check_evaluate(run):
    (scores,) = run.shown("Evaluate")["scores"]
    assert scores["iou"] > 0.85
    assert f"{scores['iou']:.2f}"[:3] in run.file("Evaluate", ".csv").decode()


def check_instant_paint(run):
    painting, sketch = run.picture("Painting"), sample("sketch.png")
    inside = ndimage.binary_fill_holes(np.asarray(sketch.convert("L").resize(painting.size)) < 160)
    pixels = np.asarray(painting, int)
    painted = np.abs(pixels - pixels[0, 0]).max(axis=2) > 40
    assert painted[inside].mean() > 0.85
    assert painted[~inside].mean() < 0.2
    assert grain(painting) > 1


def check_measure_sequins(run):
    rows = list(csv.reader(run.file("Measure Sequins", ".csv").decode("utf-8-sig").splitlines()))
    assert run.shown("Measure Sequins")["found"] == [{"pieces": pytest.approx(536, rel=0.05), "kinds": 3}]
    assert len(rows) > 3


def check_survey_tally(run):
    styles = json.loads(run.shown("Tally Survey")["text"][0])["rounds"]["without preview"]["styles"]
    assert {name: style["points"] for name, style in styles.items()} == {
        "Satin": 14,
        "Chain": 12,
        "Chenille": 8,
        "Sequin": 2,
    }


@pytest.mark.parametrize("name", MODEL_FREE)
def test_a_model_free_template_gives_the_right_result(server, name):
    globals()[f"check_{name}"](Run(server, name))


def values(server, prompt, links):
    """All the tensors at these outputs, with only the nodes run that they need."""
    needed = {key: prompt[key] for source, _ in links for key in upstream(prompt, source)}
    keepers = {f"keep {number}": node("TinyKeep", value=link) for number, link in enumerate(links)}
    outputs = server.run(needed | keepers).outputs
    files = [safetensors.torch.load(server.view(entry)) for key in keepers for entry in outputs[key]["kept"]]
    return torch.cat([tensor.flatten().float() for file in files for _, tensor in sorted(file.items())])


def without_its_effect(prompt, key):
    """A copy in which this LoRA or ControlNet is off, or this prompt is another. None for other nodes."""
    changed = copy.deepcopy(prompt)
    kind, inputs = changed[key]["class_type"], changed[key]["inputs"]
    if kind in LORA_NODES:
        for entry in changed.values():
            entry["inputs"] |= {name: inputs["model"] for name, value in entry["inputs"].items() if value == [key, 0]}
    elif kind == "ControlNetApplyAdvanced":
        inputs["strength"] = 0.0
    elif kind == "CLIPTextEncode":
        changed["other"] = node("StringConcatenate", string_a="not", string_b=inputs["text"], delimiter=" ")
        inputs["text"] = ["other", 0]
    else:
        return None
    return changed


def sampled_afresh(prompt):
    """A copy that means the same, but whose samplers the host has not cached."""
    changed = copy.deepcopy(prompt)
    for key, sampler in of_type(changed, "KSampler").items():
        changed[f"same {key}"] = node("LatentMultiply", samples=sampler["inputs"]["latent_image"], multiplier=1.0)
        sampler["inputs"]["latent_image"] = [f"same {key}", 0]
    return changed


@pytest.mark.parametrize("name", SAMPLED)
def test_every_lora_controlnet_and_prompt_of_a_template_reaches_its_saved_picture(server, small, name):
    prompt = small(name)
    server.run(prompt)
    saved = [entry["inputs"]["images"] for entry in of_type(prompt, "SaveImage").values()]
    pictures = values(server, prompt, saved)
    assert torch.equal(values(server, sampled_afresh(prompt), saved), pictures)
    variants = {key: changed for key in prompt if (changed := without_its_effect(prompt, key))}
    assert variants
    idle = [key for key, changed in variants.items() if torch.equal(values(server, changed, saved), pictures)]
    # The authors' sequin preset has no Canny.
    assert idle == ([titled(prompt, "Apply Canny")] if name == "embroidery_apply_sequin" else [])


def test_the_description_reaches_the_lora_that_is_trained_in_stages(server, small):
    prompt = small("embroidery_train_in_stages")
    server.run(prompt)
    lora = [[key, 0] for key in of_type(prompt, "SheenTrainStage2")]
    before = values(server, prompt, lora)
    for entry in of_type(prompt, "SheenTrainStage1").values():
        entry["inputs"]["description"] = "something else"
    assert not torch.equal(values(server, prompt, lora), before)


def test_the_heatmap_template_names_the_blocks_that_tell_the_photo_from_its_design(server, small):
    prompt = small("block_heatmap")
    outputs = server.run(prompt).outputs
    means = np.mean(outputs[titled(prompt, "Block Similarity")]["heatmap"][0]["matrix"], axis=1)
    named = [int(number) - 1 for number in outputs[titled(prompt, "Style blocks")]["text"][0].split(",")]
    assert len(named) == 4
    assert means[named].max() <= np.delete(means, named).min() < 1


def test_no_template_is_left_out():
    others = {"embroidery_train_in_stages", "block_heatmap", "garment_mockup_with_ace"}
    assert {*MODEL_FREE, *SAMPLED, *others} == set(NAMES)
