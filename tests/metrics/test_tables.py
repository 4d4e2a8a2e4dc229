"""CSV files and tables as pictures."""

import csv

import numpy as np
import pytest
from sheen.plots.fonts import font_file
from sheen.plots.table import draw_table
from sheen.support import tables
from sheen.support.errors import SheenError
from sheen.support.tables import read_table, write_table

ROWS = [["name", "code", "width"], ["Müller, grün", "0012", "1,5"], ['Café "crème"; dark', "7", "2,25"]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, encoding, separator, line_end):
    with (tmp_path / "t.csv").open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=separator, lineterminator=line_end).writerows([["Threads"], [], *ROWS])
    assert read_table(tmp_path / "t.csv") == [["Threads", "", ""], ["", "", ""], *ROWS]


@pytest.mark.parametrize(
    ("code_page", "name"),
    [("cp1250", "Żółty"), ("cp1251", "Красный"), ("cp1254", "Kırmızı"), ("cp932", "サテン"), ("cp936", "深蓝")],
)
def test_a_plain_csv_in_a_code_page_is_refused_with_how_to_save_it(tmp_path, code_page, name):
    (tmp_path / "t.csv").write_text(f"code;name\n12;{name}\n", encoding=code_page)
    with pytest.raises(SheenError, match="CSV UTF-8"):
        read_table(tmp_path / "t.csv")


@pytest.mark.skipif(font_file("红") == font_file(), reason="no installed font has Chinese")
def test_labels_in_another_script_are_letters_not_boxes():
    assert not np.array_equal(draw_table([["红色 1"]]), draw_table([["深蓝 1"]]))


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("sep=;\na,b;c\n", [["a,b", "c"]]),
        ("1,5;2,5\n3,5;4,5\n", [["1,5", "2,5"], ["3,5", "4,5"]]),
        ('a\n"b, c"\nd; e\nf\ng\nh\n', [["a"], ["b, c"], ["d; e"], ["f"], ["g"], ["h"]]),
        ("", []),
    ],
)
def test_the_separator_is_the_one_that_makes_columns(tmp_path, text, rows):
    (tmp_path / "t.csv").write_text(text)
    assert read_table(tmp_path / "t.csv") == rows


def test_text_is_no_formula_and_comes_back_as_it_was(tmp_path):
    texts = ["=1+1", "+x", "-x", "@SUM(A1)", "'=quoted", "'tis", "刺繍", "two\nlines"]
    write_table(tmp_path / "t.csv", iter([[*texts, -1.5, "-2", None]]))
    with (tmp_path / "t.csv").open(encoding="utf-8-sig", newline="") as file:
        assert next(csv.reader(file)) == [f"'{text}" for text in texts[:5]] + texts[5:] + ["-1.5", "-2", ""]
    assert read_table(tmp_path / "t.csv") == [[*texts, "-1.5", "-2", ""]]


def test_a_failure_while_writing_keeps_the_older_file(tmp_path):
    write_table(tmp_path / "t.csv", ROWS)
    with pytest.raises(ZeroDivisionError):
        write_table(tmp_path / "t.csv", ([1 / n] for n in (1, 0)))
    assert read_table(tmp_path / "t.csv") == ROWS
    assert len(list(tmp_path.iterdir())) == 1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"PK\x03\x04\x14\0\0\0\x08\0\x81", "CSV UTF-8"),
        (b'a,b\n1,"2\n3,4\n', "quotes"),
        (b"a" * (tables.MAX_BYTES + 1), "larger than 20 MB"),
        (b"," * 3000 + b"\n" * 3000, "cells"),
    ],
    ids=["workbook", "open quote", "bytes", "cells"],
)
def test_what_is_no_table_is_refused(tmp_path, content, message):
    (tmp_path / "t.csv").write_bytes(content)
    with pytest.raises(SheenError, match=message):
        read_table(tmp_path / "t.csv")


def test_a_drawn_table_keeps_long_text_inside_its_margins_and_colours_what_is_marked():
    rows = [["picture", "score"], ["x" * 5000, "1.0"]]
    plain, marked = (draw_table(rows, "t" * 500, ["word " * 90, "y" * 900], cells) for cells in ([], [(1, 1)]))
    assert plain.shape[1] < 700
    assert plain[:, -15:].min() == plain[-15:].min() == 1
    assert np.ptp(plain, axis=2).max() == 0
    assert np.ptp(marked, axis=2).max() > 0.5
