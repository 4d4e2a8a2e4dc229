"""Styles switched on at a timestep and styles by region, under the host's own sampler."""

import comfy.sample
import pytest
import torch
from harness import tiny_models
from harness.loras import random_lora, unet_shapes
from sheen.backends.comfy.lora import apply_lora
from sheen.backends.comfy.switch import switched_prompt
from sheen.lora_train.selection import LoadConfig
from sheen.support.errors import SheenError
from torch.testing import assert_close

NOISE = torch.randn(1, 4, 8, 8, generator=torch.Generator().manual_seed(0))


@pytest.fixture(autouse=True)
def as_in_a_node():
    with torch.inference_mode():
        yield


@pytest.fixture(scope="module")
def parts():
    model, clip, _ = tiny_models.checkpoint()
    return model, clip, [random_lora(unet_shapes(model, "attn"), seed=seed) for seed in (1, 2)]


def encode(clip, text):
    return clip.encode_from_tokens_scheduled(clip.tokenize(text))


def denoised(model, positive, timestep):
    """One step from `timestep` to the end."""
    sigmas = torch.stack([model.get_model_object("model_sampling").sigmas[timestep], torch.zeros(())])
    euler = comfy.samplers.sampler_object("euler")
    return comfy.sample.sample_custom(model, NOISE, 1.0, euler, sigmas, positive, positive, NOISE, disable_pbar=True)


def with_lora(model, lora, region=None, **settings):
    return apply_lora(model, None, lora, {}, LoadConfig("all", **settings), region)[0]


@pytest.mark.parametrize(("switch", "timestep"), [(600, 601), (600, 600), (600, 20), (999, 999), (0, 1)])
def test_the_prompt_and_the_lora_switch_at_the_same_timestep(parts, switch, timestep):
    model, clip, (lora, _) = parts
    ours = denoised(with_lora(model, lora, start_timestep=switch), switched_prompt(clip, "a cat", switch), timestep)
    base = denoised(model, encode(clip, "a cat"), timestep)
    styled = denoised(with_lora(model, lora), encode(clip, "a cat in [emb] style"), timestep)
    wanted, other = (base, styled) if timestep > switch else (styled, base)
    assert (ours - wanted).norm() < 1e-3 * (ours - other).norm()


def test_each_region_gets_its_own_style_with_a_controlnet_too(parts):
    model, clip, loras = parts
    control = tiny_models.controlnet().set_cond_hint(torch.rand(1, 3, 64, 64))
    positive = [[context, {**options, "control": control}] for context, options in encode(clip, "a cat")]
    first, second = torch.zeros(2, 128, 128)
    first[:, :64], second[:, 48:96] = 1, 1
    ours = denoised(with_lora(with_lora(model, loras[0], first), loras[1], second), positive, 500)
    alone = [denoised(m, positive, 500) for m in (with_lora(model, loras[0]), with_lora(model, loras[1]), model)]
    assert not torch.allclose(alone[0], alone[1], atol=0.01)
    assert_close(ours, torch.cat([alone[0][..., :3], alone[1][..., 3:6], alone[2][..., 6:]], -1), atol=1e-3, rtol=0)


def test_an_unpainted_region_is_an_error(parts):
    with pytest.raises(SheenError, match="region is empty"):
        with_lora(parts[0], parts[2][0], torch.zeros(1, 64, 64))
