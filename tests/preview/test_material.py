import numpy as np
import pytest
from scipy import ndimage
from sheen.imaging.files import read_picture
from sheen.imaging.reference import prepare_reference
from sheen.imaging.samples import sample_design
from sheen.preview.material import learn_material
from sheen.preview.render import instant_preview
from sheen.support.errors import SheenError


def test_threads_lie_along_the_rows_and_none_of_the_drawing_remains(threads):
    assert threads.directed
    assert np.diff(threads.sheet, axis=0).std() > 2 * np.diff(threads.sheet, axis=1).std()
    assert np.abs(ndimage.gaussian_filter(threads.sheet, 20, mode="wrap")).max() < 0.25


def test_no_colour_of_the_reference_leaks_in(threads):
    picture, _ = instant_preview(threads, sample_design(256).mean(axis=2, keepdims=True).repeat(3, axis=2))
    assert np.ptp(picture, axis=2).max() < 1e-4


@pytest.mark.parametrize(
    ("name", "directed"), [("avocado", True), ("hex_cross_stitch", False), ("binding_pearls_goldwork", False)]
)
def test_real_photos_keep_their_kind_of_stitch_and_lose_their_lighting(shared_data, name, directed):
    material = learn_material(*prepare_reference(*read_picture(shared_data / "embroidery" / f"{name}.jpg")))
    assert material.directed == directed
    assert np.abs(ndimage.gaussian_filter(material.sheet, 20, mode="wrap")).max() < 0.25


def test_threads_that_curve_in_a_narrow_band_are_not_beads():
    radius, random = np.hypot(*(np.indices((400, 400)) - 200)), np.random.default_rng(0)
    grain = ndimage.gaussian_filter(random.standard_normal(radius.shape), 1.2)
    tone = (0.6 + 0.03 * np.sin(radius * 1.2) + 0.2 * grain).astype(np.float32)
    assert learn_material(np.dstack([tone] * 3), np.float32(abs(radius - 150) < 16)).directed


def test_the_fill_can_be_chosen_and_sequins_have_holes(patch):
    assert [learn_material(*patch, fill=fill).directed for fill in ("thread", "beads")] == [True, False]
    sheet = learn_material(*patch, fill="sequins").sheet
    holes = ndimage.label(ndimage.binary_opening(sheet < -1.8, iterations=2))[1]
    assert holes == pytest.approx((len(sheet) / 28) ** 2, rel=0.2)


def test_flat_artwork_is_no_reference():
    with pytest.raises(SheenError, match="no stitches"):
        learn_material(*prepare_reference(sample_design()))


def test_a_speck_of_a_photo_is_refused(patch):
    with pytest.raises(SheenError, match=r"no stitches|too small"):
        learn_material(patch[0][300:306, 200:206], np.ones((6, 6), np.float32))
