"""Shared fixtures. Modules under tests/host/ may import ComfyUI at the top; without a host they are skipped."""

import importlib
import sys
from pathlib import Path

import pytest

TESTS = Path(__file__).resolve().parent
sys.path.append(str(TESTS))

import harness  # noqa: E402

NO_HOST = "no ComfyUI was found"

if harness.COMFYUI:
    harness.use_host()


class ModuleWithoutHost(pytest.Module):
    def collect(self):
        pytest.skip(NO_HOST)


def pytest_pycollect_makemodule(module_path, parent):
    if not harness.COMFYUI and module_path.resolve().is_relative_to(TESTS / "host"):
        return ModuleWithoutHost.from_parent(parent, path=module_path)
    return None


def pytest_terminal_summary(terminalreporter):
    skipped = [report.nodeid for report in terminalreporter.stats.get("skipped", []) if NO_HOST in str(report.longrepr)]
    if skipped:
        terminalreporter.section(f"skipped because {NO_HOST}", yellow=True)
        terminalreporter.line("\n".join([*skipped, harness.HOW_TO_GET_HOST]))


@pytest.fixture(scope="session")
def comfy():
    """The host's `comfy` package in this process, on the CPU, with its folders in a temporary directory."""
    if not harness.COMFYUI:
        pytest.skip(NO_HOST)
    importlib.import_module("comfy.sd")
    importlib.import_module("comfy.sample")
    return sys.modules["comfy"]


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One running ComfyUI for all tests. A test that needs other arguments starts a `Server` of its own."""
    if not harness.COMFYUI:
        pytest.skip(NO_HOST)
    from harness.server import Server

    with Server(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture(scope="session")
def object_info(server):
    return server.get("/object_info").json()


@pytest.fixture(scope="session")
def small(server, comfy, object_info):
    """Reads a template's API twin with small models, sizes and step counts."""
    from harness import loras, tiny_models
    from safetensors.torch import save_file
    from shipped import read_prompt, shrink

    lora = loras.random_lora(loras.unet_shapes(tiny_models.model(), "attn"))
    save_file(lora, server.base / "models" / "loras" / "template.safetensors")
    return lambda name: shrink(read_prompt(name), object_info, "template.safetensors")


@pytest.fixture(scope="session")
def shared_data():
    if not harness.SHARED_DATA.is_dir():
        pytest.skip("../shared/data is absent")
    return harness.SHARED_DATA
