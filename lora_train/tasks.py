"""What differs between the paper's four tasks. The trainer is the same for all."""

from collections.abc import Callable
from dataclasses import dataclass

from ..imaging.control import canny
from ..imaging.flatten import flatten
from ..imaging.types import Picture

SUBJECTS = (
    "yellow dog",
    "silver robot",
    "red car",
    "yellow train",
    "green house",
    "blue boat",
    "brown horse",
    "blue bird",
    "green tree",
    "pink rose",
)
SWITCH_TIMESTEP = 600
"""Where photo to artwork turns its style on. The paper tunes this for each style."""


@dataclass(frozen=True)
class Task:
    description: str
    """Of a reference that the user does not describe."""
    plain_of: Callable[[Picture], Picture] | None
    """Makes a pair's plain half. With none, the user gives it, and the base model paints the complementary ones."""
    subjects: tuple[str, ...] | None
    """Of the complementary pictures. With none, they are variants of the reference under its own prompt."""
    restyle_from: int | None = None
    """Complementary pictures start from the plain half or the reference, noised to this timestep."""
    on_white: bool = False
    """Pictures are padded with white to a square; otherwise they are cropped to one."""
    color_is_content: bool = False


TASKS = {
    "embroidery": Task("patch", flatten, SUBJECTS, on_white=True, color_is_content=True),
    "artwork": Task("photo", None, tuple(f"photo of a {subject}" for subject in SUBJECTS), SWITCH_TIMESTEP),
    # Colour is the style here, so the prompts must not name one.
    "sketch": Task("picture", canny, tuple(subject.split()[-1] for subject in SUBJECTS)),
    "appearance": Task("photo", canny, None, restyle_from=400),
}
