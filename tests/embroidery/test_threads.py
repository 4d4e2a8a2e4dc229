"""Colour difference, charts and matching."""

import csv

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sheen.embroidery.machine.charts import load_chart
from sheen.embroidery.machine.threads import Thread, match_threads
from sheen.imaging.color import ciede2000
from sheen.support.errors import SheenError
from skimage.color import deltaE_ciede2000, rgb2lab

SPOOLS = [Thread((0, 0, 0), "1000", "Emerald Black"), Thread((200, 16, 46), "1147", "Rosé Red")]
colours = st.tuples(*[st.integers(0, 255)] * 3)
names = st.text("abcxyzäéß\"',;&<", min_size=1, max_size=12).map("N{}".format)
charts = st.lists(
    st.builds(Thread, colours, st.integers(1, 9999).map(str), names), min_size=1, max_size=12, unique=True
)
seeded = settings(max_examples=40, deadline=None, derandomize=True, database=None)


def chart_file(folder, text, name="chart.csv", encoding="utf-8"):
    (folder / name).write_bytes(text.encode(encoding))
    return folder / name


def test_ciede2000_gives_the_published_values(shared_data):
    rows = np.genfromtxt(shared_data / "colour/ciede2000_sharma.csv", delimiter=",", skip_header=1)
    assert len(rows) == 34
    assert ciede2000(rows[:, -7:-4], rows[:, -4:-1]) == pytest.approx(rows[:, -1], abs=1e-4)


@seeded
@given(st.integers(0, 255), charts)
def test_a_lone_grey_gets_the_nearest_thread_and_then_the_next_nearest(level, chart):
    colour = (level,) * 3
    labs = rgb2lab(np.divide([colour, *(thread.rgb for thread in chart)], 255))
    plain, weighted = (deltaE_ciede2000(np.tile(labs[0], (len(chart), 1)), labs[1:], kL=kl) for kl in (1, 1 / 0.7))
    (match,) = match_threads([colour], [1], chart)
    chosen = chart.index(match.thread)
    assert weighted[chosen] == pytest.approx(weighted.min(), abs=0.05)
    expected = [plain[chosen], *np.sort(np.delete(plain, chosen))[:3]]
    assert [gap for _, gap in match.candidates] == pytest.approx(expected, abs=0.05)


def test_two_colours_stay_apart_if_a_second_thread_is_near_and_share_one_if_not():
    navy, midnight, yellow = Thread((10, 20, 90)), Thread((20, 25, 60)), Thread((255, 255, 0))
    design = [(12, 20, 66), (10, 25, 115)]
    assert [match.thread for match in match_threads(design, [0.2, 0.8], [navy, midnight])] == [midnight, navy]
    assert [match.thread for match in match_threads(design, [0.2, 0.8], [navy, yellow])] == [navy, navy]


def test_two_colours_share_a_thread_before_one_takes_another_hue():
    silver, pink = Thread((200, 200, 200)), Thread((238, 222, 226))
    greys = [(196, 196, 196), (228, 228, 228)]
    assert [match.thread for match in match_threads(greys, [0.8, 0.2], [silver, pink])] == [silver, silver]
    assert match_threads([(238, 0, 0)], [1], load_chart())[0].thread.name == "Red"
    assert "Violet" not in match_threads([(26, 69, 232)], [1], load_chart())[0].thread.name


@pytest.mark.parametrize(
    "text",
    [
        "code,name,hex\n1000,Emerald Black,#000000\n1147,Rosé Red,#C8102E\n",
        "Spools;;;;\r\n\r\nNo.;Colour;R;G;B\r\n1000;Emerald Black;0;0;0\r\n;;;;\r\n1147;Rosé Red;200,0;16;46\r\n",
        "RGB\tThread Name\tColor Number\n0, 0, 0\tEmerald Black\t1000\nrgb(200,16,46)\tRosé Red\t1147",
        "Code,Name,Color,Stock\n1000,Emerald Black,000000,3\n1,Gone,#fff,0\n1147,Rosé Red,c8102e,yes\n",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_chart_reads_the_same_however_it_was_saved(tmp_path, text, encoding):
    assert load_chart(chart_file(tmp_path, text, "Chart.CSV", encoding)) == SPOOLS


@seeded
@given(charts, st.sampled_from(",;\t"))
def test_any_chart_survives_a_spreadsheet_and_a_palette_file(tmp_path_factory, chart, separator):
    folder = tmp_path_factory.mktemp("chart")
    with (folder / "a.csv").open("w", encoding="utf-8", newline="") as file:
        rows = [("name", "code", "red", "green", "blue"), *((item.name, item.code, *item.rgb) for item in chart)]
        csv.writer(file, delimiter=separator).writerows(rows)
    lines = ["{:3} {:3} {:3}\t{:>20} {}".format(*item.rgb, item.name, item.code) for item in chart]
    assert load_chart(folder / "a.csv") == chart
    assert load_chart(chart_file(folder, "\n".join(["GIMP Palette", "Columns: 4", "# note", *lines]), "a.gpl")) == chart


def test_a_palette_file_names_the_brand_and_may_put_the_code_first(tmp_path):
    path = chart_file(tmp_path, "GIMP Palette\nName: Ink/Stitch: Acme Rayon\n1 2 3 0020 Jet Black\n4 5 6\n", "a.gpl")
    assert load_chart(path) == [
        Thread((1, 2, 3), "0020", "Jet Black", "Acme Rayon"),
        Thread((4, 5, 6), brand="Acme Rayon"),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("code,hex\n1,#000000\n2,#12345\n", "line 3: '#12345' is not a colour"),
        ("code,r,g,b\n1,0,0,256\n", "line 2"),
        ("1000,Black,#000000\n", "needs a row of headings"),
        ("code,r,g,b\n1,1.0,0.0,0.0\n2,0.0,0.0,0.0\n", "from 0 to 1"),
        ("code,hex\n", "lists no threads"),
        ("Old No,New No,hex\n17,83,#000\n25,91,#fff\n", "'Old No' or 'New No'"),
        ("code,hex,Cones,Spools\n17,#000,1,0\n", "'Cones' or 'Spools'"),
        ("code,hex,stock\n17,#000,ask Sam\n", "line 2: the stock is unclear"),
        ("Price,hex\n4.50,#000\n", "no column of thread codes"),
    ],
)
def test_a_bad_chart_says_what_is_wrong(tmp_path, text, message):
    with pytest.raises(SheenError, match=message):
        load_chart(chart_file(tmp_path, text))


@pytest.mark.parametrize(
    "text",
    [
        "No.,Code,Name,Hex\n1,1800,Black,#000000\n2,1747,Red,#c8102e\n",
        "code,name,hex\n1800.0,Black,#000000\n1747.0,Red,#c8102e\n",
        "Color #,Color Name,Hex\n1800,Black,#000000\n1747,Red,#c8102e\n",
        "#,Polyneon,Name,Price,Hex\n1,1800,Black,4.50,#000000\n2,1747,Red,4.75,#c8102e\n",
        "Stock code,name,hex,Qty in stock\n1800,Black,#000000,2\n1747,Red,#c8102e,0.5\n9,Gone,#fff,0\n",
        "code,name,hex,stock\n1800,Black,#000,In stock\n1747,Red,#c8102e,low\n"
        "1,A,#00f,Out of stock\n2,B,#0f0,sold out\n3,C,#ff0,0 cones\n4,D,#0ff,N/A\n",
    ],
)
def test_codes_and_stock_are_found_by_what_their_columns_hold(tmp_path, text):
    found = load_chart(chart_file(tmp_path, text))
    assert [(thread.code, thread.name) for thread in found] == [("1800", "Black"), ("1747", "Red")]


def test_codes_may_be_letters_or_come_before_lab_values(tmp_path):
    assert load_chart(chart_file(tmp_path, "code,hex\nBLK,#000\nECRU,#fed\n"))[1].code == "ECRU"
    lines = "GIMP Palette\n180 40 60   Deep Red   811   40.1,55.2,-24.3\n1 2 3\tJet Black\tBLK\n1 2 4 Navy BLUE\n"
    found = [(thread.code, thread.name) for thread in load_chart(chart_file(tmp_path, lines, "a.gpl"))]
    assert found == [("811", "Deep Red"), ("BLK", "Jet Black"), ("", "Navy BLUE")]


def test_stock_limits_the_chart_and_a_mistyped_code_is_refused():
    assert [thread.name for thread in load_chart("janome", "1; 002")] == ["Black", "White"]
    with pytest.raises(SheenError, match="code 9999"):
        load_chart("Janome", "001 9999")


def test_a_palettes_code_may_be_a_word_or_said_to_be_absent(tmp_path):
    lines = "GIMP Palette\n9 9 2\t  Ecru  Ecru\n9 9 0  Neon Yellow  n/a  88.08,-18.93,83.81\n1 2 3\tJet Black"
    found = [(thread.code, thread.name) for thread in load_chart(chart_file(tmp_path, lines, "a.gpl"))]
    assert found == [("Ecru", "Ecru"), ("", "Neon Yellow"), ("", "Jet Black")]
