"""Threads, hoops and machine files."""
