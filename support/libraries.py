"""Libraries that are slow to import or may be missing, imported on first use."""

import importlib
from types import ModuleType
from typing import TYPE_CHECKING, Any

from .errors import SheenError


def require(module: str, package: str) -> ModuleType:
    """Import `module`, or say which pip package provides it."""
    try:
        return importlib.import_module(module)
    except Exception as error:  # a broken install can raise anything
        raise SheenError(
            f"This needs {module}, which failed to import ({error}). Install it with: pip install {package}"
        ) from error


class LazyModule:
    """Stands for a module until one of its attributes is needed."""

    def __init__(self, module: str, package: str) -> None:
        self._module, self._package = module, package

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(require(self._module, self._package), name)


if TYPE_CHECKING:
    import cv2 as cv2
    from scipy import ndimage as ndimage
else:
    cv2 = LazyModule("cv2", "opencv-python-headless")
    ndimage = LazyModule("scipy.ndimage", "scipy")
