"""Artist-Inator's painting from a sketch, with its authors' settings."""

from collections.abc import Callable

from sheen.painterly.settings import GUIDANCE, STEPS

from .. import samples
from ..catalog import Template
from ..graph import NARROW, WIDE, Download, Graph, Link, Node
from ..parts import encode, sample, save, start
from ..thumbnail import diagram

# The authors offer a zip, so the link is to their repository, which says where that is.
CONTROLNET = Download("artist_inator_controlnet.safetensors", "https://github.com/dsubias/Artist-Inator", "controlnet")

INSTRUCTIONS = """
    1. Choose a **Sketch**: a drawing, an edge map, clip art or a render.
    2. {words}
    3. Press **Run**.

    To place the highlight and shadows, choose a direction in **Light Outlines**. \
For a transparent background, enable **Cut Out Painting**.

    The ControlNet is the .safetensors file in the zip that the authors' download_model.sh names. \
They ask to be contacted about commercial use.
"""


def _paint(graph: Graph, words: str, write: Callable[[], Node]) -> tuple[Link, Node]:
    """Everything up to the results: the painting of each prompt that `write`'s node gives, and that node."""
    checkpoint = start(graph, INSTRUCTIONS.format(words=words), CONTROLNET)
    controlnet = graph.add("ControlNetLoader", "Artist-Inator ControlNet", control_net_name=CONTROLNET.name)
    graph.group("Your sketch, words and light", for_user=True)
    loader = graph.add("SheenLoadArtwork", "Sketch", file=samples.SKETCH)
    prepared = graph.add("SheenPaintingCondition", image=loader["IMAGE"], mask=loader["MASK"])
    graph.column()
    prompt = write()
    shape = prepared["silhouette"]
    condition = graph.add("SheenLightOutlines", condition=prepared["condition"], silhouette=shape, direction="none")[0]
    graph.group("Paint", NARROW)
    graph.add("PreviewImage", "What the model sees", images=condition)
    size = graph.add("GetImageSize", image=condition)
    latent = graph.add("EmptyLatentImage", width=size["width"], height=size["height"])[0]
    graph.column(NARROW)
    positive = encode(graph, "Encode the prompt", checkpoint, prompt[0])
    negative = graph.add("ConditioningZeroOut", "No negative prompt", conditioning=positive)[0]
    guided = graph.add(
        "ControlNetApplyAdvanced", positive=positive, negative=negative, control_net=controlnet[0], image=condition
    )
    graph.column(NARROW)
    inputs = {"positive": guided["positive"], "negative": guided["negative"], "latent_image": latent}
    picture = sample(graph, checkpoint, model=checkpoint["MODEL"], steps=STEPS, cfg=GUIDANCE, **inputs)
    graph.group("Cut out", NARROW, for_user=True)
    return graph.add("SheenCutOutPainting", image=picture, silhouette=shape, enabled=False)["image"], prompt


def from_sketch(graph: Graph) -> None:
    words = "In **Gloss Prompt**, name its subject and choose gloss, colour and medium."
    painting, _ = _paint(graph, words, lambda: graph.add("SheenGlossPrompt", color="red"))
    save(graph, "Painting", painting, "painting")


def gloss_sheet(graph: Graph) -> None:
    words = "In **Gloss Grid**, name its subject and colour, and list the glosses and media, or write all."
    paintings, grid = _paint(graph, words, lambda: graph.add("SheenGlossGrid", color="red"))
    graph.group("Result", WIDE, for_user=True)
    sheet = graph.add("SheenLabelledGrid", images=paintings, labels=grid["labels"], columns=grid["columns"], size=320)[
        0
    ]
    graph.add("SaveImage", "Sheet", images=sheet, filename_prefix="sheen/gloss_sheet")
    graph.add("SaveImage", "Each painting", images=paintings, filename_prefix="sheen/painting")


def _thumbnail(words: str, result: str) -> Callable:
    return lambda: diagram({"sketch": samples.sketch(), "words": words}, result)


TEMPLATES = [
    Template(
        "painting_from_sketch",
        from_sketch,
        _thumbnail("glossy\nred\noil painting", "A painting in that\ngloss and medium"),
    ),
    Template("painting_gloss_sheet", gloss_sheet, _thumbnail("red\napple", "A labelled sheet of\nglosses and media")),
]
