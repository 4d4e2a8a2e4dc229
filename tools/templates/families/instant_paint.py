"""Painting with no model."""

from .. import samples
from ..catalog import Template
from ..graph import Graph
from ..parts import save

INSTRUCTIONS = """
    1. Choose a **Drawing**: clip art, a silhouette or a sketch with a closed outline.
    2. In **Instant Paint**, choose medium, gloss and colour. The colour auto keeps the clip art's own.
    3. Press **Run**.

    It needs no model and no GPU.

    The five media are synthetic. For your own, paint a sphere and wire its picture to **exemplar**.
"""


def instant_paint(graph: Graph) -> None:
    graph.group("Start here", 400)
    graph.note("How to use this", INSTRUCTIONS)
    graph.group("Your drawing", for_user=True)
    loader = graph.add("SheenLoadArtwork", "Drawing", file=samples.SKETCH)
    graph.group("Medium and gloss", for_user=True)
    painted = graph.add("SheenInstantPaint", image=loader["IMAGE"], mask=loader["MASK"], color="red")
    save(graph, "Painting", painted["painting"], "instant_paint")


TEMPLATES = [Template("instant_paint", instant_paint, "Painting")]
