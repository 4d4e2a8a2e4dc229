import itertools

import numpy as np
import pytest
from scipy import ndimage
from sheen.cli import main
from sheen.imaging.files import read_picture, write_picture
from sheen.imaging.samples import sample_design, sample_garment, sample_reference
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
    (sheet,) = draw_catalogue(previews, [swatch(r, 0) for r in reds], [swatch(0, b) for b in blues], config=SMALL)
    for red, blue in pairs:
        assert middle_of(sheet, red, blue) == pytest.approx([middle_of(sheet, 0, blue)[0], middle_of(sheet, red, 0)[1]])
    per_pair = [swatch(red, 0) for red, _ in pairs], [swatch(0, blue) for _, blue in pairs]
    assert np.array_equal(draw_catalogue(previews, *per_pair, config=SMALL)[0], sheet)


def test_a_long_catalogue_comes_as_pages_that_each_have_the_headings():
    blues = np.linspace(0.1, 1, 20)
    pages = draw_catalogue([swatch(1, b) for b in blues], [swatch(1, 0)], [swatch(0, b) for b in blues], config=SMALL)
    shown = [[(np.abs(page - (1, 0, blue)).max(axis=-1) < 0.01).sum() > 5000 for blue in (0, *blues)] for page in pages]
    assert np.sum(shown, axis=0).tolist() == [3] + [1] * 20


def test_the_commands_make_a_catalogue_past_a_bad_logo_and_a_mockup(tmp_path, capsys):
    (logos := tmp_path / "logos").mkdir()
    for number in range(9):
        (logos / f"{number}.svg").write_text(
            f'<svg viewBox="0 0 9 9"><circle cx="4" cy="4" r="{4 * bool(number)}" fill="#00f"/></svg>'
        )
    for name, picture in (("photo", sample_reference()), ("shirt", sample_garment()), ("logo", sample_design())):
        write_picture(tmp_path / f"{name}.png", picture)
    assert (
        main(
            [
                "catalogue",
                "--photos",
                f"{tmp_path}/photo.png",
                "--logos",
                str(logos),
                "--cell-size",
                "96",
                "-o",
                str(tmp_path),
            ]
        )
        == 2
    )
    assert "0.svg" in capsys.readouterr().err
    red, _, blue = np.moveaxis(read_picture(tmp_path / "catalogue_page1.png")[0], -1, 0)
    assert ndimage.label(ndimage.binary_opening(blue - red > 0.5, iterations=12))[1] == 16
    assert main(["mockup", f"{tmp_path}/logo.png", f"{tmp_path}/shirt.png", "-o", f"{tmp_path}/worn.png"]) == 0
    changed = np.abs(read_picture(tmp_path / "worn.png")[0] - sample_garment()).max(axis=-1) > 0.2
    assert 0.002 < changed.mean() < 0.05
    assert np.nonzero(changed)[1].mean() > changed.shape[1] / 2


def test_counts_that_do_not_fit_are_refused():
    two = [swatch(0, 0), swatch(1, 1)]
    with pytest.raises(SheenError, match="need 4 previews"):
        draw_catalogue(two[:1], two, two)
    with pytest.raises(SheenError, match="every reference with every design"):
        draw_catalogue(two, two, two)
    with pytest.raises(SheenError, match="1 names for 2 styles"):
        draw_catalogue(two * 2, two, two, ["Satin"])


def test_a_mockups_area_may_be_painted_on_transparency(tmp_path):
    shirt = sample_garment()
    area = np.zeros((*shirt.shape[:2], 4), np.float32)
    area[300:400, 300:400, 3] = 1
    for name, picture in (("shirt", shirt), ("logo", sample_design()), ("area", area)):
        write_picture(tmp_path / f"{name}.png", picture)
    logo, garment, painted, worn = (f"{tmp_path}/{name}.png" for name in ("logo", "shirt", "area", "worn"))
    assert main(["mockup", logo, garment, "--area", painted, "-o", worn]) == 0
    changed = np.argwhere(np.abs(read_picture(worn)[0] - shirt).max(axis=-1) > 0.2)
    assert np.abs(changed - 350).max() < 60
