"""Fitting a user's words into a prompt."""

import re

# The article follows the sound: "a uniform grey", "a eucalyptus", "an umber", "an hourglass gold", "an 80s pink".
_VOWEL_SOUND = re.compile(
    r"\W*(?!eu|ewe|onc?e\b|uni(?![mnd])|u[bfkrst][aeiou]|ukr|uv\b)([aeiouàáâäèéêëíîïóôöü]|hour|honest|hono|heir|8|1[18](?!\d))",
    re.IGNORECASE,
)


def article(words: str) -> str:
    return "an" if _VOWEL_SOUND.match(words) else "a"


def escape_prompt(text: str) -> str:
    """Stop ComfyUI reading parentheses as weights and `embedding:` as a file. CLIP gets the tokens of `text` itself."""
    # The host marks escapes with NUL. It matches `embedding:` by case, while CLIP ignores case.
    return re.sub(r"([()])", r"\\\1", text.replace("\0", "")).replace("embedding:", "Embedding:")
