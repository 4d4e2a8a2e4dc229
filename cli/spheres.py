"""`sheen spheres`."""

import argparse
from pathlib import Path

from ..imaging.files import write_picture
from ..painterly.media.sheets import SHEET_NAMES, reference_sheet
from ..painterly.studio.stage import PAINTED
from ..support.errors import SheenError
from .options import OUTPUT_FOLDER


def register(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-o", "--output", type=Path, default=OUTPUT_FOLDER / "spheres", help="Default: %(default)s")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    paths = [options.output / f"{name}.png" for name in SHEET_NAMES]
    if existing := next(filter(Path.exists, paths), None):
        raise SheenError(f"{existing} exists and may have been painted on. Choose another folder.")
    for path, roughness in zip(paths, PAINTED, strict=True):
        write_picture(path, reference_sheet(roughness))
        print(f"Saved {path}")
