"""Artist-Inator's painting from a sketch, with its authors' settings."""

from .. import samples
from ..catalog import Template
from ..graph import NARROW, Download, Graph
from ..parts import encode, prepare, sample, save, start
from ..thumbnail import diagram

# The authors offer a zip, so the link is to their repository, which says where that is.
CONTROLNET = Download("artist_inator_controlnet.safetensors", "https://github.com/dsubias/Artist-Inator", "controlnet")
SIZE, STEPS, GUIDANCE = 512, 20, 5.0

INSTRUCTIONS = """
    1. Choose a **Sketch**: an edge map, a drawing or clip art.
    2. In **Gloss Prompt**, name its subject and choose gloss, colour and medium.
    3. Press **Run**.

    To place highlights and shadows, draw their outlines in the sketch.

    The ControlNet is the .safetensors file in the zip that the authors' download_model.sh names. \
They ask to be contacted about commercial use.
"""


def from_sketch(graph: Graph) -> None:
    checkpoint = start(graph, INSTRUCTIONS, CONTROLNET)
    controlnet = graph.add("ControlNetLoader", "Artist-Inator ControlNet", control_net_name=CONTROLNET.name)
    graph.group("Your sketch and words", for_user=True)
    loader = graph.add("LoadImage", "Sketch", image=samples.SKETCH)
    prompt = graph.add("SheenGlossPrompt", subject="apple", gloss="glossy", color="red", medium="oil painting")
    graph.group("Paint", NARROW)
    sketch = prepare(graph, "SheenPrepareDesign", loader, size=SIZE)
    size = graph.add("GetImageSize", image=sketch)
    latent = graph.add("EmptyLatentImage", width=size["width"], height=size["height"])[0]
    graph.column(NARROW)
    positive = encode(graph, "Encode the prompt", checkpoint, prompt[0])
    negative = graph.add("ConditioningZeroOut", "No negative prompt", conditioning=positive)[0]
    guided = graph.add(
        "ControlNetApplyAdvanced", positive=positive, negative=negative, control_net=controlnet[0], image=sketch
    )
    graph.column(NARROW)
    inputs = {"positive": guided["positive"], "negative": guided["negative"], "latent_image": latent}
    picture = sample(graph, checkpoint, model=checkpoint["MODEL"], steps=STEPS, cfg=GUIDANCE, **inputs)
    save(graph, "Painting", picture, "painting")


TEMPLATES = [
    Template(
        "painting_from_sketch",
        from_sketch,
        lambda: diagram(
            {"sketch": samples.sketch(), "words": "glossy\nred\noil painting"}, "A painting in that\ngloss and medium"
        ),
    )
]
