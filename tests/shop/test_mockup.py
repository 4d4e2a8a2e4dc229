"""The mock-up on drawn garments whose size, light and print are known."""

import numpy as np
import pytest
from sheen.imaging.files import read_picture
from sheen.imaging.masks import composite, erode
from sheen.imaging.samples import sample_garment
from sheen.shop.mockup import MockupConfig, mock_up
from sheen.support.errors import SheenError

Y, X = np.indices((360, 400), np.float32)
BAG = (abs(X - 199.5) < 190) & (abs(Y - 179.5) < 170)  # 380 pixels wide, so one for each mm
FOLD = 1 - 0.25 * np.exp(-(((X - 215) / 8) ** 2))
THREAD = np.array([0.7, 0.5, 0.3], np.float32)
PATCH, WHOLE = np.tile(THREAD, (120, 200, 1)), np.ones((120, 200), np.float32)
PRINTS = {
    "plain": np.full((360, 400, 1), 0.8),
    "dark": np.full((360, 400, 1), 0.25),
    "stripes": np.where(Y // 15 % 2, 0.2, 0.9)[..., None],
    "pale stripes": np.where(Y // 15 % 2, 0.8, 0.9)[..., None],
    "checks": np.where(((X // 16 + Y // 16) % 2)[..., None], (0.8, 0.3, 0.3), (0.9, 0.9, 0.9)),
}


def bag(cloth=PRINTS["plain"], light=1.0):
    return composite(np.ones(3, np.float32) * (cloth * np.atleast_3d(light)).astype(np.float32), BAG.astype(np.float32))


def on_bag(photo, patch=PATCH, foreground=WHOLE, area=None, **settings):
    return mock_up(patch, photo, foreground, area=area, config=MockupConfig("bag", **{"curve": 0} | settings))


def extent(mask):
    rows, columns = np.nonzero(mask > 0.5)
    return columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1


def test_size_place_and_colour_are_true_and_the_rest_is_untouched():
    photo = bag()
    result = on_bag(photo, right_mm=30, down_mm=-20)
    assert extent(result.mask) == pytest.approx((180, 184, 100, 60), abs=2)
    assert result.picture[214, 230] == pytest.approx(THREAD, abs=0.015)
    assert np.array_equal(photo, bag())
    assert np.abs(result.picture - photo)[:170].max() < 1e-3
    assert np.isfinite(result.close_up).all()


def test_the_width_is_the_artworks_and_not_its_canvass():
    canvas = np.ones((600, 600, 3), np.float32)
    canvas[20:140, 30:230], canvas[590, 590] = PATCH, 0
    assert extent(on_bag(bag(), canvas, None, rotation=90).mask)[2:] == pytest.approx((60, 100), abs=2)


def test_a_painted_area_gives_place_and_scale():
    area = ((abs(X - 99.5) < 30) & (abs(Y - 99.5) < 50)).astype(np.float32)
    assert extent(on_bag(bag(), area=area).mask) == pytest.approx((70, 82, 60, 36), abs=1)


def test_a_curve_shortens_as_a_cylinder_does():
    radius = 190 / 0.6
    assert extent(on_bag(bag(), width_mm=300, curve=2).mask)[2] == pytest.approx(
        2 * radius * np.sin(150 / radius), abs=3
    )


@pytest.mark.parametrize("name", PRINTS)
def test_a_fold_shows_through_and_a_print_does_not(name):
    flat, folded = (on_bag(bag(PRINTS[name], light)) for light in (1.0, FOLD))
    assert np.ptp(flat.picture[erode(flat.mask > 0.99, 4)], axis=0).max() < 0.02
    assert folded.picture[225:245, 215].mean() < 0.88 * folded.picture[225:245, 175].mean()
    assert np.abs(folded.mask - flat.mask).sum() > 30


def test_the_shadow_falls_away_from_the_light():
    result = on_bag(bag(), light_angle=-90, thickness_mm=3)
    left, top, width, _ = extent(result.mask)
    assert result.picture[top + 30, left + width + 1, 0] < result.picture[top + 30, left - 2, 0] - 0.1


def test_the_old_backdrop_leaves_no_fringe_on_dark_cloth():
    alpha = ((80 - np.hypot(*(np.indices((200, 200), np.float32) - 100))) / 4).clip(0, 1)
    result = on_bag(bag(np.full((1, 1, 1), 0.1)), composite(np.full((200, 200, 3), 0.1, np.float32), alpha), alpha)
    assert result.picture[result.mask > 0].max() < 0.2


def test_the_sample_shirt_is_measured_across_its_body():
    report = mock_up(PATCH, sample_garment(512), WHOLE).report
    assert report["pixels_per_mm"] == pytest.approx(512 * (1 - 2 * 0.232) / 520, rel=0.05)


@pytest.mark.parametrize("extra", ["head", "trousers", "room"])
def test_a_shirt_that_is_worn_or_in_a_room_needs_an_area(extra):
    photo = np.pad(sample_garment(256), ((110, 130), (0, 0), (0, 0)), "edge")
    if extra == "head":
        photo[20:150, 100:156] = 0.8, 0.6, 0.5
    elif extra == "trousers":
        photo[330:480, 64:192] = 0.5, 0.3, 0.1
    else:
        photo *= np.random.default_rng(0).uniform(0.5, 1, (62, 32, 1)).repeat(8, 0).repeat(8, 1)
    with pytest.raises(SheenError, match="give that as area"):
        mock_up(PATCH, photo, WHOLE)
    area = np.pad(np.ones((30, 50), np.float32), ((190, 276), (130, 76)))
    assert extent(mock_up(PATCH, photo, WHOLE, area=area).mask) == pytest.approx((130, 190, 50, 30), abs=2)


@pytest.mark.parametrize(("name", "placement"), [("tshirt_white_back", "shirt, centre"), ("cap_grey_rear", "cap")])
def test_a_real_garment_has_one_scale_on_transparency_and_on_white(shared_data, name, placement):
    photo, hidden = (
        np.ascontiguousarray(part[::3, ::3]) for part in read_picture(shared_data / f"garments/{name}.png")
    )
    config = MockupConfig(placement, 60)
    cut = mock_up(PATCH, photo, WHOLE, hidden, config=config)
    flat = mock_up(PATCH, composite(photo, 1 - hidden), WHOLE, config=config)
    assert extent(flat.mask) == pytest.approx(extent(cut.mask), abs=4)


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"right_mm": 900}, "outside the photo"),
        ({"right_mm": 220}, "lands on the garment"),
        ({"width_mm": float("nan")}, "width_mm is nan"),
        ({"foreground": 0 * WHOLE}, "no embroidery"),
        ({"foreground": WHOLE.T}, "belongs to this picture"),
        ({"area": np.zeros((64, 64), np.float32)}, "area is empty"),
    ],
)
def test_bad_input_names_its_cause(inputs, message):
    with pytest.raises(SheenError, match=message):
        on_bag(bag(), **inputs)
