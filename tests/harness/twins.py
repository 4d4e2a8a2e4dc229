"""The host's tiny models, weight for weight, in diffusers."""

import comfy.diffusers_convert
import comfy.utils
import torch
from diffusers import ControlNetModel
from transformers import CLIPTextModel, CLIPTextModelWithProjection, CLIPTokenizer

from . import COMFYUI, tiny_diffusers, tiny_models


def twin_unet(model):
    unet, weights = tiny_diffusers.unet(), model.model.diffusion_model.state_dict()
    names = comfy.utils.unet_to_diffusers(model.model.model_config.unet_config)
    unet.load_state_dict({key: weights[names[key]].float() for key in unet.state_dict()})
    return unet


def twin_pipeline(model, clip, vae):
    pipeline = tiny_diffusers.pipeline()
    pipeline.unet = twin_unet(model)
    weights, own = vae.get_sd(), pipeline.vae.state_dict()
    names = comfy.diffusers_convert.convert_vae_state_dict({k: torch.tensor([[i]]) for i, k in enumerate(own)})
    keys = list(own)
    pipeline.vae.load_state_dict({keys[i]: weights[name].view_as(own[keys[i]]) for name, i in names.items()})
    folder = COMFYUI / "comfy" / "sd1_tokenizer"
    for suffix, letter, kind, config, pad in (
        ("", "l", CLIPTextModel, tiny_diffusers.text_config(32, 2), "<|endoftext|>"),
        ("_2", "g", CLIPTextModelWithProjection, tiny_diffusers.text_config(64, 4, hidden_act="gelu"), "!"),
    ):
        encoder, weights = kind(config), getattr(clip.cond_stage_model, f"clip_{letter}").transformer.state_dict()
        encoder.load_state_dict(
            {key: weights.get(key, weights.get(f"text_model.{key}")) for key in encoder.state_dict()}
        )
        tokenizer = CLIPTokenizer.from_pretrained(folder, pad_token=pad, model_max_length=77)
        pipeline.register_modules(**{f"text_encoder{suffix}": encoder, f"tokenizer{suffix}": tokenizer})
    return pipeline


def twin_controlnet(control, unet):
    twin, weights = ControlNetModel.from_unet(unet), control.control_model.state_dict()
    names = comfy.utils.unet_to_diffusers(tiny_models.unet_config())
    # The layers that a UNet lacks come in the same order in both.
    for theirs, ours in (
        ("controlnet_cond_embedding", "input_hint_block"),
        ("controlnet_down_blocks", "zero_convs"),
        ("controlnet_mid_block", "middle_block_out"),
    ):
        pairs = [k for k in twin.state_dict() if k.startswith(theirs)], [k for k in weights if k.startswith(ours)]
        names.update(zip(*pairs, strict=True))
    twin.load_state_dict({key: weights[names[key]] for key in twin.state_dict()})
    return twin
