"""One graph that holds every node of the pack under its own name. A job is a node with what it depends on."""

import uuid

from harness.client import node

SOURCES = ("photo.jpg", "sequins.jpg", "garment.jpg", "logo.png", "sketch.png")
PHOTO, SEQUINS, GARMENT, LOGO, SKETCH = ([name, 0] for name in SOURCES)
LOGO_MASK = ["logo.png", 1]
MODEL, CLIP, VAE = (["checkpoint", index] for index in range(3))


def out(name, index=0):
    return [f"Sheen{name}", index]


def whole_graph(inputs, lora_name):
    cases = _pictures(inputs) | _scores(inputs) | _production(inputs) | _painting(inputs) | _models(inputs, lora_name)
    graph = {name: node("LoadImage", image=inputs.name(name)) for name in SOURCES}
    graph["checkpoint"] = node("TinyCheckpoint")
    graph["region"] = node("InvertMask", mask=LOGO_MASK)
    graph["tile"] = node("ImageScale", image=PHOTO, upscale_method="area", width=400, height=312, crop="center")
    graph["tiles"] = node("RepeatImageBatch", image=["tile", 0], amount=inputs.count(3))
    return graph | {f"Sheen{name}": node(f"Sheen{name}", **values) for name, values in cases.items()}


def job(graph, key):
    """The node `key`, made to run even if the host has its result, with its sources and a node that asks for it."""
    return upstream(graph, key) | {key: uncached(graph[key]), "end": node("PreviewAny", source=[key, 0])}


def uncached(entry):
    """The host ignores an input that a node lacks, but counts it in the cache's key."""
    return entry | {"inputs": entry["inputs"] | {"unused": uuid.uuid4().hex}}


def upstream(graph, key):
    links = [value for value in graph[key]["inputs"].values() if isinstance(value, list)]
    return {key: graph[key]} | {name: entry for source, _ in links for name, entry in upstream(graph, source).items()}


def _pictures(inputs):
    reference, design = out("PrepareReference"), out("PrepareDesign")
    return {
        "LoadArtwork": {"file": inputs.name("logo.png")},
        "PrepareDesign": {"image": LOGO, "mask": LOGO_MASK, "size": inputs.side(768)},
        "PrepareReference": {"image": PHOTO},
        "Flatten": {"image": reference},
        "EmbroideryPreset": {"design": design, "preset": "flat"},
        "ColorCorrect": {"image": PHOTO, "design": LOGO},
        "CoarseEdges": {"image": PHOTO, "coarseness": 4},
        "PreviewRegion": {"reference": SEQUINS, "region": ["region", 0]},
        "InstantPreview": {"reference": reference, "design": LOGO, "mask": LOGO_MASK},
        "LabelledGrid": {"images": ["tiles", 0], "labels": "take", "columns": 4, "size": 512},
    }


def _scores(inputs):
    compared = {"image": ["tiles", 0], "reference": out("PrepareReference"), "design": LOGO, "design_mask": LOGO_MASK}
    files = {role: f"input/{inputs.name(name)}" for role, name in (("pictures", "results"), ("reference", "photo.jpg"))}
    return {
        "HFRD": {"image": SEQUINS, "reference": PHOTO},
        "Evaluate": compared,
        "PickBest": compared,
        "EvaluateFolders": files | {"design": f"input/{inputs.name('logo.png')}"},
        "PromptList": {"prompts": "patches", "count": min(20, inputs.count(2))},
    }


def _production(inputs):
    artwork, stitches = out("ThreadPalette", 2), out("StitchPlan")
    width = inputs.side(80, 20, 1)
    pairs = {"references": out("CataloguePairs"), "designs": out("CataloguePairs", 1)}
    return {
        "ThreadPalette": {"image": LOGO, "mask": LOGO_MASK},
        "Sewability": {"artwork": artwork, "width_mm": width},
        "StitchPlan": {"artwork": artwork, "width_mm": width},
        "SaveMachineFiles": {"stitches": stitches},
        "ProofSheet": {"stitches": stitches, "preview": PHOTO},
        "LoadMachineFile": {"file": inputs.name("spiral.dst")},
        "Mockup": {"embroidery": out("PrepareDesign"), "foreground": out("PrepareDesign", 1), "garment": GARMENT},
        "MeasureSequins": {"image": SEQUINS},
        "CataloguePairs": {"references": inputs.name("results/0.jpg"), "designs": inputs.name("logos"), "size": 512},
        "Catalogue": pairs | {"previews": pairs["designs"]},
        "Tally": {"survey": inputs.name("survey.csv")},
    }


def _painting(inputs):
    words = {"subject": "ring", "color": "orange", "template": "training"}
    look = {"medium": "watercolor", "gloss": "glossy", "size": inputs.side(320, 128)}
    silhouette = out("PaintingCondition", 1)
    meshes = {"mesh_folder": inputs.name("meshes"), "name": inputs.name("dataset"), "views": 1, "lights": 1}
    return {
        "GlossPrompt": words | {"gloss": "glossy", "medium": "watercolor"},
        "GlossGrid": words | {"glosses": "matte, semi-glossy, glossy", "media": "all"},
        "PaintingCondition": {"image": SKETCH, "size": inputs.side(512)},
        "LightOutlines": {"condition": out("PaintingCondition"), "silhouette": silhouette, "direction": "top right"},
        "CutOutPainting": {"image": out("PaintingCondition"), "silhouette": silhouette},
        "InstantPaint": look | {"image": LOGO, "mask": LOGO_MASK},
        "InstantPaintMesh": look | {"mesh": inputs.name("meshes/ring.obj")},
        "GlossMeter": {"image": PHOTO, "foreground": ["region", 0]},
        "ReferenceSpheres": {},
        "Dataset": meshes | {"exemplars": inputs.name("sphere.png"), "size": inputs.side(96, step=32)},
    }


def _models(inputs, lora_name):
    models, lora = {"model": MODEL, "clip": CLIP, "vae": VAE}, out("TrainEmoLoRA")
    first = models | {"reference": out("PrepareReference"), "description": "flower", "blocks": "2,3,7,8"}
    first |= {"stage1_steps": inputs.count(2), "resolution": 64, "rank": 4, "inversion_steps": 10}
    pairs, second = {"candidates": 2, "sampling_steps": inputs.count(2)}, {"stage2_steps": inputs.count(1)}
    chosen = {"blocks": "auto", "strength": 1.0}
    generated = {name: out("ComplementaryPairs", n) for n, name in enumerate(("styled", "plain", "descriptions"))}
    compared = {"styled": PHOTO, "plain": SEQUINS, "steps": max(10, inputs.count(10)), "resolution": 64}
    return {
        "BlockSimilarity": models | compared,
        "TrainEmoLoRA": first | pairs | second | {"training_seed": inputs.seed},
        "TrainStage1": first | {"training_seed": inputs.seed + 1},
        "ComplementaryPairs": pairs | {"training": out("TrainStage1", 6)},
        "TrainStage2": generated | second | {"training": out("TrainStage1", 6)},
        "LoadLoRA": chosen | {"model": MODEL, "lora_name": lora_name},
        "ApplyLoRA": chosen | {"model": MODEL, "lora": lora},
        "SaveLoRA": chosen | {"filename_prefix": "loras/filtered", "lora_name": lora_name},
        "StyleSwitch": {"model": MODEL, "clip": CLIP, "lora": lora, "prompt": "a cat", "timestep": 600},
        "TimestepSweep": {"timesteps": ", ".join(str(10 * n) for n in range(inputs.count(6)))},
        "BlockSweep": {"block_sets": "\n".join(f"{n % 5 + 1},{n // 5 + 6}" for n in range(inputs.count(3)))},
    }


def write_lora(server, inputs):
    """A LoRA for the tiny model, whose rank grows with the scale. Returns its name."""
    from harness import tiny_models
    from harness.loras import random_lora, unet_shapes
    from safetensors.torch import save_file

    name = f"rank{inputs.count(8)}.safetensors"
    tensors = random_lora(unet_shapes(tiny_models.model(), "attn"), rank=inputs.count(8))
    save_file(tensors, server.base / "models" / "loras" / name)
    return name
