"""Painted spheres, and carrying their look over to other shapes."""
