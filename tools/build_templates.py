"""Write every file in workflows/ from its source in tools/templates: python tools/build_templates.py"""

import sys
import tempfile

from environment import ROOT, VENV, call, install_for_development

WORKFLOWS = ROOT / "workflows"


def host_schemas():
    sys.path.append(str(ROOT / "tests"))
    from harness import COMFYUI, HOW_TO_GET_HOST
    from harness.server import Server

    if COMFYUI is None:
        sys.exit(f"No ComfyUI was found. {HOW_TO_GET_HOST}")
    with tempfile.TemporaryDirectory() as folder, Server(folder) as server:
        return server.get("/object_info").json()


def build():
    from templates.catalog import picture_files, workflow_files

    texts, pictures = workflow_files(host_schemas()), picture_files()
    for name in (*texts, *pictures):
        (WORKFLOWS / name).parent.mkdir(parents=True, exist_ok=True)
    for name, text in texts.items():
        (WORKFLOWS / name).write_text(text, encoding="utf-8", newline="\n")
    for name, picture in pictures.items():
        picture.save(WORKFLOWS / name, quality=90, optimize=True)
    print(f"Wrote {len(texts) + len(pictures)} files in {WORKFLOWS}")


if __name__ == "__main__":
    if VENV.exists() and VENV.samefile(sys.prefix):
        build()
    else:
        install_for_development()
        sys.exit(call("python", [__file__]))
