"""Meshes are read and rendered in a child process, so that neither can take this one down."""

import pickle
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
import torch
from numpy.typing import NDArray

from ...imaging.filters import blur, length, steepness
from ...imaging.masks import erode
from ...support.errors import SheenError
from ...support.libraries import how_to_install
from . import stage
from .passes import Passes
from .tracer.meshes import FORMATS

SAMPLES = 16

# Not multiprocessing: ComfyUI names the pack after its path, which a spawned process could not import.
_START = "import sys; sys.path.insert(0, sys.argv[1]); from tracer.serve import serve; serve()"


@dataclass(frozen=True)
class Shot:
    mesh: Path
    side: int
    turn: float = stage.FIRST_TURN
    light: float = stage.REFERENCE_LIGHT
    up: str = "y"
    samples: int = SAMPLES


@dataclass(frozen=True)
class Renderer:
    process: subprocess.Popen
    log: IO[bytes]

    def check(self, mesh: Path) -> None:
        self._ask(mesh, None)

    def render(self, shot: Shot, roughness: Sequence[float] = stage.ROUGHNESS) -> Passes:
        light = stage.light_at(shot.light)
        request = {
            "rotation": stage.pose(shot.turn, shot.up),
            "span": stage.OBJECT_SPAN,
            "up": stage.UP,
            "lamp_axes": stage.lamp_axes(light),
            "lamp_size": stage.LAMP,
            "albedos": (stage.ALBEDO, stage.FLOOR_ALBEDO),
            "roughness": roughness,
            "side": shot.side,
            "samples": shot.samples,
            "threads": torch.get_num_threads(),
        }
        return _passes(self._ask(shot.mesh, request), light, roughness)

    def _ask(self, mesh: Path, request: dict[str, Any] | None) -> Any:
        if mesh.suffix.lower() not in FORMATS:
            raise SheenError(f"Cannot use {mesh}: a mesh must be one of {', '.join(FORMATS)}.")
        assert self.process.stdin and self.process.stdout
        try:
            pickle.dump((str(mesh.absolute()), request), self.process.stdin)
            self.process.stdin.flush()
            outcome, answer = pickle.load(self.process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            raise SheenError(f"The renderer crashed on {mesh} ({self._last_words()}).") from error
        if outcome == "missing":
            raise SheenError(f"Meshes need the dataset extra ({answer}). {how_to_install('mitsuba trimesh')}")
        if outcome == "failed":
            raise SheenError(f"Cannot use {mesh}: {answer}.")
        return answer

    def _last_words(self) -> str:
        code = self.process.wait()
        self.log.seek(0)
        return ": ".join([f"exit code {code}", *self.log.read().decode(errors="replace").strip().splitlines()[-1:]])


@contextmanager
def start_renderer() -> Iterator[Renderer]:
    here, pipe = Path(__file__).resolve().parent, subprocess.PIPE
    command = [sys.executable, "-c", _START, str(here)]
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=log, cwd=here)
        try:
            yield Renderer(process, log)
        finally:
            process.kill()
            with suppress(OSError, ValueError):  # a dead child's pipe cannot be flushed
                process.communicate()
            process.wait()


def _passes(traced: dict[str, Any], light: NDArray, roughness: Sequence[float]) -> Passes:
    mask = (traced["mask"] + 1e-3).round(2).clip(0, 1)
    white = stage.LAMP_SOLID_ANGLE / np.pi  # the radiance of a white surface that faces the lamp
    grey = np.float32(white * stage.ALBEDO)
    shadow = 1 - mask - traced["floor"] / np.float32(white * stage.FLOOR_ALBEDO * (light @ stage.UP))
    normals = traced["normals"] * np.where(traced["normals"][..., 2:] < 0, np.float32(-1), np.float32(1))
    normals /= np.maximum(length(normals), 1e-6)[..., None]
    return Passes(
        mask,
        normals,
        _denoised(traced["direct"] / grey, mask, 0.6),
        _denoised(traced["bounce"] / grey, mask, 1.8),
        {
            value: _denoised(plane / grey, mask, 0.1 + 2 * value)
            for value, plane in zip(roughness, traced["specular"], strict=True)
        },
        (_denoised(shadow, 1 - mask, 1.5) * 1.06 - 0.06).clip(0, 1),
        _contours(mask, normals, traced["depth"]),
    )


def _denoised(values: NDArray, mask: NDArray, sigma: float) -> NDArray:
    return (blur(values, sigma) / np.maximum(blur(mask, sigma), 1e-3) * mask).clip(0)


def _contours(mask: NDArray, normals: NDArray, depth: NDArray) -> NDArray:
    """Where one part passes before another, and creases."""
    step = np.abs(depth - blur(depth, 1)) * len(mask) / 2
    fold = steepness(normals)
    return (np.maximum(step / 3 - 0.4, fold / 0.15 - 1.2)).clip(0, 1) * erode(mask > 0.99, 2)
