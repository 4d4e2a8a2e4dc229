"""A flat logo and a line sketch."""

import numpy as np
from PIL import Image, ImageDraw

from ..types import Picture
from .shapes import CANVAS, arc, curve, ellipse, finish, pixels, wave


def sample_design(size: int = 1024) -> Picture:
    """A flat logo on white: a sailing boat before the sun."""
    shapes = [
        (ellipse(0.5, 0.42, 0.335, 0.335), "#ffc53d"),
        (curve((0.52, 0.17), (0.74, 0.33), (0.77, 0.6), (0.64, 0.56), (0.52, 0.6), (0.56, 0.4)), "#e8453c"),
        (curve((0.475, 0.24), (0.39, 0.45), (0.25, 0.6), (0.37, 0.57), (0.475, 0.6), (0.46, 0.42)), "#fff6e3"),
        (np.array([(0.488, 0.13), (0.508, 0.13), (0.508, 0.66), (0.488, 0.66)]), "#1d3557"),
        (curve((0.21, 0.63), (0.5, 0.66), (0.81, 0.62), (0.76, 0.78), (0.5, 0.755), (0.26, 0.78)), "#1d3557"),
        (wave(0.755, 0.16, 0.84), "#1f9bb5"),
        (wave(0.845, 0.26, 0.74), "#7fd1d8"),
    ]
    canvas = Image.new("RGB", (CANVAS, CANVAS), "white")
    for outline, colour in shapes:
        ImageDraw.Draw(canvas).polygon(pixels(outline), colour)
    return finish(canvas, size)


def sample_sketch(size: int = 512) -> Picture:
    """An apple in black lines on white, like the drawing in Artist-Inator's demo."""
    left = [(0.5, 0.33), (0.36, 0.24), (0.24, 0.33), (0.12, 0.44), (0.2, 0.66), (0.3, 0.92), (0.44, 0.87), (0.5, 0.85)]
    lines = [
        curve(*left, *[(1 - x, y) for x, y in left[-2:0:-1]]),
        curve((0.5, 0.33), (0.48, 0.22), (0.43, 0.15), (0.44, 0.13), (0.47, 0.13), (0.54, 0.23)),
        curve((0.52, 0.24), (0.56, 0.08), (0.75, 0.11), (0.69, 0.27)),
        arc((0.52, 0.24), (0.6, 0.16), (0.69, 0.14)),
        arc((0.41, 0.35), (0.5, 0.41), (0.59, 0.35)),
    ]
    canvas = Image.new("RGB", (CANVAS, CANVAS), "white")
    for line in lines:
        ImageDraw.Draw(canvas).line(pixels(line), "black", width=10, joint="curve")
    return finish(canvas, size)
