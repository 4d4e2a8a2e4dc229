"""The prompts with which EmoLoRA makes its complementary data and tests text-to-embroidery."""

from ..support.errors import SheenError
from .presets import TEXT_ONLY_SUFFIX, plain_prompt, styled_prompt
from .tasks import SUBJECTS

PATCH_SUBJECTS = (
    "a dog",
    "a cat",
    "a car",
    "a house",
    "a panda",
    "a fox sitting by a campfire",
    "a dragonfly hovering over a pond",
    "a rocket ship flying through stars",
    "a cactus in a colorful pot",
    "a penguin sliding on ice",
    "a sunflower blooming under a rainbow",
    "a butterfly resting on a flower",
    "a dolphin jumping out of the ocean",
    "a rabbit holding a carrot",
    "an owl perched on a moonlit branch",
    "a raccoon peeking out of a trash can",
    "a unicorn standing on a cloud",
    "a flamingo standing in a pond",
    "a hedgehog holding an apple",
    "a snail with a colorful shell",
)
_LISTS = {
    "patches": ([f"patch of {subject}" for subject in PATCH_SUBJECTS], f", {TEXT_ONLY_SUFFIX}"),
    "complementary": (list(SUBJECTS), ""),
}
LIST_NAMES = tuple(_LISTS)


def prompt_list(name: str, plain: bool = False) -> list[str]:
    """The prompts as the paper samples them or, if `plain`, only what they depict, for CLIP score."""
    if name not in _LISTS:
        raise SheenError(f"There is no prompt list {name!r}. Choose {' or '.join(LIST_NAMES)}.")
    descriptions, suffix = _LISTS[name]
    prompts = [plain_prompt(text) if plain else styled_prompt(text) + suffix for text in descriptions]
    return [prompt[0].upper() + prompt[1:] for prompt in prompts]
