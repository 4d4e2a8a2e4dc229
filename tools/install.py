"""Add what Sheen needs to the Python that runs this, and change nothing that it has: python tools/install.py [PACKAGE…]

Plain `pip install` would let the newest OpenCV move NumPy 1 to 2, and would write the headless
build over the files of another.
"""

import ast
import re
import subprocess
import sys
import tempfile
from importlib import metadata, util
from pathlib import Path

PYPROJECT = Path(__file__).resolve().parent.parent / "pyproject.toml"
OPENCV_BUILDS = {"opencv-python", "opencv-contrib-python", "opencv-contrib-python-headless", "opencv-python-headless"}


def dependencies():
    """Python 3.10 has no TOML reader, but reads this list as one of its own."""
    return ast.literal_eval(re.search(r"(?ms)^dependencies = (\[.*?^\])", PYPROJECT.read_text(encoding="utf-8"))[1])


def canonical(requirement):
    return re.sub(r"[-_.]+", "-", re.match(r"[\w.-]*", requirement)[0]).lower()


def too_old(wanted, installed):
    def release(version):
        return [int(number) for number in re.findall(r"\d+", version)]

    floors = {item: item.partition(">=")[2] for item in wanted if canonical(item) in installed}
    return [item for item, floor in floors.items() if release(installed[canonical(item)]) < release(floor)]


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
    wanted = [*dependencies(), *more]
    for item in too_old(wanted, installed):
        print(f"Sheen needs {item}. {installed[canonical(item)]} is installed, and stays: other packs may need it.")
    if packages := missing(wanted, known):
        return install(packages, installed)
    print(f"{sys.executable} lacks no package.")
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
