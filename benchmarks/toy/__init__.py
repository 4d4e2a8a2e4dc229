"""A small world of drawn pictures, and a small SDXL-shaped model that has learned it."""
