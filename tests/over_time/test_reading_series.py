"""Series from files, in Python and on the command line."""

import json
import math

import pandas as pd
import pytest

import ergm
from ergm.cli import main

EDGES = "Form(~edges) + Persist(~edges)"
EXPECTED = pytest.approx([-math.log(3), 0], abs=1e-7)


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def written(name, text):
    with open(name, "w", encoding="utf-8") as file:  # noqa: PTH123
        file.write(text.replace(" / ", "\n") + "\n")
    return name


def ties(series):
    return [sorted(map(sorted, series.graph(k).edges)) for k in range(len(series))]


@pytest.mark.parametrize(
    "text",
    [
        "from,to,wave / 1,2,1 / 2,3,1 / 1,2,2 / 3,4,2",
        "Year;Source;Target / 2010;1;2 / 2010;3;4 / 2009;1;2 / 2009;2;3",
        "from,to,wave / 1,2,w10 / 3,4,w10 / 1,2,w9 / 2,3,w9",
        "from,to,date / 1,2,2024-01-31 / 2,3,2024-01-31 / 1,2,2024-03-01 / 3,4,2024-03-01",
        "from,to,start,end / 1,2,0,2 / 2,3,0,1 / 3,4,1,2",
        "from,to,onset,terminus / 1,2,0, / 2,3,0,1 / 3,4,1,",
    ],
)
def test_one_list_holds_all_waves(text):
    series = ergm.read_series(written("ties.csv", text))
    assert ergm.fit(series, EDGES).coefficients.tolist() == EXPECTED
    frame = pd.read_csv("ties.csv", sep=None, engine="python")
    assert ergm.fit(ergm.read_series(frame), EDGES).coefficients.tolist() == EXPECTED


def test_a_node_that_one_list_does_not_mention_is_an_isolate():
    files = [written("1.csv", "from,to / 1,2 / 2,3"), written("2.csv", "from,to / 3,4 / 1,2")]
    for series in ergm.NetSeries(files), ergm.read_series(files, times=[5, 7]):
        assert ergm.fit(series, EDGES).coefficients.tolist() == EXPECTED
    assert series.times == (5, 7)


def test_overlapping_spells_are_one_tie():
    path = written("spells.csv", "from,to,start,end / 1,2,1,3 / 1,2,2, / 2,3,0,2")
    assert ties(ergm.read_series(path, times=[0, 2, 5])) == [
        [["2", "3"]],
        [["1", "2"]],
        [["1", "2"]],
    ]


def test_a_node_table_by_year_says_who_is_there_and_what_they_are():
    path = written(
        "ties.csv", "from,to,year / a,b,2001 / a,d,2001 / a,b,2002 / b,e,2002 / b,c,2002"
    )
    rows = (
        "a,2001,1 / b,2001,1 / c,2001,1 / d,2001,1 / a,2002,10 / b,2002,20 / c,2002,30 / e,2002,0"
    )
    nodes = written("nodes.csv", f"id,year,x / {rows} / a,2003,0 / b,2003,0")
    series = ergm.read_series(path, nodes=nodes)
    assert [sorted(series.graph(k)) for k in range(3)] == [[*"abcd"], [*"abce"], [*"ab"]]
    assert ergm.summary(series, "Cross(~edges + nodecov('x')) + Change(~edges)").tolist() == [
        2,
        80,
        2,
    ]


def test_a_symmetric_wave_of_a_directed_series_is_directed():
    first, second = (
        written("1.txt", "0 1 0 / 1 0 0 / 0 0 0"),
        written("2.txt", "0 1 0 / 0 0 0 / 1 0 0"),
    )
    assert ergm.summary(ergm.read_series([first, second]), EDGES).tolist() == [3, 1]


def test_waves_come_from_sheets_and_from_stacked_matrices():
    with pd.ExcelWriter("book.xlsx") as book:
        pd.DataFrame({"from": [1, 2], "to": [2, 3]}).to_excel(book, sheet_name="fall", index=False)
        pd.DataFrame({"from": [1, 3], "to": [2, 4]}).to_excel(
            book, sheet_name="spring", index=False
        )
    series = ergm.read_series([("book.xlsx", {"sheet": name}) for name in ("fall", "spring")])
    assert ergm.fit(series, EDGES).coefficients.tolist() == EXPECTED
    matrices = "0 1 0 0 / 1 0 1 0 / 0 1 0 0 / 0 0 0 0 / 0 1 0 0 / 1 0 0 0 / 0 0 0 1 / 0 0 1 0"
    series = ergm.read_series(written("two.dl", f"dl n=4 nm=2 / data: / {matrices}"), times=[1, 2])
    assert ergm.fit(series, EDGES).coefficients.tolist() == EXPECTED


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        ("from,to / 1,2 / 2,3", {}, "shows no waves"),
        ("from,to,wave / 1,2,1 / 2,3,1", {}, "only one wave"),
        ("from,to,wave / 1,2,pre / 2,3,post", {}, "order is not clear"),
        ("from,to,wave / 1,2,1 / 2,3,2 / 3,4,", {}, "has no 'wave'"),
        ("from,to,wave / 1,2,1 / 2,3,2", {"times": [1, 3]}, "has no time 3"),
        ("from,to,start,end / 1,2,0.5,2 / 2,3,1,3", {}, "at which moments"),
        ("from,to,wave / 1,2,1 / 2,3,2", {"time": 1}, "not 'time'"),
        ("from,to,wave", {}, "no wave with ties"),
    ],
)
def test_doubtful_series_are_refused(text, options, words):
    with pytest.raises(ergm.InputError, match=words):
        ergm.read_series(written("ties.csv", text), **options)


def test_the_column_of_weights_may_have_any_case():
    egos, alters = written("e.csv", "EGO,WEIGHT / 1,1 / 2,3"), written("a.csv", "ego,age / 2,40")
    assert ergm.EgoSample(egos, alters, weights="weight").weights.tolist() == [0.25, 0.75]


def printed(capsys, *words):
    assert main([*words, "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def estimates(document):
    return [row["estimate"] for row in document["coefficients"]]


def test_the_command_line_fits_checks_and_follows_a_series(capsys, tmp_path):
    path = written("ties.csv", "from,to,wave / 1,=2,1 / =2,3,1 / 1,=2,2 / 3,4,2")
    words = "--save", "fit.ergm", "--report", "fit.html"
    assert estimates(printed(capsys, "fit", path, EDGES, *words)) == EXPECTED
    assert "could not be" not in (tmp_path / "fit.html").read_text("utf-8")
    files = written("1.csv", "from,to / 1,2 / 2,3"), written("2.csv", "from,to / 3,4 / 1,2")
    assert estimates(printed(capsys, "fit", files[0], EDGES, "--wave", files[1])) == EXPECTED
    assert [x["value"] for x in printed(capsys, "summary", path, EDGES)["statistics"]] == [3, 1]
    assert printed(capsys, "gof", "fit.ergm")["features"]["changes"][0]["observed"] == 1
    words = "--steps", "4", "--runs", "3", "--spells", "spells.csv", "--plot", "runs.png"
    steps = pd.DataFrame(printed(capsys, "evolve", "fit.ergm", *words)["steps"])
    spells = pd.read_csv("spells.csv")
    assert spells.end.isna().sum() == steps.edges[steps.step == 4].sum()
    assert "'=2" in {*spells.source, *spells.target}


def test_the_command_line_fits_summaries(capsys):
    nodes = written("nodes.csv", "id,sex / 1,F / 2,F / 3,M / 4,M / 5,M")
    words = "fit", "5", "edges + nodematch('sex')", "--nodes", nodes, "--targets", "4", "1"
    assert estimates(printed(capsys, *words)) == pytest.approx([0, -math.log(3)], abs=1e-7)
    words = "fit", "34", EDGES, "--targets", "78", "--duration", "10"
    assert estimates(printed(capsys, *words)) == pytest.approx([-4.109612, math.log(9)])
    alters = written("alters.csv", "Ego ID;sex / 1;M / 3;F / 3;M / 4;M")
    words = "fit", nodes, "edges", "--alters", alters, "--population", "5", "--report", "fit.html"
    assert estimates(printed(capsys, *words)) == pytest.approx([-math.log(4)])
