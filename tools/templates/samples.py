"""The files that the templates open with. The pack copies them into ComfyUI's input folder."""

from functools import cache

from PIL import Image
from sheen.embroidery.artwork.reader import read_artwork
from sheen.embroidery.machine.charts import load_chart
from sheen.embroidery.machine.formats import encode
from sheen.embroidery.stitches.planner import plan_stitches
from sheen.imaging.filters import to_bytes
from sheen.imaging.flatten import flatten
from sheen.imaging.samples import (
    sample_badge,
    sample_design,
    sample_garment,
    sample_reference,
    sample_sequins,
    sample_sketch,
)
from sheen.imaging.types import Picture
from sheen.preview.material import material_of
from sheen.preview.render import instant_preview

PHOTO, LOGO, SKETCH = "sheen_sample_embroidery.jpg", "sheen_sample_logo.png", "sheen_sample_sketch.png"
GARMENT, SEQUINS, BADGE = "sheen_sample_garment.jpg", "sheen_sample_sequins.jpg", "sheen_sample_badge.png"

photo, logo, sketch = cache(sample_reference), cache(sample_design), cache(sample_sketch)
garment, sequins, badge = cache(sample_garment), cache(sample_sequins), cache(sample_badge)
SAMPLES = {PHOTO: photo, LOGO: logo, SKETCH: sketch, GARMENT: garment, SEQUINS: sequins, BADGE: badge}


def to_image(picture: Picture) -> Image.Image:
    return Image.fromarray(to_bytes(picture))


@cache
def flat() -> Picture:
    """What `photo` depicts, in the same place: the two are a pair."""
    return flatten(photo())


FLAT = "sheen_sample_flat.png"
SAMPLES[FLAT] = flat


@cache
def result() -> Picture:
    """`logo` in the embroidery of `photo`."""
    return instant_preview(material_of(photo()), logo())[0]


RESULT = "sheen_sample_result.jpg"
SAMPLES[RESULT] = result

MACHINE_FILE = "sheen_sample_badge.pes"


def machine_file() -> bytes:
    return encode(plan_stitches(read_artwork(badge(), chart=load_chart("Brother"))), "pes", "badge")


def sample_pictures() -> dict[str, Image.Image]:
    """By path inside workflows/."""
    return {f"samples/{name}": to_image(draw()) for name, draw in SAMPLES.items()}
