"""Mitsuba's passes. It has no light path expressions, so each comes from a scene in which only that light exists."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import drjit
import mitsuba as mi
import numpy as np
import trimesh
from numpy.typing import NDArray

from .meshes import Mesh

mi.set_variant("scalar_rgb")  # the LLVM variants abort with some builds of LLVM

_LAMP_DISTANCE, _FLOOR_SIZE = 200, 30
_FAINT = 1e-3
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
    mesh, lamp = _framed(mesh, rotation, span), _lamp(lamp_axes, lamp_size)
    # Red light reaches only the object and blue only the floor, which parts them in mixed pixels. Both are direct
    # light alone, since the object reflects too little red for a second bounce to count. Green is all the light.
    matte = _shape(mesh, _diffuse(_FAINT, albedos[0], 0))
    floor = _floor(up, (mesh.points @ up).min(), _diffuse(0, albedos[1], albedos[1]))
    whole, close = _sensor(side, samples), _sensor(side, samples, **_crop(mesh, side))
    drjit.set_thread_count(1)  # with more, this integrator's threads wait for each other and it takes longer
    alone = _render(_scene(matte), close, type="aov", aovs="a:albedo,n:sh_normal,p:position", block_size=16)
    drjit.set_thread_count(threads)
    light = _render(_scene(matte, floor, lamp), whole, type="path", max_depth=4, **_FIXED_BLOCKS)
    direct = light[..., 0] * (albedos[0] / _FAINT)
    passes = {"mask": alone[..., -8] / albedos[0], "normals": alone[..., -6:-3], "depth": alone[..., -1]}
    passes |= {"direct": direct, "floor": light[..., 2], "bounce": light[..., 1] - direct - light[..., 2]}
    return passes | {"specular": _speculars(mesh, lamp, roughness, close)}


def _speculars(mesh: Mesh, lamp: dict, roughness: Sequence[float], sensor: Any) -> list[NDArray]:
    """A black object has only the specular lobe."""
    scene = _scene(_shape(mesh, {"type": "principled", "base_color": 0.0, "roughness": 0.5}), lamp)
    parameters, passes = mi.traverse(scene), []
    (name,) = (key for key, _ in parameters.items() if key.endswith("roughness.value"))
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
    """Through a file, which every Mitsuba reads: its ways to build a mesh in memory differ between versions."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "object.ply"
        whole = trimesh.Trimesh(mesh.points, mesh.triangles, vertex_normals=mesh.normals, process=False)
        whole.export(path, vertex_normal=True)
        both_sides = {"type": "twosided", "material": material}
        return _load({"type": "ply", "filename": str(path), "material": both_sides})


def _load(description: dict) -> Any:
    return mi.load_dict(description, parallel=False)  # on one thread, Mitsuba 3.10 waits for a worker for ever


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


def _crop(mesh: Mesh, side: int) -> dict[str, int]:
    """The pixels that the mesh, which is centred, can cover."""
    x, y = ((1 - mesh.points[:, :2].max(axis=0)) * side / 2 - 1).astype(int).tolist()
    return {"crop_offset_x": x, "crop_offset_y": y, "crop_width": side - 2 * x, "crop_height": side - 2 * y}


def _sensor(side: int, samples: int, **crop: int) -> Any:
    film = {"type": "hdrfilm", "width": side, "height": side, "rfilter": {"type": "box"}, **crop}
    place = mi.ScalarTransform4f().look_at([0, 0, 20], [0, 0, 0], [0, 1, 0])
    sampler = {"type": "multijitter", "sample_count": samples}
    return _load({"type": "orthographic", "to_world": place, "film": film, "sampler": sampler})


def _scene(*parts: Any) -> Any:
    return _load({"type": "scene"} | {f"part{number}": part for number, part in enumerate(parts)})


def _render(scene: Any, sensor: Any, **integrator: Any) -> NDArray:
    """What the sensor's crop leaves out is black."""
    x, y = sensor.film().crop_offset()
    seen = np.array(mi.render(scene, sensor=sensor, integrator=_load(integrator)))
    return np.pad(seen, ((y, y), (x, x), (0, 0)))
