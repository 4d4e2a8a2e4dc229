"""Sample pictures drawn by code, for the templates, the demo and the tests."""

from .drawings import sample_design, sample_sketch
from .patch import sample_reference
from .sequins import sample_badge, sample_sequins
from .shirt import sample_garment

__all__ = ["sample_badge", "sample_design", "sample_garment", "sample_reference", "sample_sequins", "sample_sketch"]
