"""Turning flat artwork into needle points."""
