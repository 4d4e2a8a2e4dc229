"""SDXL's topology at small widths with seeded random weights, built from the host's own classes.

As with the real loaders, every weight is an inference tensor. One seed gives the same weights in every dtype.
"""

import comfy.cldm.cldm
import comfy.controlnet
import comfy.ldm.models.autoencoder
import comfy.model_management as memory
import comfy.model_patcher
import comfy.ops
import comfy.sd
import comfy.supported_models
import torch

DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16, "fp8": torch.float8_e4m3fn}
KINDS = ("eps", "v_prediction", "inpainting", "sd1")

CLIP_L = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 2, "num_hidden_layers": 3}
CLIP_G = {"hidden_size": 64, "intermediate_size": 128, "num_attention_heads": 4, "num_hidden_layers": 3}
VAE = {
    "double_z": True,
    "z_channels": 4,
    "resolution": 256,
    "in_channels": 3,
    "out_ch": 3,
    "ch": 32,
    "ch_mult": [1, 1, 2, 2],
    "num_res_blocks": 1,
    "attn_resolutions": [],
}
FULL_VAE = {"ch": 128, "ch_mult": [1, 2, 4, 4], "num_res_blocks": 2}
LATENT_SCALE = 0.13025


def unet_config(kind="eps", full_size=False):
    shallow, deep = (2, 10) if full_size else (1, 2)
    config = {
        "image_size": 32,
        "in_channels": 9 if kind == "inpainting" else 4,
        "out_channels": 4,
        "model_channels": 320 if full_size else 32,
        "num_head_channels": 64 if full_size else 16,
        "context_dim": 2048 if full_size else CLIP_L["hidden_size"] + CLIP_G["hidden_size"],
        "adm_in_channels": (1280 if full_size else CLIP_G["hidden_size"]) + 6 * 256,
        "num_classes": "sequential",
        "channel_mult": [1, 2, 4],
        "num_res_blocks": [2, 2, 2],
        "transformer_depth": [0, 0, shallow, shallow, deep, deep],
        "transformer_depth_middle": deep,
        "transformer_depth_output": [0] * 3 + [shallow] * 3 + [deep] * 3,
        "use_spatial_transformer": True,
        "use_linear_in_transformer": True,
        "use_temporal_attention": False,
        "use_temporal_resblock": False,
        "legacy": False,
        "num_heads": -1,
    }
    sd1 = {
        "context_dim": 768 if full_size else CLIP_L["hidden_size"],
        "adm_in_channels": None,
        "num_classes": None,
        "channel_mult": [1, 2, 4, 4],
        "num_res_blocks": [2, 2, 2, 2],
        "transformer_depth": [1] * 6 + [0] * 2,
        "transformer_depth_middle": 1,
        "transformer_depth_output": [1] * 9 + [0] * 3,
        "use_linear_in_transformer": False,
    }
    return config | sd1 if kind == "sd1" else config


def checkpoint(seed=0, dtype=None, kind="eps", full_size=False):
    """MODEL, CLIP and VAE, as Load Checkpoint gives them."""
    return model(seed, dtype, kind, full_size), clip(seed, kind, full_size), vae(seed)


@torch.inference_mode()
def model(seed=0, dtype=None, kind="eps", full_size=False, disable_dynamic=False):
    """`dtype` is a key of DTYPES: fp32 by default, and bf16 at full size (2.6B parameters, 5.1 GB)."""
    assert kind in KINDS
    settings = unet_config(kind, full_size)
    config = (comfy.supported_models.SD15 if kind == "sd1" else comfy.supported_models.SDXL)(settings)
    config.unet_config.update(settings)  # the constructor forces the real head width
    weights = DTYPES[dtype or ("bf16" if full_size else "fp32")]
    config.set_inference_dtype(weights, torch.float32 if dtype == "fp8" else None)
    built = config.get_model({"v_pred": None} if kind == "v_prediction" else {}, device=torch.device("cpu"))
    randomize(built.diffusion_model, seed)
    holder = comfy.model_patcher.ModelPatcher if disable_dynamic else comfy.model_patcher.CoreModelPatcher
    patcher = holder(built, memory.get_torch_device(), memory.unet_offload_device())
    patcher.cached_patcher_init = model, (seed, dtype, kind, full_size)
    return patcher


@torch.inference_mode()
def clip(seed=0, kind="eps", full_size=False):
    """Three layers deep; `full_size` gives it the real output widths."""
    family = comfy.supported_models.SD15 if kind == "sd1" else comfy.supported_models.SDXL
    options = {
        "dtype": torch.float32,
        "clip_l_model_config": CLIP_L | ({"hidden_size": 768} if full_size else {}),
        "clip_g_model_config": CLIP_G | ({"hidden_size": 1280} if full_size else {}),
    }
    built = comfy.sd.CLIP(family({}).clip_target(), model_options=options)
    randomize(built.cond_stage_model, seed + 1)
    if kind != "sd1":  # SDXL's files lack this weight, so it holds whatever was in memory
        unseeded = torch.Generator()
        unseeded.seed()
        built.cond_stage_model.clip_l.transformer.text_projection.weight.normal_(generator=unseeded)
    return built


@torch.inference_mode()
def vae(seed=0, full_size=False):
    params = {"embed_dim": 4, "ddconfig": VAE | (FULL_VAE if full_size else {})}
    weights = comfy.ldm.models.autoencoder.AutoencoderKL(**params)
    randomize(weights, seed + 2)
    # As in the real VAE: latents of about unit size once scaled, and next to no posterior variance.
    weights.quant_conv.weight[:4] *= 1.5 / LATENT_SCALE
    weights.quant_conv.bias[4:] = -20.0
    weights.post_quant_conv.weight *= LATENT_SCALE
    weights.decoder.conv_out.weight *= 0.6
    return comfy.sd.VAE(sd=weights.state_dict(), config={"params": params}, dtype=None if full_size else torch.float32)


@torch.inference_mode()
def controlnet(seed=0, dtype=None, full_size=False):
    """A CONTROL_NET for `model()`. Its output layers are not zero, so the hint matters."""
    weights = DTYPES[dtype or ("bf16" if full_size else "fp32")]
    cast = torch.float32 if dtype == "fp8" else None
    operations = comfy.ops.pick_operations(weights, cast)
    built = comfy.cldm.cldm.ControlNet(
        **unet_config(full_size=full_size), hint_channels=3, dtype=weights, operations=operations
    )
    randomize(built.requires_grad_(False), seed + 3)
    for layer in built.input_hint_block[::2]:
        layer.weight.copy_(layer.weight.float() * 1.7)  # eight layers of SiLU would shrink the hint to nothing
    return comfy.controlnet.ControlNet(built, load_device=memory.get_torch_device(), manual_cast_dtype=cast)


def allocate(layer):
    """Under dynamic VRAM, the host leaves these layers without weights until a file is loaded."""
    if isinstance(layer, torch.nn.Linear) and layer.weight is None:
        shapes = {"weight": (layer.out_features, layer.in_features)}
        shapes |= {"bias": (layer.out_features,)} if layer.comfy_need_lazy_init_bias else {}
    elif isinstance(layer, torch.nn.Embedding) and layer.weight.is_meta:
        shapes = {"weight": layer.weight.shape}
    else:
        return
    for name, shape in shapes.items():
        setattr(layer, name, torch.nn.Parameter(torch.empty(shape, dtype=layer.weight_comfy_model_dtype), False))


def randomize(module, seed):
    """Fill a module with weights that keep activations near unit size."""
    generator = torch.Generator().manual_seed(seed)
    for layer in module.modules():
        allocate(layer)
    # Slices of one pool: drawing 2.6 billion numbers would take a minute.
    spare = 2**20
    pool = torch.randn(max(weight.numel() for weight in module.parameters()) + spare, generator=generator)
    for name, weight in module.named_parameters():
        start = int(torch.randint(spare, (), generator=generator))
        noise = pool[start : start + weight.numel()].view(weight.shape)
        if weight.ndim > 1:
            scale = 1.0 if "token_embedding" in name else weight[0].numel() ** -0.5
            for target, source in zip(weight.data.split(128), noise.split(128), strict=True):  # stays in the cache
                target.copy_(source * scale)
        else:
            weight.data.copy_(noise * 0.1 + (1.0 if name.endswith("weight") else 0.0))
