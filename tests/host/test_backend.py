"""How the trainer treats the host's models: their key, their memory and dynamic VRAM."""

import comfy.model_management as management
import comfy.model_patcher
import pytest
import torch
from harness import tiny_models
from sheen.backends.comfy.sdxl import ComfyBackend
from sheen.imaging.samples import sample_design
from sheen.sdxl.backend import model_key
from sheen.sdxl.workspace import Workspace
from sheen.support.errors import SheenError


def test_each_load_of_a_checkpoint_has_one_key_before_and_after_its_use():
    keys = set()
    for recast in (False, True):
        model, clip, vae = tiny_models.checkpoint()
        backend = ComfyBackend(model, clip, vae)
        keys.add(model_key(backend))
        backend.encode_prompt("a fox")
        backend.encode(sample_design(64))
        backend.make_room(0, 0)
        for encoder in (clip.cond_stage_model.clip_l, clip.cond_stage_model.clip_g) if recast else ():
            encoder.logit_scale = torch.nn.Parameter(encoder.logit_scale.half(), False)
        keys.add(model_key(backend))
    assert len(keys) == 1
    with torch.inference_mode():
        clip.cond_stage_model.clip_g.transformer.text_projection.weight[0, 0] += 1  # this one is used
    assert model_key(backend) not in keys


@pytest.mark.parametrize(("cells", "stay"), [(64, True), (2**30, False)])
def test_idle_models_leave_when_training_wants_their_memory(cells, stay):
    model, clip, vae = tiny_models.checkpoint()
    controlnet = tiny_models.controlnet()
    idle = [clip.patcher, controlnet.control_model_wrapped]
    with torch.inference_mode():
        management.load_models_gpu([model, *idle])
    with Workspace(ComfyBackend(model, clip, vae), cells):
        loaded = management.loaded_models()
    assert [patcher in loaded for patcher in (model, *idle)] == [True, stay, stay]


class DynamicOnCpu(comfy.model_patcher.ModelPatcher):
    """The host's dynamic patcher needs an NVIDIA driver. This has just the parts of it that give a static copy."""

    non_dynamic_delegate_model = None
    is_dynamic = comfy.model_patcher.ModelPatcherDynamic.is_dynamic
    get_non_dynamic_delegate = comfy.model_patcher.ModelPatcherDynamic.get_non_dynamic_delegate


def test_under_dynamic_vram_all_stages_share_one_static_copy():
    (model, clip, vae), loads = tiny_models.checkpoint(), []
    model = DynamicOnCpu(model.model, model.load_device, model.offload_device)
    with pytest.raises(SheenError, match="--disable-dynamic-vram"):
        ComfyBackend(model, clip, vae)
    model.cached_patcher_init = lambda disable_dynamic: loads.append(disable_dynamic) or tiny_models.model(), ()
    for _ in range(3):
        ComfyBackend(model, clip, vae).make_room(0, 0)
    assert loads == [True]


def test_the_posterior_survives_the_hosts_tiled_retry_and_leaves_its_vae_alone():
    def cramped(module, inputs):
        if not failed:
            failed.append(True)
            raise torch.OutOfMemoryError("Allocation on device")

    (model, clip, vae), failed, picture = tiny_models.checkpoint(), [], sample_design(64)
    backend = ComfyBackend(model, clip, vae)
    whole = backend.encode(picture)
    with torch.inference_mode():
        assert torch.equal(model.model.process_latent_in(vae.encode(torch.from_numpy(picture)[None])), whole.mean)
    vae.first_stage_model.encoder.register_forward_pre_hook(cramped)
    torch.testing.assert_close(backend.encode(picture), whole)
    assert failed
