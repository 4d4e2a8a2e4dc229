"""Scoring results."""

from sheen.lora_train.presets import DEFAULT_PRESET, NEGATIVE_PROMPT, PRESETS

from .. import samples
from ..catalog import Template
from ..graph import NARROW, Graph, Link
from ..parts import encode, prepare, sample, start
from ..thumbnail import diagram
from .embroidery import CHOOSE_STYLE, STYLE_FILE

SCORES = 560


def _show_scores(graph: Graph, **inputs: Link) -> None:
    graph.group("Scores", SCORES, for_user=True)
    graph.add("SheenEvaluate", **inputs).shows_picture = True


def evaluate(graph: Graph) -> None:
    instructions = """
        1. Choose the **Result** to score.
        2. Choose the **Embroidery photo** whose style it should have, and the **Logo** that it should depict.
        3. Press **Run**. The table is also saved as CSV in output/sheen/scores.

        The sample result is an Instant Preview of the sample logo.

        **auto** needs no download. For EmoLoRA's own table, set **metrics** to **embroidery**, which fetches VGG16.
        For many results, use the node **Evaluate Folders**.
    """
    graph.group("Start here", 400, for_user=True)
    graph.note("How to use this", instructions)
    result = graph.add("LoadImage", "Result", image=samples.RESULT)
    graph.group("What to compare it with", for_user=True)
    photo = graph.add("LoadImage", "Embroidery photo", image=samples.PHOTO)
    logo = graph.add("SheenLoadArtwork", "Logo", file=samples.LOGO)
    masks = {"mask": result["MASK"], "reference_mask": photo["MASK"], "design_mask": logo["MASK"]}
    _show_scores(graph, image=result["IMAGE"], reference=photo["IMAGE"], design=logo["IMAGE"], **masks)


def paper_prompts(graph: Graph) -> None:
    instructions = (
        f"1. {CHOOSE_STYLE}\n2. Choose the **Embroidery photo** that it was trained on.\n3. Press **Run**.\n\n"
        "This makes two pictures for each prompt, as the paper does, scores them all and saves the best four. "
        "Set **count** to 20 for the paper's whole list."
    )
    checkpoint = start(graph, instructions)
    graph.group("Your style", 360, for_user=True)
    model = graph.add("SheenLoadLoRA", "Embroidery style", model=checkpoint["MODEL"], lora_name=STYLE_FILE)[0]
    prompts = graph.add("SheenPromptList", count=4)
    photo = graph.add("LoadImage", "Embroidery photo", image=samples.PHOTO)
    graph.group("Embroider each prompt", NARROW)
    inputs = {
        "positive": encode(graph, "Prompt", checkpoint, prompts["styled"]),
        "negative": encode(graph, "Negative prompt", checkpoint, NEGATIVE_PROMPT),
        "latent_image": graph.add("EmptyLatentImage", width=1024, height=1024, batch_size=2)[0],
    }
    reference, preset = prepare(graph, "SheenPrepareReference", photo), PRESETS[DEFAULT_PRESET]
    graph.column(NARROW)
    pictures = sample(graph, checkpoint, model=model, steps=preset.steps, cfg=preset.guidance, **inputs)
    graph.group("The best", 360, for_user=True)
    best = graph.add("SheenPickBest", image=pictures, reference=reference, keep=4)["best"]
    graph.add("SaveImage", "Best four", images=best, filename_prefix="sheen/best")
    _show_scores(graph, image=pictures, reference=reference, prompts=prompts["plain"])


TEMPLATES = [
    Template("evaluate", evaluate, "Evaluate"),
    Template(
        "evaluate_paper_prompts",
        paper_prompts,
        lambda: diagram(
            {"style": "embroidery\nLoRA", "words": "the paper's\n20 prompts"}, "Scores, and\nthe best four"
        ),
    ),
]
