"""Pictures that are read only when their turn comes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..imaging.align import Placement
from ..imaging.design import DesignConfig, padding_colour, prepare_design
from ..imaging.geometry import Shape, centred
from ..imaging.masks import composite, opacity
from ..imaging.reference import prepare_reference
from ..imaging.types import Mask, Picture
from ..support.errors import SheenError


@dataclass(frozen=True, eq=False)
class Source:
    name: str
    shape: Shape
    """As stored, which for a turned photo is not as shown."""
    read: Callable[[], tuple[Picture, Mask | None]]
    """The picture and its transparency."""

    def cut_out(self) -> "Source":
        return replace(self, read=lambda: (prepare_reference(*self.read())[0], None))

    def open(self) -> "View":
        picture, transparency = self.read()
        if not np.isfinite(picture.sum()):
            raise SheenError(f"{self.name} holds values that are not numbers.")
        return View(picture, opacity(transparency, picture.shape))


@dataclass(frozen=True)
class View:
    colours: Picture
    opacity: Mask | None = None
    on_backdrop: bool = False

    @cached_property
    def on_white(self) -> Picture:
        return self.colours if self.opacity is None else composite(self.colours, self.opacity)

    @cached_property
    def as_design(self) -> Picture:
        """On the backdrop that Prepare Design gives it, so that a white logo stays in sight."""
        if self.opacity is None or self.on_backdrop:
            return self.colours
        padded = prepare_design(self.colours, 1 - self.opacity, DesignConfig(size=0))[0]
        return np.ascontiguousarray(padded[centred(self.colours.shape, padded.shape)])

    def placed(self, placement: Placement) -> "View":
        """This design where it lies in a result."""
        picture = placement.apply(self.as_design, padding_colour(self.as_design))
        return View(picture, None if self.opacity is None else placement.apply(self.opacity, 0), on_backdrop=True)


@dataclass(frozen=True)
class Batch:
    """Pictures, and for each what it is compared with. What is not given is empty."""

    pictures: Sequence[Source]
    reference: Sequence[Source] = ()
    design: Sequence[Source] = ()
    prompt: Sequence[str] = ()
    reference_set: Sequence[Source] = ()
    """Every reference once, paired or not, for FID and KID."""
    name: str = ""

    def with_references_cut_out(self) -> "Batch":
        cut = {source: source.cut_out() for source in (*self.reference, *self.reference_set)}
        return replace(
            self,
            reference=[cut[item] for item in self.reference],
            reference_set=[cut[item] for item in self.reference_set],
        )

    def partners(self, index: int) -> dict[str, Source | str]:
        roles: dict[str, Sequence[Source | str]] = {
            "reference": self.reference,
            "design": self.design,
            "prompt": self.prompt,
        }
        return {role: given[index] for role, given in roles.items() if given}
