"""The embroidery preview that needs no model."""

from .. import samples
from ..catalog import Template
from ..graph import Graph
from ..parts import save
from .embroidery import load_logo

INSTRUCTIONS = """
    1. Choose an **Embroidery photo**.
    2. Choose your **Logo**.
    3. Press **Run**.

    It takes a few seconds and needs no model and no GPU.

    The picture has the logo's size. For a small logo, set **size** to 1024. For sequins, set **fill**. To give a part of the logo other stitches, add **Preview Region**.
"""  # noqa: E501


def build(graph: Graph) -> None:
    graph.group("Start here", 300)
    graph.note("How to use this", INSTRUCTIONS)
    graph.group("Your pictures", for_user=True)
    photo = graph.add("LoadImage", "Embroidery photo", image=samples.PHOTO)
    logo = load_logo(graph)
    graph.group("Embroider")
    pictures = {"reference": photo["IMAGE"], "reference_mask": photo["MASK"], "design": logo["IMAGE"]}
    preview = graph.add("SheenInstantPreview", mask=logo["MASK"], **pictures).asking("stitch_scale", "fill", "size")
    save(graph, "Preview", preview[0], "preview")


TEMPLATES = [Template("embroidery_instant_preview", build, "Preview")]
