"""Before the sale: a catalogue, the tally of a survey, and a garment mock-up by ACE++."""

from inspect import cleandoc

from sheen.metrics.survey.sample import SAMPLE_SURVEY

from .. import samples
from ..catalog import Template
from ..graph import NARROW, Download, Graph, Link, Node
from ..parts import HUB, _links, save
from ..thumbnail import diagram

LARGE = 800
SIDE = 1024
WHITE = 0xFFFFFF


def _download(repository: str, path: str, directory: str) -> Download:
    return Download(path.rpartition("/")[2], HUB.format(repository, path), directory)


FILL = _download("Comfy-Org/flux1-dev", "split_files/diffusion_models/flux1-fill-dev.safetensors", "diffusion_models")
SUBJECT = _download("ali-vilab/ACE_Plus", "subject/comfyui_subject_lora16.safetensors", "loras")
CLIP_L = _download("comfyanonymous/flux_text_encoders", "clip_l.safetensors", "text_encoders")
T5 = _download("comfyanonymous/flux_text_encoders", "t5xxl_fp16.safetensors", "text_encoders")
VAE = _download("Comfy-Org/Lumina_Image_2.0_Repackaged", "split_files/vae/ae.safetensors", "vae")

CATALOGUE = """
    1. In **Catalogue Pairs**, press **Upload photos** and **Upload logos**, and choose several of each.
    2. Press **Run**.

    Every logo is previewed in every style, with no model. A file's name is its label, unless you add = and another. \
A line can also name a folder in ComfyUI's **input** folder.

    Show the sheet to customers, then count their choices with the template **survey_tally**.
"""
TALLY = """
    1. Copy your survey's cells from any spreadsheet and paste them over the made-up answers. Or press \
**Upload a survey** and choose its CSV file.
    2. Press **Run**. The chart and two CSV files are saved in output/sheen.

    Each row is one customer's ranking of the styles for one design. The columns **customer**, **design** and \
**preview** (yes or no) are optional.

    Instead of **first**, **second** and **third**, you can give a column for each style that holds its rank, or \
the columns **style** and **rank**.
"""
ACE = f"""
    1. Choose the **Embroidery**, best on white or cut out, and the **Garment**.
    2. Set the **Size of the place** and the **Corner of the place**, in pixels of a {SIDE} × {SIDE} picture.
    3. Describe the result in **Prompt** and press **Run**.

    To make the garment from words alone, set the size to {SIDE} × {SIDE} and the corner to 0, 0.

    ACE++ redraws the embroidery and can change it. The node **Mock-up** keeps it exact and needs no model.
    FLUX.1 Fill dev has a non-commercial licence.

"""


def catalogue(graph: Graph) -> None:
    graph.group("Your photos and logos", 440, for_user=True)
    graph.note("How to use this", CATALOGUE)
    references, designs = (
        f"{samples.PHOTO} = Satin\n{samples.SEQUINS} = Beaded",
        f"{samples.LOGO} = Boat\n{samples.BADGE} = Star",
    )
    pairs = graph.add("SheenCataloguePairs", references=references, designs=designs, size=640)
    graph.group("Preview each pair")
    masks = {"mask": pairs["design_mask"], "reference_mask": pairs["reference_mask"]}
    previews = graph.add(
        "SheenInstantPreview", reference=pairs["reference"], design=pairs["design"], **masks, size=640, stitch_scale=1.1
    )[0]
    graph.column()
    names = {name: pairs[name] for name in ("reference_names", "design_names")}
    pictures = {"previews": previews, "references": pairs["reference"], "designs": pairs["design"]}
    sheet = graph.add("SheenCatalogue", **pictures, **names, title="Embroidery styles", cell_size=480)
    save(graph, "Catalogue", sheet[0], "catalogue")


def survey_tally(graph: Graph) -> None:
    graph.group("Your survey", 440, for_user=True)
    graph.note("How to use this", TALLY)
    tally = graph.add("SheenTally", survey=SAMPLE_SURVEY)
    tally.shows_picture = True
    graph.group("Result", LARGE, for_user=True)
    graph.add("PreviewImage", "Chart", images=tally["chart"])


def _on_white_square(graph: Graph, title: str, loader: Node, white: Link) -> Link:
    inputs = {"destination": loader["IMAGE"], "source": white, "mask": loader["MASK"], "resize_source": True}
    opaque = graph.add("ImageCompositeMasked", f"{title} on white", **inputs)[0]
    square = {"target_width": SIDE, "target_height": SIDE, "padding_color": "white", "interpolation": "lanczos"}
    return graph.add("ResizeAndPadImage", f"{title} as a square", image=opaque, **square)[0]


def _flux_fill(graph: Graph) -> tuple[Link, Link, Link]:
    graph.group("Models")
    model = graph.add("UNETLoader", "FLUX.1 Fill", unet_name=FILL)[0]
    clip = graph.add("DualCLIPLoader", clip_name1=CLIP_L, clip_name2=T5, type="flux")[0]
    vae = graph.add("VAELoader", vae_name=VAE)[0]
    return graph.add("LoraLoaderModelOnly", "ACE++ subject LoRA", model=model, lora_name=SUBJECT)[0], clip, vae


def ace_mockup(graph: Graph) -> None:
    """ACE++ sees the embroidery and the garment side by side, and fills the masked place on the right."""
    graph.group("Start here", 440)
    graph.note("How to use this", f"{cleandoc(ACE)}\n\n{_links(FILL, SUBJECT, CLIP_L, T5, VAE)}")
    model, clip, vae = _flux_fill(graph)
    graph.group("Your pictures, place and words", for_user=True)
    embroidery = graph.add("LoadImage", "Embroidery", image=samples.PHOTO)
    garment = graph.add("LoadImage", "Garment", image=samples.GARMENT)
    graph.column()
    prompt = graph.add("CLIPTextEncode", "Prompt", clip=clip, text="The embroidered patch is sewn on the T-shirt.")[0]
    empty = graph.add("SolidMask", "Empty canvas", value=0.0, width=SIDE, height=SIDE)[0]
    size = graph.add("SolidMask", "Size of the place", value=1.0, width=288, height=288)[0]
    place = graph.add(
        "MaskComposite", "Corner of the place", destination=empty, source=size, x=368, y=240, operation="add"
    )
    graph.group("Put them side by side", NARROW)
    white = graph.add("EmptyImage", "White", width=64, height=64, color=WHITE)[0]
    left = _on_white_square(graph, "Embroidery", embroidery, white)
    wide = graph.add("SolidMask", "Both halves", value=0.0, width=2 * SIDE, height=SIDE)[0]
    graph.column(NARROW)
    right = _on_white_square(graph, "Garment", garment, white)
    pixels = graph.add("ImageStitch", image1=left, image2=right)[0]
    mask = graph.add(
        "MaskComposite", "Place in the right half", destination=wide, source=place[0], x=SIDE, operation="add"
    )
    graph.group("Fill the place", NARROW)
    positive = graph.add("FluxGuidance", conditioning=prompt, guidance=50.0)[0]
    negative = graph.add("ConditioningZeroOut", "No negative prompt", conditioning=prompt)[0]
    fill = graph.add(
        "InpaintModelConditioning", positive=positive, negative=negative, vae=vae, pixels=pixels, mask=mask[0]
    )
    graph.column(NARROW)
    inputs = {"positive": fill["positive"], "negative": fill["negative"], "latent_image": fill["latent"]}
    sampler = graph.add("KSampler", model=model, steps=28, cfg=1.0, sampler_name="euler", scheduler="normal", **inputs)
    sampler.control = "randomize"
    graph.column(NARROW)
    half = graph.add("LatentCrop", "Right half", samples=sampler[0], width=SIDE, height=SIDE, x=SIDE)[0]
    filled = graph.add("VAEDecode", samples=half, vae=vae)[0]
    result = graph.add("ImageCompositeMasked", "Keep the rest exact", destination=right, source=filled, mask=place[0])
    save(graph, "Mock-up", result[0], "mockup_ace")


TEMPLATES = [
    Template("catalogue", catalogue, "Catalogue"),
    Template("survey_tally", survey_tally, "Chart"),
    Template(
        "garment_mockup_with_ace",
        ace_mockup,
        lambda: diagram({"embroidery": samples.photo(), "garment": samples.garment()}, "A mock-up\ndrawn by ACE++"),
    ),
]
