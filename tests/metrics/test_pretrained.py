"""The metrics that run a network, against torchmetrics and torchvision."""

import json
import string
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from PIL import Image
from scipy import ndimage
from sheen.imaging.filters import from_bytes, to_bytes
from sheen.imaging.samples import sample_design, sample_reference
from sheen.metrics import evaluate as evaluation
from sheen.metrics.catalog import METRICS
from sheen.metrics.config import ScoreConfig
from sheen.metrics.networks import INCEPTION, VGG, Networks
from sheen.metrics.sources import Batch, Source
from sheen.support.errors import SheenError

pytest.importorskip("timm")
pytest.importorskip("torchmetrics")

PHOTO, DESIGN = (from_bytes(to_bytes(draw(64))) for draw in (sample_reference, sample_design))


def hub_folder(name):
    from huggingface_hub import hf_hub_download

    try:
        return [Path(hf_hub_download(name, file)) for file in ("config.json", "model.safetensors")][-1].parent
    except Exception as error:
        pytest.skip(f"{name} cannot be had from the hub: {type(error).__name__}")


def sources(*pictures):
    return [Source("picture", picture.shape[:2], lambda picture=picture: (picture, None)) for picture in pictures]


def score(batch, *names, **settings):
    return evaluation.evaluate([batch], [METRICS[name] for name in names], ScoreConfig(**settings))[0]


def tensor(*pictures):
    return torch.from_numpy(np.stack(pictures)).permute(0, 3, 1, 2)


@pytest.fixture(scope="module")
def vgg_scores():
    hub_folder(VGG)
    batch = Batch(sources(PHOTO, PHOTO[:8, :8]), sources(DESIGN) * 2, sources(DESIGN) * 2)
    return score(batch, "lpips", "gram")


@pytest.fixture(scope="module")
def torchvision_vgg():
    from safetensors import safe_open
    from torchvision.models import vgg

    layers = vgg.make_layers(vgg.cfgs["D"])
    with safe_open(hub_folder(VGG) / "model.safetensors", "pt") as file:
        layers.load_state_dict({key: file.get_tensor(f"features.{key}") for key in layers.state_dict()})
    return layers.requires_grad_(False)


def test_lpips_equals_torchmetrics_on_the_blurred_picture(vgg_scores, torchvision_vgg, monkeypatch):
    from torchmetrics.functional.image import lpips

    monkeypatch.setattr(lpips, "_get_tv_model_features", lambda *_: torchvision_vgg)  # spares a second download
    blurred = ndimage.gaussian_filter(PHOTO, 2.6, radius=7, mode="mirror", axes=(0, 1)).clip(0, 1)
    expected = lpips.learned_perceptual_image_patch_similarity(tensor(blurred), tensor(DESIGN), "vgg", normalize=True)
    assert vgg_scores.rows[0].scores["lpips"] == pytest.approx(100 * expected.item(), rel=1e-3)
    assert VGG in vgg_scores.backbones[METRICS["lpips"]]


def test_gram_distance_equals_the_formula_on_torchvisions_vgg(vgg_scores, torchvision_vgg):
    from torchvision.models import VGG16_Weights

    values = VGG16_Weights.IMAGENET1K_V1.transforms(crop_size=64, resize_size=64)(tensor(PHOTO, DESIGN))
    expected = 0
    for layer in torchvision_vgg:
        if isinstance(layer, torch.nn.MaxPool2d):
            grams = torch.einsum("bcyx,bdyx->bcd", values, values) / values[0].numel()
            expected += (grams[0] - grams[1]).square().sum().sqrt().item()
        values = layer(values)
    assert vgg_scores.rows[0].scores["gram"] == pytest.approx(expected, rel=1e-4)


def test_a_picture_too_small_for_vgg_gets_a_reason(vgg_scores):
    assert vgg_scores.rows[1].scores == {}
    assert all("too small" in vgg_scores.rows[1].reasons[name] for name in ("lpips", "gram"))


def test_fid_and_kid_from_a_users_folder_equal_torchmetrics_on_torchvisions_inception(tmp_path, monkeypatch):
    from safetensors.torch import load_file
    from torchmetrics.image.fid import _compute_fid
    from torchmetrics.image.kid import poly_mmd
    from torchvision.models import Inception_V3_Weights, inception_v3

    folder = hub_folder(INCEPTION)
    (tmp_path / "inception_v3.tv_in1k").mkdir()
    for file in folder.iterdir():
        (tmp_path / "inception_v3.tv_in1k" / file.name).write_bytes(file.read_bytes())
    monkeypatch.setattr(evaluation, "FEWEST_PICTURES", 4)
    sets = [[np.rot90(picture, turns).copy() for turns in range(4)] for picture in (PHOTO, DESIGN)]
    scores = score(Batch(sources(*sets[0]), reference_set=sources(*sets[1])), "fid", "kid", weights=str(tmp_path))

    network = inception_v3(aux_logits=False, transform_input=True, init_weights=False).eval().requires_grad_(False)
    assert not network.load_state_dict(load_file(folder / "model.safetensors"), strict=False).missing_keys
    network.fc = torch.nn.Identity()
    prepare = Inception_V3_Weights.DEFAULT.transforms(resize_size=299, interpolation=Image.Resampling.BICUBIC)
    x, y = (network(torch.stack([prepare(Image.fromarray(to_bytes(p))) for p in one])).double() for one in sets)
    assert scores.of_set["kid"] == pytest.approx(poly_mmd(x, y).item(), rel=1e-3)
    span = torch.linalg.qr(torch.cat([x, y]).T).Q  # FID is the same in the 8 dimensions that the features span
    x, y = x @ span, y @ span
    expected = _compute_fid(x.mean(0), x.T.cov(), y.mean(0), y.T.cov()).item()
    assert scores.of_set["fid"] == pytest.approx(expected, rel=1e-3)
    assert scores.backbones[METRICS["fid"]] == f"{INCEPTION} (local copy)"


@pytest.fixture
def tiny_clip(tmp_path):
    """A CLIP with random weights, saved as a real one is."""
    import transformers

    words = [*string.ascii_lowercase, *(f"{c}</w>" for c in string.ascii_lowercase), "<|startoftext|>", "<|endoftext|>"]
    (tmp_path / "vocab.json").write_text(json.dumps({word: n for n, word in enumerate(words)}))
    (tmp_path / "merges.txt").write_text("#version: 0.2\n")
    size = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    text = {"vocab_size": len(words), "bos_token_id": len(words) - 2, "eos_token_id": len(words) - 1}
    torch.manual_seed(0)
    config = transformers.CLIPConfig(text_config=size | text, vision_config=size, projection_dim=8)
    model = transformers.CLIPModel(config).eval()
    processor = transformers.CLIPProcessor(
        transformers.CLIPImageProcessor(), transformers.CLIPTokenizer.from_pretrained(tmp_path)
    )
    for part in (model, processor):
        part.save_pretrained(tmp_path / "clip-vit-base-patch32")
    return model, processor


def test_clip_score_is_the_models_own_cosine_and_a_long_prompt_is_cut(tiny_clip, tmp_path):
    model, processor = tiny_clip
    prompts = ["a fox", "a long prompt " * 30]
    scores = score(Batch(sources(PHOTO, DESIGN), prompt=prompts), "clip", weights=str(tmp_path))
    images = [to_bytes(PHOTO), to_bytes(DESIGN)]
    inputs = processor(text=prompts, images=images, padding=True, truncation=True, max_length=77, return_tensors="pt")
    expected = (model(**inputs).logits_per_image.diagonal() / model.logit_scale.exp()).tolist()
    assert scores.values(METRICS["clip"]) == pytest.approx(expected, abs=1e-5)


def test_dreamsim_is_the_cosine_distance_of_its_embeddings_and_leaves_torchs_hub_alone(tmp_path, monkeypatch):
    def dreamsim(device, cache_dir, dreamsim_type):
        torch.hub.set_dir(cache_dir)
        return SimpleNamespace(embed=lambda x: x.mean((0, 1))[None]), lambda image: torch.tensor(np.array(image) / 255)

    monkeypatch.setitem(sys.modules, "dreamsim", SimpleNamespace(dreamsim=dreamsim))
    red, yellow, green = (np.full((8, 8, 3), rgb, np.float32) for rgb in ([1, 0, 0], [1, 1, 0], [0, 1, 0]))
    hub, batch = torch.hub.get_dir(), Batch(sources(red), sources(yellow), sources(green))
    (row,) = score(batch, "dreamsim_style", "dreamsim_content", weights=str(tmp_path)).rows
    assert row.scores == pytest.approx({"dreamsim_style": 1 - 0.5**0.5, "dreamsim_content": 1})
    assert torch.hub.get_dir() == hub


def test_a_damaged_model_or_a_missing_library_says_what_to_do(tmp_path, monkeypatch):
    (tmp_path / "vgg16.tv_in1k").mkdir()
    config = replace(ScoreConfig(), weights=str(tmp_path))
    with pytest.raises(SheenError, match=r"Cannot load timm/vgg16.*put its files in"):
        METRICS["gram"].scorer(Networks(config))
    monkeypatch.setitem(sys.modules, "timm", None)
    with pytest.raises(SheenError, match=r"install\.py\S* timm"):
        METRICS["fid"].scorer(Networks(config))
