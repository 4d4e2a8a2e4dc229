import pytest
from sheen.painterly.prompts import GlossPromptConfig, gloss_prompt
from sheen.support.errors import SheenError


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("training", "A glossy skull hand painted with an orange soft crayon on a white background."),
        ("short", "A glossy skull in orange soft crayon"),
    ],
)
def test_the_papers_prompts(template, expected):
    assert gloss_prompt("skull", GlossPromptConfig("glossy", "orange", "soft crayon", template)) == expected


@pytest.mark.parametrize(
    "words", ["a red", "an Indigo", "an umber", "an ultramarine", "a eucalyptus", "a uniform grey", "an 80s pink", "an"]
)
def test_the_article_follows_the_sound(words):
    assert f"with {words} oil painting" in gloss_prompt("pear", GlossPromptConfig(color=words.partition(" ")[2]))


def test_the_subject_is_tidied_and_otherwise_kept():
    prompt = gloss_prompt("  a {paint}\n pot ", GlossPromptConfig(template="short"))
    assert prompt == "A glossy {paint} pot in orange oil painting"


def test_bad_choices_are_refused():
    with pytest.raises(SheenError, match="subject is empty"):
        gloss_prompt(" ")
    with pytest.raises(SheenError, match="very matte"):
        GlossPromptConfig(gloss="shiny")
