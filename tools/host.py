"""Finding a ComfyUI to test against. Standard library only: this runs before anything is installed."""

import os
from pathlib import Path


def find_comfyui() -> Path | None:
    """COMFYUI_PATH if it is set; else the ComfyUI that holds this pack; else comfy-cli's default."""
    if chosen := os.environ.get("COMFYUI_PATH"):
        candidates = [Path(chosen).expanduser()]
    else:
        here = Path(__file__)
        candidates = [*here.absolute().parents, *here.resolve().parents, Path.home() / "comfy" / "ComfyUI"]
    return next((folder.resolve() for folder in candidates if _is_comfyui(folder)), None)


def _is_comfyui(folder: Path) -> bool:
    return (folder / "main.py").is_file() and (folder / "comfy" / "cli_args.py").is_file()
