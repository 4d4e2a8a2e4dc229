"""Libraries that are slow to import or may be missing, imported on first use."""

import importlib
import sys
import threading
from functools import cached_property
from importlib.util import find_spec
from types import ModuleType
from typing import TYPE_CHECKING, Any

from .errors import SheenError

_IMPORTING = threading.RLock()  # two threads that import parts of one package can each get half of it


def require(module: str, package: str) -> ModuleType:
    """Import `module`, or say how to get the pip package that provides it."""
    try:
        with _IMPORTING:
            return importlib.import_module(module)
    except Exception as error:  # a broken install can raise anything
        absent = isinstance(error, ModuleNotFoundError)
        advice = how_to_install(package) if absent else _how_to_repair(module, package)
        raise SheenError(f"This needs {module}, which failed to import ({error}). {advice}") from error


def how_to_install(packages: str) -> str:
    return f"Install it with: {_installer(packages)}"


def _how_to_repair(module: str, packages: str) -> str:
    """A plain install would do nothing, and a forced one with its dependencies would replace PyTorch."""
    named = [name for name in packages.split() if name == module] or [packages]
    return f"With ComfyUI stopped, repair it with: {_installer(named[0])} --force-reinstall --no-deps"


def _installer(packages: str) -> str:
    """Names this Python: in ComfyUI's portable and desktop builds, the `pip` on the path belongs to another."""
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    if not find_spec("pip"):
        return f"uv pip install {packages} --python {python}"
    return f"{python}{' -s' * sys.flags.no_user_site} -m pip install {packages}"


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
