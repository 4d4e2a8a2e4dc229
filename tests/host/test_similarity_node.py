"""Block Similarity's choice, and the losses that a training sends, as an API client sees them."""

import json

import pytest
from harness.client import PromptError, node
from sheen.support.progress import CURVE_POINTS, Curve


def analysis(seed=11, **inputs):
    pictures = {"styled": ["photo", 0], "plain": ["flat", 0], "steps": 10, "resolution": 64}
    models = {name: ["checkpoint", index] for index, name in enumerate(("model", "clip", "vae"))}
    return {
        "checkpoint": node("TinyCheckpoint", seed=seed),
        "photo": node("LoadImage", image="sheen_sample_embroidery.jpg"),
        "flat": node("LoadImage", image="sheen_sample_flat.png"),
        "similarity": node("SheenBlockSimilarity", **models, **pictures | inputs),
        "blocks": node("PreviewAny", source=["similarity", 1]),
        "report": node("PreviewAny", source=["similarity", 2]),
    }


def inverted(result):
    return any("Comparing blocks" in text for text in result.of_type("text"))


def test_a_new_choice_does_not_invert_again_and_a_new_model_does(server):
    first = server.run(analysis())
    server.free()
    chosen, other = server.run(analysis(choice="1,OUT03:0.5")), server.run(analysis(seed=12))
    assert [inverted(result) for result in (first, chosen, other)] == [True, False, True]
    assert chosen.text("blocks") == "1,OUT03:0.5"
    reports = [json.loads(result.text("report")) for result in (first, chosen, other)]
    assert reports[0]["matrix"] == reports[1]["matrix"] != reports[2]["matrix"]
    assert reports[1]["least_similar"] == first.text("blocks")


def test_a_bad_choice_is_refused_before_the_inversion(server):
    events = []
    with pytest.raises(PromptError, match="'12' is not one of SDXL's attention blocks"):
        server.run(analysis(seed=13, choice="12"), events.append)
    assert "text" not in [event["type"] for event in events]


def test_a_long_curve_is_sent_as_the_means_of_its_parts():
    losses = [{"style": float(step)} for step in range(3 * CURVE_POINTS)]
    assert Curve(1, 1000, losses).summary()["losses"] == {"style": list(range(1, len(losses), 3))}
    assert Curve(1, 1000, losses[:2]).summary()["losses"] == {"style": [0, 1]}
