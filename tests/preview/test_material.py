"""What is read from a photo. The drawn photos are of a design that the network never learned from."""

from functools import cache

import numpy as np
import pytest
from harness.sewing import artwork, box, disc
from scipy import ndimage
from sheen.embroidery.stitches.config import StitchConfig
from sheen.embroidery.stitches.planner import plan_stitches
from sheen.embroidery.style import FILLS, Holes, Style
from sheen.imaging.files import read_picture
from sheen.imaging.reference import prepare_reference
from sheen.imaging.samples import sample_design
from sheen.preview import material as module
from sheen.preview.drawing import DrawingConfig, Look, draw_pattern
from sheen.preview.material import learn_material, material_of
from sheen.preview.render import PreviewConfig, instant_preview
from sheen.support.errors import SheenError

TATAMI, BRICKS = Style(), Holes([[0.0]] * 6 + [[2.0]] * 6, 4)


@cache
def logo():
    """A house with a door and a window."""
    house = ("polygon", (20, 380, 20, 170, 200, 20, 380, 170, 380, 380), {"fill": "#2a7fb8"})
    return artwork(house, box(70, 230, 170, 379, fill="#d8452c"), disc(220, 170, 330, 280, fill="#f0c040"))


def photo(width_mm=60, style=TATAMI, **settings):
    plan = plan_stitches(logo(), StitchConfig(width_mm, **settings), style)
    return draw_pattern(plan, DrawingConfig(900, "#8a8f98"), Look(artwork=logo(), relief=1.4)).picture


@pytest.mark.parametrize("fill", FILLS)
def test_each_fill_is_told_from_the_others_with_its_size(fill):
    width = {"sequins": 110, "satin": 22}.get(fill, 60)  # from 25 mm, the door is split satin
    style = material_of(photo(width, fill=fill)).style
    assert style.fill == fill
    assert style.size_mm == pytest.approx(width, rel=0.3)


@pytest.mark.parametrize("outline", ["none", "running", "satin"])
def test_the_outline_is_read_with_its_contrast(outline):
    style = material_of(
        photo(outline=outline, outline_color="white" if outline == "satin" else "black", style=Style(outline_mm=2.5))
    ).style
    assert style.outline == outline
    assert style.contrast > 20 or outline != "satin"


def test_the_direction_is_read():
    one, several = (material_of(photo(direction=word, angle=30, max_satin_mm=2)).style for word in ("one", "regions"))
    assert (one.direction, several.direction) == ("one", "regions")
    assert one.angle == pytest.approx(30, abs=7)


def test_a_patterned_fill_has_the_photos_own_holes():
    holes = material_of(photo(70, style=Style("patterned", holes=BRICKS))).style.holes
    assert np.median(np.concatenate([np.diff(row) for row in holes.rows])) == pytest.approx(4, rel=0.25)
    in_line = [
        np.abs(np.subtract.outer(row, other)).min(axis=1) < 0.3
        for row, other in zip(holes.rows, holes.rows[1:], strict=False)
    ]
    assert np.concatenate(in_line).mean() > 0.6  # as bricks do, and tatami never


def test_threads_lie_along_the_rows_and_none_of_the_drawing_remains(threads):
    tile = threads.surface.texture.pixels
    assert np.diff(tile, axis=0).std() > 2 * np.diff(tile, axis=1).std()
    assert np.abs(ndimage.gaussian_filter(tile, 20, mode="wrap")).max() < 0.25


def test_no_colour_of_the_reference_leaks_in(threads):
    design = sample_design(256).mean(axis=2, keepdims=True).repeat(3, axis=2)
    assert np.ptp(instant_preview(threads, design, config=PreviewConfig(size=256))[0], axis=2).max() < 1e-4


@pytest.mark.parametrize(
    ("name", "fill", "outline"),  # model-labelled, and among the photos that the network learned from
    [
        ("avocado", "patterned", "satin"),
        ("patches_glasses_bee", "tatami", "satin"),
        ("hex_cross_stitch", "cross", "none"),
        ("binding_silk_flowers", "satin", None),
        ("binding_pearls_goldwork", "beads", None),
    ],
)
def test_real_photos_keep_their_kind_of_stitch(shared_data, name, fill, outline):
    style = material_of(*read_picture(shared_data / "embroidery" / f"{name}.jpg")).style
    assert (style.fill, style.outline) == (fill, outline or style.outline)


def test_the_fill_can_be_chosen(patch):
    fills = [learn_material(*patch, fill=fill).style.fill for fill in ("thread", "beads", "sequins")]
    assert fills == ["tatami", "beads", "sequins"]


def test_a_photo_is_read_once_for_many_designs(patch, monkeypatch):
    first = material_of(patch[0], seed=5)
    monkeypatch.setattr(module, "learn_material", lambda *_: "again")
    assert material_of(patch[0].copy(), seed=5) is first
    assert material_of(patch[0][:, ::-1], seed=6) == "again"


def test_flat_artwork_is_no_reference_even_with_a_mask():
    design = sample_design()
    for transparency in (None, np.float32(design.min(axis=2) > 0.99)):
        with pytest.raises(SheenError, match=r"no (stitches|embroidery).*mask"):
            learn_material(*prepare_reference(design, transparency))


def test_a_speck_of_a_photo_is_refused(patch):
    with pytest.raises(SheenError, match="too small"):
        learn_material(patch[0][300:306, 200:206], np.ones((6, 6), np.float32))
