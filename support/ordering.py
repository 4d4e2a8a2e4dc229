"""Sorting names as people read them."""

import re


def natural_order(name: str) -> str:
    """A key that sorts `Style 2` before `style 10`."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), name.casefold())
