"""`sheen demo`: what the pack makes with no model, from samples that its own code draws."""

import argparse
import importlib
import pkgutil
from functools import cache
from pathlib import Path

from ..imaging.files import write_picture
from ..imaging.reference import prepare_reference
from ..imaging.samples import sample_design, sample_reference
from ..imaging.types import Picture
from ..plots.sheet import Cell, draw_sheet
from ..preview.material import Material, learn_material
from ..preview.render import instant_preview
from ..support.files import check_writable
from .options import OUTPUT_FOLDER, Commands


def register(commands: Commands) -> None:
    parser = commands.add_parser("demo", help="Make sample pictures, with no model and no download.")
    parser.add_argument("-o", "--output", type=Path, default=OUTPUT_FOLDER / "demo", help="Default: %(default)s")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    """The embroidery preview first, then the `demo` of every other command that has one."""
    check_writable(options.output)
    names = (f"{__package__}.{module.name}" for module in pkgutil.iter_modules([str(Path(__file__).parent)]))
    others = (getattr(importlib.import_module(name), "demo", None) for name in names)
    for demo in (embroider_sample, *filter(None, others)):
        for path in demo(options.output):
            print(f"Saved {path}", flush=True)


@cache
def sample_material() -> tuple[Picture, Material]:
    """The sample photo and its stitches, which two of the demos use."""
    photo = sample_reference()
    return photo, learn_material(*prepare_reference(photo))


def embroider_sample(folder: Path) -> list[Path]:
    (photo, material), logo = sample_material(), sample_design()
    preview, _ = instant_preview(material, logo)
    steps = [Cell(photo, "Reference"), Cell(logo, "Design"), Cell(preview, "Instant preview")]
    pictures = {"embroidery": preview, "embroidery_steps": draw_sheet([steps], 512), "reference": photo, "design": logo}
    for name, picture in pictures.items():
        write_picture(folder / f"{name}.png", picture)
    return [folder / f"{name}.png" for name in pictures]
