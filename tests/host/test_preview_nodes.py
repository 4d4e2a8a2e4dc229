"""Instant Preview on a real server, fed by its own Load Image."""

import io

import numpy as np
import pytest
import torch
from harness.server import node
from harness.sewing import Sewn
from PIL import Image
from sheen.imaging.filters import to_bytes

PHOTO = {"photo": node("LoadImage", image="sheen_sample_embroidery.jpg")}
KEEP = {name: node("TinyKeep", value=["preview", index]) for index, name in enumerate(("image", "mask"))}
DISC = np.hypot(*(np.indices((150, 200)) - 75)) < 60


def load(server, picture, name):
    content = io.BytesIO()
    Image.fromarray(to_bytes(picture)).save(content, "png")
    return node("LoadImage", image=server.upload(content.getvalue(), f"preview_{name}.png"))


def test_a_transparent_logo_takes_two_references(server):
    logo = load(server, np.dstack([np.zeros((*DISC.shape, 3)), DISC]), "black")
    sequins = node("LoadImage", image="sheen_sample_sequins.jpg")
    inputs = {"reference": ["photo", 0], "reference_mask": ["photo", 1], "design": ["logo", 0], "mask": ["logo", 1]}
    inputs["size"] = 200
    graph = {**PHOTO, **KEEP, "logo": logo, "preview": node("SheenInstantPreview", **inputs)}
    plain = server.run(graph)
    assert ((plain.value("mask")[0].numpy() > 0.5) == DISC).mean() > 0.98
    graph["painted"] = load(server, np.dstack([np.ones((*DISC.shape, 3)), np.indices(DISC.shape)[1] < 75]), "half")
    graph["sequins"] = sequins
    graph["region"] = node("SheenPreviewRegion", reference=["sequins", 0], region=["painted", 1])
    mixed = server.run(graph | {"preview": node("SheenInstantPreview", regions=["region", 0], **inputs)})
    assert mixed.value("image").shape == (1, *DISC.shape, 3)
    assert (mixed.value("image") - plain.value("image"))[0, 50:100, 85:110].abs().mean() > 0.01


def test_prepared_inputs_and_batches_need_only_the_two_pictures(server):
    graph = {
        "reference": node("SheenPrepareReference", image=["photo", 0]),
        "logo": node("LoadImage", image="sheen_sample_logo.png"),
        "design": node("SheenPrepareDesign", image=["logo", 0], size=256),
        "batch": node("RepeatImageBatch", image=["design", 0], amount=2),
        "preview": node("SheenInstantPreview", reference=["reference", 0], design=["batch", 0], size=256),
        "artwork": node("TinyKeep", value=["design", 1]),
    }
    result = server.run({**PHOTO, **KEEP, **graph})
    assert result.value("image").shape == (2, 256, 256, 3)
    assert torch.mean((result.value("mask") - result.value("artwork")).abs()) < 0.02


def test_the_previews_own_stitches_and_its_cut_out_are_saved(server):
    graph = {
        "logo": load(server, np.dstack([np.full((*DISC.shape, 3), 0.3), DISC]), "grey"),
        "preview": node(
            "SheenInstantPreview",
            reference=["photo", 0],
            design=["logo", 0],
            mask=["logo", 1],
            width_mm=45,
            fill="cross",
        ),
        "files": node("SheenSaveMachineFiles", stitches=["preview", 2], formats="dst", filename_prefix="sheen/crosses"),
        "picture": node("SaveImage", images=["preview", 3], filename_prefix="sheen/crosses"),
    }
    shown = server.run(PHOTO | graph).outputs
    assert shown["preview"]["text"][0].startswith("Cross stitch. A satin outline")
    sewn = Sewn.read(server.view(shown["files"]["files"][0]), "dst")
    assert (sewn.size[0], np.median(sewn.lengths)) == pytest.approx((45, 2.5), abs=0.3)
    picture = Image.open(io.BytesIO(server.view(shown["picture"]["images"][0])))
    assert (picture.size, picture.getextrema()[3]) == ((1024, 768), (0, 255))
