import math
import subprocess
import sys

import networkx as nx
import pytest

import ergm
from ergm.statistics import (
    GWESP,
    LARGEST,
    SMALLEST,
    AltKStar,
    AsIs,
    DegRange,
    Diff,
    Edges,
    Interaction,
    KStar,
    NodeCov,
    NodeMatch,
    Offset,
    Triangle,
)
from ergm.statistics.formula import parse
from ergm.statistics.vocabulary import as_statistics


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2", 2),
        ("2L", 2),
        ("1e-3", 0.001),
        (".5", 0.5),
        ("'it\\'s'", "it's"),
        ('"a + b)"', "a + b)"),
        ("T", True),
        ("False", False),
        ("NULL", None),
        ("-Inf", -math.inf),
        ("3:1", [3, 2, 1]),
        ("-1:1", [-1, 0, 1]),
        ("-(1:2)", [-1, -2]),
        ("1:2*2+1", [3, 5]),
        ("c(1, 3:4, c(7))", [1, 3, 4, 7]),
        ("['a', 'b',]", ["a", "b"]),
        ("(1, 2)", [1, 2]),
        ("c()", []),
        ("-2^2", -4),
        ("2**-1", 0.5),
        ("1 - 2 - 3", -4),
        ("log(2)/2", math.log(2) / 2),
        ("sqrt(exp(0))", 1),
        ("I(c(7, 8))", AsIs([7, 8])),
        ("~age", "age"),
        ("-LARGEST", -LARGEST),
        ("SMALLEST(2)", SMALLEST(2)),
    ],
)
def test_values(text, expected):
    (found,) = parse(f"f({text})", {"f": lambda x: x})
    assert found == expected
    assert type(found) is type(expected)


X, MATCH = NodeCov("x"), NodeMatch("c")


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("~edges", [Edges()]),
        ("my.net ~ edges() +\n triangles", [Edges(), Triangle()]),
        ("kstar(2:3)", [KStar([2.0, 3])]),
        ("degrange(from=2, to=5)", [DegRange(2, 5)]),
        ("altkstar(lambda=2, fixed=T)", [AltKStar(2, True)]),
        ("diff('x', sign.action='abs')", [Diff("x", sign_action="abs")]),
        ("dgwesp(decay=0.5, TRUE)", [GWESP(0.5, fixed=True)]),
        ("nodecov('x')*nodematch('c')", [X, MATCH, Interaction(X, MATCH)]),
        (
            "(edges + nodecov('x')):nodematch('c')",
            [Interaction(Edges(), MATCH), Interaction(X, MATCH)],
        ),
        ("offset(edges + triangle)", [Offset(Edges()), Offset(Triangle())]),
        (Edges(), [Edges()]),
        ([Edges(), "kstar(2) + triangle"], [Edges(), KStar(2), Triangle()]),
    ],
)
def test_statistics(given, expected):
    assert as_statistics(given) == tuple(expected)


@pytest.mark.parametrize(
    ("text", "message", "marked"),
    [
        ("edges + triangel", "Did you mean 'triangle'", "triangel"),
        ("zzzz", "Some terms are", "zzzz"),
        ("gwesp(0.5, fixd=TRUE)", "Did you mean 'fixed'", "fixd"),
        ("gwesp(0.5, fixed=true)", "Did you mean 'True'", "true"),
        ("nodematch(club)", "quote it", "club"),
        ("nodecov(~log(x)) + euclidean(2)", "unsupported: it is for latent space", "euclidean"),
        ("nodesqrtcovar", "'nodesqrtcovar' is unsupported", "nodesqrtcovar"),
        ("nodefactor('a', l=1) + degree(1, b='a') + b1twostar('a', b1=2)", "several", "b1=2"),
        ("F(~edges, ~edges & edges)", "A filter is one term", "edges &"),
        ("For(~edges)", "terms and variables", "For"),
        ("kstar(rep(1, 1e12))", "at most 1,000,000 numbers", "rep"),
        ("kstar(diag(1e5))", "at most 1,000,000 numbers", "diag"),
        ("kstar(seq(0, 1, by=1e-12))", "at most 1,000,000 numbers", "seq"),
        (f"kstar(paste(1:99999, '{'x' * 9999}'))", "at most 1,000,000 numbers", "paste"),
        ("kstar(system('ls'))", "not 'system'", "system"),
        ("edges + kstar", "missing a required argument: 'k'", "kstar"),
        ("edges(1)", "too many arguments", "edges"),
        ("kstar(k=2, k=3)", "given twice", "k=3"),
        ("edges + cycle(1)", "at least 2", "cycle"),
        ("edges triangle", "out of place", "triangle"),
        ("nodematch('club)", "never closed", "'club"),
        ("edges - triangle", "cannot be joined", "- triangle"),
        ("edges + 1", "Expected a term", "1"),
        ("kstar(1.5:3)", "whole number at each end", ":3"),
        ("kstar(1:1e12)", "at most 1,000,000 numbers", ":1e12"),
        ("kstar(1:600000 + 1)", "at most 1,000,000 numbers", "+ 1"),
        (":".join(["edges"] * 2000), "at most 50 parts", "edges"),
        ("kstar(9^9^9)", "no finite number", "^9^9"),
        ("kstar(1/0)", "no finite number", "/0"),
        ("kstar('a'*9)", "needs numbers", "*9"),
        ("kstar(1:2 + 1:3)", "equal length", "+"),
        ("kstar([a=1])", "cannot be named", "a=1"),
        ("kstar(exp(1, 2))", "too many arguments", "exp"),
        ("kstar(__import__('os'))", "not '__import__'", "__import__"),
        ("offset(edges, 1)", "too many arguments", "offset"),
        ("offset(edges):edges", "outermost", ":edges"),
        ("edges + " * 40 + "oops", "no term 'oops'", "oops"),
        ("*".join(["edges"] * 40), "at most 10,000 terms", "*edges"),
        ("kstar(" + "-" * 5000 + "1)", "at most 50 deep", "-"),
    ],
    ids=lambda value: value[:30],
)
def test_errors_point_at_the_place(text, message, marked):
    with pytest.raises(ergm.InputError, match=message) as caught:
        as_statistics(text)
    *_, line, caret = str(caught.value).split("\n")
    assert line[caret.index("^") :].startswith(marked)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("", "empty"),
        (" ~ ", "empty"),
        ("kstar(2", "ends too soon"),
        ("edges +", "ends too soon"),
        ("edges + " * 20_000, "at most 100,000 characters"),
        ([], "no statistics"),
        (Edges, r"as in Edges\(\)"),
        ([Edges(), Triangle], r"as in Triangle\(\)"),
        (None, "cannot be read from NoneType"),
        (nx.path_graph(2), "cannot be read from int"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_refusals(given, message):
    with pytest.raises(ergm.InputError, match=message):
        as_statistics(given)


def test_another_vocabulary():
    vocabulary = {"bd": lambda maxout=None, minout=None: (maxout, minout)}
    assert parse("~bd(maxout=3) + bd(minout=1, 2)", vocabulary) == [(3, None), (2, 1)]
    with pytest.raises(ergm.InputError, match="cannot be joined with ':'"):
        parse("bd:bd", vocabulary)


def test_importing_statistics_loads_no_heavy_library():
    # Numba itself imports SciPy's top level, to check its version.
    heavy = "{'pandas', 'networkx', 'lark', 'scipy.sparse'}"
    code = f"import sys, ergm.statistics; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
