"""Key spellings, checked against the key lists and shapes of real SDXL files."""

import json
from collections import Counter

import pytest
import torch
from harness.loras import random_lora
from sheen.lora_train.keys import block_of, flatten, kohya_name, normalize
from sheen.lora_train.selection import LoadConfig, select
from sheen.support.errors import SheenError

ONE = torch.ones(1, 1)
DIFFUSERS = "up_blocks.0.attentions.1.transformer_blocks.3.attn1"
OURS = "lora_unet_output_blocks_1_1_transformer_blocks_3_attn1_to_out_0"


@pytest.fixture
def listed(shared_data):
    return lambda name, field: json.loads((shared_data / "lora-keys" / f"{name}.json").read_text())[field]


def test_both_names_of_every_unet_module_give_the_original_one(listed):
    for original, diffusers in listed("sdxl_unet_name_map", "map").items():
        expected = "lora_unet_" + original.replace(".", "_")
        assert kohya_name(f"unet.{diffusers}") == kohya_name(f"diffusion_model.{original}") == expected


def test_both_lists_of_real_shapes_name_the_same_layers(listed):
    original = listed("sdxl_base_shapes_input_blocks", "shapes")
    diffusers = listed("sdxl_base_shapes_diffusers_names", "shapes")
    expected = {"lora_" + name.replace(".", "_"): shape for name, shape in original.items()}
    assert {kohya_name(name): shape for name, shape in diffusers.items()} == expected
    attention = Counter(block_of(name) for name in expected if name.startswith("lora_unet") and "_attn" in name)
    assert (attention.total(), sum(attention[number] for number in (2, 3, 7, 8))) == (560, 256)


@pytest.mark.parametrize(
    ("name", "layers", "kind"),
    [
        ("sdxl_loha_kohya_input_blocks", 1052, "LoHa"),
        ("sdxl_lokr_kohya_input_blocks", 1052, "LoKr"),
        ("sdxl_lora_kohya_diffusers_names", 280, "LoRA"),
        ("sdxl_peft_sample", 6, "LoRA"),
    ],
)
def test_every_key_of_a_real_file_is_matched(listed, name, layers, kind):
    keys = listed(name, "keys")
    selection = select(dict.fromkeys(keys, ONE), {}, LoadConfig("all"))
    assert (selection.report["kinds"], selection.report["left_out"]) == ({kind: layers}, [])
    assert len(flatten(selection.layers)) == len(keys)
    real = {"lora_" + module.replace(".", "_") for module in listed("sdxl_base_shapes_input_blocks", "shapes")}
    assert set(selection.layers) <= real


def test_a_real_sd1_file_is_refused_though_most_of_its_names_exist_in_sdxl(listed):
    with pytest.raises(SheenError, match="not an SDXL LoRA"):
        normalize(dict.fromkeys(listed("not_sdxl_sd1_locon_partial", "keys"), ONE))


@pytest.mark.parametrize(
    "key",
    [
        f"{OURS}.lora_down.weight",
        f"lycoris_{DIFFUSERS.replace('.', '_')}_to_out_0.lora_down.weight",
        f"{DIFFUSERS}.processor.to_out_lora.down.weight",
        f"unet.{DIFFUSERS}.to_out.0.lora.down.weight",
        f"unet.{DIFFUSERS}.to_out.0.lora_A.my_adapter.weight",
        f"base_model.model._orig_mod.{DIFFUSERS}.to_out.0.lora_A.weight",
        "model.diffusion_model.output_blocks.1.1.transformer_blocks.3.attn1.to_out.0.lora_A",
    ],
)
def test_spellings_of_one_tensor(key):
    assert list(flatten(normalize({key: ONE}).layers)) == [f"{OURS}.lora_down.weight"]


@pytest.mark.parametrize(
    ("module", "encoder"),
    [
        ("lora_te_text_model_encoder_layers_2_mlp_fc1", 1),
        ("text_encoder.text_model.encoder.layers.2.mlp.fc1", 1),
        ("text_encoder_2.text_model.encoder.layers.2.mlp.fc1", 2),
        ("text_encoder_2.encoder.layers.2.mlp.fc1", 2),
        ("text_encoders.clip_g.transformer.text_model.encoder.layers.2.mlp.fc1", 2),
    ],
)
def test_spellings_of_a_text_encoder_layer(module, encoder):
    (name,) = normalize({f"{module}.lora_linear_layer.up.weight": ONE}).layers
    assert name == f"lora_te{encoder}_text_model_encoder_layers_2_mlp_fc1"


@pytest.mark.parametrize(
    ("config", "alpha"),
    [
        ({"unet.lora_alpha": 8, "text_encoder.lora_alpha": 3}, 8),
        ({"unet.lora_alpha": 8, "unet.alpha_pattern": {"attn1.to_out.0": 5}}, 5),
        ({"unet.lora_alpha": 8, "unet.use_rslora": True}, 16),
    ],
)
def test_alpha_is_read_from_the_metadata_that_diffusers_writes(config, alpha):
    tensors = {f"unet.{DIFFUSERS}.to_out.0.lora_A.weight": torch.ones(4, 8)}
    assert normalize(tensors, {"lora_adapter_metadata": json.dumps(config)}).layers[OURS]["alpha"] == alpha


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({"lora_unet_double_blocks_0_img_attn_qkv.lora_up.weight": ONE}, "not an SDXL LoRA"),
        ({f"unet.{DIFFUSERS}.to_out.0.lora_A.weight": ONE}, "twice"),
        ({f"unet.{DIFFUSERS}.to_out.0.lora_B.bias": ONE}, "cannot apply"),
    ],
)
def test_one_bad_key_refuses_the_file(more, message):
    with pytest.raises(SheenError, match=message):
        normalize(random_lora({OURS: (8, 8)}) | more)


@pytest.mark.parametrize("tensors", [{}, {"clip_l": ONE}, {"model.diffusion_model.out.2.weight": ONE}])
def test_a_file_that_is_no_lora_is_refused(tensors):
    with pytest.raises(SheenError, match="Nothing in this file matches"):
        normalize(tensors)
