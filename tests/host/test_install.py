"""The pack as the registry's archive holds it, on a host whose cv2, peft and diffusers are broken."""

import importlib
import os
import shutil
import subprocess
import sys

import pytest
from harness import ROOT
from harness.server import PACKS, PromptError, Server, node
from shipped import MAIN, NAMES, WORKFLOWS, read_prompt, shrink, titled

BROKEN = ("cv2", "peft", "diffusers")
USERS_FILE = "sheen_sample_sketch.png"


def archive_files():
    """What comfy-cli packs: the files in git that .comfyignore does not name."""
    if not (shutil.which("git") and (ROOT / ".git").exists()):
        pytest.skip("this is not a git checkout")

    def listed(*options):
        command = ["git", "ls-files", "-z", "--cached", "--others", *options]
        return set(subprocess.check_output(command, cwd=ROOT, encoding="utf-8").split("\0")) - {""}

    return listed("--exclude-standard") - listed("--ignored", "--exclude-from=.comfyignore")


@pytest.fixture(scope="module")
def pack(tmp_path_factory):
    folder = tmp_path_factory.mktemp("archive")
    for name in archive_files():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    return folder


@pytest.fixture(scope="module")
def installed(tmp_path_factory, pack):
    base = tmp_path_factory.mktemp("installed")
    for folder in ("libraries", "input"):
        (base / folder).mkdir()
    (base / "input" / USERS_FILE).write_bytes(b"the user's own")
    for name in BROKEN:
        (base / "libraries" / f"{name}.py").write_text("raise ImportError('a shared library is missing')")
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(PACKS, "ComfyUI-Sheen", pack)
        paths = filter(None, [str(base / "libraries"), os.environ.get("PYTHONPATH")])
        server = Server(base, env={"PYTHONPATH": os.pathsep.join(paths)})
        server.start()
    yield server
    server.stop()


def test_the_archive_leaves_out_what_only_developers_need(pack):
    held = {path.name for path in pack.iterdir()}
    assert {"__init__.py", "pyproject.toml", "requirements.txt", "LICENSE", "web", "workflows"} <= held
    assert not {"tests", "benchmarks", ".ci"} & held
    assert [path.name for path in (pack / "tools").iterdir()] == ["install.py"]


def test_the_managers_hook_runs_the_installer_from_the_archive(pack):
    said = subprocess.check_output([sys.executable, "-B", "install.py"], cwd=pack, text=True)
    assert said.endswith("lacks no package.\n")


def test_the_host_reads_the_registry_metadata(comfy, pack):
    config = importlib.import_module("comfy_config.config_parser").extract_node_configuration(str(pack))
    assert (config.project.name, config.tool_comfy.display_name) == ("sheen-nodes", "Sheen")
    assert config.project.license.file == "LICENSE"
    assert config.project.supported_comfyui_version == f">={importlib.import_module('sheen.nodes').OLDEST_HOST}"


def test_every_node_loads_with_the_libraries_broken(installed, server):
    ours, all_ours = (
        {name for name in host.get("/object_info").json() if "Sheen" in name} for host in (installed, server)
    )
    assert ours == all_ours >= {"SheenTrainEmoLoRA", "SheenFlatten"}
    assert "Sheen could not load" not in installed.log
    assert sorted(installed.get("/workflow_templates").json()["ComfyUI-Sheen"]) == NAMES


def test_the_samples_are_in_the_input_folder_and_a_users_file_stays(installed):
    expected = {path.name: path.read_bytes() for path in (WORKFLOWS / "samples").iterdir()}
    assert USERS_FILE in expected
    found = {path.name: path.read_bytes() for path in (installed.base / "input").iterdir() if path.is_file()}
    assert found == expected | {USERS_FILE: b"the user's own"}


def test_a_node_says_what_to_install_and_then_the_main_template_runs(installed):
    edges = {
        "design": node("EmptyImage", width=64, height=64, batch_size=1, color=0),
        "preset": node("SheenEmbroideryPreset", design=["design", 0], preset="flat"),
        "shown": node("PreviewImage", images=["preset", 0]),
    }
    with pytest.raises(PromptError, match="pip install opencv-python-headless"):
        installed.run(edges)

    (installed.base / "libraries" / "cv2.py").unlink()  # peft and diffusers stay broken: no node needs them
    prompt = shrink(read_prompt(MAIN), installed.get("/object_info").json())
    (picture,) = installed.run(prompt).outputs[titled(prompt, "Embroidered logo")]["images"]
    assert installed.view(picture).startswith(b"\x89PNG")
