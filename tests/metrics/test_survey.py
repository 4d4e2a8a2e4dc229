"""Surveys as spreadsheets save them, and their scores against values worked out by hand or by brute force."""

import itertools
import json
import os
import random
import subprocess
import sys

import numpy as np
import pytest
from scipy.stats import gmean
from sheen.cli import main
from sheen.metrics.survey.answers import parse_survey, read_survey
from sheen.metrics.survey.report import summary
from sheen.metrics.survey.sample import SAMPLE_SURVEY
from sheen.metrics.survey.tally import TallyConfig, tally
from sheen.support.errors import SheenError

CLEAN = "customer,design,preview,first,second\n1,Fox,no,Crème,Satin\n1,Fox,yes,Sequin,Crème\n"
SAME = {
    "german": "Umfrage Mai;;;;\n;;;;\nCustomer;Design;Preview;1. Wahl;2. Wahl\n1,0;Fox;FALSCH;Crème;Satin\n"
    "1;Fox;WAHR;Sequin;Crème\n",
    "typed": "2nd Choice\tCustomer ID\tDESIGN\tPreview?\t1st choice\r\n Satin \t1\tFox\tw/o Preview\tCrème\r\n\r\n"
    "CRÈME\t1\tfox\tw/ Preview\tSequin\r\n",
    "long": "user,design,phase,style,rank\n1,Fox,before,Satin,2\n1,Fox,before,Crème,1\n"
    "1,Fox,after,Sequin,1\n1,Fox,after,Crème,2nd\n",
    "grid": "customer,Age,design,preview,Crème,Satin,Sequin,Comments\n1,34,Fox,0,1,2,,\n1,34,Fox,1,2,-,1,\n",
    "google grid": "Timestamp,Your name,Which design?,Preview,Rank [Crème],Rank [Satin],Rank [Sequin]\n"
    "1/2/2027,1,Fox,No,1st choice,2nd choice,\n1/2/2027,1,Fox,Yes,2nd choice,,1st choice\n",
    "questions": "ID,Email,Name,Design,Preview,What is your first choice?,What's your second choice?\n"
    "1,anonymous,,Fox,no,Crème,Satin\n1,anonymous,,Fox,yes,Sequin,Crème\n",
    "one cell": "customer,design,preview,ranking\n1,Fox,no,Crème;Satin;\n1,Fox,yes,Sequin > Crème\n",
}


def scores(text, **settings):
    return summary(tally(parse_survey(text), TallyConfig(**settings)))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("layout", SAME)
def test_every_layout_and_locale_gives_the_same_answers(tmp_path, layout, encoding):
    (tmp_path / "survey.csv").write_bytes(SAME[layout].encode(encoding))
    survey, clean = read_survey(tmp_path / "survey.csv"), parse_survey(CLEAN)
    assert (survey.answers, survey.styles) == (clean.answers, ["Crème", "Satin", "Sequin"])


def test_a_pipe_that_lacks_a_names_letters_does_not_stop_the_command(tmp_path):
    (tmp_path / "平绣.csv").write_text("first,second\n平绣,Satin\n", encoding="utf-8")
    command = [sys.executable, "-m", "sheen", "tally", "平绣.csv"]
    done = subprocess.run(command, cwd=tmp_path, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, capture_output=True)
    assert done.returncode == 0, done.stderr
    assert b"Satin" in done.stdout


def test_answers_that_spell_out_places_are_not_taken_for_the_header():
    survey = parse_survey("When,Satin,Chain\nMonday,1st,2nd\nTuesday,2nd,1st\n")
    assert [answer.ranking for answer in survey.answers] == [("Satin", "Chain"), ("Chain", "Satin")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("first,second\n", "no answers"),
        ("a,b\nx,y\n", "No rankings"),
        ("first,second\nA,B\nA,a", "Row 3.*ranked twice"),
        ("first,second,third\nA,,B", "Row 2.*gap"),
        ("first,third\nA,B", "skip or repeat"),
        ("A,B\n1,2\n2,1\n1,1", "Row 4.*both have place 1"),
        ("A;B\n1;2\n2;1\n1;1,5", "Row 4.*'1,5' is not a rank"),
        ("1,2,3\n2,3,1\n1,2,3", "could be places or styles"),
        (CLEAN.replace("yes", "maybe"), "Row 3.*'maybe'"),
        (CLEAN.replace("customer,design,preview", "Kunde,Motiv,Vorschau"), "'Kunde', 'Motiv', 'Vorschau'. Head"),
        ("name,motiv,A,B\nx,Fox,1,2\nx,Owl,2,1\ny,Fox,1,2\ny,Owl,1,2", "told apart by 'motiv'"),
        ("A,B,Menge\n1,2,1\n2,1,2\n1,2,1", "could be in 'A' or 'Menge'"),
        ("now,then\nA>B,A>B\nB>A,B>A", "could be in 'now' or 'then'"),
        (CLEAN.replace("1,Fox,yes", "1,,yes"), "merged cells"),
        ("first,second\n" + "".join(f"A,{n}\n" for n in range(60)), "more than 50 styles"),
    ],
)
def test_an_unclear_survey_is_refused_with_its_cause(text, message):
    with pytest.raises(SheenError, match=message):
        parse_survey(text)


@pytest.mark.parametrize(
    "text",
    [
        "Name,Position,Satin,Chain,Sequin\nA,Manager,1,2,3\nB,Driver,2,1,3",
        "Name,Satin,Chain,Sequin,Quantity\nA,1,2,3,4\nB,2,1,3,4",
        "Satin,Kinder,Chain,Sterne,Sequin\n1,3,2,2,3\n2,1,1,2,3",
        ",Satin,Chain,Sequin\n0,①,②,③\n1,②,①,③",
        "Zeit,Satin,Chain,Sequin\n10:01,1. Wahl,2. Wahl,3. Wahl\n10:02,2. Wahl,1. Wahl,3. Wahl",
        "customer,ranking\nA,Satin -> Chain -> Sequin\nB,Chain → Satin → Sequin",
        'ID,Email,Town,Ordena\n1,anonymous,"Rome, Italy",Satin;Chain;Sequin;\n'
        '2,anonymous,"Bari, Italy",Chain;Satin;Sequin;',
        "First name,第1希望,第2希望,第3希望\nAl,Satin,Chain,Sequin\nBo,Chain,Satin,Sequin",
        "Name,first,second,third\nKim,Satin,Chain,Sequin\nKim,Chain,Satin,Sequin",
        "Name,style,rang\n"
        + "".join(f"Kim,{row}\n" for row in ["Satin,1", "Chain,2", "Sequin,3", "Chain,1", "Satin,2", "Sequin,3"]),
    ],
)
def test_the_rankings_are_the_columns_whose_values_are_rankings(text):
    rankings = [answer.ranking for answer in parse_survey(text).answers]
    assert rankings == [("Satin", "Chain", "Sequin"), ("Chain", "Satin", "Sequin")]


def test_numbered_columns_are_counted_when_both_readings_agree():
    assert parse_survey("customer,1,2,3\n1,①,②,③\n2,②,①,③").answers[1].ranking == ("2", "1", "3")


def test_what_is_left_out_is_named():
    assert scores("first,second,town\nA,B,Rome\n,,Oslo\nTotal,1,1\n")["notes"] == [
        "Rows not counted: 3, 4.",
        "Columns not used: town.",
    ]
    assert scores("name,A,B\nKim,1,2\nKim,2,1")["notes"] == ["Rows counted as another customer of the same name: 3."]


def test_points_and_changes_by_hand():
    report = scores(SAMPLE_SURVEY, top="1, 3", groups="shiny: sequin, Satin")
    before, after = report["rounds"].values()
    assert before["points"]["Boat"] == {"Chain": 2 + 3 + 1, "Chenille": 1 + 2, "Satin": 3 + 2 + 3, "Sequin": 1}
    assert [tuple(item.values()) for item in after["top"]["all styles"]] == [
        (1, "Boat", "Satin", 8),
        (1, "Star", "Sequin", 8),
        (3, "Boat", "Sequin", 6),
    ]
    change = report["change_with_preview"]
    assert change["customers_top"] == pytest.approx({1: 4 / 6, 2: 5 / 12, 3: 4 / 18}, abs=1e-4)
    assert change["products_top"]["all styles"] == pytest.approx({1: 1 / 2, 3: 2 / 3}, abs=1e-4)
    assert change["products_top"]["shiny"][3] == pytest.approx(1 / 3, abs=1e-4)


def test_ties_alone_are_no_change():
    rows = [f"{n},{shown},{a},{b}" for n, (a, b) in enumerate(["AB", "BC", "CA"]) for shown in ("no", "yes")]
    change = scores("\n".join(["customer,preview,first,second", *rows]), top="1 2")["change_with_preview"]
    assert change["products_top"]["all styles"] == {1: 0, 2: 0}


def test_win_rate_and_rank_product_equal_their_definitions():
    draw = random.Random(0)
    answers = {(person, question): draw.sample("ABCDE", 5) for person in range(27) for question in range(20)}
    rows = [f"{p},{q},{m},{rank}" for (p, q), order in answers.items() for rank, m in enumerate(order, 1)]
    styles = scores("\n".join(["participant,question,method,rank", *rows]))["rounds"]["all answers"]["styles"]
    for ours, other in itertools.permutations("ABCDE", 2):
        wins = np.mean([order.index(ours) < order.index(other) for order in answers.values()])
        assert styles[ours]["wins_against"][other] == pytest.approx(wins, abs=1e-4)
    for method, found in styles.items():
        means = [np.mean([answers[p, q].index(method) + 1 for p in range(27)]) for q in range(20)]
        assert found["rank_product"] == pytest.approx(gmean(means), abs=1e-4)
        assert found["win_rate"] == pytest.approx((5 - np.mean(means)) / 4, abs=1e-4)


def test_styles_left_out_share_the_last_places_and_earn_nothing():
    styles = scores("A,B,C\n1,,-\n,1,\n1,,")["rounds"]["all answers"]["styles"]
    assert styles["C"] == {"points": 0, "win_rate": 0, "rank_product": 2.5, "wins_against": {"A": 0, "B": 0}}


def test_the_command_keeps_names_as_text(tmp_path, capsys):
    (tmp_path / "votes.csv").write_text("design,first,second\n$\\x{$,=1+1,$\\y$\n")
    assert main(["tally", str(tmp_path / "votes.csv"), "--json", "-o", str(tmp_path)]) == 0
    assert json.loads(capsys.readouterr().out)["rounds"]["all answers"]["styles"]["=1+1"]["points"] == 3
    assert (tmp_path / "votes_tally.png").exists()
    for name in ("products", "styles"):
        assert ",'=1+1," in (tmp_path / f"votes_tally_{name}.csv").read_text(encoding="utf-8")
