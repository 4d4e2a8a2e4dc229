"""LoRAs between two timesteps, against the stock loader's merged weights."""

import comfy.model_management as memory
import comfy.sample
import comfy.samplers
import comfy.sd
import pytest
import torch
from harness import tiny_models
from harness.loras import random_lora, unet_shapes
from sheen.backends.comfy.lora import apply_lora
from sheen.lora_train.selection import LoadConfig
from sheen.support.errors import SheenError

TIMESTEPS = (999, 700, 400, 100)


@pytest.fixture(autouse=True)
def as_in_a_node():
    with torch.inference_mode():
        yield


@pytest.fixture(scope="module")
def model():
    return tiny_models.model()


def make_lora(model, kind="lora", seed=0):
    return random_lora(unet_shapes(model, "output_blocks.1."), kind, seed)


def gated(model, lora, start=999, end=1):
    return apply_lora(model, None, lora, {}, LoadConfig("all", 0.8, start, end))[0]


def stock(model, lora):
    return comfy.sd.load_lora_for_models(model, None, lora, 0.8, 0.0)[0]


def sample(*models, timesteps=TIMESTEPS, callback=None):
    """Euler steps from each timestep, with one model for all of them or one for each."""
    generator = torch.Generator().manual_seed(0)
    latent, text = torch.randn(1, 4, 8, 8, generator=generator), torch.randn(1, 77, 96, generator=generator)
    prompt, negative = ([[sign * text, {"pooled_output": text[:, 0, :64]}]] for sign in (1, -1))
    sigmas = torch.cat([models[0].get_model_object("model_sampling").sigma(torch.tensor(timesteps)), torch.zeros(1)])
    for model, part in zip(models, [sigmas] if len(models) == 1 else sigmas.unfold(0, 2, 1), strict=True):
        euler = comfy.samplers.sampler_object("euler")
        latent = comfy.sample.sample_custom(
            model, 0 * latent, 2.0, euler, part, prompt, negative, latent, callback=callback, disable_pbar=True
        )
    return latent


def distance(first, second):
    return float((first - second).norm() / second.norm())


def traces(model):
    modules = list(model.model.diffusion_model.modules())
    slots = ("_forward_hooks", "weight_function", "bias_function")
    return [item for module in modules for slot in slots for item in getattr(module, slot, ())]


@pytest.mark.parametrize("kind", ["lora", "tucker", "dora", "loha", "lokr", "full"])
def test_a_gate_that_is_always_open_equals_the_stock_loader(model, kind):
    lora = make_lora(model, kind)
    lora["lora_unet_out_2.diff_b"] = torch.full((4,), 0.1)
    expected = sample(stock(model, lora))
    assert distance(sample(gated(model, lora)), expected) < 1e-4 < 0.01 < distance(sample(model), expected)


@pytest.mark.parametrize(
    ("start", "end", "active"), [(700, 400, (700, 400)), (699, 401, ()), (999, 999, (999,)), (400, 0, (400, 100))]
)
def test_the_lora_acts_from_start_to_end_inclusive(model, start, end, active):
    lora = make_lora(model)
    expected = sample(*(stock(model, lora) if timestep in active else model for timestep in TIMESTEPS))
    assert distance(sample(gated(model, lora, start, end)), expected) < 1e-4


@pytest.mark.parametrize("kinds", [("lora", "lora"), ("lora", "dora"), ("loha", "lora")])
def test_gated_loras_stack_on_each_other_and_on_a_stock_one(model, kinds):
    base = stock(model, make_lora(model, seed=3))
    early, late = (make_lora(model, kind, seed) for seed, kind in enumerate(kinds))
    first = gated(base, early, 999, 700)
    alone = sample(first)
    expected = sample(stock(base, early), stock(stock(base, early), late), stock(base, late), base)
    assert distance(sample(gated(first, late, 700, 400)), expected) < 1e-4
    assert torch.equal(sample(first), alone)


@pytest.mark.parametrize("kind", ["lora", "loha"])
@pytest.mark.parametrize("dtype", ["fp8", "bf16"])
def test_low_precision_weights(kind, dtype):
    small, exact = tiny_models.model(dtype=dtype), tiny_models.model()
    exact.model.diffusion_model.load_state_dict(small.model.diffusion_model.state_dict())
    lora = random_lora(unet_shapes(exact, ".attn"), kind)
    expected = sample(stock(exact, lora))
    assert distance(sample(gated(small, lora)), expected) < distance(sample(small), expected) / 5


@pytest.mark.parametrize("kind", ["lora", "dora"])
def test_weights_that_the_host_patches_on_the_fly_for_lack_of_memory(kind, monkeypatch):
    model = tiny_models.model()
    base, lora = stock(model, make_lora(model, seed=3)), make_lora(model, kind)
    expected = sample(stock(base, lora))
    memory.unload_all_models()
    patched = gated(base, lora)
    # On a CPU the host always loads a whole model, so load it as for a full card and keep it that way.
    patched.patch_model(model.load_device, lowvram_model_memory=1)
    monkeypatch.setattr(memory, "load_models_gpu", lambda *_, **__: None)
    monkeypatch.setattr(memory, "minimum_inference_memory", lambda: 2**60)
    before = traces(model)
    assert before
    assert distance(sample(patched), expected) < 1e-4
    assert traces(model) == before


@pytest.mark.parametrize("kind", ["lora", "loha"])
@pytest.mark.parametrize("failure", [RuntimeError, memory.InterruptProcessingException])
def test_nothing_is_left_on_the_model_after_a_failure_inside_it(model, kind, failure):
    def fail(*_):
        raise failure

    before, patched = sample(model), gated(model, make_lora(model, kind))
    patched.set_model_attn2_output_patch(fail)
    with pytest.raises(failure):
        sample(patched)
    assert traces(model) == []
    assert torch.equal(sample(model), before)


def test_a_layer_that_ignores_weight_functions_is_an_error_and_not_a_silent_miss():
    model = tiny_models.model()
    model.model.diffusion_model.output_blocks[1][1].proj_in = torch.nn.Linear(128, 128)
    with pytest.raises(SheenError, match="cannot switch this kind of LoRA"):
        sample(gated(model, make_lora(model, "loha")))
