"""Mitsuba's passes. It has no light path expressions, so each comes from a scene in which only that light exists."""

from collections.abc import Sequence
from typing import Any

import drjit
import mitsuba as mi
import numpy as np
from numpy.typing import NDArray

from .meshes import Mesh

mi.set_variant("scalar_rgb")  # the LLVM variants abort with some builds of LLVM

_LAMP_DISTANCE, _FLOOR_SIZE = 200, 30
_FIXED_BLOCKS = {"block_size": 16, "hide_emitters": True}  # else the noise depends on the number of threads


def trace(
    mesh: Mesh,
    *,
    rotation: NDArray,
    span: float,
    up: NDArray,
    lamp_axes: NDArray,
    lamp_size: tuple[float, float],
    albedos: tuple[float, float],
    roughness: Sequence[float],
    side: int,
    samples: int,
    threads: int,
) -> dict[str, Any]:
    """Radiance under a lamp of radiance 1. The picture spans -1..1, and the mesh's long side `span` of that."""
    drjit.set_thread_count(threads)
    mesh = _framed(mesh, rotation, span)
    lamp, sensor = _lamp(lamp_axes, lamp_size), _sensor(side, samples)
    # Red light reaches only the object and blue only the floor, which parts them in mixed pixels. Green does both.
    matte = _shape(mesh, _diffuse(albedos[0], albedos[0], 0))
    floor = _floor(up, (mesh.points @ up).min(), _diffuse(0, albedos[1], albedos[1]))
    on_floor = _scene(matte, floor, lamp)
    direct, total = (_render(on_floor, sensor, type="path", max_depth=depth, **_FIXED_BLOCKS) for depth in (2, 4))
    alone = _render(_scene(matte), sensor, type="aov", aovs="a:albedo,n:sh_normal,p:position", block_size=16)
    passes = {"mask": alone[..., -9] / albedos[0], "normals": alone[..., -6:-3], "depth": alone[..., -1]}
    passes |= {"direct": direct[..., 0], "floor": direct[..., 2], "bounce": total[..., 1] - direct[..., 1]}
    return passes | {"specular": _speculars(mesh, lamp, roughness, side, samples)}


def _speculars(mesh: Mesh, lamp: dict, roughness: Sequence[float], side: int, samples: int) -> list[NDArray]:
    """A black object has only the specular lobe."""
    scene = _scene(_shape(mesh, {"type": "principled", "base_color": 0.0, "roughness": 0.5}), lamp)
    parameters, sensor, passes = mi.traverse(scene), _sensor(side, samples), []
    (name,) = (key for key in parameters.properties if key.endswith("roughness.value"))
    for value in roughness:
        parameters[name] = value
        parameters.update()
        passes.append(_render(scene, sensor, type="direct", **_FIXED_BLOCKS)[..., 0])
    return passes


def _framed(mesh: Mesh, rotation: NDArray, span: float) -> Mesh:
    points = mesh.points @ rotation.T
    low, high = points.min(axis=0), points.max(axis=0)
    points = (points - (low + high) / 2) * 2 * span / (high - low)[:2].max()
    return Mesh(points, mesh.triangles, mesh.normals @ rotation.T)


def _shape(mesh: Mesh, material: dict) -> Any:
    properties = mi.Properties()
    properties["bsdf"] = mi.load_dict({"type": "twosided", "material": material})
    shape = mi.Mesh("object", len(mesh.points), len(mesh.triangles), properties, has_vertex_normals=True)
    parameters = mi.traverse(shape)
    parameters["vertex_positions"] = mesh.points.astype(np.float32).ravel()
    parameters["faces"] = mesh.triangles.astype(np.uint32).ravel()
    parameters.update()
    parameters["vertex_normals"] = mesh.normals.astype(np.float32).ravel()  # new positions reset them
    parameters.update()
    return shape


def _diffuse(*colour: float) -> dict:
    return {"type": "diffuse", "reflectance": {"type": "rgb", "value": list(colour)}}


def _rectangle(across: NDArray, along: NDArray, centre: NDArray) -> dict:
    matrix = np.eye(4)
    normal = np.cross(across, along)
    matrix[:3] = np.column_stack([across, along, normal / np.linalg.norm(normal), centre])
    return {"type": "rectangle", "to_world": mi.ScalarTransform4f(matrix.tolist())}


def _floor(up: NDArray, height: float, material: dict) -> dict:
    across = np.array([_FLOOR_SIZE, 0, 0])
    return _rectangle(across, np.cross(up, across), up * (height - 1e-3)) | {"material": material}


def _lamp(axes: NDArray, size: tuple[float, float]) -> dict:
    across, along, centre = axes * np.array([[-size[0]], [size[1]], [1]]) * _LAMP_DISTANCE
    emitter = {"type": "area", "radiance": {"type": "rgb", "value": 1.0}}
    return _rectangle(across, along, centre) | {"emitter": emitter, "material": _diffuse(0, 0, 0)}


def _sensor(side: int, samples: int) -> Any:
    film = {"type": "hdrfilm", "width": side, "height": side, "rfilter": {"type": "box"}}
    place = mi.ScalarTransform4f().look_at([0, 0, 20], [0, 0, 0], [0, 1, 0])
    sampler = {"type": "multijitter", "sample_count": samples}
    return mi.load_dict({"type": "orthographic", "to_world": place, "film": film, "sampler": sampler})


def _scene(*parts: Any) -> Any:
    return mi.load_dict({"type": "scene"} | {f"part{number}": part for number, part in enumerate(parts)})


def _render(scene: Any, sensor: Any, **integrator: Any) -> NDArray:
    return np.array(mi.render(scene, sensor=sensor, integrator=mi.load_dict(integrator)))
