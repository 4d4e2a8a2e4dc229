"""What a digitiser looks for in the stitches, and the edits that a job needs."""

from dataclasses import replace

import numpy as np
import pytest
from harness.sewing import BLACK, BLUE, RED, WHITE, YELLOW, Sewn, artwork, box, design, disc, ring
from sheen.embroidery.artwork.reader import PaletteConfig, read_artwork
from sheen.embroidery.stitches.config import StitchConfig
from sheen.embroidery.stitches.planner import plan_stitches
from sheen.support.errors import SheenError

PLAIN = StitchConfig(width_mm=50, underlay=False)


def polygon(*points):
    return "polygon", points, {"fill": RED}


def stitches(found, config=PLAIN, block=0):
    """Each stitch's middle and its vector, in mm from the artwork's top left corner."""
    plan = plan_stitches(found, config)
    runs = [run - plan.origin for run in plan.blocks[block].runs]
    return np.concatenate([(run[1:] + run[:-1]) / 2 for run in runs]), np.concatenate([np.diff(run) for run in runs])


def upright(vectors):
    return np.abs(np.sin(np.angle(vectors)))


@pytest.mark.parametrize(("fabric", "pull"), [("twill", 0.2), ("knit", 0.32), ("fleece", 0.4)])
@pytest.mark.parametrize("width", [1.5, 5])
def test_satin_of_any_width_gets_the_fabrics_pull_on_each_side(fabric, pull, width):
    found = artwork(
        box(0, 0, 400, 10, fill=BLUE), box(0, 390, 400, 400, fill=BLUE), box(40, 200, 360, 199.7 + 8 * width)
    )
    _, vectors = stitches(found, replace(PLAIN, fabric=fabric), [thread.hex for thread in found.threads].index(RED))
    assert np.median(np.abs(vectors.imag)) == pytest.approx(width + 2 * pull, abs=0.11)


@pytest.mark.parametrize("settings", [{}, {"fill": "satin"}, {"stitch_mm": 7}, {"border_mm": 5, "fabric": "fleece"}])
def test_no_stitch_is_over_7_mm(settings):
    found = artwork(ring(0, 0, 200, 200, width=30), disc(250, 0, 281, 31), box(220, 80, 400, 200))
    assert Sewn.of(plan_stitches(found, StitchConfig(**settings))).lengths.max() <= 7


def test_a_slanted_cut_ends_on_one_full_stitch_along_it():
    middles, vectors = stitches(artwork(polygon(0, 0, 50, 0, 400, 400, 350, 400)))
    for cut in (middles.imag < 0.25, middles.imag > 49.6):
        assert np.abs(vectors[cut].real).max() > 5.8
    assert (np.abs(vectors) < 2).mean() < 0.04


def test_a_corner_is_mitred_and_no_hole_takes_a_fan_of_stitches():
    middles, vectors = stitches(artwork(polygon(0, 0, 40, 0, 40, 360, 400, 360, 400, 400, 0, 400)))
    corner = (middles.real < 5) & (middles.imag > 45) & (np.abs(vectors) > 2.6)
    assert corner.sum() > 15
    assert (np.abs(upright(vectors[corner]) - 0.7) < 0.2).mean() < 0.15
    holes = middles + vectors / 2
    assert (np.abs(holes[:, None] - holes) < 0.3).sum(axis=1).max() <= 8


def test_a_stroke_passes_a_joint_without_turning():
    middles, vectors = stitches(artwork(box(0, 0, 400, 32), box(176, 0, 224, 300)))
    assert upright(vectors[(middles.imag < 2.6) & (np.abs(vectors) > 3.5)]).min() > 0.97


def test_equal_bars_of_several_colours_get_one_kind_of_stitch_at_the_limit():
    bars = [box(0, 110 * n, 400, 110 * n + width, fill=fill) for n, (width, fill) in enumerate(((63, RED), (66, BLUE)))]
    assert set(plan_stitches(artwork(*bars), PLAIN).kinds) == {"fill"}
    assert plan_stitches(artwork(bars[0]), PLAIN).kinds == ("satin",)


def test_close_letters_are_joined_and_distant_ones_trimmed():
    def trims(pitch):
        letters = (ring(pitch * n, 0, pitch * n + 60, 80, width=12) for n in range(5))
        return plan_stitches(artwork(*letters), StitchConfig((4 * pitch + 60) / 8)).trims

    assert (trims(66), trims(80)) == (0, 4)


def test_a_border_also_goes_over_a_satin_rim():
    crest = artwork(disc(0, 0, 400, 400, fill=BLUE), ring(0, 0, 400, 400, width=10, fill=YELLOW))
    inner = [np.abs(stitches(crest, replace(PLAIN, border_mm=mm), 1)[1]).max() for mm in (0, 3)]
    assert inner[0] < 2.7 < 3.2 < inner[1] < 3.7


TRIO = box(0, 0, 400, 120), box(0, 160, 400, 200, fill=BLUE), box(0, 240, 400, 270, fill=BLACK)


def edited(edits):
    return read_artwork(*design(*TRIO), config=PaletteConfig(edits=edits))


def test_a_colour_takes_its_own_thread_and_place():
    found = edited("red: thread=203, order=3\n#000: Order=1 thread = dark gray")
    assert [thread.code for thread in found.threads] == ["252", edited("").threads[1].code, "203"]
    assert "203" in [match["code"] for match in found.describe()["colors"]]


def test_a_colour_takes_its_own_stitch_and_angle():
    assert plan_stitches(edited(""), PLAIN).kinds == ("fill", "satin", "satin")
    found = edited("red stitch=satin; navy stitch=fill angle=0; black stitch=run")
    assert plan_stitches(found, PLAIN).kinds == ("satin", "fill", "run")
    assert np.median(upright(stitches(found)[1])) > 0.95
    assert np.median(upright(stitches(found, block=1)[1])) < 0.05
    assert len(stitches(found, block=2)[1]) < 0.7 * len(stitches(edited(""), block=2)[1])


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ("red", "Cannot read the edit"),
        ("red: speed=2", "Cannot read the edit"),
        ("red: angle=steep", "Cannot read the edit"),
        ("red: angle=nan", "0 to 180"),
        ("red: stitch=chain", "no stitch 'chain'"),
        ("red: thread=9999", "no thread '9999'"),
        ("lime: order=1", "give one of #ff0000"),
        ("reed: order=1", "not a colour"),
    ],
)
def test_a_bad_edit_is_named(edits, message):
    with pytest.raises(SheenError, match=message):
        edited(edits)


def test_stretchy_cloth_gets_more_underlay():
    found = artwork(disc(0, 0, 400, 400))
    bare, twill, knit, fleece = (
        plan_stitches(found, StitchConfig(50, fabric=fabric, underlay=bool(index))).stitches
        for index, fabric in enumerate(("twill", "twill", "knit", "fleece"))
    )
    assert twill - bare < 0.75 * (knit - bare) < 0.7 * (fleece - bare)


def test_a_cap_is_sewn_from_the_centre_out_and_from_the_bottom_up():
    word = artwork(*(box(60 * n, 0, 60 * n + 20, 100) for n in range(7)))
    runs = plan_stitches(word, replace(PLAIN, fabric="cap")).blocks[0].runs
    assert [round(abs(run.real.mean()) / 7.9) for run in runs] == [0, 1, 1, 2, 2, 3, 3]
    for angle in (20, 160):
        (run,) = plan_stitches(artwork(disc(0, 0, 400, 400)), replace(PLAIN, fabric="cap", angle=angle)).blocks[0].runs
        assert run[len(run) // 4].imag > 0 > run[-1].imag


def test_a_patch_border_goes_round_everything_last_and_counts_for_the_hoop():
    loose, config = artwork(disc(0, 0, 150, 150), disc(250, 0, 400, 150)), replace(PLAIN, patch_mm=3)
    plan = plan_stitches(loose, replace(config, patch_color="black"))
    (border,) = plan.blocks[-1].runs
    assert plan.blocks[-1].thread.hex == BLACK
    assert plan.size == pytest.approx((61.4, 30.2), abs=0.4)
    assert np.median(np.abs(np.diff(border))) == pytest.approx(3.4, abs=0.15)
    assert np.abs(plan.blocks[0].runs[0][:, None] - border).min() > 1.8
    with pytest.raises(SheenError, match=r"A width of 48\.\d mm fits"):
        plan_stitches(loose, replace(config, hoop="60x60"))
    badge = plan_stitches(artwork(disc(0, 0, 400, 400, fill=WHITE), ring(0, 0, 400, 400, width=6, fill=BLUE)), config)
    assert (badge.blocks[-1].thread.hex, badge.size[0]) == (BLUE, pytest.approx(55.2, abs=0.3))
