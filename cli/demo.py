"""`sheen demo`: what the pack makes with no model, from samples that its own code draws."""

import argparse
import importlib
import pkgutil
from pathlib import Path

from ..imaging.files import write_picture
from ..imaging.samples import sample_design, sample_reference
from ..plots.sheet import Cell, draw_sheet
from ..preview.material import material_of
from ..preview.render import instant_preview
from ..support.jobs import empty_folder
from .options import OUTPUT_FOLDER, Commands


def register(commands: Commands) -> None:
    parser = commands.add_parser("demo", help="Make sample pictures, with no model and no download.")
    parser.add_argument("-o", "--output", type=Path, default=OUTPUT_FOLDER / "demo", help="Default: %(default)s")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    """The embroidery preview first, then the `demo` of every other command that has one."""
    folder = empty_folder(options.output)
    names = (f"{__package__}.{module.name}" for module in pkgutil.iter_modules([str(Path(__file__).parent)]))
    others = (getattr(importlib.import_module(name), "demo", None) for name in names)
    for demo in (embroider_sample, *filter(None, others)):
        for path in demo(folder):
            print(f"Saved {path}", flush=True)


def embroider_sample(folder: Path) -> list[Path]:
    photo, logo = sample_reference(), sample_design()
    preview, _ = instant_preview(material_of(photo), logo)
    steps = [Cell(photo, "Reference"), Cell(logo, "Design"), Cell(preview, "Instant preview")]
    pictures = {"embroidery": preview, "embroidery_steps": draw_sheet([steps], 512), "reference": photo, "design": logo}
    for name, picture in pictures.items():
        write_picture(folder / f"{name}.png", picture)
    return [folder / f"{name}.png" for name in pictures]
