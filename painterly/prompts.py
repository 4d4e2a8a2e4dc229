"""The prompts that Artist-Inator's ControlNet was trained on."""

import re
from dataclasses import dataclass

from ..support.errors import SheenError
from ..support.prompts import article
from ..support.settings import check_choices

GLOSS_WORDS = ("very matte", "matte", "somewhat matte", "semi-glossy", "somewhat glossy", "glossy", "very glossy")
"""Gloss levels 1 to 7."""

MEDIA = ("oil painting", "watercolor", "ink pen", "charcoal", "soft crayon")

TEMPLATES = {
    "training": "A {gloss} {subject} hand painted with {article} {paint} on a white background.",
    "short": "A {gloss} {subject} in {paint}",
}


@dataclass(frozen=True)
class GlossPromptConfig:
    gloss: str = "glossy"
    color: str = "orange"
    medium: str = "oil painting"
    template: str = "training"

    def __post_init__(self) -> None:
        check_choices(self, {"gloss": GLOSS_WORDS, "medium": MEDIA, "template": TEMPLATES})


def gloss_prompt(subject: str, config: GlossPromptConfig = GlossPromptConfig()) -> str:
    """The prompt as plain text; pass it through `escape_prompt` for ComfyUI."""
    return caption(subject, config.gloss, config.color, config.medium, config.template)


def caption(subject: str, gloss: str, color: str, medium: str, template: str = GlossPromptConfig.template) -> str:
    """For any medium, since a dataset may teach one that the authors' model does not know."""
    subject = re.sub(r"^(?:[Aa]n?|[Tt]he) ", "", " ".join(subject.split()))  # the template brings its own article
    if not subject:
        raise SheenError("The subject is empty. Name the object in the sketch: paintings are worse without it.")
    paint = " ".join(f"{color} {medium}".split())
    return TEMPLATES[template].format(gloss=gloss, subject=subject, article=article(paint), paint=paint)
