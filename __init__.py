"""Sheen: embroidery styles from one photo, and gloss-aware painting, for ComfyUI."""

from typing import Any

WEB_DIRECTORY = "web"


async def comfy_entrypoint() -> Any:
    # Imported here so that the package also works where there is no ComfyUI.
    from .nodes import SheenExtension

    return SheenExtension()
