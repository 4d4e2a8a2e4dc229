"""SVG, PDF, AI, EPS and HEIC files."""

import base64
import gzip

import numpy as np
import pillow_heif
import pytest
from PIL import Image
from reportlab.pdfgen.canvas import Canvas
from sheen.embroidery.artwork.reader import read_artwork
from sheen.imaging import vectors
from sheen.imaging.files import read_picture
from sheen.support.errors import SheenError

SHAPES = '<rect width="60" height="50" fill="#c8102e"/><circle cx="80" cy="25" r="19" fill="#003087"/>'


def svg(folder, body=SHAPES, frame='viewBox="0 0 100 50"', name="logo.svg", prologue="", encoding="utf-8"):
    spaces = 'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'
    content = f"{prologue}<svg {spaces} {frame}>{body}</svg>".encode(encoding)
    (folder / name).write_bytes(gzip.compress(content) if name.endswith("z") else content)
    return folder / name


def pdf(folder, name="logo.pdf", pages=1, text="", font=None):
    """A small logo in a corner of each A4 page, the second in green."""
    canvas = Canvas(str(folder / name))
    for page in range(pages):
        canvas.setFillColor("#00a000" if page else "#c8102e")
        canvas.rect(50, 700, 60, 50, 0, 1)
        canvas.setFillColor("#003087")
        canvas.circle(130, 725, 19, 0, 1)
        canvas.drawString(50, 680, text)
        canvas.showPage()
    canvas.save()
    if font:
        (folder / name).write_bytes((folder / name).read_bytes().replace(b"Helvetica", font))
    return folder / name


def colours(path, **options):
    return [match.describe()["design_color"] for match in read_artwork(*read_picture(path, **options)).matches]


@pytest.mark.parametrize(
    "saved",
    [
        {},
        {"name": "LOGO.SVG", "frame": 'width="100mm" height="50mm" viewBox="0 0 100 50"'},
        {"name": "logo.svgz"},
        {"frame": 'width="100mm" height="80mm"'},
        {"frame": 'viewBox="-300 -900 2100 2970"'},
        {"frame": 'viewBox="-300 -900 2100 2970"', "body": f'<path d="M-300-900h2100v2970H-300" fill="#fff"/>{SHAPES}'},
        {"prologue": '<!DOCTYPE svg [<!ENTITY red "#c8102e">]>', "body": SHAPES.replace("#c8102e", "&red;")},
        {"prologue": '<?xml version="1.0" encoding="UTF-16"?>', "encoding": "utf-16"},
        {"body": f"<script>while (true) {{}}</script>{SHAPES}"},
    ],
)
def test_an_svg_has_its_exact_colours_and_enough_pixels_however_it_was_saved(tmp_path, saved):
    path = svg(tmp_path, **saved)
    found = read_artwork(*read_picture(path))
    assert colours(path) == ["#c8102e", "#003087"]
    assert found.aspect == pytest.approx(50 / 99, abs=0.005)
    assert (found.corners[1] - found.corners[0]).real > 800


@pytest.mark.parametrize("name", ["logo.pdf", "logo.ai"])
def test_a_small_logo_on_a_pdf_page_fills_the_picture(tmp_path, name):
    path = pdf(tmp_path, name)
    assert colours(path) == ["#c8102e", "#003087"]
    picture, transparency = read_picture(path, 2000)
    assert max(picture.shape) == pytest.approx(2000, abs=3)
    assert 0.2 < transparency.mean() < 0.5


def test_one_of_several_pages_must_be_chosen(tmp_path):
    path = pdf(tmp_path, pages=2)
    assert colours(path, page=2) == ["#00a000", "#003087"]
    for page in (0, 3, -1):
        with pytest.raises(SheenError, match="has 2 pages"):
            read_picture(path, page=page)


def test_no_link_out_of_an_svg_is_followed(tmp_path):
    Image.new("RGB", (8, 8), "lime").save(secret := tmp_path / "secret.png")
    link = f'<image width="100" height="50" xlink:href="{secret}"/>'
    for body in (link, f'<filter id="a"><feImage href="{secret}"/></filter><rect filter="url(#a)"/>'):
        with pytest.raises(SheenError, match="links to a picture outside"):
            read_picture(svg(tmp_path, body))
    inner = base64.b64encode(svg(tmp_path, link).read_bytes()).decode()
    wrapped = f'{SHAPES}<image width="100" height="50" href="data:image/svg+xml;base64,{inner}"/>'
    assert colours(svg(tmp_path, wrapped)) == ["#c8102e", "#003087"]
    with pytest.raises(SheenError, match="not a valid SVG"):
        read_picture(svg(tmp_path, "<text>&x;</text>", prologue=f'<!DOCTYPE svg [<!ENTITY x SYSTEM "{secret}">]>'))


def test_text_is_drawn_in_its_own_font_or_refused(tmp_path):
    text = '<style>.a {{ font-family: {} }}</style><text class="a" y="40" font-size="40" fill="#00a000">Hi</text>'
    assert colours(svg(tmp_path, text.format("'No Such Font', sans-serif"))) == ["#00a000"]
    with pytest.raises(SheenError, match="needs the font No Such Font"):
        read_picture(svg(tmp_path, text.format("'No Such Font'")))
    assert read_artwork(*read_picture(pdf(tmp_path, text="Words"))).aspect > 0.65
    with pytest.raises(SheenError, match="needs the font Missingno"):
        read_picture(pdf(tmp_path, text="Words", font=b"Missingno"))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.eps", b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "Export it as PDF or SVG"),
        ("a.ai", b"\xc5\xd0\xd3\xc6" + bytes(40), "Export it as PDF or SVG"),
        ("a.svg", b"<svg><rect", "not a valid SVG"),
        ("a.svg", b"<html/>", "Cannot read"),
        ("a.svg", b'<svg viewBox="0 0 9 9"/>', "nothing on its page"),
        ("a.svg", b"<svg>" + b"<g>" * 5000 + b"</g>" * 5000 + b"</svg>", "Cannot read"),
        ("a.svgz", b"plain", "Cannot read"),
        ("a.pdf", b"%PDF-1.4 cut short", "Cannot read"),
        ("a.heic", b"\0\0\0\x18ftypheic" + bytes(40), "Cannot read"),
    ],
    ids=range(9),
)
def test_what_cannot_be_drawn_says_why(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(SheenError, match=message):
        read_picture(tmp_path / name)


def test_an_ai_file_without_its_pdf_says_how_to_save_it(tmp_path):
    with pytest.raises(SheenError, match="Create PDF Compatible File"):
        read_picture(
            pdf(tmp_path, "a.ai", text="This is an Adobe Illustrator File that was saved without PDF Content.")
        )


def test_the_size_limit_holds_for_what_an_svgz_unpacks_to(tmp_path):
    with pytest.raises(SheenError, match="larger than 20 MB"):
        read_picture(svg(tmp_path, " " * vectors.MAX_SVG_BYTES, name="a.svgz"))


def test_a_phones_heic_is_upright(tmp_path):
    image, exif = Image.new("RGB", (128, 64), "#003087"), Image.Exif()
    image.paste("#c8102e", (0, 0, 64, 64))
    exif[0x112] = 6
    pillow_heif.from_bytes("RGB", image.size, image.tobytes()).save(
        tmp_path / "a.HEIC", exif=exif.tobytes(), quality=95
    )
    picture, _ = read_picture(tmp_path / "a.HEIC")
    assert picture.shape == (128, 64, 3)
    assert np.abs(255 * picture[[20, 100], 32] - [(200, 16, 46), (0, 48, 135)]).max() < 6
