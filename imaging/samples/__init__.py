"""Sample pictures drawn by code, for the templates, the demo and the tests."""

from .drawings import sample_design, sample_sketch
from .patch import sample_reference

__all__ = ["sample_design", "sample_reference", "sample_sketch"]
