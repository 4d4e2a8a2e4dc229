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

    It takes a few seconds and needs no download and no GPU.

    **Style of the photo** says what was read. If that is wrong, set **fill** or **outline**. For machine files of the same stitches, set **width_mm** and wire **stitches** to **Save Machine Files**. To give a part of the logo other stitches, add **Preview Region**.
"""  # noqa: E501


def build(graph: Graph) -> None:
    graph.group("Start here", 300)
    graph.note("How to use this", INSTRUCTIONS)
    graph.group("Your pictures", for_user=True)
    photo = graph.add("LoadImage", "Embroidery photo", image=samples.PHOTO)
    logo = load_logo(graph)
    graph.group("Embroider")
    pictures = {"reference": photo["IMAGE"], "reference_mask": photo["MASK"], "design": logo["IMAGE"]}
    preview = graph.add("SheenInstantPreview", mask=logo["MASK"], **pictures)
    preview.asking("stitch_scale", "fill", "outline", "size")
    save(graph, "Preview", preview[0], "preview")
    graph.column(400)
    graph.add("PreviewImage", "Style of the photo", images=preview["style"])


TEMPLATES = [Template("embroidery_instant_preview", build, "Preview")]
