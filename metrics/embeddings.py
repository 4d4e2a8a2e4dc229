"""Pictures and prompts as vectors: CLIP's, DreamSim's and Inception's."""

import numpy as np
from einops import rearrange
from PIL import Image

from ..imaging.filters import from_bytes, to_bytes
from ..imaging.types import Picture
from .networks import Networks
from .tensors import Tensor, torch

_INCEPTION_SIDE = 299


def cosine(first: Tensor, second: Tensor) -> float:
    return float(torch.cosine_similarity(first.flatten(), second.flatten(), dim=0).clamp(-1, 1))


def clip_picture(networks: Networks, picture: Picture) -> Tensor:
    model, processor = networks.clip
    pixels = processor(images=_image(picture), return_tensors="pt")["pixel_values"].to(networks.device)
    return model.visual_projection(model.vision_model(pixels).pooler_output)


def clip_text(networks: Networks, prompt: str) -> Tensor:
    model, processor = networks.clip
    longest = model.config.text_config.max_position_embeddings
    tokens = processor.tokenizer(prompt, truncation=True, max_length=longest, return_tensors="pt")["input_ids"]
    return model.text_projection(model.text_model(tokens.to(networks.device)).pooler_output)


def dreamsim_picture(networks: Networks, picture: Picture) -> Tensor:
    model, preprocess = networks.dreamsim
    return model.embed(preprocess(_image(picture)).to(networks.device))


def inception_picture(networks: Networks, picture: Picture) -> Tensor:
    """The 2,048 pooled features. Pillow's bicubic filter does not alias, which would move FID."""
    scaled = from_bytes(np.asarray(_image(picture).resize((_INCEPTION_SIDE,) * 2, Image.Resampling.BICUBIC)))
    values = rearrange(torch.from_numpy(2 * scaled - 1), "y x rgb -> 1 rgb y x")
    return networks.inception(values.to(networks.device))[0].cpu()


def _image(picture: Picture) -> Image.Image:
    return Image.fromarray(to_bytes(picture))
