"""Sequins and beads drawn at known places."""

import numpy as np
import pytest
from PIL import Image, ImageColor, ImageDraw
from scipy.spatial import cKDTree
from sheen.imaging.filters import from_bytes
from sheen.imaging.samples import sample_reference, sample_sequins
from sheen.imaging.samples.sequins import sample_discs
from sheen.shop.sequins import SequinConfig, measure_sequins
from sheen.support.errors import SheenError


def matched(found, places):
    distances, nearest = cKDTree([(piece.x_mm, piece.y_mm) for piece in found.pieces]).query(places)
    return distances, [found.pieces[index] for index in nearest]


def test_flat_discs_are_measured_from_the_artworks_middle():
    discs = [(-30, -10, 3, "#d02040"), (0, 12, 5, "#2040d0"), (25, -5, 9, "#e0c040"), (8, -12, 2.5, "#101010")]
    canvas = Image.new("RGB", (2000, 1400), "white")
    draw = ImageDraw.Draw(canvas)
    draw.rectangle((100, 200, 1699, 999), "#708070")  # 80 × 40 mm at 20 pixels each
    for x, y, diameter, color in discs:
        draw.circle((899.5 + 20 * x, 599.5 + 20 * y), 10 * diameter, color)
    found = measure_sequins(from_bytes(np.asarray(canvas.reduce(2))), config=SequinConfig(80))
    distances, pieces = matched(found, [disc[:2] for disc in discs])
    assert len(found.pieces) == len(found.kinds) == 4
    assert distances.max() < 0.1
    for piece, (*_, diameter, color) in zip(pieces, discs, strict=True):
        assert piece.diameter_mm == pytest.approx(diameter, abs=0.12)
        assert ImageColor.getrgb(piece.color) == pytest.approx(ImageColor.getrgb(color), abs=2)


def test_packed_sequins_and_beads_are_all_found_and_sorted():
    discs = sample_discs(640)
    found = measure_sequins(sample_sequins(640), np.ones((640, 640), np.float32), SequinConfig(128))
    distances, pieces = matched(found, [(disc.x / 5 - 64, disc.y / 5 - 64) for disc in discs])
    assert len(found.pieces) == len(discs)
    assert distances.max() < 0.2
    assert [piece.diameter_mm for piece in pieces] == pytest.approx([disc.radius * 2 / 5 for disc in discs], abs=0.3)
    assert len({(piece.kind, disc.color) for piece, disc in zip(pieces, discs, strict=True)}) == len(found.kinds) == 3


@pytest.mark.parametrize("picture", [lambda: sample_reference(640), lambda: np.zeros((300, 300, 3), np.float32)])
def test_stitches_and_bare_cloth_hold_no_sequins(picture):
    assert measure_sequins(picture(), np.ones((64, 64), np.float32)).pieces == []


def test_a_picture_too_coarse_for_the_sizes_is_refused():
    with pytest.raises(SheenError, match="Give a larger picture"):
        measure_sequins(np.zeros((40, 40, 3), np.float32), np.ones((40, 40), np.float32))
