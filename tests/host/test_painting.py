"""The painting templates on the real server, and ControlNets between diffusers and the host."""

import io
import logging

import comfy.controlnet
import comfy.sample
import numpy as np
import pytest
import torch
from diffusers import StableDiffusionXLControlNetPipeline
from harness import tiny_diffusers, tiny_models
from harness.client import node
from harness.twins import twin_controlnet, twin_pipeline
from PIL import Image, ImageDraw
from sheen.painterly.controlnet.model import new_controlnet
from shipped import of_type, read_prompt, shrink, titled

SINGLE, SHEET = "painting_from_sketch", "painting_gloss_sheet"


@pytest.fixture(scope="module")
def small(server):
    object_info = server.get("/object_info").json()
    return lambda name: shrink(read_prompt(name), object_info)


def inputs(prompt, class_type):
    (entry,) = of_type(prompt, class_type).values()
    return entry["inputs"]


def saved(server, result, prompt, title):
    files = result.outputs[titled(prompt, title)]["images"]
    return [np.asarray(Image.open(io.BytesIO(server.view(entry)))) for entry in files]


def test_the_template_denoises_as_the_authors_demo_does(server, small):
    prompt = small(SINGLE)
    sampler = inputs(prompt, "KSampler")
    sampler["steps"] = inputs(read_prompt(SINGLE), "KSampler")["steps"]
    prompt["latent"] = node("TinyKeep", value=inputs(prompt, "VAEDecode")["samples"])
    prompt["condition"] = node("TinyKeep", value=inputs(prompt, "ControlNetApplyAdvanced")["image"])
    result = server.run(prompt)
    ours, condition = result.value("latent")["samples"] * tiny_models.LATENT_SCALE, result.value("condition").numpy()

    base = twin_pipeline(*tiny_models.checkpoint())
    controlnet = twin_controlnet(tiny_models.controlnet(), base.unet)
    pipeline = StableDiffusionXLControlNetPipeline(**base.components, controlnet=controlnet, add_watermarker=False)
    pipeline.scheduler.set_timesteps(20)
    # diffusers starts from noise × √(σ² + 1) and the host from noise × σ.
    scale = pipeline.scheduler.sigmas[0] / pipeline.scheduler.init_noise_sigma
    noise = comfy.sample.prepare_noise(ours, sampler["seed"]) * scale

    def error(image):
        words = "A glossy apple hand painted with a red oil painting on a white background."
        theirs = pipeline(words, image=image, num_inference_steps=20, latents=noise, output_type="latent").images
        return float((ours - theirs).norm() / theirs.norm())

    assert error(condition) < 1e-4
    assert error(1 - condition) > 1e-2


def test_each_cell_of_the_sheet_is_the_single_painting_at_that_seed(server, small):
    sheet, single = small(SHEET), small(SINGLE)
    inputs(sheet, "SheenGlossGrid").update(glosses="1, glossy", media="watercolor, charcoal, ink pen")
    inputs(single, "SheenGlossPrompt").update(gloss="glossy", medium="charcoal", color="gray")
    for prompt in (sheet, single):
        inputs(prompt, "SheenCutOutPainting")["enabled"] = True
        inputs(prompt, "SheenLightOutlines")["direction"] = "left"
    result = server.run(sheet)
    paintings = saved(server, result, sheet, "Each painting")
    assert len({painting.tobytes() for painting in paintings}) == 6
    assert np.array_equal(paintings[4], saved(server, server.run(single), single, "Painting")[0])
    assert (paintings[4][0, 0, 3], paintings[4][36, 32, 3]) == (0, 255)
    (page,) = saved(server, result, sheet, "Sheet")
    assert page.shape[1] // 64 == 3  # a medium to a column


@pytest.mark.parametrize("level", [0, 255], ids=["black", "white"])
def test_a_drawing_on_transparency_reaches_the_controlnet(server, small, level):
    drawing, file, prompt = Image.new("RGBA", (256, 128), (level, level, level, 0)), io.BytesIO(), small(SINGLE)
    ImageDraw.Draw(drawing).rectangle((48, 24, 207, 103), outline=(level, level, level, 255), width=2)
    drawing.save(file, "PNG")
    inputs(prompt, "SheenLoadArtwork")["file"] = server.upload(file.getvalue())
    inputs(prompt, "SheenPaintingCondition")["size"] = 256
    prompt["given"] = node("TinyKeep", value=inputs(prompt, "ControlNetApplyAdvanced")["image"])
    given = server.run({key: entry for key, entry in prompt.items() if entry["class_type"] != "SaveImage"}).value(
        "given"
    )
    expected = np.pad(1 - np.asarray(drawing)[..., 3] / 255, ((64, 64), (0, 0)), constant_values=1)
    np.testing.assert_allclose(given[0, ..., 0], expected, atol=0.02)


def test_the_stock_loader_takes_every_tensor_of_a_full_size_controlnet(caplog):
    """The loader knows only real SDXL sizes. benchmarks/controlnet.py loads a whole file and compares outputs."""
    with torch.device("meta"):
        shapes = new_controlnet(tiny_diffusers.unet(**tiny_diffusers.FULL_SIZE), 0).state_dict()
    weights = {name: torch.ones((), dtype=torch.float8_e4m3fn).expand(like.shape) for name, like in shapes.items()}
    with caplog.at_level(logging.DEBUG):
        loaded = comfy.controlnet.load_controlnet_state_dict(weights, model_options={"dtype": torch.float8_e4m3fn})
    assert "keys" not in caplog.text
    taken = list(loaded.control_model.parameters())
    assert len(taken) == len(shapes)
    assert all(tensor.flatten()[-1].float() == 1 for tensor in taken)
