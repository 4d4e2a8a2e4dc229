"""A style is defined by a pair: a styled picture and the plain one that it depicts."""

from dataclasses import dataclass

import torch

from ..imaging.color_words import color_words, names_a_color
from ..imaging.geometry import centred, fit_square
from ..imaging.types import Picture
from ..sdxl.backend import Backend, Posterior
from ..sdxl.conditioning import Prompt
from ..support.errors import SheenError
from .baselines import Baseline
from .config import TrainConfig
from .presets import LEADING_ARTICLE, TRIGGER, plain_prompt, styled_prompt
from .tasks import Task

_ASPECT_TOLERANCE = 1.1


@dataclass(frozen=True)
class Pair:
    styled: Picture
    plain: Picture
    description: str


@dataclass(frozen=True, eq=False)
class EncodedPair:
    halves: Posterior
    """The plain half, then the styled one."""
    plain_prompt: Prompt
    styled_prompt: Prompt


def make_pair(styled: Picture, plain: Picture | None, description: str, config: TrainConfig) -> Pair:
    """Both halves as squares at the training's resolution. A missing plain half is made as the task says."""
    task = config.recipe

    def square(picture: Picture) -> Picture:
        middle = centred((min(picture.shape[:2]),) * 2, picture.shape)
        return fit_square(picture if task.on_white else picture[middle], config.resolution)

    if plain is not None:
        _check_same_shape(styled, plain)
        styled, plain = square(styled), square(plain)
    elif task.plain_of:
        styled = square(styled)
        plain = task.plain_of(styled)
    else:
        raise SheenError(f"The {config.task} task needs both halves of the pair. Give the photo as the design.")
    return Pair(styled, plain, _describe(description, plain, task))


def _describe(typed: str, plain: Picture, task: Task) -> str:
    """A colour that the prompt leaves unnamed has to be learned, and then leaks into new designs."""
    words = typed.replace(TRIGGER, "").strip() or task.description
    if not task.color_is_content or names_a_color(words) or not (colors := color_words(plain)):
        return words
    return f"{' and '.join(colors)} {LEADING_ARTICLE.sub('', words)}"


def _check_same_shape(styled: Picture, plain: Picture) -> None:
    (height, width), (plain_height, plain_width) = styled.shape[:2], plain.shape[:2]
    ratio = width * plain_height / (height * plain_width)
    squared = width == height or plain_width == plain_height  # one of them may be padded already
    if not squared and max(ratio, 1 / ratio) > _ASPECT_TOLERANCE:
        raise SheenError(
            f"The styled picture is {width} × {height} and its design {plain_width} × {plain_height}. "
            "The design of a pair must depict the same thing; to embroider a new design, apply the trained LoRA."
        )


def encode_pair(backend: Backend, pair: Pair, baseline: Baseline | None = None) -> EncodedPair:
    """A `baseline` hears its styled prompt everywhere."""
    halves = Posterior(*map(torch.cat, zip(backend.encode(pair.plain), backend.encode(pair.styled), strict=True)))
    styled = backend.encode_prompt((baseline and baseline.prompt) or styled_prompt(pair.description))
    return EncodedPair(halves, styled if baseline else backend.encode_prompt(plain_prompt(pair.description)), styled)
