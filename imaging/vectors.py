"""Drawing SVG and PDF files. Neither renderer runs scripts, and nothing outside the file is read but fonts."""

import gzip
import io
import re
import threading
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ..support.errors import SheenError
from ..support.libraries import require
from .masks import bounds

MAX_SVG_BYTES, MAX_PDF_BYTES = 20_000_000, 200_000_000

_PROBE = 400  # pixels along a page, to find its artwork
_LARGEST_PAGE = 5000
_FILLS_PAGE, _MARGIN = 0.75, 0.04
_OUTLINE_TEXT = "Convert the text to outlines (paths or curves) and save it again."
_GENERIC_FONTS = {
    "serif": "DejaVu Serif",
    "sans-serif": "DejaVu Sans",
    "monospace": "DejaVu Sans Mono",
}
_PDF_FONTS = re.compile("Helvetica|Arial|Times|Courier|Symbol|ZapfDingbats")  # which every reader has
_PDFIUM = threading.Lock()  # the library is not thread-safe

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, in shares of the page."""

_PAGE: Box = (0, 0, 1, 1)


def draw_svg(path: Path, side: int) -> Image.Image:
    root = _parse_svg(path)
    for element in root.iter():
        links = [value.strip() for name, value in element.items() if name.endswith("href")]
        if _name(element) in ("image", "feImage") and not all(link.startswith(("data:", "#")) for link in links):
            raise SheenError(f"{path} links to a picture outside the file. Embed the picture and save it again.")
    text, fonts = ElementTree.tostring(root, "unicode"), _svg_fonts(root, path)

    def render(svg: str, long_side: int) -> Image.Image:
        png = require("resvg_py", "resvg-py").svg_to_bytes(svg, width=long_side, height=long_side, dpi=96, **fonts)
        return Image.open(io.BytesIO(png)).convert("RGBA")

    page = render(text, _PROBE)

    def draw(box: Box, long_side: int) -> Image.Image:
        if box == _PAGE:
            return page if long_side == _PROBE else render(text, long_side)
        if "viewBox" not in root.attrib:  # it does not scale, so the whole page is drawn
            large = render(text, min(round(long_side / max(box[2] - box[0], box[3] - box[1])), _LARGEST_PAGE))
            return large.crop(np.multiply(box, large.size * 2).tolist())
        left, top, right, bottom = np.multiply(box, page.size * 2).tolist()
        frame = ElementTree.Element(root.tag, viewBox=f"{left} {top} {right - left} {bottom - top}")
        frame.append(root)
        root.attrib |= {"x": "0", "y": "0", "width": str(page.width), "height": str(page.height)}
        return render(ElementTree.tostring(frame, "unicode"), long_side)

    return _artwork_of(draw, side, path)


def draw_pdf(path: Path, side: int, page_number: int) -> Image.Image:
    """A `page_number` of 0 stands for the only page."""
    pdfium = require("pypdfium2", "pypdfium2")
    _check_size(path.stat().st_size, MAX_PDF_BYTES, path)
    try:
        with _PDFIUM, pdfium.PdfDocument(path) as document:
            if not (page_number or len(document) == 1) or not 0 <= page_number <= len(document):
                raise SheenError(
                    f"{path} has {len(document)} page{'s' * (len(document) != 1)}. "
                    "Choose one with `page` in Load Artwork or `sheen stitch`, or save it alone."
                )
            page = document[max(page_number - 1, 0)]
            _check_pdf_text(pdfium, page, path)
            return _artwork_of(lambda box, long_side: _draw_page(page, box, long_side), side, path)
    except pdfium.PdfiumError as error:
        raise SheenError(f"Cannot read {path}: {error}") from error


def _artwork_of(draw: Callable[[Box, int], Image.Image], side: int, path: Path) -> Image.Image:
    """The page, or the part that is drawn on if the rest is much empty paper."""
    pixels: NDArray = np.asarray(draw(_PAGE, _PROBE))
    if not (drawn := pixels[..., 3] > 0).any():
        raise SheenError(f"{path} has nothing on its page.")
    ink = drawn & (pixels[..., :3].min(axis=2) < 255) if pixels[0, 0].min() == 255 else drawn
    rows, columns = bounds(ink if ink.any() else drawn)
    low, high, sides = np.array([(columns.start, rows.start), (columns.stop, rows.stop), drawn.shape[::-1]])
    if ((high - low) / sides).max() > _FILLS_PAGE:
        return draw(_PAGE, side)
    margin = _MARGIN * (high - low).max() + 1
    return draw(tuple(np.divide([low - margin, high + margin], sides).clip(0, 1).ravel().tolist()), side)


def _check_size(size: int, limit: int, path: Path) -> None:
    if size > limit:
        raise SheenError(f"{path} is larger than {limit // 10**6} MB. Export the logo alone.")


def _parse_svg(path: Path) -> ElementTree.Element:
    try:
        with gzip.open(path) if path.suffix.lower() == ".svgz" else path.open("rb") as file:
            content = file.read(MAX_SVG_BYTES + 1)
        _check_size(len(content), MAX_SVG_BYTES, path)
        return ElementTree.fromstring(content.lstrip())  # which fetches no entity, and limits their growth
    except (ElementTree.ParseError, EOFError, LookupError, zlib.error) as error:
        raise SheenError(f"{path} is not a valid SVG file: {error}.") from error


def _name(element: ElementTree.Element) -> str:
    return element.tag.rpartition("}")[2]


def _svg_fonts(root: ElementTree.Element, path: Path) -> dict[str, Any]:
    """The renderer's font settings. Text in a font that is missing would be sewn in another, so it is refused."""
    texts = [element for element in root.iter() if _name(element) in ("text", "flowRoot")]
    if not (texts := [text for text in texts if "".join(text.itertext()).strip()]):
        return {"skip_system_fonts": True}
    if any(_name(text) == "flowRoot" for text in texts):
        raise SheenError(f"{path} has flowed text, which only Inkscape draws. {_OUTLINE_TEXT}")
    installed = require("matplotlib.font_manager", "matplotlib").fontManager.ttflist
    known = {font.name for font in installed} | _GENERIC_FONTS.keys()
    written = {inner for text in texts for inner in text.iter()}
    for element in root.iter():  # a shape that once was text keeps the name of its font
        if element in written or _name(element) == "style" or not written.isdisjoint(element.iter()):
            css = f"{element.get('style', '')};{element.text if _name(element) == 'style' else ''}"
            for families in filter(None, [element.get("font-family"), *re.findall(r"font-family\s*:([^;}]+)", css)]):
                if known.isdisjoint(names := [name.strip(" \n\t'\"") for name in families.split(",")]):
                    raise SheenError(f"{path} needs the font {names[0][:60]}, which is not installed. {_OUTLINE_TEXT}")
    files = [font.fname for font in installed if font.name in _GENERIC_FONTS.values()]
    generic = {f"{kind.replace('-', '_')}_family": name for kind, name in _GENERIC_FONTS.items()}
    return {"font_files": files, "font_family": _GENERIC_FONTS["serif"], **generic}


def _check_pdf_text(pdfium: Any, page: Any, path: Path) -> None:
    if "saved without PDF Content" in " ".join(page.get_textpage().get_text_bounded().split()):
        raise SheenError(f'{path} holds no picture. In Illustrator, save it with "Create PDF Compatible File".')
    for text in page.get_objects([pdfium.raw.FPDF_PAGEOBJ_TEXT]):
        font = text.get_font()
        if not font.is_embedded and not _PDF_FONTS.match(name := font.get_base_name()):
            raise SheenError(f"{path} needs the font {name[:60]}, which it does not hold. {_OUTLINE_TEXT}")


def _draw_page(page: Any, box: Box, long_side: int) -> Image.Image:
    left, top, right, bottom = box
    width, height = page.get_size()
    scale = long_side / max((right - left) * width, (bottom - top) * height)
    crop = left * width, (1 - bottom) * height, (1 - right) * width, top * height
    return page.render(scale, crop=crop, may_draw_forms=False, fill_color=(255, 255, 255, 0)).to_pil().convert("RGBA")
