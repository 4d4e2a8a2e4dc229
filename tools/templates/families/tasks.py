"""The paper's other three tasks: photo to artwork, sketch to colour and appearance transfer."""

from functools import partial

from sheen.lora_train.presets import NEGATIVE_PROMPT, TRIGGER
from sheen.painterly.condition import SKETCH, WHITE_LINES

from .. import samples
from ..catalog import Template
from ..graph import NARROW, Graph, Link, Node
from ..parts import CANNY, encode, prepare, sample, save, start
from ..thumbnail import diagram
from .embroidery import SAMPLING
from .training import models

PAIR = "1. Choose a **Photo** and the **Artwork** made from it, and say what they show in **description**.\n"
SWITCH = "\n\nRaise **timestep** for more style. Lower it to keep more of the original."
ARTWORK = {
    "text": f"{PAIR}2. Write a prompt in **Switch Style On** and press **Run**.{SWITCH}",
    "photo": f"{PAIR}2. Choose a **New photo**, describe it in **Switch Style On** and press **Run**.\n\n"
    "KSampler's **denoise** of 0.6 starts at timestep 600. For more style, raise it and **timestep** together.",
    "sweep": f"{PAIR}2. Write a prompt in **Switch Style On** and press **Run**.\n\nThe sheet shows one seed with the "
    "style switched on at each timestep, so that you can pick the best for this style.",
}
SKETCH_NOTE = """
    1. Choose a **Colour reference**, and say what it shows in **description**.
    2. Choose a **Sketch**, dark on white or white on black, and name its subject in **Prompt**.
    3. Press **Run**.
"""
APPEARANCE_NOTE = """
    1. Choose an **Appearance reference**, and say what it shows in **description**.
    2. Choose a **Structure picture** and name its subject in **Prompt**.
    3. Press **Run**.

    Result (a) takes only the surface. Result (b) also borrows shapes from the reference.

    If you have an HED node, wire its map into **Coarse Edges**.
"""
# The paper gives neither for these tasks.
CONTROL_STRENGTH, APPEARANCE_DENOISE = 0.7, 0.9


def _learn(graph: Graph, checkpoint: Node, task: str, **pictures: Node) -> Node:
    """The paper finds each of these tasks' blocks by the similarity analysis."""
    graph.group("Learn the style")
    whole = {name: prepare(graph, "SheenPrepareReference", loader, cut_out=False) for name, loader in pictures.items()}
    graph.column()
    trainer = graph.add("SheenTrainEmoLoRA", **models(checkpoint), **whole, task=task, blocks="auto", name=task)
    return trainer.asking("description")


def artwork(source: str, graph: Graph) -> None:
    checkpoint = start(graph, ARTWORK[source])
    graph.group("Your pictures", for_user=True)
    photo = graph.add("LoadImage", "Photo", image=samples.FLAT)
    styled = graph.add("LoadImage", "Artwork", image=samples.PHOTO)
    if source == "photo":
        graph.column()
        new = graph.add("LoadImage", "New photo", image=samples.LOGO)
    lora = _learn(graph, checkpoint, "artwork", reference=styled, design=photo)["lora"]
    graph.group("Your subject", for_user=True)
    sweep = graph.add("SheenTimestepSweep") if source == "sweep" else None
    timestep = {"timestep": sweep["timestep"]} if sweep else {}
    subject = {"prompt": "a sailing boat"} if source == "photo" else {}
    switch = graph.add(
        "SheenStyleSwitch", model=checkpoint["MODEL"], clip=checkpoint["CLIP"], lora=lora, **timestep, **subject
    )
    graph.group("Paint", NARROW)
    prompts = {"positive": switch["positive"], "negative": encode(graph, "Negative", checkpoint, NEGATIVE_PROMPT)}
    if source == "photo":
        latent = graph.add("VAEEncode", pixels=prepare(graph, "SheenPrepareDesign", new), vae=checkpoint["VAE"])[0]
    else:
        latent = graph.add("EmptyLatentImage", width=1024, height=1024)[0]
    graph.column(NARROW)
    denoise = 0.6 if source == "photo" else 1.0
    picture = sample(graph, checkpoint, model=switch[0], latent_image=latent, denoise=denoise, **prompts, **SAMPLING)
    if sweep:
        graph.column(NARROW)
        picture = graph.add("SheenLabelledGrid", images=picture, labels=sweep["labels"])[0]
    save(graph, "New artwork", picture, "artwork")


def _start_with_edges(graph: Graph, note: str, reference: str, picture: str, sample_file: str, subject: str) -> tuple:
    checkpoint = start(graph, note, CANNY)
    control = graph.add("ControlNetLoader", "Canny ControlNet", control_net_name=CANNY)[0]
    graph.group("Your pictures and words", for_user=True)
    loaders = [
        graph.add("LoadImage", reference, image=samples.PHOTO),
        graph.add("LoadImage", picture, image=sample_file),
    ]
    graph.column()
    prompts = {
        "positive": encode(graph, "Prompt", checkpoint, f"{subject} {TRIGGER}"),
        "negative": encode(graph, "Negative", checkpoint, NEGATIVE_PROMPT),
    }
    return checkpoint, {"control_net": control, **prompts}, *loaders


def _guide(graph: Graph, inputs: dict[str, Link], edges: Link) -> dict[str, Link]:
    applied = graph.add("ControlNetApplyAdvanced", "Apply Canny", image=edges, strength=CONTROL_STRENGTH, **inputs)
    return {side: applied[side] for side in ("positive", "negative")}


def sketch_to_color(graph: Graph) -> None:
    pictures = ("Colour reference", "Sketch", samples.SKETCH)
    checkpoint, inputs, reference, sketch = _start_with_edges(graph, SKETCH_NOTE, *pictures, "an apple")
    lora = _learn(graph, checkpoint, "sketch", reference=reference)["lora"]
    graph.group("Colour the sketch")
    model = graph.add("SheenApplyLoRA", model=checkpoint["MODEL"], lora=lora, blocks="all")[0]
    edges = prepare(graph, "SheenPaintingCondition", sketch, kind=SKETCH, size=1024, lines=WHITE_LINES)
    latent = graph.add("EmptyLatentImage", width=1024, height=1024)[0]
    graph.column(NARROW)
    picture = sample(graph, checkpoint, model=model, latent_image=latent, **_guide(graph, inputs, edges), **SAMPLING)
    save(graph, "Coloured sketch", picture, "sketch")


def appearance_transfer(graph: Graph) -> None:
    pictures = ("Appearance reference", "Structure picture", samples.LOGO)
    checkpoint, inputs, reference, new = _start_with_edges(graph, APPEARANCE_NOTE, *pictures, "a sailing boat")
    trained = _learn(graph, checkpoint, "appearance", reference=reference)
    graph.group("Keep the structure")
    structure = prepare(graph, "SheenPrepareDesign", new)
    prompts = _guide(graph, inputs, graph.add("SheenCoarseEdges", image=structure)[0])
    latent = graph.add("VAEEncode", pixels=structure, vae=checkpoint["VAE"])[0]
    results = {}
    for title, output in (("(a) Style blocks", "lora"), ("(b) All blocks", "whole_lora")):
        graph.group(title, NARROW)
        model = graph.add("SheenApplyLoRA", model=checkpoint["MODEL"], lora=trained[output], blocks="all")[0]
        settings = {"denoise": APPEARANCE_DENOISE, **SAMPLING}
        results[title] = sample(
            graph, checkpoint, model=model, latent_image=latent, fixed_seed=True, **prompts, **settings
        )
    (first, picture), (second, other) = results.items()
    save(graph, first, picture, "appearance_a")
    graph.add("SaveImage", second, images=other, filename_prefix="sheen/appearance_b")


def _pair_and(label: str, words: str, result: str):
    return lambda: diagram({"photo": samples.flat(), "its artwork": samples.photo(), label: words}, result)


TEMPLATES = [
    Template("artwork_from_text", partial(artwork, "text"), _pair_and("words", '"a cat"', "A cat in that style")),
    Template("artwork_from_photo", partial(artwork, "photo"), _pair_and("yours", "a new\nphoto", "It, in that style")),
    Template(
        "artwork_timestep_sweep", partial(artwork, "sweep"), _pair_and("timesteps", "999 800\n600 400", "A sheet")
    ),
    Template(
        "sketch_to_color",
        sketch_to_color,
        lambda: diagram({"colours": samples.photo(), "sketch": samples.sketch()}, "The sketch in\nthose colours"),
    ),
    Template(
        "appearance_transfer",
        appearance_transfer,
        lambda: diagram(
            {"appearance": samples.photo(), "structure": samples.logo()}, "That surface on\nthat structure"
        ),
    ),
]
