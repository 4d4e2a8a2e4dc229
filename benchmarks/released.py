"""Version 0.1.0 of the pack, from this repository's history, to measure against in the same run."""

import importlib
import io
import subprocess
import sys
import tarfile
import tempfile
from functools import cache
from pathlib import Path

COMMIT = "3cb6ce6"


@cache
def _unpacked():
    command = ["git", "archive", "--prefix=sheen_released/", COMMIT]
    archive = subprocess.run(command, cwd=Path(__file__).parents[1], check=True, capture_output=True).stdout
    folder = tempfile.TemporaryDirectory()
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder.name, filter="data")
    sys.path.append(folder.name)
    return folder


def released(module):
    _unpacked()
    return importlib.import_module(f"sheen_released.{module}")
