"""The embroidery preview that needs no model."""

from PIL import Image
from sheen.imaging.reference import prepare_reference
from sheen.preview.material import learn_material
from sheen.preview.render import PreviewConfig, instant_preview

from .. import samples
from ..catalog import Template
from ..graph import Graph
from ..parts import save
from ..thumbnail import SIDE
from .embroidery import load_logo

INSTRUCTIONS = """
    1. Choose an **Embroidery photo**.
    2. Choose your **Logo**.
    3. Press **Run**.

    It takes a few seconds and needs no model and no GPU.

    The picture has the logo's size. For a small logo, set **size** to 1024. To give a part of the logo other stitches, add **Preview Region**.
"""  # noqa: E501


def build(graph: Graph) -> None:
    graph.group("Start here", 300)
    graph.note("How to use this", INSTRUCTIONS)
    graph.group("Your pictures", for_user=True)
    photo = graph.add("LoadImage", "Embroidery photo", image=samples.PHOTO)
    logo = load_logo(graph)
    graph.group("Embroider")
    pictures = {"reference": photo["IMAGE"], "reference_mask": photo["MASK"], "design": logo["IMAGE"]}
    save(graph, "Preview", graph.add("SheenInstantPreview", mask=logo["MASK"], **pictures)[0], "preview")


def thumbnail() -> Image.Image:
    """The template's own result."""
    material = learn_material(*prepare_reference(samples.photo()))
    return samples.to_image(instant_preview(material, samples.logo(), config=PreviewConfig(size=SIDE))[0])


TEMPLATES = [Template("embroidery_instant_preview", build, thumbnail)]
