"""`sheen train-controlnet` on a small SDXL. benchmarks/controlnet.py trains for long enough to show learning."""

import json
import shutil
import sys

import numpy as np
import pytest
import torch
from accelerate.utils import convert_outputs_to_fp32
from diffusers import ControlNetModel
from harness.controlnet_runs import on_two_processes, write_dataset, write_sdxl
from safetensors.torch import load_file
from sheen.backends.diffusers import load_pipeline
from sheen.cli import main
from sheen.imaging.files import read_picture, write_picture
from sheen.painterly.controlnet.config import ControlNetConfig
from sheen.painterly.controlnet.examples import open_dataset, without_subject
from sheen.painterly.controlnet.model import FrozenSDXL
from sheen.painterly.controlnet.output import WEIGHTS

# Three steps of three pass the end of the seven pictures, and two processes get unequal shares.
SMALL = "--resolution 64 --precision fp32 --steps 3 --batch-size 3 --learning-rate 1e-3 --subject-dropout 0.5"


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    folder = tmp_path_factory.mktemp("controlnet")
    write_dataset(folder / "data", 7, 3)
    write_sdxl(folder / "sdxl")
    return folder


def command(root, output, more="", data=None):
    paths = [str(data or root / "data"), f"--output={output}", f"--checkpoint={root / 'sdxl'}"]
    return ["train-controlnet", *paths, *SMALL.split(), "--validation-pictures=0", *more.split()]


@pytest.fixture(scope="module")
def straight(root):
    assert main(command(root, root / "straight", "--validation-pictures 1")) == 0
    return root / "straight"


def weights(output):
    return torch.cat([tensor.flatten() for tensor in load_file(output / "controlnet" / WEIGHTS).values()])


def log(output, name):
    rows = map(json.loads, (output / "log.jsonl").read_text().splitlines())
    return [row[name] for row in rows if name in row]


def test_a_run_lowers_the_held_out_loss_and_leaves_a_diffusers_folder_and_pictures(straight):
    before, after = log(straight, "held_out_loss")
    assert after < before
    controlnet = ControlNetModel.from_pretrained(straight / "controlnet")
    assert controlnet.controlnet_mid_block.weight.any()
    first, last = (read_picture(path)[0] for path in sorted((straight / "validation").iterdir()))
    assert not np.array_equal(first, last)


@pytest.mark.skipif(sys.platform == "win32", reason="the loopback interface is chosen by its Unix name")
def test_two_processes_in_small_parts_with_recomputation_match_one(root, straight, tmp_path):
    on_two_processes(command(root, tmp_path, "--micro-batch 1 --gradient-checkpointing"))
    # A step moves a weight by about 1e-3. Adam magnifies rounding where a gradient is next to nothing.
    assert (weights(tmp_path) - weights(straight)).abs().mean() < 1e-6
    for name in ("loss", "held_out_loss"):
        assert log(tmp_path, name) == pytest.approx(log(straight, name), rel=1e-4)


def test_a_nan_stops_the_run_and_resuming_gives_the_very_same_weights(root, straight, tmp_path, monkeypatch, capsys):
    arguments, factors, losses = command(root, tmp_path, "--validate-every 0"), [1, 1, torch.nan], FrozenSDXL.losses
    with monkeypatch.context() as patch:
        patch.setattr(FrozenSDXL, "losses", lambda *given: losses(*given) * factors.pop(0))
        assert main([*arguments, "--save-every=2"]) == 2
    assert "not finite at step 3" in capsys.readouterr().err
    assert not (tmp_path / "controlnet").exists()
    assert main(arguments) == 0
    said = capsys.readouterr()
    assert "Resuming at step 2" in said.out
    assert said.err.index("Training on the CPU") < said.err.index("Step 3")
    assert torch.equal(weights(tmp_path), weights(straight))
    assert log(tmp_path, "loss") == log(straight, "loss")


def test_a_16_bit_sdxl_gives_nearly_the_same_loss_and_paints(root, straight):
    example = open_dataset(root / "data", None, ControlNetConfig(resolution=64))[0].at(0)
    controlnet, cpu = ControlNetModel.from_pretrained(straight / "controlnet"), torch.device("cpu")
    exact, half = (FrozenSDXL(load_pipeline(str(root / "sdxl"), cpu, name), cpu) for name in ("fp32", "bf16"))
    assert half.losses(controlnet, [example]).item() == pytest.approx(exact.losses(controlnet, [example]).item(), 0.02)
    controlnet.forward = convert_outputs_to_fp32(controlnet.forward)  # as Accelerate leaves it
    assert half.paint(controlnet, example).std() > 0.01


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("--seed 1", "--seed is 0, not 1"),
        ("--steps 2", "is at step 3, past 2"),
        ("--resolution 100", "multiple of 8"),
        ("--learning-rate nan", "--learning-rate must be between"),
        ("--held-out nowhere", "There is no folder nowhere"),
    ],
)
def test_mistakes_are_named_and_lose_nothing(root, straight, capsys, more, message):
    before = {path: path.stat().st_mtime_ns for path in straight.rglob("*")}
    assert main(command(root, straight, more)) == 2
    assert message in capsys.readouterr().err
    assert before == {path: path.stat().st_mtime_ns for path in straight.rglob("*")}


def test_a_changed_or_broken_dataset_is_named(root, straight, tmp_path, capsys):
    data = shutil.copytree(root / "data", tmp_path / "data")
    shutil.rmtree(data / "train" / "00000")
    assert main(command(root, straight, data=data)) == 2
    assert "dataset is 7 pictures" in capsys.readouterr().err
    for path in data.glob("train/*/edges/*.png"):
        write_picture(path, np.ones((32, 64, 3), np.float32))
    assert main(command(root, tmp_path / "out", data=data)) == 2
    assert "the same proportions" in capsys.readouterr().err


def test_each_pass_shows_every_training_picture_once_in_a_new_order(root):
    training, held_out = open_dataset(root / "data", None, ControlNetConfig(resolution=64, subject_dropout=1))
    first, second = ([training.at(start + n).picture.tobytes() for n in range(7)] for start in (0, 7))
    assert first != second
    assert set(first) == set(second) == {read_picture(path)[0].tobytes() for path in root.glob("data/train/*/*.png")}
    assert training.at(0).caption.startswith("A glossy in ")
    assert not held_out.at(0).caption.startswith("A glossy in ")


def test_only_the_subject_is_dropped():
    assert without_subject("A matte orange in orange ink pen", "Orange") == "A matte in orange ink pen"
    assert without_subject("A matte mat (old) in red", "mat (old)") == "A matte in red"
    assert without_subject("A semi-glossy semi in red", "semi") == "A semi-glossy in red"


def test_the_defaults_give_the_papers_step_count():
    assert ControlNetConfig().total_steps(1_336_272) == 167_034
