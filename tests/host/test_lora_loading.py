"""Sheen's loader beside ComfyUI's own, compared on the weights that the model ends up with."""

import re

import comfy.sd
import comfy.utils
import pytest
import torch
from harness import tiny_models
from harness.loras import random_lora, text_shapes, unet_shapes
from sheen.backends.comfy.lora import apply_lora, read_any_lora
from sheen.lora_train.files import read_lora, write_lora
from sheen.lora_train.selection import LoadConfig, select
from sheen.support.errors import SheenError


@pytest.fixture(scope="module")
def model():
    return tiny_models.model()


@pytest.fixture(scope="module")
def clip():
    return tiny_models.clip()


@torch.inference_mode()
def changed_weights(patcher):
    weights = patcher.model.state_dict()
    merged = {key: patcher.patch_weight_to_device(key, return_weight=True) for key in patcher.patches}
    return {key: weight for key, weight in merged.items() if not torch.equal(weight, weights[key])}


def ours(model, lora, blocks="all", strength=1.0, metadata=None):
    return changed_weights(apply_lora(model, None, lora, metadata or {}, LoadConfig(blocks, strength))[0])


def stock(model, lora, strength=1.0):
    return changed_weights(comfy.sd.load_lora_for_models(model, None, lora, strength, 0.0)[0])


SPELLINGS = {
    "kohya, diffusers names": lambda _, name, side: f"lora_unet_{name.replace('.', '_')}.lora_{side}.weight",
    "ComfyUI": lambda original, _, side: f"diffusion_model.{original}.lora_{side}.weight",
    "processor": lambda _, name, side: re.sub(r"(to_[a-z]+)(\.0)?$", rf"processor.\1_lora.{side}.weight", name),
    "old diffusers": lambda _, name, side: f"unet.{name}.lora.{side}.weight",
    "diffusers": lambda _, name, side: f"unet.{name}.lora_{'A' if side == 'down' else 'B'}.weight",
    "peft": lambda _, name, side: f"base_model.model.{name}.lora_{'A' if side == 'down' else 'B'}.default.weight",
    "B-LoRA": lambda _, name, side: f"unet.unet.{name}.lora.{side}.weight",
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_key_spelling_has_the_same_effect(model, spelling):
    kohya = random_lora(unet_shapes(model, ".attn"), alpha=None)
    respelled = {}
    for name, original in comfy.utils.unet_to_diffusers(model.model.model_config.unet_config).items():
        name, original = name.removesuffix(".weight"), original.removesuffix(".weight")
        for side in ("down", "up"):
            if (key := f"lora_unet_{original.replace('.', '_')}.lora_{side}.weight") in kohya:
                respelled[SPELLINGS[spelling](original, name, side)] = kohya[key]
    patched, _, report = apply_lora(model, None, respelled, {}, LoadConfig("all"))
    assert (report["layers_matched"], report["left_out"]) == (17 * 8, [])
    torch.testing.assert_close(changed_weights(patched), stock(model, kohya), rtol=0, atol=0)


@pytest.mark.parametrize(
    "kind", ["lora", "tucker", "dora", "dora_inputs", "loha", "loha_tucker", "lokr", "lokr_factored", "oft", "full"]
)
def test_every_kind_with_text_encoder_layers_equals_the_stock_loader(model, clip, kind):
    shapes = unet_shapes(model) | text_shapes(clip)
    lora = random_lora(shapes, kind)
    our_model, our_clip, report = apply_lora(model, clip, lora, {}, LoadConfig("all"))
    stock_model, stock_clip = comfy.sd.load_lora_for_models(model, clip, lora, 1.0, 1.0)
    weights = changed_weights(our_model) | changed_weights(our_clip.patcher)
    assert len(weights) == report["layers_matched"] == len(shapes)
    expected = changed_weights(stock_model) | changed_weights(stock_clip.patcher)
    torch.testing.assert_close(weights, expected, rtol=0, atol=0)
    assert not model.patches and not clip.patcher.patches


@pytest.mark.parametrize("layer", ["middle_block.1.proj_in", "input_blocks.1.0.in_layers.2"])
def test_a_dora_saved_by_peft_gives_pefts_weight(model, layer):
    peft = pytest.importorskip("peft")
    base = model.model.state_dict()[f"diffusion_model.{layer}.weight"]
    module = torch.nn.Linear(*base.shape[::-1]) if base.ndim == 2 else torch.nn.Conv2d(*base.shape[1::-1], 3)
    module.weight.data = base.clone()
    config = peft.LoraConfig(r=4, lora_alpha=4, use_dora=True, init_lora_weights=False, target_modules=["0"])
    trained = peft.get_peft_model(torch.nn.Sequential(module), config)
    saved = peft.get_peft_model_state_dict(trained)
    lora = {key.replace(".0.", f".{layer}.", 1): tensor.clone() for key, tensor in saved.items()}
    (weight,) = ours(model, lora).values()
    torch.testing.assert_close(weight, trained.merge_and_unload()[0].weight.data)
    with pytest.raises(SheenError, match="peft"):
        select(lora, {}, LoadConfig("all")).baked()


def test_biases_and_norms_equal_the_stock_loader(model):
    norm = "diffusion_model.middle_block.1.norm"
    lora = {f"{norm}.w_norm": torch.ones(128), f"{norm}.b_norm": torch.ones(128)}
    lora["diffusion_model.middle_block.1.proj_in.diff_b"] = torch.ones(128)
    assert len(ours(model, lora)) == 3
    torch.testing.assert_close(ours(model, lora), stock(model, lora))


def test_block_7_of_a_file_of_style_blocks_changes_only_out01(model):
    style = ("input_blocks.5.1.", "input_blocks.7.1.", "output_blocks.1.1.", "output_blocks.2.1.")
    lora = random_lora({name: shape for block in style for name, shape in unet_shapes(model, block).items()})
    expected = {key: weight for key, weight in stock(model, lora, 0.25).items() if ".output_blocks.1.1." in key}
    assert len(expected) == 22
    torch.testing.assert_close(ours(model, lora, "7:0.5", strength=0.5), expected)


@pytest.mark.parametrize("kind", ["lora", "loha", "lokr", "lokr_factored", "full"])
@pytest.mark.parametrize("alpha", [None, 1.0, 64.0])
def test_a_filtered_copy_has_the_same_effect_in_the_stock_loader(model, tmp_path, kind, alpha):
    lora = {key: tensor.half() for key, tensor in random_lora(unet_shapes(model, ".attn"), kind, alpha=alpha).items()}
    selection = select(lora, {}, LoadConfig("2,3:-0.3,7:0.5", 2.0))
    write_lora(tmp_path / "copy.safetensors", selection.baked(), selection.baked_metadata({}))
    copy, metadata = read_lora(tmp_path / "copy.safetensors")
    expected = ours(model, lora, "2,3:-0.3,7:0.5", 2.0)
    assert len(expected) == 5 * 8
    torch.testing.assert_close(stock(model, copy), expected)
    torch.testing.assert_close(ours(model, copy, "auto", metadata=metadata), expected)


def test_a_file_saved_by_diffusers_has_the_effect_it_had_there(model, tmp_path):
    diffusers, peft = pytest.importorskip("diffusers"), pytest.importorskip("peft")
    unet = diffusers.UNet2DConditionModel(
        block_out_channels=(32, 64, 128),
        down_block_types=("DownBlock2D", "CrossAttnDownBlock2D", "CrossAttnDownBlock2D"),
        up_block_types=("CrossAttnUpBlock2D", "CrossAttnUpBlock2D", "UpBlock2D"),
        cross_attention_dim=96,
        use_linear_projection=True,
    )
    config = peft.LoraConfig(r=4, lora_alpha=12, target_modules=["to_k", "to_out.0", "conv1"], init_lora_weights=False)
    unet.add_adapter(config)
    diffusers.StableDiffusionXLPipeline.save_lora_weights(
        tmp_path, peft.get_peft_model_state_dict(unet), unet_lora_adapter_metadata=config.to_dict()
    )
    lora, metadata = read_lora(tmp_path / "pytorch_lora_weights.safetensors")
    names, base = comfy.utils.unet_to_diffusers(model.model.model_config.unet_config), model.model.state_dict()
    layers = {f"diffusion_model.{names[f'{n}.weight']}": m for n, m in unet.named_modules() if hasattr(m, "lora_A")}
    expected = {key: base[key] + layer.get_delta_weight("default").detach() for key, layer in layers.items()}
    torch.testing.assert_close(ours(model, lora, metadata=metadata), expected)


def test_the_wrong_lora_or_model_is_refused(model):
    sd1 = tiny_models.model(kind="sd1")
    with pytest.raises(SheenError, match="not an SDXL LoRA"):
        ours(model, random_lora(unet_shapes(sd1, ".attn")))
    with pytest.raises(SheenError, match=r"attn2_to_k is 128 × 32 in the LoRA and 128 × 96 in the model"):
        ours(model, random_lora(unet_shapes(sd1, "middle_block.1.transformer_blocks")))
    with pytest.raises(SheenError, match="which this one lacks"):
        ours(model, random_lora({"lora_unet_middle_block_1_transformer_blocks_9_attn1_to_q": (128, 128)}))
    with pytest.raises(SheenError, match="needs an SDXL model, and this is SD15"):
        ours(sd1, random_lora(unet_shapes(model, ".attn")))


def test_pickled_files_are_read_and_damaged_ones_refused(model, tmp_path):
    lora = random_lora(unet_shapes(model, "middle_block.1.proj_in"))
    torch.save(lora, tmp_path / "old.PT")
    torch.testing.assert_close(read_any_lora(tmp_path / "old.PT")[0], lora)
    for name in ("page.safetensors", "page.ckpt"):
        (tmp_path / name).write_text("<html>Please log in</html>")
        with pytest.raises(SheenError, match=f"Cannot read {name}"):
            read_any_lora(tmp_path / name)
