"""`sheen mockup`."""

import argparse
from pathlib import Path

from ..imaging.files import picture_format, read_picture, read_region, write_picture
from ..imaging.masks import opacity
from ..shop.mockup import mock_up
from ..shop.placement import HELP, MockupConfig
from .options import add_config, check_output, read_config


def register(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("embroidery", type=Path, help="A picture of it, as from `sheen embroider --cut-out`.")
    parser.add_argument("garment", type=Path, help="The whole garment on a plain or transparent backdrop.")
    parser.add_argument("-o", "--output", type=Path, required=True, help="The picture to write or replace.")
    parser.add_argument("--area", type=Path, help="For any other photo: a mask of its size, white or painted.")
    add_config(parser, MockupConfig, HELP)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    config = read_config(MockupConfig, options)
    picture_format(options.output)
    check_output(options.output, options.embroidery, options.garment, options.area)
    (embroidery, clear), (garment, around) = map(read_picture, (options.embroidery, options.garment))
    area = read_region(options.area) if options.area else None
    write_picture(
        options.output, mock_up(embroidery, garment, opacity(clear, embroidery.shape), around, area, config).picture
    )
    print(f"Saved {options.output}")
