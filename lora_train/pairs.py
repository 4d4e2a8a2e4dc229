"""A style is defined by a pair: a styled picture and the plain one that it depicts."""

import re
from dataclasses import dataclass

from torch import Tensor

from ..imaging.flatten import flatten
from ..imaging.geometry import fit_square
from ..imaging.types import Picture
from ..sdxl.backend import Backend
from ..sdxl.conditioning import Prompt
from ..support.errors import SheenError
from .presets import TRIGGER

_ASPECT_TOLERANCE = 1.1


@dataclass(frozen=True)
class Pair:
    styled: Picture
    plain: Picture
    description: str


@dataclass(frozen=True, eq=False)
class EncodedPair:
    styled: Tensor
    plain: Tensor
    plain_prompt: Prompt
    styled_prompt: Prompt


def plain_prompt(description: str) -> str:
    """`yellow dog` and `a yellow dog` both give `a yellow dog`."""
    description = description.strip() or "patch"
    return description if re.match(r"(an?|the)\s", description, re.IGNORECASE) else f"a {description}"


def styled_prompt(description: str) -> str:
    return f"{plain_prompt(description)} {TRIGGER}"


def make_pair(styled: Picture, plain: Picture | None, description: str, side: int) -> Pair:
    """Both halves as squares of `side`. A missing plain half is made by flattening the styled one."""
    if plain is not None:
        _check_same_shape(styled, plain)
    styled = fit_square(styled, side)
    return Pair(styled, flatten(styled) if plain is None else fit_square(plain, side), description)


def _check_same_shape(styled: Picture, plain: Picture) -> None:
    (height, width), (plain_height, plain_width) = styled.shape[:2], plain.shape[:2]
    ratio = width * plain_height / (height * plain_width)
    squared = width == height or plain_width == plain_height  # one of them may be padded already
    if not squared and max(ratio, 1 / ratio) > _ASPECT_TOLERANCE:
        raise SheenError(
            f"The styled picture is {width} × {height} and its design {plain_width} × {plain_height}. "
            "The design of a pair must depict the same thing; to embroider a new design, apply the trained LoRA."
        )


def encode_pair(backend: Backend, pair: Pair) -> EncodedPair:
    prompts = [backend.encode_prompt(prompt(pair.description)) for prompt in (plain_prompt, styled_prompt)]
    return EncodedPair(backend.encode(pair.styled), backend.encode(pair.plain), *prompts)
