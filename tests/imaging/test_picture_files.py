"""A file as people save it reads as its clean equivalent."""

import struct
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image, ImageCms, ImageOps
from sheen.imaging.files import read_picture, write_picture
from sheen.support.errors import SheenError

PIXELS = np.random.default_rng(0).integers(0, 256, (6, 9, 3), np.uint8)
UPRIGHT_TO_STORED = {
    1: lambda p: p,
    2: np.fliplr,
    3: lambda p: np.rot90(p, 2),
    4: np.flipud,
    5: lambda p: p.swapaxes(0, 1),
    6: np.rot90,
    7: lambda p: np.rot90(p, 2).swapaxes(0, 1),
    8: lambda p: np.rot90(p, -1),
}


def png(width, height, depth, colour_type, rows, transparent=None):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, depth, colour_type, 0, 0, 0))
    key = chunk(b"tRNS", struct.pack(f">{len(transparent)}H", *transparent)) if transparent else b""
    return b"\x89PNG\r\n\x1a\n" + header + key + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")


@pytest.mark.parametrize("suffix", ["png", "tif", "webp"])
@pytest.mark.parametrize("orientation", UPRIGHT_TO_STORED)
def test_every_orientation_comes_upright(tmp_path, orientation, suffix):
    exif = Image.Exif()
    exif[274] = orientation
    Image.fromarray(UPRIGHT_TO_STORED[orientation](PIXELS)).save(tmp_path / f"a.{suffix}", exif=exif, lossless=True)
    picture, transparency = read_picture(tmp_path / f"a.{suffix}")
    np.testing.assert_allclose(picture * 255, PIXELS, atol=1e-3)
    assert picture.dtype == np.float32 and transparency is None


@pytest.mark.parametrize(
    "content",
    [
        png(2, 1, 2, 0, b"\0\x60", [1]),
        png(2, 1, 4, 0, b"\0\x5a", [5]),
        png(2, 1, 8, 0, b"\0\x55\xaa", [0x55]),
        png(2, 1, 16, 0, b"\0\x55\x11\xaa\xaa", [0x5511]),
        png(2, 1, 16, 2, b"\0" + b"\x55\x11" * 3 + b"\xaa" * 6, [0x5511] * 3),
    ],
    ids=["grey 2", "grey 4", "grey 8", "grey 16", "colour 16"],
)
def test_a_transparent_colour_at_any_depth(tmp_path, content):
    (tmp_path / "a.png").write_bytes(content)
    picture, transparency = read_picture(tmp_path / "a.png")
    np.testing.assert_allclose(picture[0, 1], 2 / 3, atol=0.003)
    assert transparency.tolist() == [[1, 0]]


def test_png_suite_agrees_with_libpng(shared_data):
    for path in (shared_data / "formats/pngsuite").glob("*.png"):
        raw = np.atleast_3d(cv2.imread(str(path), cv2.IMREAD_UNCHANGED))
        expected = raw / np.iinfo(raw.dtype).max
        picture, transparency = read_picture(path)
        assert np.abs(picture - expected[..., :3][..., ::-1]).max() < 1.01 / 255, path.name
        if raw.shape[2] == 4:
            assert np.abs(1 - transparency - expected[..., 3]).max() < 1.01 / 255, path.name
        assert (transparency is not None) == (raw.shape[2] == 4 or path.name.startswith("tb")), path.name


def test_camera_orientations_give_one_picture(shared_data):
    first, *others = (read_picture(path)[0][::4, ::4] for path in sorted((shared_data / "formats/exif").iterdir()))
    assert max(np.abs(other - first).mean() for other in others) < 0.02  # each shows its own number


def test_adobe_rgb_follows_its_published_primaries(shared_data):
    path = shared_data / "formats/adobe_rgb.jpg"
    linear = (np.asarray(Image.open(path)) / 255) ** 2.2 @ [[1.3983, 0, 0], [-0.3983, 1, -0.0429], [0, 0, 1.0429]]
    linear = linear.clip(0, 1)
    expected = np.where(linear > 0.0031308, 1.055 * linear ** (1 / 2.4) - 0.055, 12.92 * linear)
    assert np.abs(read_picture(path)[0] - expected).mean() < 0.003


def test_cmyk_is_not_inverted(tmp_path):
    Image.new("CMYK", (16, 16), (0, 255, 255, 0)).save(tmp_path / "red.jpg")
    np.testing.assert_allclose(read_picture(tmp_path / "red.jpg")[0][8, 8], [1, 0, 0], atol=0.02)


@pytest.mark.parametrize("profile", [b"damaged", ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()])
def test_a_profile_that_does_not_fit_is_ignored(tmp_path, profile):
    grey = ImageOps.grayscale(Image.fromarray(PIXELS))
    grey.save(tmp_path / "a.png", icc_profile=profile)
    np.testing.assert_allclose(read_picture(tmp_path / "a.png")[0][..., 1] * 255, np.asarray(grey), atol=1e-3)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        (b"", "not a picture"),
        (b"<svg/>", "not a picture"),
        (png(64, 64, 8, 0, bytes(range(5)) * 900)[:60], "truncated"),
        (png(12_000, 12_000, 8, 0, b""), "120 megapixels"),
        (png(90_000, 90_000, 8, 0, b""), "120 megapixels"),
    ],
    ids=["missing", "empty", "svg", "cut short", "large", "huge"],
)
def test_bad_files_name_the_cause(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "a.png").write_bytes(content)
    with pytest.raises(SheenError, match=cause):
        read_picture(tmp_path / "a.png")


@pytest.mark.parametrize(("name", "kind"), [("new/a", "PNG"), ("ä.PNG", "PNG"), ("a.tif", "TIFF"), ("a.jpg", "JPEG")])
def test_writing_follows_the_suffix(tmp_path, name, kind):
    write_picture(tmp_path / name, PIXELS / np.float32(255))
    with Image.open(tmp_path / name) as written:
        assert written.format == kind
        assert kind == "JPEG" or np.array_equal(written, PIXELS)


def test_an_unknown_suffix_writes_nothing(tmp_path):
    with pytest.raises(SheenError, match=r"\.svg"):
        write_picture(tmp_path / "a.svg", PIXELS / 255)
    assert not list(tmp_path.iterdir())
