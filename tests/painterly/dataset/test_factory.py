"""The plan, the folder that is written, and stopping and resuming."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil
import pytest
from harness.meshes import write_exemplar, write_meshes
from PIL import Image
from sheen.cli import main
from sheen.imaging.files import read_picture
from sheen.painterly.dataset.factory import make_dataset
from sheen.painterly.dataset.plan import DatasetConfig, Model, count_pictures, find_models, plan_jobs
from sheen.painterly.folder import ImageFolder, find_shards, find_splits, read_shard
from sheen.painterly.media.library import SYNTHETIC_MEDIA, Medium
from sheen.painterly.media.tint import colorize, paint_color
from sheen.painterly.prompts import GLOSS_WORDS, MEDIA
from sheen.support.errors import SheenError
from sheen.support.progress import Progress

SMALL = DatasetConfig(size=64, views=1, lights=1, samples=4)
PAPER_MODELS = [Model(Path(f"{n}.obj"), f"{n}.obj", "train" if n < 41 else "test") for n in range(52)]
PAPER_MEDIA = [Medium(name, artist) for name in MEDIA for artist in "abcd"]


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    root = tmp_path_factory.mktemp("factory")
    write_meshes(root / "meshes", "Tea_pot-02.obj", "Test/pebble.stl")
    make_dataset(root / "meshes", root / "out", SMALL, write_exemplar(root / "gouache.png"))
    return root


def test_the_report_counts_the_pictures_of_a_mesh_that_was_removed(made):
    estimate = make_dataset(made / "meshes", made / "out", SMALL, made / "gouache.png", leave_out="pebble.stl")
    held = [len(ImageFolder(shards)) for shards in find_splits(made / "out")]
    assert [estimate.train_pictures, estimate.test_pictures] == held
    assert f"{held[1]} are from other runs" in str(estimate)


def test_the_papers_parameters_give_the_papers_counts():
    jobs = plan_jobs(PAPER_MODELS, PAPER_MEDIA, DatasetConfig())
    assert count_pictures(jobs) == {"train": 1_336_272, "test": 119_504}
    assert plan_jobs(PAPER_MODELS, SYNTHETIC_MEDIA, DatasetConfig())[0].pictures == 7 * 97


def test_parts_cover_the_work_once_and_evenly():
    parts = [plan_jobs(PAPER_MODELS, PAPER_MEDIA, DatasetConfig(shard=f"{n}/7")) for n in range(1, 8)]
    folders = [job.folder for part in parts for job in part]
    assert len(folders) == len(set(folders)) == (41 * 12 + 11 * 4) * 4
    assert np.ptp([len(part) for part in parts]) <= 4


@pytest.mark.parametrize("settings", [{"shard": "0/2"}, {"shard": "3"}, {"views": 0}, {"size": 5000}, {"up": "x"}])
def test_bad_settings_are_refused(settings):
    with pytest.raises(SheenError):
        DatasetConfig(**settings)


def test_the_last_meshes_can_be_held_out(tmp_path):
    for name in ("a.obj", "b.PLY", "._b.PLY", "notes.txt"):
        (tmp_path / name).touch()
    assert [(model.name, model.split) for model in find_models(tmp_path, 1)] == [("a.obj", "train"), ("b.PLY", "test")]


def test_the_folder_holds_captions_colours_and_edges(made):
    (train,), (test,) = find_splits(made / "out")
    assert len(ImageFolder([train, test])) == 2 * 7 * 24
    records = {(r.extra["roughness"], r.extra["color"]): r for r in read_shard(train)}
    orange = records[0.24, "orange"]
    word = GLOSS_WORDS[orange.extra["gloss"] - 1]
    assert orange.text == f"A {word} tea pot hand painted with an orange gouache on a white background."
    tone = np.asarray(Image.open(train / records[0.24, "gray"].file_name).convert("L")) / 255
    assert np.abs(read_picture(train / orange.file_name)[0] - colorize(tone, paint_color("orange"))).max() < 0.02
    assert 0.6 < read_picture(train / orange.conditioning_image)[0].mean() < 0.99


def test_evaluation_edges_come_from_the_render(made):
    """Both meshes have one shape, so their paintings are alike, and only the training edges show the grain."""
    (train,), (test,) = find_splits(made / "out")
    first, second = (1 - read_picture(s / next(read_shard(s)).conditioning_image)[0].mean() for s in (train, test))
    assert first > second > 0


def test_a_crash_names_the_mesh_keeps_finished_shards_and_resumes_to_the_same_files(made, tmp_path):
    others = set(psutil.Process().children())

    def kill_the_renderer(status):
        for child in set(psutil.Process().children()) - others:
            child.kill()

    arguments = made / "meshes", tmp_path, SMALL, made / "gouache.png"
    with pytest.raises(SheenError, match=r"crashed on .*pebble\.stl"):
        make_dataset(*arguments, progress=Progress(kill_the_renderer))
    assert len(find_shards(tmp_path)) == 1
    cut_short = tmp_path / next(name for name in contents(made / "out") if name.match("test/*/*/*.png"))
    cut_short.parent.mkdir(parents=True, exist_ok=True)
    cut_short.write_bytes(b"\x89PN")
    estimate = make_dataset(*arguments)
    assert estimate.shards_to_make == 1
    assert contents(tmp_path) == contents(made / "out")


def test_other_settings_do_not_mix_with_finished_work(made):
    with pytest.raises(SheenError, match="other settings"):
        make_dataset(made / "meshes", made / "out", replace(SMALL, size=72), made / "gouache.png")
    with pytest.raises(SheenError, match=r"pebble\.stl is now for train"):
        make_dataset(made / "meshes" / "Test", made / "out", SMALL, made / "gouache.png")


def test_the_command_states_its_cost_and_can_stop_there(made, tmp_path, capsys):
    options = ["-o", str(tmp_path / "out"), "--size=64", "--samples=1", "--plan-only"]
    assert main(["dataset", str(made / "meshes"), *options]) == 0
    assert "8,148 training and 2,716 evaluation pictures. Shards to make: 16 of 16, about" in capsys.readouterr().out
    assert not (tmp_path / "out").exists()


def test_a_mesh_can_be_left_out_and_a_wrong_name_lists_them(tmp_path):
    for name in ("good.obj", "broken one.stl"):
        (tmp_path / name).write_text("")
    assert [model.name for model in find_models(tmp_path, leave_out=" broken one.stl,")] == ["good.obj"]
    with pytest.raises(SheenError, match=r"broken one\.stl, good\.obj"):
        find_models(tmp_path, leave_out="other.obj")
