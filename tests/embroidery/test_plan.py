"""Stitch plans, measured on the files that they become."""

import random
from dataclasses import replace

import numpy as np
import pytest
from harness.sewing import BLACK, BLUE, RED, WHITE, YELLOW, Sewn, artwork, box, disc, line, ring
from scipy.ndimage import binary_opening, distance_transform_edt
from sheen.embroidery.artwork.reader import read_artwork
from sheen.embroidery.stitches.config import StitchConfig
from sheen.embroidery.stitches.planner import plan_stitches
from sheen.imaging.files import read_picture
from sheen.shop.check import check_sewability
from sheen.support.errors import SheenError

PLAIN = StitchConfig(width_mm=50, underlay=False)


def sew(found, config=PLAIN):
    return Sewn.of(plan_stitches(found, config))


def assert_machine_can_sew(sewn, found, width):
    assert abs(sewn.centre) <= 0.15
    assert sewn.size == pytest.approx((width, width * found.aspect), abs=1)
    assert sewn.size[0] <= width + 1e-6
    assert 0.3 <= sewn.lengths.min() <= sewn.lengths.max() <= 7
    assert sewn.untrimmed_jumps == 0


def main_angle(run):
    steps = np.diff(run)
    return np.degrees(np.angle((steps**2).sum())) / 2 % 180


def test_every_shared_design_without_fine_detail_is_sewn_true(shared_data):
    designs = [read_artwork(*read_picture(path)) for path in sorted((shared_data / "designs").glob("*.png"))]
    clear = [check.artwork for check in map(check_sewability, designs) if not check.notes()]
    assert len(clear) >= 3
    for found in clear:
        sewn = sew(found, StitchConfig())
        assert_machine_can_sew(sewn, found, 100)
        overlaps, density = sewn.overlaps(found.labels, 100)
        assert min(overlaps) >= 0.9
        assert 80 <= density <= 320


@pytest.mark.parametrize("border_mm", [2, 3.5])
def test_a_border_is_satin_across_the_edge_at_its_width(border_mm):
    def spokes(config):
        """The lengths of the stitches that end on the disc's edge and point at its centre."""
        runs = sew(artwork(disc(50, 50, 350, 350)), config).blocks[0]
        starts, ends = (np.concatenate([run[part] for run in runs]) for part in (np.s_[:-1], np.s_[1:]))
        lengths = np.abs(ends - starts)
        return lengths[(np.abs(starts) > 24.5) & (np.abs(starts) - np.abs(ends) > 0.97 * lengths)]

    bordered = spokes(replace(PLAIN, border_mm=border_mm))
    assert len(bordered) > 300 > 5 * len(spokes(PLAIN))
    assert np.median(bordered) == pytest.approx(border_mm + 2 * PLAIN.pull_mm, abs=0.15)


def random_job(seed):
    """Not by hypothesis, whose examples depend on which modules are imported."""
    source = random.Random(seed)

    def shape():
        x, y, fill = source.randint(10, 130), source.randint(10, 130), source.choice([RED, BLUE, WHITE, YELLOW])
        frame = x, y, x + source.randint(20, 100), y + source.randint(20, 100)
        stroke = line(*frame, source.randint(10, 130), 200, width=source.randint(3, 24), fill=fill)
        hoop = ring(*frame, width=source.randint(3, 9), fill=fill)
        return source.choice([box(*frame, fill=fill), disc(*frame, fill=fill), hoop, stroke])

    choices = {"border_mm": [0, 2], "max_satin_mm": [8, 3, 10], "angle": range(181), "underlay": [True, False]}
    settings = {name: source.choice(values) for name, values in choices.items()}
    return [shape() for _ in range(source.randint(2, 6))], StitchConfig(source.randint(25, 70), **settings)


BORDERED_TIP = (
    [line(84, 77, 130, 162, 56, 200, width=16, fill=WHITE), disc(79, 112, 155, 175), box(18, 127, 58, 184, fill=WHITE)],
    StitchConfig(65, border_mm=2, max_satin_mm=3, angle=79, underlay=False),
)


@pytest.mark.parametrize(("drawn", "config"), [*map(random_job, range(12)), BORDERED_TIP])
def test_any_design_is_covered_and_no_thread_shows_where_it_does_not_belong(drawn, config):
    found = artwork(*drawn, size=(240, 240))
    pattern = plan_stitches(found, config)
    sewn, labels = Sewn.of(pattern), found.labels[::3, ::3]
    assert_machine_can_sew(sewn, found, config.width_mm)
    numbers = np.array([*(found.threads.index(block.thread) for block in pattern.blocks), -1])
    top, pixel = numbers[sewn.visible(labels.shape, config.width_mm)], config.width_mm / labels.shape[1]
    for index in np.unique(labels):
        deep = distance_transform_edt(np.pad(labels == index, 1))[1:-1, 1:-1] * pixel > 1.0
        # Two threads side by side may leave a hair's breadth between them; anything wider is a gap.
        wrong = deep & (top != index)
        assert (wrong if index < 0 else binary_opening(wrong, np.ones((2, 2)))).sum() * pixel**2 < 1


def test_a_ring_is_one_satin_column_with_stitches_across_it():
    (run,) = sew(artwork(ring(0, 0, 400, 400, width=32))).blocks[0]
    steps = np.diff(run)
    across = steps[np.abs(steps) > 3.5]
    assert len(across) == pytest.approx(np.pi * 50 / 0.2, rel=0.05)
    assert np.abs(np.sin(np.angle(across / run[1:][np.abs(steps) > 3.5]))).mean() < 0.1


def test_crossing_strokes_need_no_trim_and_each_has_its_own_direction():
    (run,) = sew(artwork(line(0, 200, 400, 200, width=24), line(200, 0, 200, 400, width=24))).blocks[0]
    steps, ends = np.diff(run), run[1:]
    for arm, direction in ((abs(ends.real) > 5, 1j), (abs(ends.imag) > 5, 1)):
        assert (np.abs((steps[arm] / direction).real) > 2.8).mean() > 0.85


def test_a_hairline_is_running_stitch_there_and_back():
    (run,) = sew(artwork(line(0, 0, 400, 300, width=3))).blocks[0]
    assert np.abs(np.diff(run)).sum() == pytest.approx(2 * 62.5, rel=0.06)
    assert np.abs((run / (0.8 + 0.6j)).imag).max() < 0.35


@pytest.mark.parametrize(("pens", "kind"), [((2.6, 3.4, 2.6, 3.4, 3.4), "satin"), ((2.6, 2.0, 2.6, 2.0, 2.0), "run")])
def test_the_strokes_of_one_line_get_one_kind_of_stitch(pens, kind):
    strokes = [ring(80 * n, 0, 80 * n + 70, 70, width=pen) for n, pen in enumerate(pens)]
    (block,) = sew(artwork(*strokes), StitchConfig(width_mm=90)).blocks
    per_ring = np.array([len(run) for run in block]) / (np.pi * 16)
    assert ["satin" if count > 4 else "run" for count in per_ring] == [kind] * 5


def test_a_fill_goes_round_its_holes_without_a_trim():
    holes = [disc(x, y, x + 90, y + 90, fill=(0, 0, 0, 0)) for x in (70, 240) for y in (70, 240)]
    found = artwork(box(0, 0, 400, 400), *holes)
    sewn = sew(found, StitchConfig(width_mm=90))
    assert len(sewn.blocks[0]) == 1
    assert sewn.overlaps(found.labels, 90)[0][0] > 0.98
    assert np.median(sewn.lengths) == pytest.approx(4, abs=0.1)


def test_neighbouring_fills_overlap_and_differ_in_direction_and_detail_comes_last():
    found = artwork(
        box(0, 0, 220, 300), box(220, 0, 400, 300, fill=BLUE), line(50, 150, 350, 150, width=16, fill=BLACK)
    )
    red, blue, _ = (np.concatenate(block) for block in sew(found).blocks)
    assert [thread.hex for thread in found.threads] == [RED, BLUE, BLACK]
    assert (main_angle(red), main_angle(blue)) == pytest.approx((135, 45), abs=5)
    assert red.real.max() - blue.real.min() > 0.5


def test_travel_runs_beneath_a_later_colour_but_never_over_an_earlier_one():
    ends = box(0, 0, 150, 200), box(250, 0, 400, 200)
    assert len(sew(artwork(*ends, box(150, 50, 250, 150, fill=BLUE))).blocks[0]) == 1
    dots = disc(50, 50, 120, 120, fill=BLUE), disc(250, 50, 320, 120, fill=BLUE)
    assert len(sew(artwork(box(0, 0, 400, 200), *dots)).blocks[1]) == 2


def test_underlay_lies_inside_and_pull_compensation_outside_and_each_run_is_locked():
    found = artwork(box(0, 0, 400, 20, fill=BLUE), box(0, 380, 400, 400, fill=BLUE), disc(100, 100, 300, 300))
    plain, full = (sew(found, StitchConfig(50, underlay=on, pull_mm=0.4 * on)).blocks[0][0] for on in (False, True))
    assert (np.abs(plain).max(), np.abs(full).max()) == pytest.approx((12.5, 12.9), abs=0.15)
    assert np.abs(full[: len(full) - len(plain)]).max() < 12.1
    assert len(full) > 1.05 * len(plain)
    for end in (full[:4], full[-4:]):
        assert end[0] == end[2] != end[1] == end[3]


@pytest.mark.parametrize("settings", [{"width_mm": 0}, {"width_mm": float("nan")}, {"spacing_mm": 0}, {"hoop": "big"}])
def test_bad_settings_are_refused(settings):
    with pytest.raises(SheenError, match=next(iter(settings))):
        StitchConfig(**settings)
