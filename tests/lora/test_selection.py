"""Choosing blocks, and what the report says about it."""

import pytest
import torch
from harness.loras import random_lora
from sheen.lora_train.files import STYLE_BLOCKS_KEY
from sheen.lora_train.selection import LoadConfig, select
from sheen.support.errors import SheenError

PLACES = ["input_blocks_4", "input_blocks_5", "input_blocks_7", "input_blocks_8", "middle_block"]
PLACES += [f"output_blocks_{index}" for index in range(6)]
LAYER = {number: f"lora_unet_{place}_1_transformer_blocks_0_attn2_to_k" for number, place in enumerate(PLACES, 1)}
RESNET, TEXT = "lora_unet_output_blocks_1_0_in_layers_2", "lora_te2_text_model_encoder_layers_0_mlp_fc1"
SHAPES = dict.fromkeys([*LAYER.values(), TEXT], (8, 16)) | {RESNET: (8, 4, 3, 3)}


def holding(*numbers):
    return random_lora({LAYER[number]: (8, 16) for number in numbers})


@pytest.mark.parametrize(
    ("held", "metadata", "expected"),
    [
        (range(1, 12), {STYLE_BLOCKS_KEY: "1,9"}, [1, 9]),
        (range(1, 12), {}, [2, 3, 7, 8]),
        (range(1, 11), {}, list(range(1, 11))),
        ((6, 7), {}, [6, 7]),
    ],
)
def test_auto(held, metadata, expected):
    selection = select(holding(*held), metadata, LoadConfig(" Auto "))
    assert selection.report["blocks"] == expected
    assert selection.weights == {LAYER[number]: 1.0 for number in expected}


def test_weights_multiply_the_strength_and_absent_blocks_are_reported():
    report = select(holding(6, 7), {}, LoadConfig("5,6,OUT01:0.5", strength=-2)).report
    assert (report["weights"], report["chosen_but_not_in_lora"]) == ({"OUT00": -2, "OUT01": -1}, [5])


@pytest.mark.parametrize(
    ("blocks", "text_encoder", "matched", "left_out"),
    [
        ("all", True, (11, 1, 1), {}),
        ("all", False, (11, 1, 0), {"clip wired": 1}),
        ("1,0,0,0,0,0,0,1,0,0,0,0", True, (1, 0, 1), {"not chosen": 10, "outside": 1}),
        ("auto", True, (4, 0, 0), {"not chosen": 7, "outside": 1, "text-encoder": 1}),
    ],
)
def test_every_layer_is_matched_or_left_out_with_a_reason(blocks, text_encoder, matched, left_out):
    report = select(random_lora(SHAPES) | {"bundle_emb.x": torch.ones(1)}, {}, LoadConfig(blocks), text_encoder).report
    assert tuple(report["matched"].values()) == matched
    assert (report["layers_in_lora"], report["layers_matched"]) == (13, sum(matched))
    expected = left_out | {"not LoRA weights": 1}
    assert {next(k for k in expected if k in item["reason"]): item["count"] for item in report["left_out"]} == expected


def test_no_match_is_an_error_that_says_what_the_lora_holds():
    with pytest.raises(SheenError, match="holds blocks 6,7"):
        select(holding(6, 7), {}, LoadConfig("2,3"))
    with pytest.raises(SheenError, match="clip wired and blocks = all"):
        select(random_lora({TEXT: (8, 16)}), {}, LoadConfig(), text_encoder=False)


@pytest.mark.parametrize("kind", ["lora", "tucker", "dora", "loha", "loha_tucker", "lokr", "lokr_factored", "full"])
@pytest.mark.parametrize("wrong", [{LAYER[7]: (16, 8)}, {LAYER[1]: (8, 12)}, {RESNET: (8, 6, 3, 3)}])
def test_one_wrong_shape_refuses_the_lora(kind, wrong):
    config = LoadConfig("all,1:0")
    select(random_lora(SHAPES, kind), {}, config).check_fit(SHAPES)
    with pytest.raises(SheenError, match=f"another model: {next(iter(wrong))}"):
        select(random_lora(SHAPES | wrong, kind), {}, config).check_fit(SHAPES)


@pytest.mark.parametrize(
    ("up", "message"),
    [(None, "has no lora_up"), (torch.ones(8, 5), "do not fit"), (torch.full((8, 4), torch.nan), "NaN")],
)
def test_a_damaged_layer_is_neither_applied_nor_saved(up, message):
    tensors = holding(7) | {f"{LAYER[7]}.lora_up.weight": up}
    selection = select({key: tensor for key, tensor in tensors.items() if tensor is not None}, {}, LoadConfig())
    for use in (lambda: selection.check_fit(SHAPES), selection.baked):
        with pytest.raises(SheenError, match=message):
            use()


def test_a_weight_that_cannot_be_stored_is_refused():
    with pytest.raises(SheenError, match="DoRA"):
        select(random_lora(SHAPES, "dora"), {}, LoadConfig("7:0.5")).baked()


def test_timesteps_in_the_wrong_order_are_refused():
    with pytest.raises(SheenError, match="count down"):
        LoadConfig(start_timestep=200, end_timestep=800)
