"""Guided patch synthesis: source guides are to the style as target guides are to the result."""

from .field import Field
from .problem import Guide, SynthesisConfig
from .synthesis import synthesize

__all__ = ["Field", "Guide", "SynthesisConfig", "synthesize"]
