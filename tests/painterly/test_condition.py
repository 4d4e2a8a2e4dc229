"""Conditions, light outlines, cut-outs and the grid, on shapes whose geometry is known."""

import cv2
import numpy as np
import pytest
from scipy import ndimage
from sheen.imaging.samples import sample_design, sample_sketch
from sheen.painterly.condition import CLIP_ART, RENDER, SKETCH, WHITE_LINES, ConditionConfig, make_condition
from sheen.painterly.cutout import cut_out
from sheen.painterly.edges import find_edges
from sheen.painterly.grid import GridConfig, grid_cells, grid_labels
from sheen.painterly.light import LightConfig, draw_light
from sheen.support.errors import SheenError

SIDE, RADIUS = 256, 80
ROWS, COLUMNS = np.indices((SIDE, SIDE))
X, Y = (COLUMNS - 128) / RADIUS, (128 - ROWS) / RADIUS
R = np.hypot(X, Y)
Z = np.sqrt(np.maximum(1 - R**2, 0))
DISC = (R < 1).astype(np.float32)
SMALL = ConditionConfig(size=SIDE)


def rgb(tone):
    return np.dstack([tone] * 3).astype(np.float32)


def grain(levels):
    return np.random.default_rng(0).normal(0, levels / 255, (SIDE, SIDE, 3)).astype(np.float32)


def overlap(first, second):
    return ((first > 0.5) & (second > 0.5)).sum() / ((first > 0.5) | (second > 0.5)).sum()


RING = rgb(np.abs(R - 1) > 0.015)
BALL = rgb(np.where(R < 1, 0.3 + 0.3 * X + 0.2 * Y + 0.1 * Z, 1).clip(0, 1))


@pytest.fixture(scope="module")
def sketch():
    return sample_sketch(SIDE)


@pytest.mark.parametrize("negative", [False, True])
def test_a_clean_sketch_of_either_polarity_comes_out_black_on_white(sketch, negative):
    condition = make_condition(1 - RING if negative else RING, None, SMALL)
    assert condition.kind == SKETCH
    np.testing.assert_allclose(condition.picture, RING, atol=0.01)
    flipped = make_condition(sketch, None, ConditionConfig(size=SIDE, lines=WHITE_LINES)).picture
    assert overlap(flipped, 1 - sketch) > 0.7


def test_faint_pencil_on_unevenly_lit_paper_is_cleaned():
    photo = (0.75 + 0.25 * RING) * rgb(0.9 - 0.4 * ROWS * COLUMNS / SIDE**2) * np.float32([1, 0.95, 0.85]) + grain(2)
    condition = make_condition(photo, None, SMALL)
    assert overlap(1 - condition.picture, 1 - RING) > 0.95
    assert condition.picture[RING == 1].mean() > 0.99


def test_clip_art_goes_in_as_it_is():
    design = sample_design(SIDE)
    condition = make_condition(design, None, SMALL)
    assert condition.kind == CLIP_ART
    assert np.array_equal(condition.picture, design)


def test_a_wide_render_is_traced_and_padded_with_no_line_along_its_frame():
    condition = make_condition(BALL[32:-32] * 0.8, None, SMALL)
    assert condition.kind == RENDER
    assert np.abs(R[condition.picture[..., 0] == 0] - 1).max() < 2 / RADIUS
    assert overlap(condition.silhouette, DISC) > 0.95


@pytest.mark.parametrize(("step", "noise"), [((4, 4, 4), 0), ((8, 8, 8), 2), ((12, -6, 0), 1)])
def test_edges_hold_where_canny_at_its_usual_thresholds_finds_none(step, noise):
    picture = rgb(0.4 + 0.2 * COLUMNS / SIDE) + rgb(DISC) * np.float32(step) / 255 + grain(noise)
    pixels = (picture * 255).round().astype(np.uint8)
    assert not cv2.Canny(pixels, 100, 200).any()
    edges = find_edges(pixels / np.float32(255))
    assert (ndimage.distance_transform_edt(~edges)[np.abs(R - 1) < 0.5 / RADIUS] <= 2).mean() > 0.95
    assert (np.abs(R[edges] - 1) < 2 / RADIUS).mean() > 0.95


@pytest.mark.parametrize("tone", [0.0, 1.0])
def test_a_solid_shape_on_transparency_survives(tone):
    condition = make_condition(rgb(np.full((SIDE, SIDE), tone)), 1 - DISC, SMALL)
    assert np.array_equal(condition.silhouette, DISC)
    assert overlap(ndimage.binary_fill_holes(condition.picture[..., 0] < 0.5), DISC) > 0.95


def test_an_outline_with_gaps_still_gives_its_silhouette():
    broken = np.where(rgb(np.abs(Y) < 0.12) > 0, 1, RING)
    assert overlap(make_condition(broken, None, SMALL).silhouette, DISC) > 0.93


@pytest.mark.parametrize("kind", ["auto", SKETCH, CLIP_ART, RENDER])
def test_a_blank_picture_is_refused(kind):
    with pytest.raises(SheenError, match="No lines"):
        make_condition(rgb(np.zeros((40, 90))), None, ConditionConfig(kind, 64))


def added(config, condition=RING):
    return (draw_light(condition, DISC, config) != condition).any(axis=-1)


@pytest.mark.parametrize(
    ("direction", "x", "y"), [("top right", 0.5**0.5, 0.5**0.5), ("left", -1, 0), ("bottom", 0, -1)]
)
def test_outlines_lie_where_they_do_on_a_sphere(direction, x, y):
    # A light 30° above the picture's plane is 60° from the eye, so it is mirrored 30° from the middle.
    towards = X * x + Y * y
    highlight = added(LightConfig(direction, 30, 10, shade=False, cast_shadow=False))
    assert np.degrees(np.arccos((towards * 0.5 + Z * 0.75**0.5)[highlight])) == pytest.approx(10, abs=2.5)
    assert ndimage.binary_fill_holes(highlight).sum() > 3 * highlight.sum() > 0
    shade = added(LightConfig(direction, 30, 0, cast_shadow=False))
    assert shade.sum() > RADIUS
    assert np.median((towards * 0.75**0.5 + Z * 0.5)[shade]) == pytest.approx(0.2, abs=0.04)


def test_the_cast_shadow_falls_away_from_the_light_and_shows_on_black():
    def shadow(direction, condition=RING):
        return added(LightConfig(direction, highlight=0, shade=False), condition)

    assert X[shadow("top right")].mean() < -0.5 < 0.5 < X[shadow("top left")].mean()
    assert Y[shadow("top right")].mean() < -0.5
    assert R[shadow("top right")].min() > 1
    assert np.array_equal(shadow("top right", 1 - RING), shadow("top right"))
    assert not shadow("bottom").any()
    assert not added(LightConfig("none")).any()


def test_an_open_line_cannot_be_lit():
    condition = make_condition(rgb(np.abs(X - Y) > 0.02), None, SMALL)
    with pytest.raises(SheenError, match="enclose no shape"):
        draw_light(condition.picture, condition.silhouette)


def test_the_cut_out_keeps_a_white_highlight_and_stray_paint_and_drops_the_shadow():
    painting, body = rgb(np.where(np.hypot(X + 0.7, 3 * (Y + 0.9)) < 0.8, 0.5, 0.98)), np.hypot(X - 0.025, Y) < 1
    painting[body] = 0.8, 0.1, 0.1
    painting[np.hypot(X - 0.4, Y - 0.4) < 0.2] = 1
    assert overlap(cut_out(painting, DISC), body) > 0.99 > overlap(DISC, body)


def test_the_grid_takes_names_as_people_type_them():
    cells = grid_cells(GridConfig("7 1; Semi Glossy,", "Watercolour, charcoal", "red"))
    assert [cell.gloss for cell in cells[::2]] == ["very glossy", "very matte", "semi-glossy"]
    assert [(cell.color, cell.medium) for cell in cells[:2]] == [("red", "watercolor"), ("gray", "charcoal")]
    assert len(grid_cells(GridConfig("all"))) == 35
    for glosses in ("shiny", "8", " "):
        with pytest.raises(SheenError, match="List any of very matte"):
            grid_cells(GridConfig(glosses))


def test_the_labels_have_a_gloss_to_a_row():
    labels, columns = grid_labels(grid_cells(GridConfig("1,7", "watercolor, charcoal, ink pen", "red")))
    assert columns == 3
    assert labels[:3] == ["very matte red watercolor", "very matte gray charcoal", "very matte red ink pen"]
    assert labels[3] == "very glossy red watercolor"
