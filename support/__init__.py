"""Errors, files, progress and libraries that are imported on first use."""
