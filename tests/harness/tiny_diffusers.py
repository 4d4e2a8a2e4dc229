"""SDXL's topology on diffusers, with random weights. Needs no ComfyUI."""

import string

import torch
from diffusers import (
    AutoencoderKL,
    ControlNetModel,
    EulerDiscreteScheduler,
    StableDiffusionXLPipeline,
    UNet2DConditionModel,
)
from transformers import CLIPTextConfig, CLIPTextModel, CLIPTextModelWithProjection, CLIPTokenizer

from .literal import SCHEDULER


def unet(width=32, depths=(1, 2), head=16, context=96, pooled=64):
    """The defaults are the shape of `tiny_models.model`; `FULL_SIZE` gives the real one."""
    return UNet2DConditionModel(
        sample_size=128,
        block_out_channels=(width, 2 * width, 4 * width),
        down_block_types=("DownBlock2D", "CrossAttnDownBlock2D", "CrossAttnDownBlock2D"),
        up_block_types=("CrossAttnUpBlock2D", "CrossAttnUpBlock2D", "UpBlock2D"),
        transformer_layers_per_block=(1, *depths),
        attention_head_dim=tuple(width * factor // head for factor in (1, 2, 4)),
        cross_attention_dim=context,
        use_linear_projection=True,
        addition_embed_type="text_time",
        addition_time_embed_dim=256,
        projection_class_embeddings_input_dim=pooled + 6 * 256,
    )


FULL_SIZE = {"width": 320, "depths": (2, 10), "head": 64, "context": 2048, "pooled": 1280}


def vae(full_size=False):
    return AutoencoderKL(
        down_block_types=("DownEncoderBlock2D",) * 4,
        up_block_types=("UpDecoderBlock2D",) * 4,
        block_out_channels=(128, 256, 512, 512) if full_size else (32, 32, 64, 64),
        layers_per_block=2 if full_size else 1,
        scaling_factor=0.13025,
    )


def text_config(width, heads, **options):
    sizes = {"hidden_size": width, "projection_dim": width, "intermediate_size": 2 * width}
    return CLIPTextConfig(num_attention_heads=heads, num_hidden_layers=3, **sizes, **options)


def letter_tokenizer():
    letters = string.ascii_lowercase + string.digits + string.punctuation
    words = [*letters, *(f"{letter}</w>" for letter in letters), "<|startoftext|>", "<|endoftext|>"]
    return CLIPTokenizer(vocab={word: index for index, word in enumerate(words)}, merges=[], model_max_length=77)


def pipeline(seed=0):
    torch.manual_seed(seed)
    tokenizer = letter_tokenizer()
    ids = {"vocab_size": len(tokenizer), "bos_token_id": tokenizer.bos_token_id, "eos_token_id": tokenizer.eos_token_id}
    return StableDiffusionXLPipeline(
        vae(),
        CLIPTextModel(text_config(32, 2, **ids)),
        CLIPTextModelWithProjection(text_config(64, 4, hidden_act="gelu", **ids)),
        tokenizer,
        tokenizer,
        unet(),
        EulerDiscreteScheduler(**SCHEDULER),
        add_watermarker=False,
    )


def controlnet(like):
    built = ControlNetModel.from_unet(like)
    for parameter in built.parameters():
        if not parameter.any():  # the zero convolutions would make the hint irrelevant
            torch.nn.init.normal_(parameter, std=0.05)
    return built
