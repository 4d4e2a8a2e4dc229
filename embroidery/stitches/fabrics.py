"""What each kind of cloth asks of the stitches. The figures are rules of thumb, and have not been test-sewn."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Fabric:
    backing: str
    stretch: float = 1.0
    """How far it draws in under a stitch, against twill."""
    underlay_mm: float = 2.5
    underlay_turns: tuple[float, ...] = (90,)
    """The layers of rows beneath a fill, by their angle to it."""
    zigzag_from_mm: float = 2.5
    """Narrower satin has only a run beneath it."""
    zigzag_step_mm: float = 1.1
    centre_out: bool = False


FABRICS = {
    "twill": Fabric("tear-away backing"),
    "knit": Fabric("cut-away backing", 1.6, 2.5, (45, -45), 2.0, 0.9),
    "fleece": Fabric("cut-away backing and a soluble topping", 2.0, 1.8, (45, -45), 1.6, 0.7),
    "cap": Fabric("cap backing", 1.25, centre_out=True),
}
