"""A job for every node and command, at any scale, for everything.py and soak.py."""
