"""What pip, ComfyUI-Manager and the registry install, and the commands that set a checkout up."""

import ast
import functools
import importlib
import os
import re
import shutil
import subprocess
import sys
import zipfile
from importlib import metadata
from pathlib import Path
from types import SimpleNamespace

import pytest
from packaging.requirements import Requirement
from sheen.metrics.catalog import METRICS, TABLES
from sheen.painterly.studio.tracer.meshes import FORMATS
from sheen.support.errors import SheenError
from sheen.support.libraries import FLOORS, require

tomllib = importlib.import_module("tomllib" if sys.version_info >= (3, 11) else "tomli")

ROOT = Path(__file__).resolve().parent.parent
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
NOT_SHIPPED = ("tests", "tools", "benchmarks", "build", "dist")
IMPORT_NAMES = {"Pillow": "PIL", "opencv-python-headless": "cv2", "scikit-image": "skimage"}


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


def test_no_line_of_requirements_txt_can_move_or_overwrite_a_package_that_the_host_has():
    lines = [line for line in (ROOT / "requirements.txt").read_text().splitlines() if not line.startswith("#")]
    assert set(lines) <= {Requirement(line).name for line in PYPROJECT["project"]["dependencies"]}
    for name in lines:
        assert "opencv" not in name
        assert all(Requirement(need).marker for need in metadata.requires(name) or ()), name


def test_the_installer_and_the_code_know_the_same_floors(tools):
    dependencies = PYPROJECT["project"]["dependencies"]
    assert tools("install").dependencies() == dependencies
    floors = {item.name: str(item.specifier) for item in map(Requirement, dependencies) if item.specifier}
    assert floors == {name: f">={floor}" for name, floor in FLOORS.items()}


def test_a_package_below_its_floor_stays_and_is_named_by_the_installer_and_on_use(tools, monkeypatch):
    wanted, installed = ["shapely>=2", "resvg-py>=0.3", "numpy"], {"shapely": "1.8.5", "resvg-py": "0.10", "numpy": "1"}
    assert tools("install").missing(wanted, installed) == []
    assert tools("install").too_old(wanted, installed) == ["shapely>=2"]
    monkeypatch.setitem(FLOORS, "einops", "999")
    with pytest.raises(SheenError, match=r"needs einops 999 or later.*install einops --upgrade"):
        require("einops", "einops")


def test_the_package_list_is_complete():
    found = {".".join(("sheen", *module.parent.relative_to(ROOT).parts)) for module in shipped_modules()}
    assert PYPROJECT["tool"]["setuptools"]["packages"] == sorted(found)


def test_the_wheel_holds_the_code_scripts_and_templates_and_nothing_else(wheel):
    data = [path for top in ("web", "workflows") for path in (ROOT / top).rglob("*") if path.is_file()]
    data.append(ROOT / "imaging" / "stitch_net.safetensors")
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


@pytest.mark.parametrize("arguments", ["--version", "--help", "stitch --help"])
def test_asking_the_command_about_itself_does_not_import_pytorch(arguments, tmp_path):
    command = [sys.executable, "-I", "-X", "importtime", "-m", "sheen", *arguments.split()]
    done = subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, text=True)
    assert done.stdout
    assert " torch" not in done.stderr


@functools.cache
def syntax(module):
    return list(ast.walk(ast.parse(module.read_text(encoding="utf-8"))))


def imported(module):
    """Top-level names, including those that `require` and `LazyModule` import later."""
    names = set()
    for node in syntax(module):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and not node.level:
            names.add(node.module)
        elif isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("require", "LazyModule"):
            names |= {first.value for first in node.args[:1] if isinstance(first, ast.Constant)}
    return {name.partition(".")[0] for name in names}


def test_the_dependencies_are_what_the_code_imports():
    def modules(lines):
        names = [Requirement(line).name for line in lines]
        return {IMPORT_NAMES.get(name, name.replace("-", "_")) for name in names}

    project, used = PYPROJECT["project"], set().union(*map(imported, shipped_modules()))
    extras = [line for name, lines in project["optional-dependencies"].items() if name != "dev" for line in lines]
    host = PYPROJECT["tool"]["importlinter"]["contracts"][-1]["forbidden_modules"]
    others = {*sys.stdlib_module_names, *host, "aiohttp", "drjit"}  # the host's server, and what Mitsuba brings
    assert used - others == modules(project["dependencies"] + extras)


def test_shipped_code_keeps_the_registrys_rules():
    """No eval or exec, and no process but the mesh renderer. Only the Manager's install hook leads to pip."""
    for module in [*shipped_modules(), *(ROOT / "client").glob("*.py")]:
        nodes = syntax(module)
        assert not {node.id for node in nodes if isinstance(node, ast.Name)} & {"eval", "exec"}, module
        assert not {node.attr for node in nodes if isinstance(node, ast.Attribute)} & {"system", "popen"}, module
        assert "pip" not in imported(module), module
        if "subprocess" in imported(module):
            assert module == ROOT / "painterly" / "studio" / "renderer.py"
            assert not re.search(r"\bpip\b", module.read_text(encoding="utf-8").partition("def start_renderer")[2])


@pytest.mark.parametrize(
    ("source", "ending"),
    [
        ("import absent_too", r".*install\.py\S* one two"),
        ("raise OSError('no DLL')", "-m pip install two --force-reinstall --no-deps"),
    ],
)
def test_a_missing_or_broken_library_names_the_python_to_install_into(tmp_path, monkeypatch, source, ending):
    (tmp_path / "two.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "executable", "C:/Comfy UI/python.exe")
    with pytest.raises(SheenError, match=f'"C:/Comfy UI/python.exe"( -s)? {ending}$'):
        require("two", "one two")


def write_wheel(folder, name, version, needs=None):
    stem = f"{name.replace('-', '_')}-{version}"
    about = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n" + (f"Requires-Dist: {needs}\n" * bool(needs))
    files = {"METADATA": about, "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n", "RECORD": ""}
    with zipfile.ZipFile(folder / f"{stem}-py3-none-any.whl", "w") as archive:
        for file, text in files.items():
            archive.writestr(f"{stem}.dist-info/{file}", text)


def test_the_installer_takes_an_older_release_rather_than_move_the_hosts(tools, tmp_path, monkeypatch):
    for release in (("arrays", "1"), ("arrays", "2"), ("vision", "4", "arrays"), ("vision", "5", "arrays>=2")):
        write_wheel(tmp_path, *release)
    for name, value in {"NO_INDEX": "1", "FIND_LINKS": tmp_path.as_uri(), "TARGET": tmp_path / "site"}.items():
        monkeypatch.setenv(f"PIP_{name}", str(value))
    assert tools("install").install(["vision"], {"arrays": "1"}) == 0
    assert sorted(path.stem for path in (tmp_path / "site").iterdir()) == ["arrays-1", "vision-4"]


def test_the_installer_keeps_whichever_opencv_is_there(tools):
    wanted, missing = ["opencv-python-headless", "Pillow", "shapely"], tools("install").missing
    assert missing(wanted, ["opencv-contrib-python", "pillow"]) == ["shapely"]
    assert missing(wanted, ["pillow"]) == ["opencv-python-headless", "shapely"]


def test_the_runner_knows_every_mesh_format_and_every_metric_with_a_network(tools):
    run = tools("run")
    assert run.MESHES == FORMATS
    for name in (*METRICS, *TABLES):
        networks = [item for item in TABLES.get(name, [name]) if METRICS[item].pretrained]
        expected = {"dreamsim" if item.startswith("dreamsim") else "metrics" for item in networks}
        assert set(run.extras_for(["score", "a.png", "-m", name])) == expected


@pytest.mark.parametrize(
    ("command", "extras"),
    [
        ("train photo.jpg", ["diffusers"]),
        ("train --help", []),
        ("train-controlnet set -o run", ["diffusers"]),
        ("embroider a.jpg b.png --checkpoint sdxl.safetensors", ["diffusers"]),
        ("embroider a.jpg b.png --check=sdxl.safetensors", ["diffusers"]),
        ("embroider train b.png", []),
        ("dataset meshes -o set", ["dataset"]),
        ("paint cow.OBJ -o cow.png", ["dataset"]),
        ("paint cow.png -o painted.png", []),
        ("score clip -d logo.png", []),
        ("score a.png --metrics=LPIPS:2,dreamsim-style", ["metrics", "dreamsim"]),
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


@pytest.mark.parametrize(
    ("platform", "card", "expected"), [("win32", True, 1), ("win32", False, 0), ("linux", True, 0)]
)
def test_training_on_windows_gets_a_pytorch_for_its_nvidia_card(tools, tmp_path, monkeypatch, platform, card, expected):
    environment, runs = tools("environment"), []
    monkeypatch.setattr(environment, "STAMPS", tmp_path)
    monkeypatch.setattr(environment, "_create", lambda: None)
    monkeypatch.setattr(environment, "sys", SimpleNamespace(platform=platform, stderr=sys.stderr))
    monkeypatch.setattr(environment.shutil, "which", lambda name: name if card else None)
    monkeypatch.setattr(subprocess, "call", lambda command, **_: runs.append(command))
    for extras in ([], ["diffusers"], ["diffusers", "metrics"]):
        environment.install(extras)
    assert sum({"--torch-backend=auto", "--reinstall-package=torch"} <= set(run) for run in runs) == expected


def test_the_docs_list_every_template():
    section = (ROOT / "docs" / "start.md").read_text(encoding="utf-8").partition("## Templates")[2].partition("Each")[0]
    assert sorted(re.findall(r"`(\w+)`", section)) == sorted(path.stem for path in (ROOT / "workflows").glob("*.json"))


@pytest.mark.parametrize("page", [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/*.md"))], ids=lambda path: path.name)
def test_every_link_in_the_manual_leads_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^#)]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]
