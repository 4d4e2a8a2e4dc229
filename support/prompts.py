"""Keeping a user's words literal inside a ComfyUI prompt."""

import re


def escape_prompt(text: str) -> str:
    """Stop ComfyUI reading parentheses as weights and `embedding:` as a file. CLIP gets the tokens of `text` itself."""
    # The host marks escapes with NUL. It matches `embedding:` by case, while CLIP ignores case.
    return re.sub(r"([()])", r"\\\1", text.replace("\0", "")).replace("embedding:", "Embedding:")
