"""`sheen embroider`."""

import argparse
from pathlib import Path

from ..imaging.files import picture_format, write_picture
from ..support.errors import SheenError
from ..support.files import check_writable
from .diffusion import add_diffusion_options, embroider_with_checkpoint
from .options import Commands


def register(commands: Commands) -> None:
    parser = commands.add_parser("embroider", help="Show a design in the embroidery of a photo.")
    parser.add_argument("reference", type=Path, help="A photo of embroidery or, with --checkpoint, a LoRA file.")
    parser.add_argument("design", type=Path, help="The logo or artwork.")
    parser.add_argument("-o", "--output", type=Path, required=True, help="The picture to write.")
    parser.add_argument("--seed", type=int, default=0, help="Default: %(default)s")
    add_diffusion_options(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    picture_format(options.output)
    check_writable(options.output.parent)
    if options.output.resolve() in (options.reference.resolve(), options.design.resolve()):
        raise SheenError(f"The output {options.output} would replace one of the inputs.")
    if not options.checkpoint:
        raise SheenError("Give --checkpoint, such as stabilityai/stable-diffusion-xl-base-1.0.")
    write_picture(options.output, embroider_with_checkpoint(options))
    print(f"Saved {options.output}")
