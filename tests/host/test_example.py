"""client/run_template.py against the real server, as docs/reference.md shows it."""

import json
import subprocess
import sys

import pytest
from harness import ROOT
from PIL import Image
from safetensors.torch import load_file
from shipped import MAIN, WORKFLOWS, read_prompt, shrink, titled


@pytest.fixture
def example(server, tmp_path):
    def run(*arguments):
        command = [sys.executable, ROOT / "client" / "run_template.py", "--server", server.url, *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)

    return run


def test_two_pictures_go_up_and_the_picture_and_loras_come_down(example, server, tmp_path):
    prompt = shrink(read_prompt(MAIN), server.get("/object_info").json())
    (tmp_path / "small.json").write_text(json.dumps(prompt))
    for name, sample in {"my photo.jpg": "sequins.jpg", "Müller.png": "badge.png"}.items():
        Image.open(WORKFLOWS / "samples" / f"sheen_sample_{sample}").reduce(4).save(tmp_path / name)
    pictures = ["--picture", "Embroidery photo", "my photo.jpg", "--picture", "Logo", "Müller.png"]
    done = example("small.json", *pictures, "--set", "Train EmoLoRA", "rank", "3")
    assert done.returncode == 0, done.stderr
    assert "KSampler 100%" in done.stderr
    assert (server.base / "input" / "Müller.png").read_bytes() == (tmp_path / "Müller.png").read_bytes()
    (folder,) = (tmp_path / "sheen-output").iterdir()
    (result,) = json.loads((folder / "outputs.json").read_text())[titled(prompt, "Embroidered logo")]["images"]
    assert (folder / result["filename"]).read_bytes() == server.view(result)
    assert [min(tensor.shape) for path in folder.glob("*.safetensors") for tensor in _one_matrix(path)] == [3, 3]


def test_another_kind_of_file_goes_up_too(example, tmp_path):
    (tmp_path / "answers.csv").write_text("first,second\nTatami,Cord\n")
    done = example("survey_tally", "--upload", "Tally Survey", "survey", "answers.csv")
    assert done.returncode == 0, done.stderr
    assert "Tatami" in next(tmp_path.rglob("*_styles.csv")).read_text(encoding="utf-8")


def _one_matrix(path):
    return [tensor for tensor in load_file(path).values() if tensor.ndim == 2][:1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([MAIN], "sd_xl_base_1.0.safetensors"),
        ([MAIN, "--picture", "Photo", "a.jpg"], "Embroidery photo"),
        ([MAIN, "--set", "KSampler", "sead", "1"], "has no input 'sead'"),
        ([MAIN, "--set", "KSampler", "seed", "big"], "'big' cannot replace 0"),
        (["instant_preview"], "embroidery_instant_preview"),
        ([WORKFLOWS / f"{MAIN}.json"], "Export (API)"),
        (["survey_tally", "--set", "Tally Survey", "survey", "absent.csv"], "absent.csv"),
    ],
)
def test_a_failure_gives_its_cause_and_no_files(example, tmp_path, arguments, message):
    done = example(*arguments)
    assert done.returncode == 1
    assert message in done.stderr
    assert "Traceback" not in done.stderr
    assert list(tmp_path.iterdir()) == []
