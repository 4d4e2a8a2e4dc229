"""Checkpoints that the command line must refuse, and fitting a small card."""

import numpy as np
import pytest
import torch
from diffusers import EDMEulerScheduler, EulerDiscreteScheduler, StableDiffusionXLControlNetImg2ImgPipeline
from harness import tiny_diffusers
from safetensors.torch import save_file
from sheen.backends import diffusers as ours
from sheen.sdxl.backend import choose_dtype
from sheen.support.errors import SheenError

CPU = torch.device("cpu")


@pytest.mark.parametrize("marker", ["v_pred", "edm_mean"])
@pytest.mark.parametrize(("name", "save"), [("a.safetensors", save_file), ("a.ckpt", torch.save)])
def test_a_single_file_of_another_objective_is_refused(tmp_path, name, save, marker):
    save({marker: torch.zeros(1), "model.diffusion_model.out.2.bias": torch.zeros(4)}, tmp_path / name)
    with pytest.raises(SheenError, match="v-prediction or EDM"):
        ours.load_pipeline(str(tmp_path / name), CPU)


@pytest.mark.parametrize("scheduler", [EDMEulerScheduler(), EulerDiscreteScheduler(rescale_betas_zero_snr=True)])
def test_a_folder_with_another_schedule_is_refused(scheduler):
    pipeline = tiny_diffusers.pipeline()
    pipeline.scheduler = scheduler
    with pytest.raises(SheenError, match="SDXL's own schedule"):
        ours.DiffusersBackend(pipeline, CPU)


@pytest.mark.parametrize(("free", "leaves"), [(2e9, True), (20e9, False)])
def test_the_unet_leaves_a_cramped_card_before_the_vae_works(monkeypatch, free, leaves):
    pipeline, left = tiny_diffusers.pipeline(), []
    monkeypatch.setattr(ours.sdxl, "free_memory", lambda device: free * (64 / 1024) ** 2)
    monkeypatch.setattr(pipeline.unet, "cpu", lambda: left.append(True))
    ours.DiffusersBackend(pipeline, CPU).decode(torch.zeros(1, 4, 8, 8))
    assert bool(left) == leaves


def test_a_decode_that_runs_out_of_memory_goes_on_in_tiles(monkeypatch):
    def cramped(module, inputs):
        if inputs[0].shape[-1] > 8:
            raise torch.OutOfMemoryError("Allocation on device")

    pipeline = tiny_diffusers.pipeline()
    pipeline.vae.tile_latent_min_size = 128  # SDXL's own, at which nothing is tiled
    pipeline.vae.decoder.register_forward_pre_hook(cramped)
    monkeypatch.setattr(ours.device, "_VAE_TILE", 64)
    picture = ours.DiffusersBackend(pipeline, CPU).decode(torch.randn(1, 4, 16, 16))
    assert picture.shape == (128, 128, 3)
    assert np.isfinite(picture).all()


@pytest.mark.parametrize(("spare", "by_layer"), [(-1, True), (1, False)])
def test_sampling_offloads_by_layer_if_the_unet_and_controlnets_do_not_fit(monkeypatch, spare, by_layer):
    base = tiny_diffusers.pipeline()
    controlnets = [tiny_diffusers.controlnet(base.unet) for _ in range(2)]
    pipeline = StableDiffusionXLControlNetImg2ImgPipeline(**base.components, controlnet=controlnets)
    together = sum(weight.nbytes for model in (base.unet, *controlnets) for weight in model.parameters())
    monkeypatch.setattr(ours.device, "free_memory", lambda device: together + spare)
    ours.device.offload(pipeline, CPU, 0)
    assert [next(model.parameters()).is_meta for model in (base.unet, *controlnets)] == [by_layer] * 3


def test_a_card_without_bf16_uses_fp16(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda including_emulation: False)
    assert {choose_dtype(asked, torch.device("cuda"), torch.float16) for asked in ("auto", "bf16")} == {torch.float16}


def test_a_cpu_without_bf16_does_not_emulate_it(monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx2": True}, raising=False)
    assert choose_dtype("auto", CPU, torch.bfloat16) == torch.float32
