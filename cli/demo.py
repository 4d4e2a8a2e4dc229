"""`sheen demo`: what the pack makes with no model, from samples that its own code draws."""

import argparse
from pathlib import Path

from ..imaging.files import write_picture
from ..imaging.samples import sample_design, sample_reference
from ..plots.sheet import Cell, draw_sheet
from ..preview.material import material_of
from ..preview.render import instant_preview
from ..support.jobs import empty_folder
from . import paint, stitch, tally
from .options import OUTPUT_FOLDER


def register(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-o", "--output", type=Path, default=OUTPUT_FOLDER / "demo", help="Default: %(default)s")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    folder = empty_folder(options.output)
    for demo in (embroider_sample, paint.demo, stitch.demo, tally.demo):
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
