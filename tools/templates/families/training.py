"""Learning an embroidery style from a photo, and finding the blocks that hold it."""

from functools import cache

from sheen.imaging.flatten import flatten
from sheen.imaging.reference import prepare_reference
from sheen.imaging.types import Picture

from .. import samples
from ..catalog import Template
from ..graph import WIDE, Graph, Link, Node
from ..parts import CANNY, TILE, prepare, save, start
from ..thumbnail import diagram
from .embroidery import embroider, load_controlnets, load_logo

TRAIN_AND_APPLY = """
    1. Choose an **Embroidery photo** and a **Logo**.
    2. Press **Run**. The result appears at the far right.

    The first run learns the style, which is slow, and saves it in output/loras/sheen. \
A new logo or a restart does not train again.

    For sequins or beads, set **Embroidery Preset** to **sequin**.
"""
IN_STAGES = """
    1. Choose an **Embroidery photo** and press **Run**.
    2. The style is saved in output/loras/sheen. Use it in an apply template.

    **To inspect the pairs first**, select **Candidate pairs** and press the play button above it.

    **To replace them**, wire your own pictures into **styled** of **Train Stage 2** and unplug **plain** and \
**descriptions**, then say what the pictures show. Stage 1 does not train again.
"""
HEATMAP = """
    1. Choose an **Embroidery photo**.
    2. Press **Run**.

    The blocks that see the photo and its flat design as least alike hold the style. \
Click rows of **Block Similarity** to choose others; running again is then quick. \
Copy or wire **blocks** into a trainer or a LoRA loader.
"""


def _load_photo(graph: Graph) -> Node:
    return graph.add("LoadImage", "Embroidery photo", image=samples.PHOTO)


def models(checkpoint: Node) -> dict[str, Link]:
    return {name: checkpoint[name.upper()] for name in ("model", "clip", "vae")}


def load_reference(graph: Graph) -> Link:
    graph.group("Your photo", for_user=True)
    return prepare(graph, "SheenPrepareReference", _load_photo(graph))


def train_and_apply(graph: Graph) -> None:
    checkpoint = start(graph, TRAIN_AND_APPLY, CANNY, TILE)
    controlnets = load_controlnets(graph)
    graph.group("Your photo and logo", for_user=True)
    photo, logo = _load_photo(graph), load_logo(graph)
    graph.group("Learn the style")
    reference = prepare(graph, "SheenPrepareReference", photo)
    trained = graph.add("SheenTrainEmoLoRA", **models(checkpoint), reference=reference)
    graph.column()
    # The trainer's first output holds just the style blocks, whichever they are.
    styled = graph.add("SheenApplyLoRA", model=checkpoint["MODEL"], lora=trained["lora"], blocks="all")
    graph.add("PreviewImage", "Losses", images=trained["loss_plot"])
    graph.add("PreviewImage", "Reference and complementary pairs", images=trained["pairs"])
    embroider(graph, checkpoint, controlnets, styled[0], logo, "flat")


def train_in_stages(graph: Graph) -> None:
    checkpoint = start(graph, IN_STAGES)
    reference = load_reference(graph)
    graph.group("Stage 1")
    stage1 = graph.add("SheenTrainStage1", **models(checkpoint), reference=reference)
    graph.group("Complementary pairs", for_user=True)
    pairs = graph.add("SheenComplementaryPairs", training=stage1["training"])
    graph.column(WIDE)
    graph.add("PreviewImage", "Candidate pairs", images=pairs["sheet"])
    graph.group("Stage 2")
    chosen = {name: pairs[name] for name in ("styled", "plain", "descriptions")}
    stage2 = graph.add("SheenTrainStage2", training=stage1["training"], **chosen)
    graph.group("Result", WIDE, for_user=True)
    graph.add("PreviewImage", "Losses", images=stage2["loss_plot"])


def block_heatmap(graph: Graph) -> None:
    checkpoint = start(graph, HEATMAP)
    reference = load_reference(graph)
    graph.group("Make the pair")
    design = graph.add("SheenFlatten", image=reference)[0]
    graph.add("PreviewImage", "Embroidery", images=reference)
    graph.add("PreviewImage", "Its flat design", images=design)
    graph.group("Compare and choose", 380, for_user=True)
    similarity = graph.add("SheenBlockSimilarity", **models(checkpoint), styled=reference, plain=design)
    save(graph, "Heatmap", similarity["heatmap"], "block_heatmap")
    graph.add("PreviewAny", "Style blocks", source=similarity["blocks"])


@cache
def _sample_pair() -> dict[str, Picture | str]:
    reference, _ = prepare_reference(samples.photo())
    return {"embroidery": reference, "its flat design": flatten(reference)}


TEMPLATES = [
    Template(
        "embroidery_train_and_apply",
        train_and_apply,
        lambda: diagram({"one photo": samples.photo(), "your logo": samples.logo()}, "The logo in\nthat embroidery"),
    ),
    Template(
        "embroidery_train_in_stages",
        train_in_stages,
        lambda: diagram({"one photo": samples.photo(), "you check": "training\npairs"}, "An embroidery LoRA"),
    ),
    Template(
        "block_heatmap", block_heatmap, lambda: diagram(_sample_pair(), "A heatmap of the blocks\nthat hold the style")
    ),
]
