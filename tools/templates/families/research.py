"""The paper's baselines, its block ablation and its route to a design, and styles by region."""

from sheen.lora_train.baselines import BASELINES
from sheen.lora_train.presets import NEGATIVE_PROMPT, TEXT_ONLY_SUFFIX, TRIGGER

from .. import samples
from ..catalog import Template
from ..graph import NARROW, WIDE, Download, Graph, Link, Node
from ..parts import CANNY, DIFFUSERS_FILE, HUB, TILE, encode, sample, save, start
from ..thumbnail import diagram
from .embroidery import SAMPLING, STYLE_FILE, embroider, load_controlnets, load_logo
from .training import load_reference, models

SD3 = Download(
    "sd3_medium_incl_clips.safetensors",
    HUB.format("stabilityai/stable-diffusion-3-medium", "sd3_medium_incl_clips.safetensors"),
    "checkpoints",
)
SD3_CONTROLNETS = {
    name: Download(
        f"instantx_controlnet_{name}_sd3.safetensors",
        HUB.format(f"InstantX/SD3-Controlnet-{name.title()}", DIFFUSERS_FILE),
        "controlnet",
    )
    for name in ("canny", "tile")
}
BASELINES_NOTE = """
    1. Choose an **Embroidery photo** and press **Run**.

    It trains EmoLoRA, DB-LoRA and B-LoRA with their published settings, and shows the same prompt and seed under each.

    For stage 1 only, set **stage2_steps** to 0.
"""
SWEEP_NOTE = """
    1. Choose an **Embroidery photo** and press **Run**.

    **Each line of Block Sweep is a whole training.** The 16 lines are the paper's ablation; delete those that you \
do not need. A cancelled sweep goes on where it stopped.
"""
SD3_NOTE = """
    1. Choose an **Embroidery photo** and describe it in **Design prompt**. Keep the words about flat design.
    2. Press **Run**. SD3 draws the flat design, as in the paper, and the stages train on it.

    If you have HED or WD14 nodes, wire them into **Coarse Edges** and **Design prompt**.

    SD3's download needs a Hugging Face account.
"""
REGIONS_NOTE = """
    1. Choose two trained styles and your **Logo**, then press **Run**.

    The first style goes on the artwork and the second around it. Wire any other mask into **region**, and chain a \
loader for each further style.
"""


def _text_inputs(graph: Graph, checkpoint: Node) -> dict[str, Link]:
    return {
        "negative": encode(graph, "Negative", checkpoint, NEGATIVE_PROMPT),
        "latent_image": graph.add("EmptyLatentImage", width=1024, height=1024)[0],
    }


def _try_style(graph: Graph, checkpoint: Node, trained: Node, inputs: dict[str, Link]) -> Link:
    graph.column(NARROW)
    model = graph.add("SheenApplyLoRA", model=checkpoint["MODEL"], lora=trained["lora"], blocks="all")[0]
    return sample(graph, checkpoint, model=model, fixed_seed=True, **inputs, **SAMPLING)


def _test_prompt(graph: Graph, checkpoint: Node) -> dict[str, Link]:
    graph.column()
    positive = encode(graph, "Prompt", checkpoint, f"A patch of a dog {TRIGGER}, {TEXT_ONLY_SUFFIX}")
    return {"positive": positive, **_text_inputs(graph, checkpoint)}


def baselines(graph: Graph) -> None:
    checkpoint = start(graph, BASELINES_NOTE)
    reference = load_reference(graph)
    inputs, pictures = _test_prompt(graph, checkpoint), {}
    for method, title in (("emolora", "EmoLoRA"), ("db-lora", "DB-LoRA"), ("b-lora", "B-LoRA")):
        graph.group(title)
        names = ("stage1_steps", "rank", "learning_rate") if method in BASELINES else ()
        settings = {name: getattr(BASELINES[method], name) for name in names} | {"method": method, "name": method}
        trained = graph.add(
            "SheenTrainEmoLoRA", f"Train {title}", **models(checkpoint), reference=reference, **settings
        )
        pictures[title] = _try_style(graph, checkpoint, trained, inputs)
    graph.group("Results", for_user=True)
    for title, picture in pictures.items():
        graph.add("SaveImage", title, images=picture, filename_prefix=f"sheen/{title}")


def block_sweep(graph: Graph) -> None:
    checkpoint = start(graph, SWEEP_NOTE)
    reference = load_reference(graph)
    inputs = _test_prompt(graph, checkpoint)
    sweep = graph.add("SheenBlockSweep")
    graph.group("Train and try each")
    trained = graph.add(
        "SheenTrainEmoLoRA", **models(checkpoint), reference=reference, blocks=sweep["blocks"], name="sweep"
    )
    picture = _try_style(graph, checkpoint, trained, inputs)
    graph.column(NARROW)
    save(graph, "Block sweep", graph.add("SheenLabelledGrid", images=picture, labels=sweep["labels"])[0], "block_sweep")


def design_with_sd3(graph: Graph) -> None:
    checkpoint = start(graph, SD3_NOTE, SD3, *SD3_CONTROLNETS.values())
    graph.column()
    sd3 = graph.add("CheckpointLoaderSimple", "SD3 checkpoint", ckpt_name=SD3)
    loaders = {
        name: graph.add("ControlNetLoader", f"SD3 {name.title()} ControlNet", control_net_name=download)
        for name, download in SD3_CONTROLNETS.items()
    }
    cut_out = load_reference(graph)
    graph.column()
    prompts = {
        "positive": encode(
            graph, "Design prompt", sd3, "a badge, flat design, vector graphic design, white background"
        ),
        "negative": encode(graph, "Design negative", sd3, "embroidery, thread, texture, photo"),
    }
    graph.group("Draw the design", NARROW)
    reference = graph.add("ResizeAndPadImage", image=cut_out, target_width=1024, target_height=1024)[0]
    hints = {
        "canny": graph.add("SheenCoarseEdges", image=reference)[0],
        "tile": graph.add("ImageBlur", image=reference, blur_radius=7, sigma=1.0)[0],
    }
    latent = graph.add("VAEEncode", pixels=reference, vae=sd3["VAE"])[0]
    graph.column(NARROW)
    for name, loader in loaders.items():
        control = {"control_net": loader[0], "image": hints[name], "vae": sd3["VAE"], "strength": 0.5}
        applied = graph.add("ControlNetApplyAdvanced", f"Apply {name.title()}", **control, **prompts)
        prompts = {side: applied[side] for side in prompts}
    graph.column(NARROW)
    # A new seed would give a new design, and so a new training.
    settings = {"steps": 28, "cfg": 4.5, "scheduler": "sgm_uniform", "fixed_seed": True}
    design = sample(graph, sd3, model=sd3["MODEL"], latent_image=latent, **prompts, **settings)
    graph.group("Train in stages")
    stage1 = graph.add("SheenTrainStage1", **models(checkpoint), reference=reference, design=design)
    graph.column()
    pairs = graph.add("SheenComplementaryPairs", training=stage1["training"])
    graph.column()
    chosen = {name: pairs[name] for name in ("styled", "plain", "descriptions")}
    stage2 = graph.add("SheenTrainStage2", training=stage1["training"], **chosen)
    graph.group("Result", WIDE, for_user=True)
    graph.add("SaveImage", "Flat design", images=design, filename_prefix="sheen/design")
    graph.add("PreviewImage", "Pairs", images=stage2["pairs"])


def styles_by_region(graph: Graph) -> None:
    checkpoint = start(graph, REGIONS_NOTE, CANNY, TILE)
    controlnets = load_controlnets(graph)
    graph.group("Your logo and styles", 360, for_user=True)
    logo = load_logo(graph)
    prepared = graph.add("SheenPrepareDesign", image=logo["IMAGE"], mask=logo["MASK"])
    around = graph.add("InvertMask", mask=prepared["foreground"])[0]
    graph.column(360)
    model = checkpoint["MODEL"]
    for title, region in (("Style on the artwork", prepared["foreground"]), ("Style around it", around)):
        model = graph.add("SheenLoadLoRA", title, model=model, lora_name=STYLE_FILE, region=region)[0]
    embroider(graph, checkpoint, controlnets, model, prepared[0], "flat")


def _from_photo(label: str, words: str, result: str):
    return lambda: diagram({"one photo": samples.photo(), label: words}, result)


TEMPLATES = [
    Template(
        "embroidery_baselines", baselines, _from_photo("methods", "EmoLoRA\nDB-LoRA\nB-LoRA", "One prompt under each")
    ),
    Template(
        "block_sweep", block_sweep, _from_photo("block sets", "2\n2,8\n2,3,7,8", "The paper's ablation\nas one grid")
    ),
    Template(
        "embroidery_design_with_sd3", design_with_sd3, _from_photo("model", "SD3", "Its flat design,\nthen a LoRA")
    ),
    Template(
        "embroidery_styles_by_region",
        styles_by_region,
        lambda: diagram({"styles": "two\nLoRAs", "logo": samples.logo()}, "One style in\neach region"),
    ),
]
