"""Machine files are written as their formats say, read whole or refused, and converted without a silent loss."""

import io
import itertools
import json
import struct

import numpy as np
import pystitch
import pytest
from harness import decoders
from harness.sewing import BLUE, artwork, box, disc
from sheen.cli import main
from sheen.embroidery.machine.formats import FORMATS, encode, shortcomings
from sheen.embroidery.machine.pattern import Block, Pattern
from sheen.embroidery.machine.reading import read_machine_file
from sheen.embroidery.machine.threads import Thread
from sheen.embroidery.stitches.config import StitchConfig
from sheen.embroidery.stitches.planner import plan_stitches
from sheen.support.errors import SheenError

RED = Thread((200, 0, 0))


@pytest.fixture(scope="module")
def islands():
    """Three red pieces far apart, and a blue dot."""
    shapes = box(0, 0, 60, 60), box(340, 240, 400, 300), box(340, 0, 400, 60), disc(20, 240, 70, 290, fill=BLUE)
    return plan_stitches(artwork(*shapes), StitchConfig(width_mm=80))


def loaded(folder, content, kind, colours=""):
    (folder / f"a.{kind}").write_bytes(content)
    return read_machine_file(folder / f"a.{kind}", colours)


def frame(width, height):
    run = np.concatenate([np.linspace(0, width, 40), width + 1j * np.linspace(0, height, 40)[1:]]).round(1)
    return Pattern((Block(RED, (run - complex(width, height) / 2,)),))


def kinds(moves):
    return [what for what, _ in moves]


@pytest.mark.parametrize("kind", ["dst", "pes", "jef", "exp"])
def test_an_independent_reader_finds_every_stitch_and_a_true_header(islands, kind):
    content = encode(islands, kind, "a")
    header, moves = getattr(decoders, kind)(content)
    points = np.array([point for point, _ in itertools.groupby(point for what, point in moves if what == "stitch")])
    expected = np.concatenate([run for block in islands.blocks for run in block.runs])
    assert points - points[0] == pytest.approx(expected - expected[0], abs=1e-6)
    assert kinds(moves).count("change") == 1
    if kind == "dst":
        assert (header["ST"], header["CO"], moves[-1][0]) == (len(moves), 1, "end")
        assert (header["+X"] + header["-X"], header["+Y"] + header["-Y"]) == (800, round(10 * islands.size[1]))
    if kind == "pes":
        assert (len(header["colours"]), header["size"][0], kinds(moves).count("trim")) == (2, 800, islands.trims + 1)
    if kind == "jef":
        assert (len(header["colours"]), header["reach"][0], 2 * header["points"]) == (
            2,
            400,
            len(content) - header["start"],
        )


@pytest.mark.parametrize(
    ("size", "code"),
    [((50, 50), 1), ((110, 110), 0), ((126, 100), 3), ((140, 200), 2), ((200, 150), 4), ((210, 90), None)],
)
def test_a_jef_names_the_smallest_hoop_that_it_fills_or_says_that_none_does(size, code):
    assert decoders.jef(encode(frame(*size), "jef", "a"))[0]["hoop"] == (4 if code is None else code)
    assert bool(shortcomings(frame(*size), FORMATS)) == (code is None)


def test_a_jef_shows_the_janome_codes_of_the_thread_list(tmp_path):
    threads = Thread((0, 180, 80), "206", brand="Janome"), Thread((150, 240, 255), "229", brand="Janome")
    pattern = Pattern(tuple(Block(thread, frame(20, 20).blocks[0].runs) for thread in threads))
    assert [block.thread.code for block in loaded(tmp_path, encode(pattern, "jef", "a"), "jef").blocks] == [
        "206",
        "229",
    ]


@pytest.mark.parametrize("kind", FORMATS)
def test_what_is_written_is_read_back_and_refused_under_any_other_name(islands, tmp_path, kind):
    content = encode(islands, kind, "a")
    again = loaded(tmp_path, content, kind)
    assert (again.size, len(again.blocks), again.trims) == (islands.size, 2, islands.trims)
    for other in set(FORMATS) - {kind}:
        with pytest.raises(SheenError, match="not in the format that its name says"):
            loaded(tmp_path, content, other)


@pytest.mark.parametrize("kind", ["dst", "pes", "jef", "vp3", "pec", "u01", "tbf"])
def test_a_file_that_is_cut_short_is_refused(islands, tmp_path, kind):
    native = pystitch.read_dst(io.BytesIO(encode(islands, "dst", "a")))
    native.threadlist = [pystitch.EmbThread("red"), pystitch.EmbThread("blue")]
    getattr(pystitch, f"write_{kind}")(native, stream := io.BytesIO())
    content = stream.getvalue()
    assert loaded(tmp_path, content, kind).size == islands.size
    for lost in (900, 901, 902):
        with pytest.raises(SheenError, match="damaged"):
            loaded(tmp_path, content[:-lost], kind)


def test_a_pes_that_starts_without_a_jump_and_a_padded_pcs_are_read_rightly(tmp_path):
    content = encode(Pattern((Block(RED, (np.array([0, 7, 14, 14 + 6j]),)),)), "pes", "a")
    block = struct.unpack_from("<I", content, 8)[0] + 512
    length = bytes([content[block + 2] - 4])
    bare = content[: block + 2] + length + content[block + 3 : block + 16] + content[block + 20 :]
    assert loaded(tmp_path, bare, "pes").size == (14, 6)
    corners = (
        b"\0" + x.to_bytes(3, "little") + b"\0" + y.to_bytes(4, "little")
        for x, y in ((240, 240), (300, 240), (300, 270))
    )
    pcs = struct.pack("<BBHIH", 0x32, 2, 1, 255, 3) + b"".join(corners)
    assert loaded(tmp_path, pcs + bytes(90), "pcs").size == (10, 5)
    with pytest.raises(SheenError, match="cut short"):
        loaded(tmp_path, pcs[:-9], "pcs")


def eventful(kind):
    """A stop, a short jump without a trim, and in a DST two sequins."""
    native = pystitch.EmbPattern()
    native.add_thread("red")
    for step in range(12):
        native.stitch_abs(20 * step + 60 * (step > 7), 30 * (step % 2))
        if step == 3:
            native.stop()
        if step == 7:
            native.move_abs(220, 0)
    if kind == "dst":
        native.sequin_mode()
        native.sequin_eject(20, 0)
        native.sequin_eject(20, 0)
        native.sequin_mode()
    getattr(pystitch, f"write_{kind}")(native, stream := io.BytesIO())
    return stream.getvalue()


@pytest.mark.parametrize("kind", ["dst", "jef", "exp"])
def test_converting_keeps_a_stop_and_an_untrimmed_jump(tmp_path, kind):
    pattern = loaded(tmp_path, eventful("jef"), "jef")
    moves = kinds(getattr(decoders, kind)(encode(pattern, kind, "a"))[1])
    sewing = moves[moves.index("stitch") :]
    source = kinds(decoders.jef(eventful("jef"))[1])
    assert [what for what in sewing if what != "end"] == source[source.index("stitch") : -1]
    assert ("change" in sewing, "jump" in sewing, pattern.trims) == (True, True, 0)
    assert shortcomings(pattern, [kind]) == []


def test_two_colour_changes_in_a_row_stay_two(islands, tmp_path):
    content = encode(islands, "dst", "a").replace(b"\0\0\xc3", b"\0\0\xc3" * 2)
    assert kinds(decoders.dst(encode(loaded(tmp_path, content, "dst"), "dst", "a"))[1]).count("change") == 2


def test_converting_keeps_sequins_or_names_what_a_format_cannot_hold(tmp_path):
    pattern = loaded(tmp_path, eventful("dst"), "dst")
    assert loaded(tmp_path, encode(pattern, "dst", "a"), "dst").count(pystitch.SEQUIN_EJECT) == 2
    assert shortcomings(pattern, ["dst", "pes"]) == [
        "In PES, its sequins are plain moves (2).",
        "In PES, its untrimmed jumps are trimmed (1).",
    ]
    stopping = loaded(tmp_path, eventful("jef"), "jef")
    assert "stops are lost" in shortcomings(stopping, ["vp3"])[0]
    assert kinds(decoders.pes(encode(stopping, "pes", "a"))[1]).count("change") == 1


def test_typed_colours_over_a_files_own_are_named(islands, tmp_path):
    notes = [loaded(tmp_path, encode(islands, kind, "a"), kind, "gold teal").note for kind in ("dst", "pes")]
    assert ["replace" in note for note in notes] == [False, True]


@pytest.mark.parametrize(("size", "hoop"), [((40, 0), "auto"), ((0, 40), "auto"), ((130, 180), "5x7")])
def test_one_line_is_drawn_and_a_design_that_fills_its_hoop_fits(tmp_path, capsys, size, hoop):
    (tmp_path / "a.dst").write_bytes(encode(frame(*size), "dst", "a"))
    assert (
        main(["stitch", str(tmp_path / "a.dst"), "--hoop", hoop, "--json", "--size", "200", "-o", str(tmp_path)]) == 0
    )
    assert json.loads(capsys.readouterr().out)["height_mm"] == size[1]


def test_too_many_blocks_for_a_pes_are_refused_in_words():
    with pytest.raises(SheenError, match="PES holds 255"):
        encode(Pattern(frame(9, 9).blocks * 300), "pes", "a")
