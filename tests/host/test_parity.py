"""The method on ComfyUI's models against the literal version on diffusers and peft, on equal weights and noise."""

from dataclasses import replace

import comfy.sd
import comfy.utils
import numpy as np
import pytest
import torch
from harness import tiny_models
from harness.literal import Example, Literal, Text
from harness.twins import twin_pipeline, twin_unet
from sheen.backends.comfy.sdxl import ComfyBackend
from sheen.backends.diffusers import DiffusersBackend
from sheen.imaging.samples import sample_design
from sheen.lora_train.config import TrainConfig
from sheen.lora_train.generation import generate
from sheen.lora_train.objectives import Draw
from sheen.lora_train.pairs import EncodedPair
from sheen.lora_train.presets import NEGATIVE_PROMPT
from sheen.lora_train.similarity import Inversion, similarity_to_first
from sheen.lora_train.trainer import Trainer
from sheen.sdxl.blocks import ALL_BLOCKS
from sheen.sdxl.conditioning import Conditioning
from sheen.sdxl.memory import MemoryPlan
from sheen.support.errors import SheenError
from sheen.support.progress import Progress
from torch.testing import assert_close

STYLE = (2, 3, 7, 8)
CONFIG = TrainConfig(rank=4, resolution=96, precision="fp32", schedule="paper")


@pytest.fixture(scope="module")
def checkpoint():
    return tiny_models.checkpoint()


@pytest.fixture(scope="module")
def backend(checkpoint):
    return ComfyBackend(*checkpoint, "fp32")


def diffusers_names(model):
    """The host's own table, by the host's weight names."""
    return {
        ours: theirs for theirs, ours in comfy.utils.unet_to_diffusers(model.model.model_config.unet_config).items()
    }


def noise(seed, rows=1):
    return torch.randn(rows, 4, 12, 10, generator=torch.Generator().manual_seed(seed))


def text(prompt):
    return Text(prompt.context[None], prompt.pooled[None])


def examples(backend):
    pairs = [
        EncodedPair(noise(seed), noise(seed + 1), *map(backend.encode_prompt, (subject, f"{subject} in [emb] style")))
        for seed, subject in ((1, "an avocado"), (3, "a yellow dog"))
    ]
    return pairs, [Example(p.styled, p.plain, text(p.plain_prompt), text(p.styled_prompt)) for p in pairs]


def trained_a_little(backend, config=CONFIG):
    trainer, generator = Trainer(backend, config, STYLE), torch.Generator().manual_seed(0)
    for _, _, up in trainer.adapter.matrices():
        up.normal_(std=0.1, generator=generator)
    return trainer


def by_peft_name(model, matrices):
    names = diffusers_names(model)
    return {
        names[f"{name}.weight"].replace(".weight", f".lora_{letter}.default.weight"): matrix
        for name, down, up in matrices
        for letter, matrix in (("A", down), ("B", up))
    }


def literal_twin(model, trainer, checkpointing=False):
    literal = Literal(twin_unet(model), CONFIG.rank, STYLE, checkpointing)
    ours = by_peft_name(model, trainer.adapter.matrices())
    assert ours.keys() == literal.whole.keys()
    for name, parameter in literal.whole.items():
        parameter.data.copy_(ours[name])
    return literal


def plan(backend, monkeypatch, free):
    monkeypatch.setattr(backend, "make_room", lambda wanted, load=backend.make_room: min(load(wanted), free))
    return MemoryPlan(backend, 120)


def assert_same_update(model, trainer, update, literal, name, twins):
    assert update.loss == pytest.approx(getattr(literal, f"{name}_update")(twins, 417, noise(9)), rel=1e-4)
    ours = by_peft_name(model, trainer.adapter.matrices(lambda p: update.gradients.get(p, p * torch.nan)))
    for key, parameter in literal.whole.items():
        if parameter.grad is None:
            assert ours[key].isnan().all(), key
        else:
            assert (ours[key] - parameter.grad).norm() < 2e-3 * parameter.grad.norm(), key
    literal.optimizer.zero_grad()


@pytest.mark.parametrize("free", [10**12, 7 * 10**6, 0], ids=["no checkpointing", "some", "all"])
@pytest.mark.parametrize("objective", ["content", "style", "contrastive", "content_and_contrastive"])
def test_losses_and_gradients(checkpoint, backend, monkeypatch, objective, free):
    trainer, (pairs, twins) = trained_a_little(backend), examples(backend)
    literal = literal_twin(checkpoint[0], trainer, checkpointing=not free)
    updates = getattr(trainer.objectives, objective)(plan(backend, monkeypatch, free), pairs, Draw(417, noise(9)), 0)
    for update, name in zip(updates, objective.split("_and_"), strict=True):
        assert_same_update(checkpoint[0], trainer, update, literal, name, twins)


def test_both_stages_reach_the_same_weights(checkpoint, backend, monkeypatch):
    trainer, (pairs, twins), draws = trained_a_little(backend), examples(backend), []
    literal = literal_twin(checkpoint[0], trainer)
    start = {name: parameter.detach().clone() for name, parameter in literal.whole.items()}

    def recorded(name, like, draw=trainer._draw):
        draws.append(draw(name, like))
        return draws[-1]

    monkeypatch.setattr(trainer, "_draw", recorded)
    for step, count in enumerate((1, 1, 2, 2)):
        draws.clear()
        trainer.iterate(MemoryPlan(backend, 120), step, pairs[:1], pairs[1:count])
        literal.iteration(twins[:count], [(draw.timestep, draw.noise) for draw in draws])
    for name, ours in by_peft_name(checkpoint[0], trainer.adapter.matrices()).items():
        theirs = literal.whole[name]
        assert (ours - theirs).norm() < 0.02 * (theirs - start[name]).norm(), name


@pytest.mark.parametrize(("precision", "least_cosine"), [("fp16", 0.999), ("bf16", 0.9)])
@pytest.mark.parametrize("update", ["content", "contrastive"])
def test_gradients_survive_half_precision(checkpoint, backend, update, precision, least_cosine):
    def flat_gradient(backend):
        trainer = trained_a_little(backend)
        headroom = float(backend.unet.dtype == torch.float16)
        arguments = MemoryPlan(backend, 120), examples(backend)[0], Draw(417, noise(9)), headroom
        (found,) = getattr(trainer.objectives, update)(*arguments)
        return torch.cat([gradient.flatten() for gradient in found.gradients.values()])

    exact, half = flat_gradient(backend), flat_gradient(ComfyBackend(*checkpoint, precision))
    assert torch.cosine_similarity(exact / exact.norm(), half / exact.norm(), dim=0) > least_cosine
    assert (half.norm() / exact.norm()).item() == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("kind", ["fp8", "upstream LoRA", "low VRAM"])
def test_weights_are_read_as_the_host_reads_them(checkpoint, kind):
    model = tiny_models.model(dtype="fp8" if kind == "fp8" else None)
    if kind != "fp8":
        lora = trained_a_little(ComfyBackend(*checkpoint, "fp32")).adapter.export()
        model = comfy.sd.load_lora_for_models(model, None, lora, 1.0, 0.0)[0]
    backend = ComfyBackend(model, *checkpoint[1:], "fp32")
    prompt = backend.encode_prompt("a fox")
    with torch.inference_mode():
        model.patch_model(torch.device("cpu"), lowvram_model_memory=1 if kind == "low VRAM" else 0)
        y = model.model.encode_adm(pooled_output=prompt.pooled[None], height=96, width=80)
        expected = model.model.diffusion_model(noise(1), torch.tensor([300.0]), prompt.context[None], y)
    assert model.model.model_lowvram == (kind == "low VRAM")
    latents = noise(1).requires_grad_()
    predicted = backend.unet(latents, 300, Conditioning([prompt]))
    assert_close(predicted, expected, atol=2e-4, rtol=0)
    assert torch.autograd.grad(predicted.square().sum(), latents)[0].abs().min() > 0


def test_similarity_matrix(checkpoint, backend):
    latents = torch.cat([noise(1), 0.8 * noise(1) + 0.6 * noise(2)])
    literal = Literal(twin_unet(checkpoint[0]), 1)
    by_step = literal.similarity_by_step(*latents.split(1), text(backend.encode_prompt("")), 20)
    expected = by_step.view(11, 10, 2).mean(-1).numpy()
    assert np.ptp(expected) > 0.05
    np.testing.assert_allclose(
        similarity_to_first(backend, latents, Inversion(20, True), ALL_BLOCKS)[0], expected, atol=1e-3
    )
    fast = similarity_to_first(backend, latents, Inversion(20, False), ALL_BLOCKS)[0]
    np.testing.assert_allclose(fast.mean(1), expected.mean(1), atol=0.02)
    half = similarity_to_first(backend, latents, Inversion(20, False, 5), STYLE)[0]
    np.testing.assert_allclose(half, fast[[1, 2, 6, 7], 5:], atol=1e-6)
    warm = similarity_to_first(backend, latents, Inversion(20, False, 5, warm_start=True), STYLE)[0]
    assert warm.mean() == pytest.approx(expected[[1, 2, 6, 7], 5:].mean(), abs=0.02)


def test_generation_is_diffusers_euler_with_the_style_blocks_alone(checkpoint, backend):
    trainer, config = trained_a_little(backend), replace(CONFIG, sampling_steps=4)
    literal = literal_twin(checkpoint[0], trainer)
    for name in literal.whole.keys() - literal.style.keys():
        literal.whole[name].data.zero_()
    ours = generate(backend, trainer.adapter.weights(STYLE), ["a red car"], config, Progress())
    start = torch.randn(1, 4, 12, 12, generator=torch.Generator().manual_seed(0))
    expected = literal.sample(start, *(text(backend.encode_prompt(p)) for p in ("a red car", NEGATIVE_PROMPT)), 4)
    assert (ours - expected).norm() < 1e-3 * expected.norm()


@pytest.fixture(scope="module")
def diffusers_backend(checkpoint):
    return DiffusersBackend(twin_pipeline(*checkpoint), torch.device("cpu"))


@pytest.mark.parametrize("words", ["a patch in [emb] style", "", "a badge (round:1.5) embedding:x"])
def test_prompts_match_diffusers(backend, diffusers_backend, words):
    ours, theirs = backend.encode_prompt(words), diffusers_backend.encode_prompt(words)
    assert_close((ours.context, ours.pooled), (theirs.context, theirs.pooled), atol=1e-4, rtol=0)


def test_latents_schedule_and_prediction_match_diffusers(backend, diffusers_backend):
    picture = sample_design(64)
    latent = backend.encode(picture)
    assert_close(latent, diffusers_backend.encode(picture), atol=1e-3, rtol=0)
    np.testing.assert_allclose(backend.decode(latent), diffusers_backend.decode(latent), atol=1e-3)
    np.testing.assert_allclose(backend.schedule.alphas, diffusers_backend.schedule.alphas, rtol=1e-4)
    predictions = [
        b.unet(noise(1), 500, Conditioning([b.encode_prompt("a fox")])) for b in (backend, diffusers_backend)
    ]
    assert_close(*predictions, atol=1e-3, rtol=0)


def test_quantised_weights_are_refused(checkpoint):
    class PackedTensor(torch.Tensor):
        """As GGUF loaders do, a subclass whose bytes are not the weights."""

    model = tiny_models.model()
    packed = torch.zeros(4, 8, dtype=torch.uint8).as_subclass(PackedTensor)
    model.model.diffusion_model.time_embed[0].weight = torch.nn.Parameter(packed, requires_grad=False)
    with pytest.raises(SheenError, match="GGUF"):
        ComfyBackend(model, *checkpoint[1:])
