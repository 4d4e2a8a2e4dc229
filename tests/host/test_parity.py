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
from sheen.lora_train.draws import draw
from sheen.lora_train.generation import Sampling, generate
from sheen.lora_train.pairs import EncodedPair
from sheen.lora_train.presets import COMPLEMENTARY_NEGATIVE
from sheen.lora_train.similarity import Inversion, similarity_to_first
from sheen.lora_train.trainer import Trainer
from sheen.sdxl.backend import Posterior
from sheen.sdxl.blocks import ALL_BLOCKS
from sheen.support.errors import SheenError
from sheen.support.progress import Progress
from torch.testing import assert_close

STYLE = (2, 3, 7, 8)
CONFIG = TrainConfig(rank=4, resolution=96, precision="fp32", schedule="exact")
UPDATES = ("content", "style", "contrastive")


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


def noise(seed, rows=1, size=(12, 10)):
    return torch.randn(rows, 4, *size, generator=torch.Generator().manual_seed(seed))


def text(prompt):
    return Text(prompt.context[None], prompt.pooled[None])


def two_pairs(backend, size=(12, 10)):
    return [
        EncodedPair(
            Posterior(noise(seed, 2, size), noise(seed + 1, 2, size).abs() / 10),
            *map(backend.encode_prompt, (subject, f"{subject} in [emb] style")),
        )
        for seed, subject in ((1, "an avocado"), (3, "a yellow dog"))
    ]


def examples(backend, pairs, step=0):
    """The pairs for the literal trainer, with the draws that ours makes at this step."""
    draws = [draw(pair, backend.schedule, f"0/{len(pairs)}/{step}/{side}") for side, pair in enumerate(pairs)]
    return [
        Example(d.latents[1:], d.latents[:1], text(p.plain_prompt), text(p.styled_prompt), d.timestep, d.noise)
        for p, d in zip(pairs, draws, strict=True)
    ]


def trained_a_little(backend, config=CONFIG):
    trainer, generator = Trainer(backend, config, STYLE), torch.Generator().manual_seed(0)
    for _, _, up in trainer.adapter.matrices():
        up.normal_(std=0.02, generator=generator)
    trainer.adapter.refresh(changed=True)
    return trainer


def by_peft_name(model, matrices):
    names = diffusers_names(model)
    return {
        names[f"{name}.weight"].replace(".weight", f".lora_{letter}.default.weight"): matrix
        for name, down, up in matrices
        for letter, matrix in (("A", down), ("B", up))
    }


def literal_twin(model, trainer, dtype=torch.float32):
    literal = Literal(torch.nn.Module.to(twin_unet(model), dtype), CONFIG.rank, STYLE)
    ours = by_peft_name(model, trainer.adapter.matrices())
    assert ours.keys() == literal.whole.keys()
    for name, parameter in literal.whole.items():
        parameter.data.copy_(ours[name])
    return literal


def our_update(model, trainer, name, pairs, step=0):
    """The loss, and the gradients by peft's names."""
    with trainer.workspace(pairs[0]) as workspace:
        update = getattr(trainer.objectives, name)(workspace, trainer.batch(workspace, step, pairs[:1], pairs[1:]))
    return update.loss.item(), by_peft_name(model, trainer.adapter.matrices(update.gradients))


def literal_update(literal, name, twins):
    literal.optimizer.zero_grad()
    loss = getattr(literal, f"{name}_update")(twins)
    return loss, {key: p.grad / literal.scale for key, p in literal.whole.items() if p.grad is not None}


@pytest.mark.parametrize("plan", ["roomy", "roomy GPU", "odd size", "one by one", "some recomputed", "all recomputed"])
@pytest.mark.parametrize("name", UPDATES)
def test_losses_and_gradients(checkpoint, backend, monkeypatch, name, plan):
    free = {"one by one": 2.5e7, "some recomputed": 5e6, "all recomputed": 0}.get(plan, 1e12)
    monkeypatch.setattr(backend, "make_room", lambda *room, load=backend.make_room: min(load(*room), free))
    monkeypatch.setattr("sheen.sdxl.workspace.is_launch_bound", lambda device: plan == "roomy GPU")
    monkeypatch.setattr("sheen.sdxl.ops._CACHE_BYTES", 200_000)  # the widest convolutions go in pieces
    trainer, pairs = trained_a_little(backend), two_pairs(backend, (11, 9) if plan == "odd size" else (12, 12))
    loss, ours = our_update(checkpoint[0], trainer, name, pairs)
    expected, theirs = literal_update(literal_twin(checkpoint[0], trainer), name, examples(backend, pairs))
    assert loss == pytest.approx(expected, abs=1e-4)
    assert ours.keys() == theirs.keys()
    for key, gradient in theirs.items():
        assert (ours[key] - gradient).norm() < 2e-3 * gradient.norm(), key


def contrast_first(literal, twins):
    """The fast schedule's one change to an iteration: the contrastive gradient is taken at its first weights."""
    losses = {}
    losses["contrastive"], gradients = literal_update(literal, "contrastive", twins)
    literal.optimizer.zero_grad()
    for name in UPDATES[:2]:
        losses[name] = getattr(literal, f"{name}_update")(twins)
        literal.step()
    for key, gradient in gradients.items():
        literal.whole[key].grad = gradient
    literal.step()
    return losses


@pytest.mark.parametrize("schedule", ["exact", "paper", "fast"])
def test_both_stages_reach_the_same_losses_and_weights(checkpoint, backend, schedule):
    trainer, pairs = Trainer(backend, replace(CONFIG, schedule=schedule), STYLE), two_pairs(backend)
    literal = literal_twin(checkpoint[0], trainer)
    start = {name: parameter.detach().clone() for name, parameter in literal.whole.items()}
    with trainer.workspace(pairs[0]) as workspace:
        for step, count in enumerate((1, 1, 1, 2, 2)):
            twins = examples(backend, pairs[:count], step)
            expected = contrast_first(literal, twins) if schedule == "fast" and count == 2 else literal.iteration(twins)
            assert trainer.iterate(workspace, step, pairs[:1], pairs[1:count]) == pytest.approx(expected, abs=1e-3)
    for name, ours in by_peft_name(checkpoint[0], trainer.adapter.matrices()).items():
        theirs = literal.whole[name]
        assert (ours - theirs).norm() < 0.01 * (theirs - start[name]).norm(), name


def test_the_lora_starts_and_steps_as_the_authors_does(checkpoint, backend):
    trainer, literal = Trainer(backend, replace(CONFIG, rank=32), STYLE), Literal(twin_unet(checkpoint[0]), 32)
    for name, ours in by_peft_name(checkpoint[0], trainer.adapter.matrices()).items():
        assert ours.std().item() == pytest.approx(literal.whole[name].std().item(), rel=0.1)
    for setting in ("lr", "betas", "eps", "weight_decay", "decoupled_weight_decay"):
        assert trainer.optimizer.defaults[setting] == literal.optimizer.defaults[setting]


@pytest.mark.parametrize("precision", ["fp16", "bf16"])
@pytest.mark.parametrize("name", ["content", "contrastive"])
def test_gradients_survive_half_precision(checkpoint, backend, name, precision):
    """Rounding varies with the draw and the processor, so the measure is the literal trainer's own, over draws."""
    model, narrow = checkpoint[0], ComfyBackend(*checkpoint, precision)
    wide_trainer, narrow_trainer = trained_a_little(backend), trained_a_little(narrow)
    literal, errors = literal_twin(model, wide_trainer, narrow.unet.dtype), []
    for step in range(3):
        pairs = two_pairs(backend)
        found = [
            our_update(model, wide_trainer, name, pairs, step)[1],
            our_update(model, narrow_trainer, name, two_pairs(narrow), step)[1],
            literal_update(literal, name, examples(backend, pairs, step))[1],
        ]
        exact, *halves = (torch.cat([gradients[key].flatten() for key in found[0]]) for gradients in found)
        errors.append([float((half - exact).norm() / exact.norm()) for half in halves])
    ours, theirs = np.mean(errors, axis=0)
    assert ours < min(1.5 * theirs, {"fp16": 0.06, "bf16": 0.45}[precision])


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
    predicted = backend.unet(latents, backend.unet.condition(300, [prompt], (12, 10)))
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


@pytest.mark.parametrize("over_a_picture", [False, True])
def test_generation_is_diffusers_euler(checkpoint, backend, over_a_picture):
    trainer, size = trained_a_little(backend), (12, 12)
    literal = literal_twin(checkpoint[0], trainer)
    lora, start = (
        (trainer.adapter.stacks, noise(5, 1, size)) if over_a_picture else (trainer.adapter.style.stacks, None)
    )
    for name in () if over_a_picture else literal.whole.keys() - literal.style.keys():
        literal.whole[name].data.zero_()
    sampling = Sampling(96, 4) if over_a_picture else Sampling(96, 4, guidance=5, negative=None)
    ours = generate(backend, lora, "a red car", sampling, 7, Progress(), start)
    wanted, unwanted = (text(backend.encode_prompt(words)) for words in ("a red car", COMPLEMENTARY_NEGATIVE))
    unwanted = unwanted if over_a_picture else Text(*map(torch.zeros_like, unwanted))
    expected = literal.sample(noise(7, 1, size), wanted, unwanted, 4, sampling.guidance, start)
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
    (latent, deviation), theirs = backend.encode(picture), diffusers_backend.encode(picture)
    assert_close(latent, theirs.mean, atol=1e-3, rtol=0)
    assert_close(deviation, theirs.deviation, atol=0, rtol=1e-3)
    np.testing.assert_allclose(backend.decode(latent), diffusers_backend.decode(latent), atol=1e-3)
    np.testing.assert_allclose(backend.schedule.alphas, diffusers_backend.schedule.alphas, rtol=1e-4)
    predictions = [
        b.unet(noise(1), b.unet.condition(500, [b.encode_prompt("a fox")], (12, 10)))
        for b in (backend, diffusers_backend)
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


def test_a_pictures_layout_in_memory_changes_no_bit(backend, diffusers_backend):
    picture = sample_design(64)
    by_channel = np.moveaxis(np.moveaxis(picture, -1, 0).copy(), 0, -1)  # as a decoder leaves it
    for either in (backend, diffusers_backend):
        assert_close(either.encode(picture), either.encode(by_channel), atol=0, rtol=0)
