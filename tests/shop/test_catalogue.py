import itertools

import numpy as np
import pytest
from sheen.shop.catalogue import CatalogueConfig, draw_catalogue
from sheen.support.errors import SheenError

SMALL = CatalogueConfig(cell_size=96)


def swatch(red, blue):
    return np.full((8, 8, 3), (red, 0, blue), np.float32)


def middle_of(sheet, red, blue):
    return np.argwhere(np.abs(sheet - (red, 0, blue)).max(axis=-1) < 0.01).mean(axis=0)


@pytest.mark.parametrize(("columns", "rows"), [(3, 2), (1, 3), (3, 1), (1, 1)])
def test_each_preview_lies_under_its_reference_and_beside_its_design(columns, rows):
    reds, blues = [0.2, 0.6, 1][:columns], [0.2, 0.6, 1][:rows]
    pairs = list(itertools.product(reds, blues))
    previews = [swatch(*pair) for pair in pairs]
    sheet = draw_catalogue(previews, [swatch(r, 0) for r in reds], [swatch(0, b) for b in blues], config=SMALL)
    for red, blue in pairs:
        assert middle_of(sheet, red, blue) == pytest.approx([middle_of(sheet, 0, blue)[0], middle_of(sheet, red, 0)[1]])
    per_pair = [swatch(red, 0) for red, _ in pairs], [swatch(0, blue) for _, blue in pairs]
    assert np.array_equal(draw_catalogue(previews, *per_pair, config=SMALL), sheet)


def test_counts_that_do_not_fit_are_refused():
    two = [swatch(0, 0), swatch(1, 1)]
    with pytest.raises(SheenError, match="need 4 previews"):
        draw_catalogue(two[:1], two, two)
    with pytest.raises(SheenError, match="every reference with every design"):
        draw_catalogue(two, two, two)
    with pytest.raises(SheenError, match="1 names for 2 styles"):
        draw_catalogue(two * 2, two, two, ["Satin"])
