"""Libraries that are slow to import or may be missing, imported on first use."""

import importlib
import sys
import threading
from functools import cache, cached_property
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from packaging.version import Version

from .errors import SheenError

_IMPORTING = threading.RLock()  # two threads that import parts of one package can each get half of it
_INSTALLER = Path(__file__).resolve().parents[1] / "tools" / "install.py"
FLOORS = {"pypdfium2": "5", "resvg-py": "0.3", "shapely": "2"}


def require(module: str, package: str) -> ModuleType:
    """Import `module`, or say how to get the pip package that provides it."""
    try:
        with _IMPORTING:
            loaded = importlib.import_module(module)
    except Exception as error:  # a broken install can raise anything
        absent = isinstance(error, ModuleNotFoundError)
        advice = how_to_install(package) if absent else _how_to_repair(module, package)
        raise SheenError(f"This needs {module}, which failed to import ({error}). {advice}") from error
    if package in FLOORS:
        _check_floor(package)
    return loaded


@cache
def _check_floor(package: str) -> None:
    version = importlib.import_module("importlib.metadata").version(package)
    if Version(version) < Version(FLOORS[package]):
        raise SheenError(
            f"This needs {package} {FLOORS[package]} or later, and {version} is installed. "
            f"If no other pack needs that one, run: {_pip(package)} --upgrade"
        )


def how_to_install(packages: str) -> str:
    """By the pack's own installer, which moves nothing else, unless this is a wheel."""
    command = f"{_python()} {_quoted(str(_INSTALLER))} {packages}" if _INSTALLER.exists() else _pip(packages)
    return f"Install it with: {command}"


def _how_to_repair(module: str, packages: str) -> str:
    """A plain install would do nothing, and a forced one with its dependencies would replace PyTorch."""
    named = [name for name in packages.split() if name == module] or [packages]
    return f"With ComfyUI stopped, repair it with: {_pip(named[0])} --force-reinstall --no-deps"


def _pip(packages: str) -> str:
    if not find_spec("pip"):
        return f"uv pip install {packages} --python {_quoted(sys.executable)}"
    return f"{_python()} -m pip install {packages}"


def _python() -> str:
    """This one: in ComfyUI's portable and desktop builds, the `python` and `pip` on the path belong to another."""
    return _quoted(sys.executable) + " -s" * sys.flags.no_user_site


def _quoted(path: str) -> str:
    return f'"{path}"' if " " in path else path


class LazyModule:
    """Stands for a module until one of its attributes is needed."""

    def __init__(self, module: str, package: str) -> None:
        self._module, self._package = module, package

    @cached_property
    def _loaded(self) -> ModuleType:
        return require(self._module, self._package)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return vars(self).setdefault(name, getattr(self._loaded, name))


if TYPE_CHECKING:
    import cv2 as cv2
    from scipy import ndimage as ndimage
else:
    cv2 = LazyModule("cv2", "opencv-python-headless")
    ndimage = LazyModule("scipy.ndimage", "scipy")
