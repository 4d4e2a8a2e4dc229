"""The small models are worth testing on, and the client reports what the host does."""

import pytest
import torch
from harness import tiny_models
from harness.server import Interrupted, PromptError, node

import nodes


def sampling(text="a fox", steps=2, **checkpoint):
    return {
        "load": node("TinyCheckpoint", **checkpoint),
        "text": node("CLIPTextEncode", clip=["load", 1], text=text),
        "empty": node("EmptyLatentImage", width=64, height=64, batch_size=1),
        "sample": node(
            "KSampler",
            **{"model": ["load", 0], "positive": ["text", 0], "negative": ["text", 0], "latent_image": ["empty", 0]},
            **{"seed": 1, "steps": steps, "cfg": 1.0, "sampler_name": "euler", "scheduler": "normal", "denoise": 1.0},
        ),
        "decode": node("VAEDecode", samples=["sample", 0], vae=["load", 2]),
        "image": node("TinyKeep", value=["decode", 0]),
    }


def test_prompt_and_hint_matter_and_values_are_of_ordinary_size():
    model, clip, vae = tiny_models.checkpoint()
    control = tiny_models.controlnet()

    @torch.inference_mode()
    def sample(text, hint):
        (prompt,) = nodes.CLIPTextEncode().encode(clip, text)
        both = nodes.ControlNetApplyAdvanced().apply_controlnet(prompt, prompt, control, hint, 1.0, 0.0, 1.0)
        latent = {"samples": torch.zeros(1, 4, 8, 8)}
        return vae.decode(nodes.common_ksampler(model, 1, 2, 1.0, "euler", "normal", *both, latent)[0]["samples"])

    hint = torch.rand(1, 64, 64, 3, generator=torch.Generator().manual_seed(0))
    picture = sample("a fox", hint)
    assert 0.1 < picture.std() < 0.35
    assert (picture - sample("a pear", hint)).abs().mean() > 0.005
    assert (picture - sample("a fox", 1 - hint)).abs().mean() > 0.005
    with torch.inference_mode():
        assert 0.5 < (vae.encode(hint) * tiny_models.LATENT_SCALE).std() < 2


@pytest.mark.parametrize(
    "options", [{"dtype": "bf16"}, {"dtype": "fp8"}, {"kind": "v_prediction"}, {"kind": "inpainting"}, {"kind": "sd1"}]
)
def test_every_kind_of_model_samples(server, options):
    assert server.run(sampling(**options)).value("image").std() > 0.1


def test_progress_previews_and_the_cache_are_reported(server):
    server.free()
    first = server.run(sampling(), preview_method="latent2rgb")
    assert first.of_type("progress")[-1]["value"] == 2
    assert first.of_type("preview")[0].startswith(b"\xff\xd8")
    assert "sample" in server.run(sampling()).cached
    server.free()
    again = server.run(sampling())
    assert not again.cached
    assert torch.equal(again.value("image"), first.value("image"))


def test_refusals_failures_and_cancels_raise(server):
    with pytest.raises(PromptError, match="smaller than min"):
        server.run(sampling(steps=0))
    with pytest.raises(PromptError, match="VAEDecode"):
        server.run(sampling() | {"sample": node("EmptySD3LatentImage", width=64, height=64, batch_size=1)})
    with pytest.raises(Interrupted):
        server.run(sampling(steps=5000), on_event=lambda event: event["type"] == "progress" and server.interrupt())
