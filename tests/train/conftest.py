import pytest
import torch
from harness import tiny_diffusers
from sheen.backends.diffusers import DiffusersBackend


@pytest.fixture(scope="session")
def backend():
    return DiffusersBackend(tiny_diffusers.pipeline(), torch.device("cpu"))
