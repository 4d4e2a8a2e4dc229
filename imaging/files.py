"""Reading pictures as a viewer shows them, and writing them safely."""

import io
import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError
from PIL.PngImagePlugin import PngImageFile

from ..support.errors import SheenError
from ..support.files import atomic_write
from ..support.libraries import require
from .filters import from_bytes, grey, to_bytes
from .types import Mask, Picture
from .vectors import draw_pdf, draw_svg

MAX_PIXELS = 120_000_000
VECTOR_SIDES = (64, 4096)
VECTOR_SIDE = 1200
PICTURE_SUFFIXES = frozenset(
    {".png", ".jpg", ".jpeg", ".jfif", ".webp", ".avif", ".tif", ".tiff", ".bmp", ".gif", ".heic", ".heif"}
)
ARTWORK_SUFFIXES = PICTURE_SUFFIXES | {".svg", ".svgz", ".pdf", ".ai"}

_TOO_LARGE = f"has more than {MAX_PIXELS // 10**6} megapixels. Scale it down first"
_PIXELS_PER_MM = 4
_POSTSCRIPT = (b"%!", b"\xc5\xd0\xd3\xc6")
_HEIC = (b"ftyphei", b"ftyphev")
_DEEP_GREY_WHITE = {"I;16": 65535, "I;16B": 65535, "I;16L": 65535, "I": 65535, "F": 1}
_SHALLOW_GREY_STEP = {"L;2": 85, "L;4": 17}


def read_picture(path: str | Path, side: int = VECTOR_SIDE, page: int = 0) -> tuple[Picture, Mask | None]:
    """Read upright sRGB colour, and transparency (1 = transparent) if any pixel has some.

    Vector artwork is drawn with a long `side` of so many pixels. A PDF of several pages needs a `page`, from 1.
    """
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # MAX_PIXELS is the limit here
            with _open(Path(path), side, page) as image:
                return _decode(image)
    except SheenError:
        raise
    except Image.DecompressionBombError as error:
        raise SheenError(f"{path} {_TOO_LARGE}.") from error
    except UnidentifiedImageError as error:
        raise SheenError(f"{path} is not a picture that can be read. Save it as PNG, JPEG, SVG or PDF.") from error
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError) as error:  # as the decoders report damage
        raise SheenError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from error


def read_region(path: Path) -> Mask:
    """White on black or, in a file with transparency, whatever is painted."""
    picture, transparency = read_picture(path)
    return grey(picture) if transparency is None else 1 - transparency


def vector_side(width_mm: float) -> int:
    """Enough pixels to place an edge within the machine's 0.1 mm."""
    return max(VECTOR_SIDE, round(_PIXELS_PER_MM * width_mm))


def write_picture(path: str | Path, picture: Picture) -> None:
    """Write a picture or mask in the format that the suffix names, or as PNG if there is none."""
    path = Path(path)
    file_format = picture_format(path)
    with atomic_write(path) as scratch:
        scratch.write_bytes(picture_bytes(picture, file_format))


def picture_bytes(picture: Picture, file_format: str = "PNG") -> bytes:
    Image.fromarray(to_bytes(picture)).save(content := io.BytesIO(), file_format, quality=95, compress_level=1)
    return content.getvalue()


def picture_format(path: Path) -> str:
    """The format that `write_picture` will use. Call it before long work to refuse a bad name early."""
    file_format = Image.registered_extensions().get(path.suffix.lower() or ".png")
    if file_format is None or file_format not in Image.SAVE:
        raise SheenError(f"Cannot write a picture as {path.suffix}. End the name in .png, .jpg, .webp or .tif.")
    return file_format


def _open(path: Path, side: int, page: int) -> Image.Image:
    with path.open("rb") as file:
        start = file.read(32)
    if start.startswith(_POSTSCRIPT):  # Pillow would hand it to Ghostscript, which runs it as a program
        raise SheenError(
            f"{path} is PostScript (EPS or an old AI file). Export it as PDF or SVG, with text as outlines."
        )
    if start.startswith(b"%PDF") or path.suffix.lower() == ".pdf":
        return draw_pdf(path, side, page)
    if path.suffix.lower() in (".svg", ".svgz"):
        return draw_svg(path, side)
    if start[4:].startswith(_HEIC) or b"heic" in start[16:]:
        photo = require("pi_heif", "pi-heif").open_heif(path)
        _check_pixels(*photo.size)
        return photo.to_pillow()
    return Image.open(path)


def _check_pixels(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise Image.DecompressionBombError


def _decode(file: Image.Image) -> tuple[Picture, Mask | None]:
    _check_pixels(*file.size)
    _rescale_transparent_colour(file)
    ImageOps.exif_transpose(file, in_place=True)
    image = _narrow_grey(file) if file.mode in _DEEP_GREY_WHITE else file
    alpha = from_bytes(np.asarray(image.convert("RGBA").getchannel("A"))) if image.has_transparency_data else None
    return from_bytes(np.asarray(_to_srgb(image))), None if alpha is None or alpha.min() == 1 else 1 - alpha


def _rescale_transparent_colour(image: Image.Image) -> None:
    """Pillow brings a PNG's pixels to 8 bits but leaves its one transparent colour at the file's depth."""
    if not isinstance(image, PngImageFile) or (key := image.info.get("transparency")) is None:
        return
    depth = str(image.tile[0][3])
    if depth == "RGB;16B":
        image.info["transparency"] = tuple(channel >> 8 for channel in key)
    elif depth in _SHALLOW_GREY_STEP and key * _SHALLOW_GREY_STEP[depth] <= 255:
        image.info["transparency"] = key * _SHALLOW_GREY_STEP[depth]


def _narrow_grey(image: Image.Image) -> Image.Image:
    """Pillow's own conversion to 8 bits clips deep greys instead of scaling them."""
    values = np.asarray(image)
    narrow = Image.fromarray(to_bytes(np.divide(values, _DEEP_GREY_WHITE[image.mode], dtype=np.float32)))
    if "transparency" in image.info:
        narrow.putalpha(Image.fromarray(values != image.info["transparency"]).convert("L"))
    narrow.info["icc_profile"] = image.info.get("icc_profile")
    return narrow


def _to_srgb(image: Image.Image) -> Image.Image:
    profile = image.info.get("icc_profile")
    image.info.pop("transparency", None)
    colour = image.convert({"CMYK": "CMYK", "L": "L", "LA": "L"}.get(image.mode, "RGB"))
    if profile:
        try:
            source, srgb = ImageCms.getOpenProfile(io.BytesIO(profile)), ImageCms.createProfile("sRGB")
            return ImageCms.buildTransform(source, srgb, colour.mode, "RGB").apply(colour)
        except ImageCms.PyCMSError:
            pass  # viewers ignore a damaged or mismatched profile too
    return colour.convert("RGB")
