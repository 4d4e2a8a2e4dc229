"""Puts the templates' samples in the host's input folder when the pack loads, so templates open ready."""

import logging
import shutil
from pathlib import Path

import folder_paths

from ..support.errors import SheenError
from ..support.files import atomic_write

SAMPLES = Path(__file__).parent.parent / "workflows" / "samples"


def copy_samples(folder: Path) -> None:
    """Copy the samples that `folder` lacks. A file of the same name is the user's and stays."""
    for sample in SAMPLES.glob("sheen_*"):
        if not (folder / sample.name).exists():
            with atomic_write(folder / sample.name) as scratch:
                shutil.copyfile(sample, scratch)


try:
    copy_samples(Path(folder_paths.get_input_directory()))
except SheenError as error:
    logging.warning("Sheen's templates will open without their samples. %s", error)
