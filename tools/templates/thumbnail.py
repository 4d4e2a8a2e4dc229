"""Thumbnails: a template's own result, or a diagram of what goes in and what comes out."""

from PIL import Image, ImageDraw, ImageFont, ImageOps
from sheen.imaging.types import Picture

from .samples import to_image

SIDE, MARGIN, GAP = 480, 24, 16
TOP, TILE_HEIGHT = 36, 200
BACKGROUND, CARD, TEXT, ACCENT = "#1f242c", "#343c49", "#f2f4f7", "#f0b849"


def framed(result: Image.Image) -> Image.Image:
    return ImageOps.pad(result.convert("RGB"), (SIDE, SIDE), Image.Resampling.LANCZOS, color=result.getpixel((0, 0)))


def diagram(inputs: dict[str, Picture | str], result: str) -> Image.Image:
    """Labelled inputs, each a picture or words, over the result in words. No picture poses as a model's output."""
    image = Image.new("RGB", (SIDE, SIDE), BACKGROUND)
    width = min(TILE_HEIGHT, (SIDE - 2 * MARGIN + GAP) // len(inputs) - GAP)
    first = (SIDE - len(inputs) * (width + GAP) + GAP) // 2
    for index, (label, content) in enumerate(inputs.items()):
        left = first + index * (width + GAP)
        image.paste(_tile(content, width), (left, TOP + (TILE_HEIGHT - width) // 2))
        _write(image, label, (left + width // 2, TOP + (TILE_HEIGHT + width) // 2 + 22), 22)
    draw = ImageDraw.Draw(image)
    draw.regular_polygon((SIDE // 2, 296, 20), 3, rotation=180, fill=ACCENT)
    draw.rounded_rectangle((MARGIN, 332, SIDE - MARGIN, 440), 14, outline=ACCENT, width=3)
    _write(image, result, (SIDE // 2, 386), 32)
    return image


def _tile(content: Picture | str, side: int) -> Image.Image:
    if not isinstance(content, str):
        return ImageOps.pad(to_image(content), (side, side), Image.Resampling.LANCZOS, color="white")
    card = Image.new("RGB", (side, side), CARD)
    _write(card, content, (side // 2, side // 2), side // 7)
    return card


def _write(image: Image.Image, text: str, centre: tuple[int, int], size: int) -> None:
    font = ImageFont.load_default(size)
    ImageDraw.Draw(image).text(centre, text, TEXT, font, anchor="mm", align="center", spacing=size // 4)
