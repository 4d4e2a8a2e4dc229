"""SDXL on diffusers, for the command line."""

from .device import default_device, free_memory
from .embroider import embroider
from .loading import ControlNets, load_controlnets, load_pipeline
from .sdxl import DiffusersBackend, borrow_unet

__all__ = [
    "ControlNets",
    "DiffusersBackend",
    "borrow_unet",
    "default_device",
    "embroider",
    "free_memory",
    "load_controlnets",
    "load_pipeline",
]
