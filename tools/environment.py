"""The checkout's own virtual environment, set up on demand with nothing but the standard library."""

from __future__ import annotations

import hashlib
import os
import shutil
import subprocess
import sys
import venv
from collections.abc import Sequence
from pathlib import Path

from host import find_comfyui

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PROGRAMS = VENV / ("Scripts" if os.name == "nt" else "bin")
STAMPS = VENV / "sheen-installed"
OLDEST_PYTHON = (3, 10)
TORCH = ("torch", "torchvision")


def install(extras: Sequence[str] = (), requirements: Sequence[str] = ()) -> None:
    """Install the pack with `extras` and further `requirements`, unless that is done already."""
    cuda = ["CUDA"] if "diffusers" in extras and _needs_cuda_build() else []
    stamps = [_stamp(item) for item in ("", *extras, *requirements, *cuda)]
    if all(stamp.exists() for stamp in stamps):
        return
    _create()
    target = f".[{','.join(extras)}]" if extras else "."
    print(f"Installing into {VENV}. The first time takes some minutes.", file=sys.stderr, flush=True)
    pip = [str(PROGRAMS / "python"), "-I", "-m", "pip", "install", "--disable-pip-version-check"]
    commands = [[*pip, "--editable", target, *requirements]]
    if cuda and not stamps[-1].exists():  # uv chooses the build that suits the driver
        uv = [str(PROGRAMS / "uv"), "pip", "install", "--python", str(PROGRAMS / "python"), "--torch-backend=auto"]
        renewed = [
            word for name in TORCH for word in (name, f"--reinstall-package={name}", f"--upgrade-package={name}")
        ]
        commands[:0] = [[*pip, "uv"], [*uv, *renewed]]
    for command in commands:
        if subprocess.call(command, cwd=ROOT, stdout=sys.stderr):
            sys.exit("The installation failed; the reason is above. Run the same command again to go on with it.")
    STAMPS.mkdir(exist_ok=True)
    for stamp in stamps:
        stamp.touch()


def install_for_development() -> None:
    """Install what the tests and checks need, and what ComfyUI needs if there is one."""
    host = find_comfyui()
    install(["dev", "diffusers", "metrics", "dataset"], host_requirements(host) if host else [])


def host_requirements(host: Path) -> list[str]:
    """ComfyUI's requirements without its own templates, which are large and which no test opens."""
    lines = (host / "requirements.txt").read_text(encoding="utf-8").splitlines()
    wanted = (line.partition("#")[0].strip() for line in lines)
    return [line for line in wanted if line and not line.startswith("comfyui-workflow-templates")]


def call(program: str, arguments: Sequence[str], folder: Path | None = None) -> int:
    """Run one of the environment's programs to its end and return its exit status.

    Not `python -m`: that puts the current folder on the path, where our nodes/ would hide ComfyUI's nodes.py.
    """
    process = subprocess.Popen([str(PROGRAMS / program), *arguments], cwd=folder)
    while True:
        try:
            return process.wait()
        except KeyboardInterrupt:  # the program got the same Ctrl+C; let it clean up
            continue


def _needs_cuda_build() -> bool:
    """On Windows, pip's own PyTorch cannot use an NVIDIA card."""
    return sys.platform == "win32" and shutil.which("nvidia-smi") is not None


def _create() -> None:
    if sys.version_info < OLDEST_PYTHON:
        sys.exit("Sheen needs Python {}.{} or later.".format(*OLDEST_PYTHON))
    if not any(PROGRAMS.glob("pip*")):
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")


def _stamp(item: str) -> Path:
    """The file that says `item` was installed for this folder and these requirement lists."""
    lists = (ROOT / "pyproject.toml").read_text(encoding="utf-8").partition("\n[tool.")[0]
    return STAMPS / hashlib.sha256(f"{ROOT}\n{lists}\n{item}".encode()).hexdigest()[:16]
