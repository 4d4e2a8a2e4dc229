"""`sheen train` and `sheen embroider --checkpoint` on a small diffusers folder."""

import os
import signal

import numpy as np
import pytest
from harness import tiny_diffusers
from sheen.cli import main
from sheen.imaging.color import rgb_to_lab
from sheen.imaging.files import read_picture, write_picture
from sheen.imaging.samples import sample_design, sample_reference
from sheen.lora_train.trainer import Trainer

SMALL = (
    "--resolution 64 --rank 2 --stage1-steps 2 --stage2-steps 1 --candidates 1 --sampling-steps 1 --inversion-steps 10"
)


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder, pipeline = tmp_path_factory.mktemp("models"), tiny_diffusers.pipeline()
    pipeline.save_pretrained(folder / "sdxl")
    tiny_diffusers.controlnet(pipeline.unet).save_pretrained(folder / "control")
    return folder


@pytest.fixture
def sheen(models, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_picture("photo.jpg", sample_reference(256))
    write_picture("logo.png", sample_design(128))

    def run(words):
        control = [f"--{name}-controlnet={models / 'control'}" for name in ("canny", "tile")] + ["--steps=3"]
        command, *rest = words.split()
        defaults = [f"--checkpoint={models / 'sdxl'}", *SMALL.split(), *(control if command == "embroider" else [])]
        return main([command, *defaults, *rest]), "".join(capsys.readouterr())

    return run


def test_train_then_embroider_without_training_again(sheen, tmp_path):
    code, said = sheen("train photo.jpg")
    assert code == 0, said
    assert said.index("Training on the CPU") < said.index("Stage 1")
    assert (tmp_path / "sheen-output" / "loras" / "embroidery_00001.losses.png").is_file()
    code, said = sheen("embroider photo.jpg logo.png -o flat.png")
    assert code == 0, said
    assert "Reusing" in said
    lora = "sheen-output/loras/embroidery_00001.safetensors"
    for name, options in {"same": "", "strong": "--strength 500", "sequin": "--preset sequin"}.items():
        assert sheen(f"embroider {lora} logo.png -o {name}.png {options}")[0] == 0
    flat, same, strong, sequin = (read_picture(f"{name}.png")[0] for name in ("flat", "same", "strong", "sequin"))
    assert np.array_equal(flat, same)
    assert not np.array_equal(flat, strong)
    flat_error, sequin_error = (
        np.abs(rgb_to_lab(p) - rgb_to_lab(sample_design(64)))[..., 1:].mean() for p in (flat, sequin)
    )
    assert flat_error < sequin_error / 2


def test_black_does_not_stay_grey(sheen):
    logo = np.ones((64, 64, 3), np.float32)
    logo[16:48, 16:48] = 0
    write_picture("black.png", logo)
    assert sheen("embroider photo.jpg black.png -o out.png --stage2-steps 0")[0] == 0
    assert rgb_to_lab(read_picture("out.png")[0])[20:44, 20:44, 0].mean() < 10


@pytest.mark.skipif(os.name == "nt", reason="the signal would end the process")
def test_ctrl_c_in_the_middle_of_a_step_finishes_and_keeps_it(sheen, monkeypatch, request):
    steps, inherited = [], signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))

    def iterate(trainer, workspace, step, *pairs, real=Trainer.iterate):
        steps.append(step)
        if len(steps) == 3:
            signal.raise_signal(signal.SIGINT)
        return real(trainer, workspace, step, *pairs)

    monkeypatch.setattr(Trainer, "iterate", iterate)
    assert [sheen("train photo.jpg --stage1-steps 5 --stage2-steps 0")[0] for _ in range(2)] == [130, 0]
    assert steps == [0, 1, 2, 3, 4]
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("train missing.jpg", "Cannot read missing.jpg"),
        ("train photo.jpg --rank 0", "rank is 0"),
        ("train photo.jpg --checkpoint nowhere.safetensors", "There is no file"),
        ("embroider photo.jpg logo.png -o out.xyz", "Cannot write a picture as .xyz"),
        ("embroider photo.jpg logo.png -o logo.png", "would replace one of the inputs"),
        ("embroider photo.jpg logo.png -o out.png --lora-blocks 13", "'13' is not one of"),
    ],
)
def test_mistakes_are_named_before_any_training(sheen, words, message):
    code, said = sheen(words)
    assert code == 2
    assert message in said
    assert "Stage 1" not in said
