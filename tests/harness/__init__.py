"""A real ComfyUI for tests and benchmarks. Outside pytest, put `tests/` on `sys.path` and call `use_host()`."""

import atexit
import functools
import runpy
import shutil
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SHARED_DATA = ROOT.parent / "shared" / "data"
COMFYUI = runpy.run_path(str(ROOT / "tools" / "host.py"))["find_comfyui"]()
HOW_TO_GET_HOST = (
    "Get ComfyUI v0.33.0 or later (git clone https://github.com/Comfy-Org/ComfyUI) and set COMFYUI_PATH to its folder, "
    "or put it in ~/comfy/ComfyUI, or install this pack in its custom_nodes."
)


@functools.cache
def use_host(cpu=True):
    """Make ComfyUI importable in this process, with a temporary base directory, which is returned."""
    if COMFYUI is None:
        raise SystemExit(f"No ComfyUI was found. {HOW_TO_GET_HOST}")
    sys.path.insert(0, str(COMFYUI))  # first, or this pack's nodes/ would hide the host's nodes.py
    import utils  # noqa: F401  (the host's nodes.py later puts another utils in front of it)
    from comfy.cli_args import args

    base = Path(tempfile.mkdtemp(prefix="sheen-host-")).resolve()
    atexit.register(shutil.rmtree, base, ignore_errors=True)
    for folder in ("custom_nodes", "input", "output", "temp", "models/loras"):
        (base / folder).mkdir(parents=True)
    args.cpu, args.base_directory = cpu, str(base)
    return base
