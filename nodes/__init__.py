"""The ComfyUI nodes. Each module of this package that lists `NODES` is registered."""

import importlib
import logging
import pkgutil

from comfy_api.latest import ComfyExtension, io
from comfyui_version import __version__ as host_version
from packaging.version import Version

OLDEST_HOST = "0.33.0"


class SheenExtension(ComfyExtension):
    async def on_load(self) -> None:
        if Version(host_version) < Version(OLDEST_HOST):
            raise RuntimeError(f"Sheen needs ComfyUI {OLDEST_HOST} or later, and this is {host_version}.")

    async def get_node_list(self) -> list[type[io.ComfyNode]]:
        nodes: list[type[io.ComfyNode]] = []
        for module in pkgutil.iter_modules(__path__):
            try:
                nodes += getattr(importlib.import_module(f".{module.name}", __name__), "NODES", [])
            except Exception:  # one broken library must not take the other nodes with it
                logging.exception("Sheen could not load its %s nodes.", module.name)
        return nodes
