"""The shipped templates, and the one swap that makes any of them small enough to test."""

import json

from harness import ROOT
from harness.client import node

WORKFLOWS = ROOT / "workflows"
NAMES = sorted(path.stem for path in WORKFLOWS.glob("*.json"))
MAIN = "embroidery_train_and_apply"
MODEL_LOADERS = {"CheckpointLoaderSimple", "UNETLoader"}

TINY_LOADERS = {"CheckpointLoaderSimple": "TinyCheckpoint", "ControlNetLoader": "TinyControlNet"}
SIZES = ("resolution", "width", "height", "size", "long_side", "target_width", "target_height")
SMALL_SIZE, FEW_STEPS = 64, 2


def read_workflow(name):
    return json.loads((WORKFLOWS / f"{name}.json").read_text(encoding="utf-8"))


def read_prompt(name):
    return read_workflow(f"api/{name}")


MODEL_FREE = [name for name in NAMES if not MODEL_LOADERS & {item["class_type"] for item in read_prompt(name).values()}]


def of_type(prompt, class_type):
    return {key: entry for key, entry in prompt.items() if entry["class_type"] == class_type}


def titled(prompt, title):
    (key,) = [key for key, entry in prompt.items() if entry.get("_meta", {}).get("title") == title]
    return key


def upstream(prompt, key):
    links = [value for value in prompt[key]["inputs"].values() if isinstance(value, list)]
    return {key}.union(*(upstream(prompt, source) for source, _ in links))


def input_specs(object_info, entry):
    """Each input's [type, options] for one entry of a prompt."""
    sections = object_info[entry["class_type"]]["input"]
    return sections.get("required", {}) | sections.get("optional", {})


def shrink(prompt, object_info, lora_name=None):
    """A copy of `prompt` with only its model files, sizes and step counts changed."""
    return {key: _shrink_entry(entry, object_info, lora_name) for key, entry in prompt.items()}


def _shrink_entry(entry, object_info, lora_name):
    if entry["class_type"] in TINY_LOADERS:
        return node(TINY_LOADERS[entry["class_type"]])
    if entry["class_type"] == "SheenPrepareReference":  # not 64 px: sequins must stay large enough to measure
        return entry | {"inputs": entry["inputs"] | {"size": 2 * SMALL_SIZE}}
    inputs, specs = dict(entry["inputs"]), input_specs(object_info, entry)
    for name in inputs:
        if name == "lora_name":
            inputs[name] = lora_name
        elif name == "block_sets":  # each line is a training
            inputs[name] = "\n".join(inputs[name].splitlines()[-2:])
        elif name == "candidates":
            inputs[name] = FEW_STEPS
        elif specs[name][0] == "INT" and (name in SIZES or name.endswith("steps")):
            inputs[name] = max(specs[name][1].get("min", 0), SMALL_SIZE if name in SIZES else FEW_STEPS)
    return entry | {"inputs": inputs}
