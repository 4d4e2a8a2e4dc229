"""Each style, measured on the machine file that it becomes."""

from dataclasses import replace

import numpy as np
import pytest
from harness.sewing import BLACK, BLUE, RED, Sewn, artwork, box, disc, line
from sheen.embroidery.shapes import shapely
from sheen.embroidery.stitches.config import StitchConfig
from sheen.embroidery.stitches.planner import plan_stitches
from sheen.embroidery.style import FILLS, ORNAMENT_MM, Holes, Style
from sheen.support.errors import SheenError

PLAIN, TATAMI = StitchConfig(width_mm=54, underlay=False), Style()


@pytest.fixture(scope="module")
def square():
    return artwork(box(10, 10, 390, 390))


@pytest.fixture(scope="module")
def target():
    """A blue disc 24 mm wide on a red one."""
    return artwork(disc(0, 0, 400, 400), disc(111, 111, 289, 289, fill=BLUE))


def sew(found, style=TATAMI, **settings):
    return Sewn.of(plan_stitches(found, replace(PLAIN, **settings), style))


def steps(block):
    """Each stitch's start and vector."""
    return np.concatenate([run[:-1] for run in block]), np.concatenate([np.diff(run) for run in block])


def angle(vectors):
    return -np.degrees(np.angle((vectors**2).sum())) / 2 % 180


@pytest.mark.parametrize("outline", ["none", "running", "satin"])
@pytest.mark.parametrize("fill", FILLS)
def test_every_style_can_be_sewn(target, fill, outline):
    sewn = sew(target, Style(fill, outline, outline_around="regions"), underlay=True)
    assert sewn.size == pytest.approx((54, 54), abs=0.7)
    assert 0.3 <= sewn.lengths.min() <= sewn.lengths.max() <= 9
    assert sewn.untrimmed_jumps == 0
    assert sum(map(len, sewn.blocks)) <= 8


def test_tatami_takes_the_styles_length_and_angle_unless_told(square):
    style = Style(stitch_mm=3, angle=20)
    for settings, expected in (({}, (3, 20)), ({"stitch_mm": 5, "angle": 100}, (5, 100))):
        _, vectors = steps(sew(square, style, **settings).blocks[0])
        assert (np.median(np.abs(vectors)), angle(vectors)) == pytest.approx(expected, abs=0.6)


@pytest.mark.parametrize(("direction", "turn"), [("one", 0), ("regions", 90)])
def test_regions_share_an_angle_or_not(target, direction, turn):
    first, second = (angle(steps(block)[1]) for block in sew(target, Style(direction=direction)).blocks)
    assert abs(first - second) == pytest.approx(turn, abs=3)


def test_a_patterned_fill_puts_its_holes_where_the_pattern_says(square):
    bricks = Holes([[0.0]] * 10 + [[2.0]] * 10, 4, pitch=0.2)
    for spacing_mm in (0.4, 0.8):
        points = sew(square, Style("patterned", angle=0, holes=bricks), spacing_mm=spacing_mm).points + 27 + 27j
        points = points[(np.abs(points.real - 27) < 25) & (np.abs(points.imag % 2 - 1) < 0.7)]
        assert (np.abs((points.real - points.imag // 2 * 2 + 2) % 4 - 2) < 0.15).mean() > 0.98


def test_satin_has_long_stitches_that_bend_with_the_form():
    arch = artwork(("arc", (0, 0, 400, 400), {"start": 215, "end": 325, "fill": RED, "width": 90}))
    starts, vectors = steps(sew(arch, fill="satin").blocks[0])
    long = np.abs(vectors) > 5.5
    assert long.mean() > 0.5
    left, right = ((angle(vectors[long & (side * starts.real > 12)]) + 90) % 180 - 90 for side in (-1, 1))
    assert left > 10 > -10 > right


def test_crosses_fill_a_grid_with_one_colour_a_cell_and_every_top_arm_one_way(target):
    tops = []
    for block in sew(target, Style("cross")).blocks:
        starts, vectors = steps(block)
        assert np.abs(np.abs(vectors.real) - np.abs(vectors.imag)).max() < 0.15
        arms = np.abs(vectors) > 2.3
        cells = np.floor((starts + vectors / 2)[arms].view(float).reshape(-1, 2) / 1.8).astype(int).tolist()
        tops.append(dict(zip(map(tuple, cells), (vectors.real * vectors.imag > 0)[arms], strict=True)))
    assert not tops[0].keys() & tops[1].keys()
    assert [len(own) * 1.8**2 for own in tops] == pytest.approx([np.pi * (27**2 - 12**2), np.pi * 12**2], rel=0.1)
    assert all(all(own.values()) for own in tops)


def test_fine_strokes_among_crosses_are_back_stitch_even_where_they_meet():
    star = artwork(
        *(line(200 - x, 200 - y, 200 + x, 200 + y, width=10) for x, y in ((190, 0), (160, 100), (160, -100)))
    )
    assert not plan_stitches(star, PLAIN, Style("cross")).patches


def test_line_work_draws_each_border_once_and_a_stroke_along_its_middle():
    found = artwork(
        disc(0, 0, 400, 400), disc(111, 111, 289, 289, fill=BLUE), line(170, 200, 230, 200, width=9, fill=BLACK)
    )
    red, blue, black = (np.concatenate(block) for block in sew(found, Style("lines")).blocks)
    assert np.abs(np.abs(red) - 26.8).max() < 0.35
    assert np.abs(np.abs(blue) - 11.8).max() < 0.35
    assert np.abs(black.imag).max() < 0.3


@pytest.mark.parametrize(("around", "inner"), [("whole", False), ("regions", True)])
@pytest.mark.parametrize("outline", ["running", "satin"])
def test_an_outline_is_sewn_last_along_the_edge(target, outline, around, inner):
    def is_outlined(block, radius):
        last = np.abs(block[-1][-60:])
        if outline == "running":
            return np.abs(last - radius + 0.2).max() < 0.35
        return np.percentile(last, (20, 80)) == pytest.approx((radius - 2.5, radius), abs=0.3)

    red, blue = sew(target, Style(outline=outline, outline_mm=2.5, outline_around=around)).blocks
    assert (is_outlined(red, 27), is_outlined(blue, 12)) == (True, inner)
    assert not is_outlined(sew(target, Style(outline=outline), outline="none").blocks[0], 27)


def test_an_outline_has_the_designs_colour_unless_a_contrast_is_asked_for(target):
    def last_thread(contrast, colour):
        plan = plan_stitches(target, replace(PLAIN, outline_color=colour), Style(outline="satin", contrast=contrast))
        return len(plan.blocks), sum(plan.blocks[-1].thread.rgb)

    assert last_thread(-50, "design")[0] == 2
    (count, dark), (_, light) = last_thread(-50, "photo"), last_thread(50, "photo")
    assert (count, dark < 200, light > 550) == (3, True, True)
    assert last_thread(0, "white") == (3, 765)


@pytest.mark.parametrize("fill", ORNAMENT_MM)
def test_what_a_machine_cannot_sew_becomes_tatami_and_is_named(square, fill):
    plan, plain = (plan_stitches(square, PLAIN, Style(kind)) for kind in (fill, "tatami"))
    assert np.array_equal(Sewn.of(plan).points, Sewn.of(plain).points)
    assert (fill in plan.note, "tatami" in plan.note, plain.note) == (True, True, "")


def test_a_zone_is_sewn_in_its_own_style(square):
    side = len(square.labels)
    plan = plan_stitches(square, PLAIN, Style(), [(shapely.box(side / 2, -9, side + 9, side + 9), Style("cross"))])
    starts, vectors = steps(Sewn.of(plan).blocks[0])
    assert np.abs(vectors[starts.real > 2]).max() < 2.7 < 3.9 < np.median(np.abs(vectors[starts.real < -2]))


def test_shapes_that_are_alike_get_one_kind_of_stitch():
    bars = artwork(box(0, 0, 400, 62), box(0, 200, 400, 258))  # 8.4 and 7.8 mm
    assert [np.median(np.abs(np.diff(run))) < 4.5 for run in sew(bars).blocks[0]] == [True, True]


@pytest.mark.parametrize("settings", [{"fill": "chain"}, {"stitch_mm": 1}, {"outline": "x"}, {"direction": "up"}])
def test_bad_traits_are_refused(settings):
    with pytest.raises(SheenError, match=next(iter(settings))):
        StitchConfig(**settings)
