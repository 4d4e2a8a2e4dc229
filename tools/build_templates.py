"""Write every file in workflows/ from its source in tools/templates: python tools/build_templates.py"""

import sys
import tempfile

from environment import ROOT, VENV, call, install_for_development

WORKFLOWS = ROOT / "workflows"


def save_pictures(pictures):
    for name, picture in pictures.items():
        picture.save(WORKFLOWS / name, quality=90, optimize=True)


def build():
    sys.path.append(str(ROOT / "tests"))
    from harness import COMFYUI, HOW_TO_GET_HOST
    from harness.server import Server
    from templates import samples
    from templates.catalog import thumbnail_files, workflow_files

    if COMFYUI is None:
        sys.exit(f"No ComfyUI was found. {HOW_TO_GET_HOST}")
    save_pictures(samples.sample_pictures())  # first, since the server takes them in as it starts
    (WORKFLOWS / "samples" / samples.MACHINE_FILE).write_bytes(samples.machine_file())
    with tempfile.TemporaryDirectory() as folder, Server(folder) as server:
        for name, text in workflow_files(server.get("/object_info").json()).items():
            (WORKFLOWS / name).write_text(text, encoding="utf-8", newline="\n")
        save_pictures(thumbnail_files(server))
    print(f"Wrote {WORKFLOWS}")


if __name__ == "__main__":
    if VENV.exists() and VENV.samefile(sys.prefix):
        build()
    else:
        install_for_development()
        sys.exit(call("python", [__file__]))
