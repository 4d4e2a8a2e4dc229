"""Instant Preview: a design in the stitches of a photo, with no model."""
