"""`sheen dataset`."""

import argparse
from pathlib import Path

from ..painterly.dataset.factory import make_dataset
from ..painterly.dataset.plan import HELP, DatasetConfig
from .options import add_config, read_config, terminal_progress


def register(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("meshes", type=Path, help="A folder of OBJ, PLY, STL or GLB files, named for their subjects.")
    parser.add_argument("-o", "--output", type=Path, required=True, help="The dataset's folder. Run again to resume.")
    parser.add_argument("--exemplars", type=Path, help="Painted spheres, a folder for each medium. Default: synthetic")
    parser.add_argument("--plan-only", action="store_true", help="State count, disk and time, and stop.")
    add_config(parser, DatasetConfig, HELP)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    make_dataset(
        options.meshes,
        options.output,
        read_config(DatasetConfig, options),
        options.exemplars,
        announce=lambda estimate: print(estimate, flush=True),
        progress=terminal_progress(),
        plan_only=options.plan_only,
    )
    if not options.plan_only:
        print(f"Saved {options.output}")
