"""`sheen catalogue`."""

import argparse
import multiprocessing
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from ..imaging.files import ARTWORK_SUFFIXES, picture_bytes, read_picture
from ..metrics.folders import list_files
from ..preview.surface import Material
from ..shop.catalogue import HELP, CatalogueConfig, check_pair_count, draw_catalogue, name_of, previews_of
from ..support.errors import SheenError
from ..support.files import check_writable
from ..support.jobs import new_job
from .options import OUTPUT_FOLDER, add_config, read_config, terminal_progress

_LOGOS_A_PROCESS, _MOST_PROCESSES = 4, 8  # starting one takes as long as a few logos


def register(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--photos", type=Path, nargs="+", required=True, help="Photos of embroidery, or folders.")
    parser.add_argument("--logos", type=Path, nargs="+", required=True, help="Logos, or folders of them.")
    parser.add_argument("-o", "--output", type=Path, default=OUTPUT_FOLDER, metavar="DIR", help="Default: %(default)s")
    add_config(parser, CatalogueConfig, HELP)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    """A logo that fails is named and left out."""
    config = read_config(CatalogueConfig, options)
    photos = [file for path in options.photos for file in list_files(path)]
    logos = [file for path in options.logos for file in list_files(path, ARTWORK_SUFFIXES)]
    check_pair_count(len(photos), len(logos))
    check_writable(options.output)
    materials, progress, rows = list(map(_material, photos)), terminal_progress(), {}
    progress.expect("logos", len(logos))
    work = partial(_row, materials=materials, cell_size=config.cell_size)
    processes = min(os.cpu_count() or 1, _MOST_PROCESSES, len(logos) // _LOGOS_A_PROCESS)
    pool = ProcessPoolExecutor(max(processes, 1), multiprocessing.get_context("spawn"))
    try:
        for logo, row in zip(logos, (pool.map if processes > 1 else map)(work, logos), strict=True):
            if isinstance(row, str):
                print(f"sheen: {logo}: {row}", file=sys.stderr)
            else:
                rows[logo] = row
            progress.advance(1, "Previewing")
    finally:
        pool.shutdown(cancel_futures=True)
    if rows:
        designs, *styles = zip(*rows.values(), strict=True)
        previews, crops = [preview for style in styles for preview in style], [item.crop for item in materials]
        pages = draw_catalogue(previews, crops, designs, [*map(name_of, photos)], [*map(name_of, rows)], config)
        files = {f"_page{number}.png": picture_bytes(page) for number, page in enumerate(pages, 1)}
        with new_job(options.output, "catalogue", list(files), plain_first=True) as job:
            job.write(files)
        print("\n".join(f"Saved {path}" for path in job.paths))
    if failed := len(set(logos)) - len(rows):
        raise SheenError(f"{failed} of {len(logos)} logos failed, and are left out.")


def _material(photo: Path) -> Material:
    from ..preview.material import material_of  # with PyTorch, which the other processes do not need

    try:
        return material_of(*read_picture(photo))
    except SheenError as error:
        raise SheenError(f"{photo}: {error}") from error


def _row(logo: Path, materials: list[Material], cell_size: int) -> list | str:
    try:
        return previews_of(*read_picture(logo), materials, cell_size)
    except SheenError as error:
        return str(error)
