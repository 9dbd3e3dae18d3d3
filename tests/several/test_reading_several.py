"""Layers and many networks from files, in Python and on the command line."""

import json
from pathlib import Path

import pandas as pd
import pytest

import ergm
from ergm.cli import main

RELATIONS = "from,to,relation\na,b,work\nb,c,Work\nc,d,work\na,b,play\na,d,play\n"
TIES = "class,from,to\n0,1,2\n0,2,3\n7,1,2\n7,1,3\n7,3,4\n"
PUPILS = (
    "class;id;sex;school\n0;1;F;x\n0;2;M;x\n0;3;F;x\n7;1;M;y\n7;2;M;y\n7;3;F;y\n7;4;F;y\n"
    "9;1;F;x\n9;2;F;x\n"
)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in {"relations": RELATIONS, "ties": TIES, "pupils": PUPILS}.items():
        Path(f"{name}.csv").write_text(text)
    Path("work.csv").write_text("from,to\na,b\nb,c\nc,d\n")
    Path("play.csv").write_text(",a,b,c,d\na,0,1,0,1\nb,1,0,0,0\nc,0,0,0,0\nd,1,0,0,0\n")


def edges(graphs):
    return {name: sorted(map(sorted, graph.edges)) for name, graph in graphs.items()}


@pytest.mark.parametrize(
    "source",
    [
        "relations.csv",
        ["work.csv", "play.csv"],
        {"work": ("relations.csv", {"relation": "work"}), "play": "play.csv"},
    ],
)
def test_layers_read_alike_from_one_file_or_several(source, capsys):
    layers = ergm.read_layers(source)
    expected = {"work": ["ab", "bc", "cd"], "play": ["ab", "ad"]}
    assert edges(layers) == {name: list(map(list, pairs)) for name, pairs in expected.items()}
    assert len(layers["play"]) == 4
    assert "2 layers, 'work', 'play'; 4 nodes; 3, 2 edges; undirected" in capsys.readouterr().err


def test_relations_come_from_signs_matrices_and_nominations():
    signed = pd.DataFrame({"from": [1, 2, 3], "to": [2, 3, 1], "weight": [1, -1, 2]})
    assert edges(ergm.read_layers(signed)) == {"positive": [[1, 2], [1, 3]], "negative": [[2, 3]]}
    Path("two.dl").write_text("dl n=2 nm=2\nmatrix labels:\np,q\ndata:\n0 1\n0 0\n0 0\n1 0\n")
    assert list(ergm.read_layers("two.dl", directed=True)["q"].edges) == [("2", "1")]
    Path("names.csv").write_text(
        "id,friend1,friend2,adviser1,adviser2\na,b,c,c,\nb,a,,,\nc,,,a,b\n"
    )
    assert [x.size() for x in ergm.read_layers("names.csv").values()] == [3, 3]


def test_each_relation_can_have_its_own_direction():
    layers = ergm.read_layers("relations.csv", directed={"Work": True, "play": False})
    assert [graph.is_directed() for graph in layers.values()] == [True, False]


def test_labels_may_recur_in_many_networks():
    km = pd.DataFrame({"class": [0, 7, 7], "from": [1, 1, 2], "to": [2, 2, 3], "km": [5, 70, 900]})
    graphs = ergm.read_networks("ties.csv", "Class", nodes="pupils.csv", covariates={"km": km})
    assert edges(graphs) == {
        "0": [["1", "2"], ["2", "3"]],
        "7": [["1", "2"], ["1", "3"], ["3", "4"]],
        "9": [],
    }
    table = ergm.summary(
        graphs, "N(~nodematch('sex') + edgecov('km'), lm=~0 + I(1*(school=='y')+1))"
    )
    assert table.to_numpy().tolist() == [[0, 5], [4, 140], [0, 0]]


def test_distinct_labels_need_the_column_only_among_the_nodes():
    nodes = pd.DataFrame({"id": [*"abcde"], "home": [1, 1, 2, 2, 2]})
    ties = pd.DataFrame({"from": [*"ac"], "to": [*"bd"]})
    assert [len(x) for x in ergm.read_networks(ties, "home", nodes=nodes).values()] == [2, 3]
    with pytest.raises(ergm.InputError, match="'b' to 'c' joins two values of 'home'"):
        ergm.read_networks("work.csv", "home", nodes=nodes)


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda: ergm.read_layers("work.csv"), "shows no relations"),
        (lambda: ergm.read_layers("relations.csv", relation="work"), "layers need two"),
        (
            lambda: ergm.read_layers("relations.csv", relation=["work", "plya"]),
            "no relation 'plya'",
        ),
        (lambda: ergm.read_layers("relations.csv", directed={"x": True}), "direction is given"),
        (lambda: ergm.read_layers("relations.csv", response="w"), "binary"),
        (lambda: ergm.read_networks("work.csv", "class"), "have a column 'class'"),
        (lambda: ergm.read_networks("ties.csv", "class", nodes=pd.DataFrame({"id": [1]})), "needs"),
        (
            lambda: ergm.read_networks("ties.csv", "class", covariates={"km": "work.csv"}),
            "list of pairs with a column 'class'",
        ),
    ],
)
def test_what_cannot_be_read_is_refused(action, message):
    with pytest.raises(ergm.InputError, match=message):
        action()


@pytest.mark.parametrize("data", [["relations.csv"], ["work.csv", "--layer", "play.csv"]])
def test_the_command_line_fits_layers(data, capsys):
    formula = "L(~edges, ~work) + L(~edges, ~play) + L(~edges, ~work & play)"
    assert main(["fit", data[0], formula, *data[1:], "--json", "--save", "fit.ergm"]) == 0
    document = json.loads(capsys.readouterr().out)
    assert (document["layers"], document["network"]["nodes"]) == (["work", "play"], 4)
    estimates = [row["estimate"] for row in document["coefficients"]]
    assert estimates == pytest.approx([0, -0.693147, 0], abs=1e-6)
    assert main(["sample", "fit.ergm", "--draws", "1", "--graphs", "out"]) == 0
    assert sorted(x.name for x in Path("out").iterdir()) == [
        "draw-0-play.graphml",
        "draw-0-work.graphml",
    ]


def test_the_command_line_checks_each_of_many_networks(capsys):
    words = ["gof", "ties.csv", "N(~edges, ~n)", "--by", "class", "--nodes", "pupils.csv"]
    assert main([*words, "--json", "--seed", "1"]) == 0
    rows = json.loads(capsys.readouterr().out)["networks"]
    assert sorted(row["network"] for row in rows) == ["0", "7", "9"]


@pytest.fixture
def workbook():
    with pd.ExcelWriter("office.xlsx") as book:
        pd.read_csv("work.csv").to_excel(book, sheet_name="work", index=False)
        pd.DataFrame({"from": ["a"], "to": ["d"]}).to_excel(book, sheet_name="play", index=False)
        pd.DataFrame({"id": [*"abcde"]}).to_excel(book, sheet_name="Nodes", index=False)


def test_the_sheets_of_a_workbook_are_layers_or_waves_and_its_nodes(workbook, capsys):
    assert [len(x) for x in ergm.read_layers("office.xlsx").values()] == [5, 5]
    assert len(ergm.read_network("office.xlsx", sheet="play")) == 5
    sheets = ["--sheet", "play", "--sheet", "work", "--csv"]
    for formula, value in ("L(~edges, ~play)", 1), ("Change(~edges)", 4):
        assert main(["summary", "office.xlsx", formula, *sheets]) == 0
        assert capsys.readouterr().out.split(",")[-1].strip() == str(value)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["ties.csv", "N(~edges)"], "with --by"),
        (["ties.csv", "edges"], "use --by 'class'"),
        (["relations.csv", "edges"], "use terms such as L("),
        (["work.csv", "edges", "--sheet", "a", "--sheet", "b"], "Several sheets"),
        (["work.csv", "edges", "--nodes", "a", "--nodes", "b"], "--nodes is given twice"),
    ],
)
def test_the_command_line_names_the_way_to_several_networks(words, message, capsys):
    assert main(["summary", *words, "--no-weights"]) == 2
    assert message in capsys.readouterr().err


def test_labels_that_differ_by_case_between_files_are_pointed_out(capsys):
    Path("other.csv").write_text("from,to\nA,b\n")
    ergm.read_layers(["work.csv", "other.csv"])
    assert "'a' and 'A' are different nodes" in capsys.readouterr().err


def test_python_writes_the_report_too():
    homes = ergm.read_networks("ties.csv", "class", nodes="pupils.csv")
    fit = ergm.fit({f"<b>{name}": graph for name, graph in homes.items()}, "edges")
    ergm.report(fit, "report.html", labels={"edges": "Density"}, rng=1)
    page = Path("report.html").read_text("utf-8")
    assert page.count("<img") == 3 and "Density" in page
    assert "&lt;b&gt;7" in page and "<b>7" not in page
