"""Putting a design, or words, through an embroidery style."""

from functools import partial

from sheen.lora_train.presets import DEFAULT_PRESET, NEGATIVE_PROMPT, PRESETS, TEXT_ONLY_SUFFIX, TRIGGER

from .. import samples
from ..catalog import Template
from ..graph import NARROW, Graph, Link, Node
from ..parts import CANNY, TILE, encode, prepare, sample, save, start
from ..thumbnail import diagram

STYLE_FILE = "your_embroidery_style.safetensors"
CHOOSE_STYLE = "In **Embroidery style**, choose a LoRA that a training template saved, or any SDXL LoRA."
SAMPLING = {"steps": PRESETS[DEFAULT_PRESET].steps, "cfg": PRESETS[DEFAULT_PRESET].guidance}
PRESET_USES = {
    "flat": "The **flat** preset suits thread and chenille. It keeps the logo's outlines and colours.",
    "sequin": "The **sequin** preset suits sequins and beads, which may break the outline and keep their own colours.",
}


def load_controlnets(graph: Graph) -> dict[str, Node]:
    return {
        name: graph.add("ControlNetLoader", f"{name.title()} ControlNet", control_net_name=download)
        for name, download in (("canny", CANNY), ("tile", TILE))
    }


def load_logo(graph: Graph) -> Node:
    return graph.add("SheenLoadArtwork", "Logo", file=samples.LOGO)


def embroider(
    graph: Graph, checkpoint: Node, controlnets: dict[str, Node], model: Link, logo: Node | Link, preset_name: str
) -> None:
    """Run the logo, loaded or prepared, through model and save it. Every setting comes from the preset node."""
    graph.group("Embroider the logo", NARROW)
    design = logo if isinstance(logo, Link) else prepare(graph, "SheenPrepareDesign", logo)
    preset = graph.add("SheenEmbroideryPreset", design=design, preset=preset_name).asking("preset")
    latent = graph.add("VAEEncode", pixels=design, vae=checkpoint["VAE"])[0]
    graph.column(NARROW)
    prompts = _guided_prompts(graph, checkpoint, controlnets, preset)
    graph.column(NARROW)
    settings = {name: preset[name] for name in ("steps", "cfg", "denoise")}
    picture = sample(graph, checkpoint, model=model, latent_image=latent, **prompts, **settings)
    correction = {"strength": preset["color_correction"], "match_lightness": True}
    corrected = graph.add("SheenColorCorrect", image=picture, design=design, **correction)
    save(graph, "Embroidered logo", corrected[0], "embroidery")


def _guided_prompts(graph: Graph, checkpoint: Node, controlnets: dict[str, Node], preset: Node) -> dict[str, Link]:
    prompts = {
        "positive": encode(graph, "Preset prompt", checkpoint, preset["prompt"]),
        "negative": encode(graph, "Preset negative", checkpoint, preset["negative"]),
    }
    for name, loader in controlnets.items():
        control = {"control_net": loader[0], "image": preset[name], "strength": preset[f"{name}_strength"]}
        applied = graph.add("ControlNetApplyAdvanced", f"Apply {name.title()}", **control, **prompts)
        prompts = {side: applied[side] for side in prompts}
    return prompts


def _load_style(graph: Graph, checkpoint: Node) -> Link:
    return graph.add("SheenLoadLoRA", "Embroidery style", model=checkpoint["MODEL"], lora_name=STYLE_FILE)[0]


def apply_style(preset: str, graph: Graph) -> None:
    instructions = f"1. {CHOOSE_STYLE}\n2. Choose your **Logo**.\n3. Press **Run**.\n\n{PRESET_USES[preset]}"
    checkpoint = start(graph, instructions, CANNY, TILE)
    controlnets = load_controlnets(graph)
    graph.group("Your style and logo", 360, for_user=True)
    model = _load_style(graph, checkpoint)
    embroider(graph, checkpoint, controlnets, model, load_logo(graph), preset)


def from_text(graph: Graph) -> None:
    instructions = f"1. {CHOOSE_STYLE}\n2. Name a subject in **Prompt**, and keep **{TRIGGER}**.\n3. Press **Run**."
    checkpoint = start(graph, instructions)
    graph.group("Your style and words", 360, for_user=True)
    model = _load_style(graph, checkpoint)
    positive = encode(graph, "Prompt", checkpoint, f"A patch of a red fox {TRIGGER}, {TEXT_ONLY_SUFFIX}")
    negative = encode(graph, "Negative prompt", checkpoint, NEGATIVE_PROMPT)
    graph.group("Embroider")
    latent = graph.add("EmptyLatentImage", width=1024, height=1024)[0]
    picture = sample(
        graph, checkpoint, model=model, positive=positive, negative=negative, latent_image=latent, **SAMPLING
    )
    save(graph, "Embroidery", picture, "embroidery")


TEMPLATES = [
    Template(
        "embroidery_apply_flat",
        partial(apply_style, "flat"),
        lambda: diagram({"style": "thread\nor chenille\nLoRA", "logo": samples.logo()}, "The logo in thread"),
    ),
    Template(
        "embroidery_apply_sequin",
        partial(apply_style, "sequin"),
        lambda: diagram({"style": "sequin\nor bead\nLoRA", "logo": samples.logo()}, "The logo in sequins"),
    ),
    Template(
        "embroidery_from_text",
        from_text,
        lambda: diagram({"style": "embroidery\nLoRA", "words": '"a red fox"'}, "A new picture\nin that embroidery"),
    ),
]
