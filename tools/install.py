"""Add what Sheen needs to the Python that runs this, and change nothing that it has: python tools/install.py [PACKAGE…]

Plain `pip install -r requirements.txt` would let the newest OpenCV move NumPy 1 to 2, and would write the headless
build over the files of another.
"""

import re
import subprocess
import sys
import tempfile
from importlib import metadata, util
from pathlib import Path

REQUIREMENTS = Path(__file__).resolve().parent.parent / "requirements.txt"
OPENCV_BUILDS = {"opencv-python", "opencv-contrib-python", "opencv-contrib-python-headless", "opencv-python-headless"}


def canonical(name):
    return re.sub(r"[-_.]+", "-", name).lower()


def installed_versions():
    """Of two copies, the one that is imported."""
    copies = reversed([item for item in metadata.distributions() if item.name])
    return {canonical(item.name): item.version for item in copies}


def missing(wanted, installed):
    present = set(installed) | (OPENCV_BUILDS if OPENCV_BUILDS & set(installed) else set())
    return [name for name in wanted if canonical(name) not in present]


def install(packages, installed):
    """Every installed package is held at its version, so pip picks releases that fit or stops."""
    pip = [sys.executable, *["-s"] * sys.flags.no_user_site, "-m", "pip", "install"]
    command = pip if util.find_spec("pip") else ["uv", "pip", "install", "--python", sys.executable]
    with tempfile.TemporaryDirectory() as folder:
        held = "".join(f"{name}=={version}\n" for name, version in installed.items())
        Path(folder, "held.txt").write_text(held, encoding="utf-8")
        return subprocess.call([*command, "--constraint", "held.txt", *packages], cwd=folder)


def main(more):
    installed = installed_versions()
    # A Python with OpenCV from conda or the system has no record of it.
    known = [*installed, *["opencv-python"] * bool(util.find_spec("cv2"))]
    if packages := missing([*REQUIREMENTS.read_text(encoding="utf-8").split(), *more], known):
        return install(packages, installed)
    print(f"{sys.executable} has everything.")
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
