"""A file as coloured regions."""
