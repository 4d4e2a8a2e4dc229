import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image
from sheen.cli import demo, main
from sheen.imaging.files import write_picture
from sheen.imaging.samples import sample_design


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, patch):
    monkeypatch.chdir(tmp_path)
    write_picture("photo.jpg", patch[0])
    write_picture("logo.png", sample_design(200)[10:190])
    write_picture("left.png", np.float32(np.indices((180, 200))[1] < 100))


def test_embroider_needs_no_checkpoint():
    assert (
        main(["embroider", "photo.jpg", "logo.png", "-o", "out.png", "--cut-out", "--region", "photo.jpg", "left.png"])
        == 0
    )
    result = np.asarray(Image.open("out.png"))
    assert result.shape == (180, 200, 4)
    assert [result[0, 0, 3], result[90, 100, 3]] == [0, 255]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("style.safetensors logo.png -o out.png", "A LoRA needs --checkpoint"),
        ("photo.jpg logo.png -o out.jpg --cut-out", "format with transparency"),
        ("photo.jpg logo.png -o out.png --relief 7", "relief is 7"),
        ("photo.jpg missing.png -o out.png", "missing.png"),
        ("photo.jpg logo.png -o left.png --region photo.jpg left.png", "would replace one of the inputs"),
        ("photo.jpg logo.png -o out.png --cut-out --checkpoint any", "belong to the instant preview"),
    ],
)
def test_bad_arguments_are_named(capsys, arguments, message):
    assert main(["embroider", *arguments.split()]) == 2
    assert message in capsys.readouterr().err
    assert not list(Path().glob("out.*"))


def test_the_demo_writes_under_the_current_folder_and_runs_other_commands_demos(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "sheen.cli.other", SimpleNamespace(demo=lambda folder: [folder / "other.png"]))
    modules = SimpleNamespace(iter_modules=lambda path: [SimpleNamespace(name="other")])
    monkeypatch.setattr(demo, "pkgutil", modules)
    assert main(["demo"]) == 0
    assert Image.open("sheen-output/demo/embroidery.png").size == (1024, 1024)
    assert capsys.readouterr().out.rstrip().endswith("other.png")
