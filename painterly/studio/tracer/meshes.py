"""Any mesh file as triangles of unit size with smooth normals. The file's own normals and materials are not used."""

import io
import re
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .ply import plain_ply

FORMATS = (".obj", ".ply", ".stl", ".glb")
MAX_BYTES, MAX_TRIANGLES = 200_000_000, 2_000_000

_CREASE = np.cos(np.radians(50))


class Mesh(NamedTuple):
    points: NDArray
    triangles: NDArray
    normals: NDArray


def read_mesh(path: str) -> Mesh:
    import trimesh

    corners = _corners(Path(path))
    if not np.isfinite(corners).all():
        raise ValueError("some of its coordinates are not finite numbers")
    low, high = corners.min(axis=(0, 1)), corners.max(axis=(0, 1))
    corners = (corners - (low + high) / 2) / ((high - low).max() or 1)
    mesh = trimesh.Trimesh(**trimesh.triangles.to_kwargs(corners), process=False)
    mesh.merge_vertices(digits_vertex=6)
    mesh.update_faces(mesh.unique_faces() & (mesh.area_faces > 1e-14))  # two-sided exports repeat each face
    if not len(mesh.faces):
        raise ValueError("none of its triangles has an area")
    return _smoothed(np.asarray(mesh.vertices), _wound_alike(np.asarray(mesh.faces)))


def _corners(path: Path) -> NDArray:
    """Triangles × 3 × 3, with every part of a scene in its place."""
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"it is larger than {MAX_BYTES // 10**6} MB. Decimate it first")
    content, kind = path.read_bytes(), path.suffix.lower()[1:]
    _check_count(_fewest_triangles(content, kind))
    scene = _parse(content, kind)
    placed = [(matrix, scene.geometry[name]) for matrix, name in map(scene.graph.get, scene.graph.nodes_geometry)]
    placed = [(matrix, part) for matrix, part in placed if len(getattr(part, "faces", ()))]
    if not placed:
        raise ValueError("it holds no faces")
    _check_count(sum(len(part.faces) for _, part in placed))
    if any(part.vertices.shape[1] != 3 or part.faces.max() >= len(part.vertices) for _, part in placed):
        raise ValueError("its faces use vertices that are missing or incomplete")
    return np.concatenate([(part.vertices @ matrix[:3, :3].T + matrix[:3, 3])[part.faces] for matrix, part in placed])


def _check_count(triangles: int) -> None:
    if triangles > MAX_TRIANGLES:
        raise ValueError(f"it has more than {MAX_TRIANGLES:,} triangles. Decimate it first")


def _fewest_triangles(content: bytes, kind: str) -> int:
    """Without parsing, which is slow for all but GLB."""
    if kind == "obj":
        faces = re.finditer(rb"^[ \t]*f[ \t]([^#\r\n]*)", content, re.MULTILINE)
        return sum(len(face[1].split()) - 2 for face in islice(faces, MAX_TRIANGLES + 1))
    if kind == "stl":
        declared = int.from_bytes(content[80:84], "little")
        return declared if len(content) == 84 + 50 * declared else content.count(b"endfacet")
    faces_line = kind == "ply" and re.search(rb"^element face (\d{1,18})", content[:65536], re.MULTILINE)
    return int(faces_line[1]) if faces_line else 0


def _parse(content: bytes, kind: str) -> Any:
    """From memory, so that a file cannot name others to be opened."""
    import trimesh

    if kind == "obj":
        content = _plain_obj(content.decode("utf-8-sig", "replace"))
    elif kind == "ply":
        content = plain_ply(content)
    elif kind == "glb" and (packing := re.search(rb'"extensionsRequired"[^\]]*(draco|meshopt)', content)):
        raise ValueError(f"it is compressed with {packing[1].decode()}. Export it without compression")
    try:
        return trimesh.load_scene(io.BytesIO(content), kind, process=False, skip_materials=True)
    except Exception as error:  # each of trimesh's readers fails in its own way
        raise ValueError(f"it is damaged or not {kind.upper()} ({type(error).__name__}: {error})") from error


def _plain_obj(text: str) -> bytes:
    """Positions and faces alone. trimesh skips indented or tabbed lines, and counts relative indices from the end."""
    lines, count = [], 0
    for line in re.sub(r"\\\r?\n", " ", text).splitlines():
        keyword, *values = line.partition("#")[0].split() or [""]
        if keyword == "v":
            count += 1
            lines.append("v {} {} {}".format(*_numbers(values[:3], float, line)))
        elif keyword == "f":
            indices = _numbers([value.partition("/")[0] for value in values], int, line)
            if 0 in indices or min(indices) < -count:
                raise ValueError(f"the face {line[:60]!r} uses a vertex that is missing")
            lines.append("f " + " ".join(str(index if index > 0 else count + 1 + index) for index in indices))
    return "\n".join([*lines, ""]).encode()


def _numbers(words: list[str], kind: type, line: str) -> list[Any]:
    try:
        return [kind(words[index]) for index in range(max(3, len(words)))]
    except (ValueError, IndexError):
        raise ValueError(f"the line {line[:60]!r} needs three numbers, written like 1 or 0.5") from None


def _areas(points: NDArray, triangles: NDArray) -> NDArray:
    first, second, third = points[triangles.T]
    return np.cross(second - first, third - first)


def _following(corners: NDArray) -> NDArray:
    return corners - corners % 3 + (corners + 1) % 3


def _shared_edges(triangles: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """Pairs of corners that start the same edge, and whether they run along it in the same direction."""
    starts, ends = triangles.ravel(), np.roll(triangles, -1, axis=1).ravel()
    keys = np.minimum(starts, ends) * (starts.max() + 1) + np.maximum(starts, ends)
    order = keys.argsort(kind="stable")
    shared = np.flatnonzero(np.diff(keys[order]) == 0)
    one, other = order[shared], order[shared + 1]
    return one, other, starts[one] == starts[other]


def _groups(count: int, first: NDArray, second: NDArray) -> NDArray:
    from trimesh.graph import connected_component_labels

    return connected_component_labels(np.column_stack([first.ravel(), second.ravel()]), count)


def _wound_alike(triangles: NDArray) -> NDArray:
    """Each face has two sides; joining the sides that continue each other leaves two sheets, of which one is kept.

    trimesh's `fix_winding` takes 16 s for 80,000 faces, several times the whole painting; this takes 0.2.
    """
    one, other, opposed = _shared_edges(triangles)
    front, joined = one // 3 * 2, other // 3 * 2 + opposed
    sheets = _groups(2 * len(triangles), np.array([front, front ^ 1]), np.array([joined, joined ^ 1]))
    return np.where((sheets[::2] > sheets[1::2])[:, None], triangles[:, ::-1], triangles)


def _smoothed(points: NDArray, triangles: NDArray) -> Mesh:
    """Corners share a normal unless a crease parts them."""
    areas = _areas(points, triangles)
    facing = areas / np.linalg.norm(areas, axis=1, keepdims=True)
    one, other, opposed = _shared_edges(triangles)
    smooth = ~opposed & ((facing[one // 3] * facing[other // 3]).sum(axis=1) > _CREASE)
    one, other = one[smooth], other[smooth]
    fans = _groups(triangles.size, np.array([one, _following(one)]), np.array([_following(other), other]))
    normals = np.column_stack([np.bincount(fans, np.repeat(axis, 3)) for axis in areas.T])
    vertices = np.empty(len(normals), int)
    vertices[fans] = triangles.ravel()
    return Mesh(points[vertices], fans.reshape(-1, 3), normals / np.linalg.norm(normals, axis=1, keepdims=True))
