"""A job's files share a name, appear together or not at all, and replace nothing."""

import io
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import numpy as np
import pytest
from pypdf import PdfReader
from sheen.cli import main
from sheen.embroidery.machine.pattern import Block, Pattern
from sheen.embroidery.machine.threads import Thread
from sheen.metrics.survey.sample import SAMPLE_SURVEY
from sheen.shop.proof import ProofConfig, make_proof
from sheen.support.errors import SheenError
from sheen.support.jobs import empty_folder, new_job

ENDINGS = [".dst", "_proof.pdf"]


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_runs_at_once_get_a_name_each_and_show_nothing_until_they_are_done(tmp_path):
    started = Barrier(4)

    def run(number):
        with new_job(tmp_path, "logo", ENDINGS, plain_first=True) as job:
            job.write(dict.fromkeys(ENDINGS, bytes([number])))
            assert not list(tmp_path.glob("logo*"))
            started.wait(20)
        return {path.read_bytes() for path in job.paths}

    assert list(ThreadPoolExecutor(4).map(run, range(4))) == [{bytes([number])} for number in range(4)]
    assert len(names(tmp_path)) == 8


def test_a_failed_job_leaves_nothing(tmp_path):
    with pytest.raises(SheenError, match="No space"), new_job(tmp_path, "logo", ENDINGS) as job:
        job.write({".dst": b"stitches"})
        raise OSError(28, "No space left on device")
    assert names(tmp_path) == []


def test_a_file_that_another_program_saves_meanwhile_is_not_replaced(tmp_path):
    with pytest.raises(SheenError, match="there already"), new_job(tmp_path, "logo", ENDINGS) as job:
        job.write(dict.fromkeys(ENDINGS, b"ours"))
        (tmp_path / "logo_00001_proof.pdf").write_bytes(b"theirs")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"theirs"]


def test_a_second_tally_or_demo_goes_beside_the_first(tmp_path):
    (tmp_path / "a.csv").write_text(SAMPLE_SURVEY, encoding="utf-8")
    out = tmp_path / "out"
    assert empty_folder(out) == out
    for _ in range(2):
        assert main(["tally", str(tmp_path / "a.csv"), "-o", str(out)]) == 0
    assert [name for name in names(out) if name.endswith("png")] == ["a_tally.png", "a_tally_2.png"]
    assert [empty_folder(out).name for _ in range(2)] == ["run_2", "run_3"]


def test_a_proof_keeps_a_long_note_and_says_when_it_lacks_a_script():
    pattern = Pattern((Block(Thread((0, 0, 0)), (np.array([0, 20 + 20j]),)),))
    config = ProofConfig(customer="สมชาย", note="word " * 200 + "last")
    texts = [
        PdfReader(io.BytesIO(make_proof(pattern, config=own))).pages[0].extract_text()
        for own in (config, ProofConfig("логотип"))
    ]
    assert (texts[0].count("word"), "last" in texts[0]) == (200, True)
    assert ["fonts lack" in text for text in texts] == [True, False]
