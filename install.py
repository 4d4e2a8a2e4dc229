"""ComfyUI-Manager runs this once, after requirements.txt. Sheen's nodes never do."""

import runpy
from pathlib import Path

if __name__ == "__main__":
    runpy.run_path(str(Path(__file__).parent / "tools" / "install.py"), run_name="__main__")
