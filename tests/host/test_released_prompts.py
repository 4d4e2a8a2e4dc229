"""The embroidery templates' API prompts, as version 0.1.0 shipped them."""

import json
from pathlib import Path

import pytest

PROMPTS = json.loads((Path(__file__).parent / "released_prompts" / "0.1.0.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", PROMPTS)
def test_a_released_prompt_still_saves_all_that_it_saved(server, name):
    outputs = server.run(PROMPTS[name]).outputs
    savers = [key for key, entry in PROMPTS[name].items() if "filename_prefix" in entry["inputs"]]
    saved = [outputs[key].get("images") or outputs[key]["files"] for key in savers]
    assert savers and all(server.view(entry) for entries in saved for entry in entries)
