"""The gloss label, the two renderers and the mesh reader."""

import struct

import numpy as np
import pytest
from harness.meshes import blob
from scipy.stats import skew
from sheen.imaging.masks import erode
from sheen.painterly.gloss import label_series, measure_gloss, measure_render
from sheen.painterly.media.exemplar import reference_sphere
from sheen.painterly.studio import stage
from sheen.painterly.studio.renderer import Shot, start_renderer
from sheen.painterly.studio.shading import light_sphere
from sheen.painterly.studio.tracer import meshes
from sheen.support.errors import SheenError

trimesh = pytest.importorskip("trimesh")

SPHERE = light_sphere(192, stage.light_at(stage.REFERENCE_LIGHT), stage.ROUGHNESS)
TETRAHEDRON = "v 0 0 0\nv 1 0 0\nv 0 2 0\nv 0 0 3.5\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"


@pytest.fixture(scope="module")
def renderer():
    pytest.importorskip("mitsuba")
    with start_renderer() as running:
        yield running


def levels(passes):
    return [measure_gloss(passes.luminance(value), passes.mask).level for value in stage.ROUGHNESS]


def test_skewness_is_scipys_and_ignores_the_backdrop():
    values, mask = np.random.default_rng(0).gamma(2, size=(40, 40)), np.pad(np.ones((20, 20)), 10)
    assert measure_gloss(values, mask).skewness == pytest.approx(skew(values[erode(mask > 0, 1)]))
    assert measure_gloss(np.ones((40, 40)), mask).word == "very matte"


def test_the_reference_sphere_gets_the_seven_labels():
    assert levels(SPHERE) == [7, 6, 5, 4, 3, 2, 1]


def test_clipped_highlights_move_a_label_by_one_at_most():
    found = [measure_render(SPHERE.picture(value), SPHERE.mask)[0].level for value in stage.ROUGHNESS]
    assert found == sorted(found, reverse=True)
    assert found == pytest.approx(levels(SPHERE), abs=1)


def test_labels_never_rise_with_roughness():
    series = [SPHERE.luminance(value) for value in (0.35, 0.0, 0.7)]
    assert [gloss.level for gloss in label_series(series, SPHERE.mask)] == [4, 4, 1]


@pytest.mark.parametrize("lamp", [-70, 90, 120])
def test_shade_does_not_pass_for_gloss(lamp):
    shaded = light_sphere(160, stage.light_at(lamp), stage.ROUGHNESS)
    assert levels(shaded)[-1] <= 2
    labels = label_series([shaded.luminance(value) for value in stage.ROUGHNESS], shaded.mask)
    assert [gloss.level for gloss in labels][-3:] == [3, 2, 1]


def test_an_inverted_or_empty_mask_is_an_error():
    for mask in (1 - SPHERE.mask, 0 * SPHERE.mask):
        with pytest.raises(SheenError):
            measure_render(SPHERE.picture(0), mask)


def test_mitsuba_and_the_formulas_light_a_sphere_alike(renderer, tmp_path):
    trimesh.creation.icosphere(4).export(tmp_path / "ball.ply")
    traced, worked_out = renderer.render(Shot(tmp_path / "ball.ply", 96), stage.PAINTED), reference_sphere(256)
    for value in stage.PAINTED:
        first, second = (p.luminance(value)[p.mask > 0.99] for p in (traced, worked_out))
        assert (first.mean(), first.max()) == pytest.approx((second.mean(), second.max()), rel=0.1)
        assert skew(first) == pytest.approx(skew(second), rel=0.1, abs=0.1)


def test_the_passes_of_a_long_mesh_are_whole_and_lie_on_each_other(renderer, tmp_path):
    trimesh.creation.box((4, 1, 1)).export(tmp_path / "bar.ply")
    passes = renderer.render(Shot(tmp_path / "bar.ply", 101, turn=0, light=0), [0.7])
    height = np.cos(np.radians(20)) + np.sin(np.radians(20))  # its front and its top, from 20° above
    assert passes.mask.sum() == pytest.approx((stage.OBJECT_SPAN * 101) ** 2 * height / 4, rel=0.01)
    assert passes.mask == pytest.approx(passes.mask[::-1, ::-1], abs=0.2)
    front = passes.direct[54, 50]
    assert front == pytest.approx(np.cos(np.radians(50)), rel=0.05)
    assert passes.specular[0.7][passes.mask > 0.99].min() > 0


def test_a_rounded_mesh_gets_at_least_four_labels(renderer, tmp_path):
    blob().export(tmp_path / "blob.glb")
    found = levels(renderer.render(Shot(tmp_path / "blob.glb", 64, light=-30)))
    assert found == sorted(found, reverse=True)
    assert len(set(found)) >= 4


@pytest.mark.parametrize(("name", "scale"), [("a.OBJ", 1e3), ("a.stl", 1e-6), ("a.ply", 1e6), ("a.glb", 0.01)])
def test_format_scale_place_and_winding_do_not_matter(tmp_path, name, scale):
    mesh = blob()
    mesh.export(tmp_path / "plain.obj", include_normals=True)
    mesh.faces[::3] = mesh.faces[::3, ::-1]
    mesh.apply_translation((5, 0, 0)).apply_scale(scale).export(tmp_path / name)
    plain, other = (meshes.read_mesh(tmp_path / file) for file in ("plain.obj", name))
    nearest = ((other.points[:, None] - plain.points) ** 2).sum(axis=-1).argmin(axis=1)
    assert len(other.points) == len(mesh.vertices)
    assert np.allclose(other.points, plain.points[nearest], atol=1e-4)
    assert abs((other.normals * plain.normals[nearest]).sum(axis=1).mean()) > 0.999


@pytest.mark.parametrize(
    "text",
    ["\ufeff" + TETRAHEDRON.replace("\n", " # é\r\n"), TETRAHEDRON.replace(" ", "\t"), TETRAHEDRON[:-8] + "f -3 -2 -1"],
)
def test_an_obj_as_people_save_it_keeps_its_faces_and_creases(tmp_path, text):
    (tmp_path / "a.obj").write_bytes(text.encode())
    mesh = meshes.read_mesh(tmp_path / "a.obj")
    assert (len(mesh.triangles), len(mesh.points)) == (4, 12)


def pyramid_ply(kind):
    points = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0), (0.5, 0.5, 1)]
    faces = [(0, 1, 4), (3, 2, 1, 0), (1, 2, 4), (2, 3, 4), (3, 0, 4)]
    header = f"ply\nformat {kind} 1.0\nelement vertex 5\n" + "".join(f"property float {axis}\n" for axis in "xyz")
    header += "element face 5\nproperty list uchar int vertex_indices\nproperty uchar red\nend_header\n"
    rows = [("3f", point) for point in points] + [(f"B{len(face)}iB", (len(face), *face, 9)) for face in faces]
    if kind == "ascii":
        return (header + "".join(" ".join(map(str, row)) + "\n" for _, row in rows)).encode()
    return header.encode() + b"".join(struct.pack("<>"["big" in kind] + codes, *row) for codes, row in rows)


@pytest.mark.parametrize("kind", ["ascii", "binary_little_endian", "binary_big_endian"])
def test_a_ply_may_mix_quads_and_triangles_but_not_be_cut_short(tmp_path, kind):
    (tmp_path / "a.ply").write_bytes(pyramid_ply(kind))
    assert len(meshes.read_mesh(tmp_path / "a.ply").triangles) == 6
    (tmp_path / "a.ply").write_bytes(pyramid_ply(kind)[:-20])
    with pytest.raises(ValueError, match="cut short"):
        meshes.read_mesh(tmp_path / "a.ply")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("empty.obj", ""),
        ("nan.obj", TETRAHEDRON.replace("3.5", "nan")),
        ("comma.obj", TETRAHEDRON.replace(".", ",")),
        ("missing.obj", TETRAHEDRON + "f 1 2 9\n"),
        ("line.obj", "v 0 0 0\nv 1 0 0\nv 2 0 0\nf 1 2 3\n"),
        *((f"words.{kind}", "not a mesh") for kind in ("ply", "stl", "glb", "fbx")),
    ],
)
def test_a_broken_mesh_is_named(renderer, tmp_path, name, text):
    (tmp_path / name).write_text(text)
    with pytest.raises(SheenError, match=f"Cannot use .*{name}"):
        renderer.check(tmp_path / name)


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_TRIANGLES"])
def test_a_mesh_past_a_limit_is_refused(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(meshes, limit, 3)
    (tmp_path / "a.obj").write_text(TETRAHEDRON)
    with pytest.raises(ValueError, match="Decimate"):
        meshes.read_mesh(tmp_path / "a.obj")
