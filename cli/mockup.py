"""`sheen mockup`."""

import argparse
from pathlib import Path

from ..imaging.files import picture_format, read_picture, write_picture
from ..imaging.masks import opacity
from ..shop.mockup import mock_up
from ..shop.placement import HELP, MockupConfig
from .options import add_config, check_output, read_config


def register(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("embroidery", type=Path, help="A picture of it, as from `sheen embroider --cut-out`.")
    parser.add_argument("garment", type=Path, help="The whole garment on a plain or transparent backdrop.")
    parser.add_argument("-o", "--output", type=Path, required=True, help="The picture to write or replace.")
    parser.add_argument("--area", type=Path, help="For any other photo: a picture of its size, white where it goes.")
    add_config(parser, MockupConfig, HELP)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    config = read_config(MockupConfig, options)
    picture_format(options.output)
    check_output(options.output, options.embroidery, options.garment, options.area)
    (embroidery, clear), (garment, around) = map(read_picture, (options.embroidery, options.garment))
    area = read_picture(options.area)[0].mean(axis=2) if options.area else None
    write_picture(
        options.output, mock_up(embroidery, garment, opacity(clear, embroidery.shape), around, area, config).picture
    )
    print(f"Saved {options.output}")
