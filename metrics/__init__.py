"""Scores from the two papers."""
