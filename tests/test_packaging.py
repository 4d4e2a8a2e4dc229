"""What pip, ComfyUI-Manager and the registry install, and the commands that set a checkout up."""

import ast
import importlib
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from packaging.requirements import Requirement

tomllib = importlib.import_module("tomllib" if sys.version_info >= (3, 11) else "tomli")

ROOT = Path(__file__).resolve().parent.parent
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
NOT_SHIPPED = ("tests", "tools", "benchmarks", "build", "dist")


def shipped_modules():
    tops = [path.parent for path in ROOT.glob("[!.]*/__init__.py") if path.parent.name not in NOT_SHIPPED]
    return [*ROOT.glob("*.py"), *(module for top in tops for module in top.rglob("*.py"))]


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """The wheel's contents, built from a copy so that the checkout gets no build folder."""
    folder = tmp_path_factory.mktemp("wheel")
    ignore = shutil.ignore_patterns(".*", "*.egg-info", "__pycache__", "sheen-output", "build", "dist")
    source = shutil.copytree(ROOT, folder / "ComfyUI-Sheen", ignore=ignore)
    build = "from setuptools.build_meta import build_wheel; build_wheel('..')"
    subprocess.run([sys.executable, "-I", "-c", build], cwd=source, check=True, capture_output=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as archive:
        archive.extractall(folder / "site")
    return folder / "site"


@pytest.fixture
def tools(monkeypatch):
    """Imports a script of tools/ the way running one does."""
    monkeypatch.syspath_prepend(ROOT / "tools")
    return importlib.import_module


def test_requirements_txt_is_the_dependency_list():
    assert (ROOT / "requirements.txt").read_text().splitlines() == PYPROJECT["project"]["dependencies"]


def test_no_dependency_can_move_a_version_that_the_host_has():
    requirements = [Requirement(line) for line in PYPROJECT["project"]["dependencies"]]
    assert [str(item) for item in requirements if item.specifier] == []
    assert [item.name for item in requirements if "opencv" in item.name] == ["opencv-python-headless"]


def test_the_package_list_is_complete():
    found = {".".join(("sheen", *module.parent.relative_to(ROOT).parts)) for module in shipped_modules()}
    assert PYPROJECT["tool"]["setuptools"]["packages"] == sorted(found)


def test_the_wheel_holds_the_code_scripts_and_templates_and_nothing_else(wheel):
    data = [path for top in ("web", "workflows") for path in (ROOT / top).rglob("*") if path.is_file()]
    held = {path.relative_to(wheel / "sheen") for path in (wheel / "sheen").rglob("*") if path.is_file()}
    assert held == {path.relative_to(ROOT) for path in shipped_modules() + data}
    assert {"web", "workflows"} <= {path.parts[0] for path in held}


def test_the_command_runs_from_the_wheel(wheel, tmp_path):
    script = "import sheen.cli; print(sheen.cli.__file__); sheen.cli.main()"
    command = [sys.executable, "-B", "-c", script, "--help"]
    done = subprocess.run(command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(wheel)}, capture_output=True)
    assert done.returncode == 0, done.stderr
    assert os.fsencode(wheel) in done.stdout
    assert b"embroider" in done.stdout


def test_shipped_code_keeps_the_registrys_rules():
    """No eval, no exec, and no subprocess through which pip could run."""
    for module in shipped_modules():
        nodes = list(ast.walk(ast.parse(module.read_text(encoding="utf-8"))))
        assert not {node.id for node in nodes if isinstance(node, ast.Name)} & {"eval", "exec"}, module
        assert "pip" not in [node.value for node in nodes if isinstance(node, ast.Constant)], module


@pytest.mark.parametrize(
    ("command", "extras"),
    [
        ("train photo.jpg", ["diffusers"]),
        ("embroider a.jpg b.png --checkpoint sdxl.safetensors", ["diffusers"]),
        ("embroider a.jpg b.png --checkpoint=sdxl.safetensors", ["diffusers"]),
        ("embroider train b.png", []),
        ("", []),
    ],
)
def test_a_command_installs_only_what_it_needs(tools, command, extras):
    assert tools("run").extras_for(command.split()) == extras


def test_the_hosts_requirements_leave_out_its_templates(tools, tmp_path):
    (tmp_path / "requirements.txt").write_text("comfyui-workflow-templates==1\ntorch\n\n#optional\nav>=16  # video\n")
    assert tools("environment").host_requirements(tmp_path) == ["torch", "av>=16"]


def test_pip_runs_again_only_for_something_new(tools, tmp_path, monkeypatch):
    environment, status, runs = tools("environment"), [0], []
    monkeypatch.setattr(environment, "ROOT", tmp_path)
    monkeypatch.setattr(environment, "STAMPS", tmp_path / "stamps")
    monkeypatch.setattr(environment, "_create", lambda: None)
    monkeypatch.setattr(subprocess, "call", lambda command, **_: runs.append(command[-1]) or status[0])

    def install(dependencies, line_length, *wanted):
        (tmp_path / "pyproject.toml").write_text(f"dependencies = {dependencies}\n[tool.ruff]\nn = {line_length}")
        environment.install(*wanted)

    install(["numpy"], 80, ["dev", "diffusers"])
    install(["numpy"], 99, ["diffusers"])
    install(["numpy"], 99, ["dev"], ["av"])
    status[0] = 1
    with pytest.raises(SystemExit, match="failed"):
        install(["scipy"], 99)
    status[0] = 0
    install(["scipy"], 99)
    assert runs == [".[dev,diffusers]", "av", ".", "."]
