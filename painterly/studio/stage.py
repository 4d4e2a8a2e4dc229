"""The one scene: a grey object on a white floor, under a distant rectangular lamp, seen without perspective.

Vectors are the camera's: x to the right, y up and z towards the viewer.
"""

import numpy as np
from numpy.typing import NDArray

ROUGHNESS = (0.0, 0.12, 0.24, 0.35, 0.47, 0.58, 0.7)
PAINTED = (0.0, 0.24, 0.47, 0.7)
"""The roughness of the four spheres that an artist paints."""
PAINTED_FOR = dict(zip(ROUGHNESS, (0.0, 0.24, 0.24, 0.24, 0.47, 0.47, 0.7), strict=True))

ALBEDO, FLOOR_ALBEDO = 0.18, 0.6
LAMP = (0.21, 0.15)
"""Half its width and height, at distance 1."""
LAMP_SOLID_ANGLE = float(4 * np.arcsin(np.prod(np.sin(np.arctan(LAMP)))))
REFERENCE_LIGHT, FIRST_TURN = 50.0, 35.0
SPHERE_CENTRE, SPHERE_RADIUS = (0.54, 0.47), 0.31
OBJECT_SPAN = 0.76
"""The long side of any other object. Like the sphere's figures, it is a share of the picture's side."""

_PITCH, _ELEVATION = np.radians([20, 50])
UP = np.array([0, np.cos(_PITCH), np.sin(_PITCH)])
_FORWARD = np.array([0, -np.sin(_PITCH), np.cos(_PITCH)])
_STANDING = {"y": np.eye(3), "z": np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]])}
UP_AXES = tuple(_STANDING)


def light_at(angle: float) -> NDArray:
    """The direction of a lamp that is carried `angle` degrees to the viewer's right around the object."""
    return np.cos(_ELEVATION) * _level(angle) + np.sin(_ELEVATION) * UP


def lamp_axes(light: NDArray) -> NDArray:
    """Rows: along the lamp's width, along its height, and towards it."""
    across = np.cross(UP, light)
    across /= np.linalg.norm(across)
    return np.array([across, np.cross(light, across), light])


def pose(turn: float, up: str = "y") -> NDArray:
    """The rotation that stands a mesh on the floor and turns it by `turn` degrees."""
    return np.column_stack([_level(turn + 90), UP, _level(turn)]) @ _STANDING[up]


def _level(angle: float) -> NDArray:
    return np.sin(np.radians(angle)) * np.array([1, 0, 0]) + np.cos(np.radians(angle)) * _FORWARD
