"""A style is defined by a pair: a styled picture and the plain one that it depicts."""

from dataclasses import dataclass

from torch import Tensor

from ..imaging.color_words import color_words
from ..imaging.geometry import centred, fit_square
from ..imaging.types import Picture
from ..sdxl.backend import Backend
from ..sdxl.conditioning import Prompt
from ..support.errors import SheenError
from .config import TrainConfig
from .presets import plain_prompt, styled_prompt
from .tasks import Task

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
    return Pair(styled, plain, description.strip() or _describe(plain, task))


def _describe(plain: Picture, task: Task) -> str:
    """A colour that the prompt leaves unnamed has to be learned, and then leaks into new designs."""
    colors = color_words(plain) if task.color_is_content else []
    return f"{' and '.join(colors)} {task.description}".strip()


def _check_same_shape(styled: Picture, plain: Picture) -> None:
    (height, width), (plain_height, plain_width) = styled.shape[:2], plain.shape[:2]
    ratio = width * plain_height / (height * plain_width)
    squared = width == height or plain_width == plain_height  # one of them may be padded already
    if not squared and max(ratio, 1 / ratio) > _ASPECT_TOLERANCE:
        raise SheenError(
            f"The styled picture is {width} × {height} and its design {plain_width} × {plain_height}. "
            "The design of a pair must depict the same thing; to embroider a new design, apply the trained LoRA."
        )


def encode_pair(backend: Backend, pair: Pair, styled_text: str | None = None) -> EncodedPair:
    texts = plain_prompt(pair.description), styled_text or styled_prompt(pair.description)
    return EncodedPair(backend.encode(pair.styled), backend.encode(pair.plain), *map(backend.encode_prompt, texts))
