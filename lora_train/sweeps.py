"""The values that a sweep goes through."""

import re

from ..support.errors import SheenError
from .config import TrainConfig
from .selection import FIRST_TIMESTEP

MOST_VALUES = 64
PAPER_BLOCK_SETS = (
    *("2", "3", "7", "8"),
    *("2,8", "2,3", "7,8", "4,5"),
    *("1,2,3,4", "7,8,9,10", "1,4,6,9", "1,2,4,5,7,8"),
    *("2,3,4,5,8,10", "2,3,4,5,7,8", "all", "2,3,7,8"),
)
SWITCH_TIMESTEPS = "999, 800, 600, 400"


def block_sets(text: str) -> list[str]:
    """One set to a line. All are checked now, since each costs a training."""
    return [TrainConfig(blocks=line).blocks for line in _counted(text.splitlines(), "block set")]


def timesteps(text: str) -> list[int]:
    words = _counted(re.split(r"[,;\s]", text), "timestep")
    for word in words:
        if not re.fullmatch("[0-9]{1,4}", word) or int(word) > FIRST_TIMESTEP + 1:
            raise SheenError(f"{word!r} is not a timestep. Give whole numbers from 0 to {FIRST_TIMESTEP}.")
    return [min(int(word), FIRST_TIMESTEP) for word in words]  # the paper calls the first one 1000


def _counted(items: list[str], what: str) -> list[str]:
    values = [item.strip() for item in items if item.strip()]
    if not 1 <= len(values) <= MOST_VALUES:
        raise SheenError(f"A sweep takes 1 to {MOST_VALUES} {what}s, not {len(values)}.")
    return values
