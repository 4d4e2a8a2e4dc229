"""`sheen paint`."""

import argparse
from dataclasses import replace
from pathlib import Path

from ..imaging.files import picture_format, read_picture, write_picture
from ..imaging.samples import sample_sketch
from ..painterly.instant import HELP, PaintConfig, light_drawing, light_mesh, paint
from ..painterly.media.exemplar import Exemplar
from ..painterly.media.library import find_media
from ..painterly.prompts import GLOSS_WORDS, MEDIA
from ..painterly.studio.tracer.meshes import FORMATS
from ..plots.sheet import Cell, draw_sheet
from ..support.errors import SheenError
from .options import add_config, check_output, read_config

_DEMO_COLORS = ("red", "green", "navy", "gray", "orange")


def register(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("subject", type=Path, help="A picture, or an OBJ, PLY, STL or GLB file.")
    parser.add_argument("-o", "--output", type=Path, required=True, help="The picture to write or replace.")
    parser.add_argument("--exemplar", type=Path, help="A painted sphere, or a folder of up to four, as the medium.")
    choices = {"medium": MEDIA, "gloss": GLOSS_WORDS}
    add_config(parser, PaintConfig, HELP | {name: f"One of: {', '.join(words)}." for name, words in choices.items()})
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    config = read_config(PaintConfig, options)
    picture_format(options.output)
    check_output(options.output, options.subject, options.exemplar)
    exemplar = _scanned(options.exemplar, config) if options.exemplar else config.exemplar()
    is_mesh = options.subject.suffix.lower() in FORMATS
    subject = light_mesh(options.subject, config) if is_mesh else light_drawing(*read_picture(options.subject), config)
    write_picture(options.output, paint(subject, exemplar, config))
    print(f"Saved {options.output}")


def demo(folder: Path) -> list[Path]:
    """The sample sketch in each medium, matte and very glossy."""
    sketch, rows = sample_sketch(), []
    for gloss in ("matte", "very glossy"):
        lit = PaintConfig(gloss=gloss, size=320)
        subject = light_drawing(sketch, None, lit)
        configs = [replace(lit, medium=medium, color=color) for medium, color in zip(MEDIA, _DEMO_COLORS, strict=True)]
        rows.append([Cell(paint(subject, c.exemplar(), c), f"{gloss}, synthetic {c.medium}") for c in configs])
    write_picture(folder / "instant_paint.png", draw_sheet(rows, lit.size))
    return [folder / "instant_paint.png"]


def _scanned(source: Path, config: PaintConfig) -> Exemplar:
    medium, *others = find_media(source)
    if others:
        raise SheenError(f"{source} holds {len(others) + 1} media. Give the folder of one.")
    return medium.exemplar(config.roughness, config.size)
