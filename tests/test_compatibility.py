"""The manual's table of what goes with what is true: each cell works, or is refused in words."""

import math
import re
from functools import cache
from pathlib import Path

import matplotlib.pyplot as plt
import networkx as nx
import pandas as pd
import pytest

import ergm

PAGE = Path(__file__).parents[1] / "docs" / "compatibility.md"
MATCH = "nodematch('a')"
QUIET = {"rng": 1, "progress": False}


def graph(seed, n=12):
    found = nx.gnp_random_graph(n, 0.3, seed)
    nx.set_node_attributes(found, {u: u % 2 for u in found}, "a")
    nx.set_edge_attributes(found, {(u, v): 1 + (u + v) % 2 for u, v in found.edges}, "count")
    return found


def survey(make):
    whole = make(1, 40)
    alters = [{"ego": u, **whole.nodes[v]} for u in whole for v in whole[u]]
    egos = pd.DataFrame([{"ego": u, **whole.nodes[u]} for u in whole])
    return ergm.EgoSample(egos, pd.DataFrame(alters))


#: For each column: the data, from a function that makes graphs; the terms; and further options.
DATA = {
    "One network": (lambda make: make(1), "edges + {}", {}),
    "Valued": (
        lambda make: make(1),
        "sum + B(~{}, 'nonzero')",
        {"response": "count", "reference": "Poisson"},
    ),
    "Many networks": (lambda make: [make(1), make(2, 10)], "N(~edges, ~log(n)) + {}", {}),
    "Layers": (lambda make: ergm.Layers(p=make(1), q=make(2)), "edges + L(~{}, ~p | q)", {}),
    "Waves": (
        lambda make: ergm.NetSeries([make(1), make(2), make(3)]),
        "Form(~edges + {}) + Persist(~edges)",
        {},
    ),
    "Targets": (lambda make: make(1), "edges + {}", {"targets": {"edges": 20, "nodematch.a": 11}}),
    "Duration": (lambda make: make(1), "Form(~edges + {}) + Persist(~edges)", {"duration": 5}),
    "Survey": (survey, "edges + {}", {"population": 40}),
}


def fit(column, term=MATCH, make=graph, **more):
    data, formula, options = DATA[column]
    return ergm.fit(data(make), formula.format(term), **options | more | QUIET)


plain_fit = cache(fit)


def with_gaps(seed, *size):
    (found := graph(seed, *size)).add_edge(0, seed, missing=True)
    return found


def fit_with_gaps(column):
    found = fit(column, make=with_gaps)
    return len(found.network.missing) > 0 and "unobserved" in str(found.summary())


def saved(column):
    plain_fit(column).save("fit.ergm")
    return ergm.load("fit.ergm").coefficients.equals(plain_fit(column).coefficients)


def other(column):
    return (
        graph(3)
        if column in ("Duration", "Survey")
        else DATA[column][0](lambda k, *n: graph(k + 5))
    )


#: For each row, by its first words in backticks or else its first word: what tries it.
FEATURES = {
    "Unobserved": fit_with_gaps,
    "Dyads": lambda column: fit(column, constraints="Dyads(fix=~nodefactor('a'):nodematch('a'))"),
    "bd": lambda column: fit(column, constraints=f"bd(maxout={19 if column == 'Survey' else 9})"),
    "edges": lambda column: fit(column, constraints="edges"),
    'method="mple"': lambda column: fit(column, method="mple"),
    'method="bayes"': lambda column: fit(column, method="bayes", draws=40, chains=2),
    "taper": lambda column: fit(column, "kstar(2)" if column != "Targets" else MATCH, taper=2),
    "aic": lambda column: math.isfinite(plain_fit(column).aic),
    "gof": lambda column: plain_fit(column).gof(draws=5, **QUIET),
    "simulate": lambda column: plain_fit(column).simulate(**QUIET).graph(),
    "network=": lambda column: plain_fit(column).simulate(network=other(column), **QUIET),
    "tie_probabilities": lambda column: len(plain_fit(column).tie_probabilities(**QUIET)),
    "odds_ratios": lambda column: len(plain_fit(column).odds_ratios()),
    "marginal_effects": lambda column: len(plain_fit(column).marginal_effects(**QUIET)),
    "plots.networks": lambda column: len(ergm.plots.networks(plain_fit(column), 1, rng=1)),
    "evolve": lambda column: ergm.evolve(plain_fit(column).model, 2, **QUIET),
    "save": saved,
}


def cells():
    rows = [
        line.split("|")[1:-1] for line in PAGE.read_text("utf-8").splitlines() if line[:1] == "|"
    ]
    columns = [re.sub(r"\[(.*)\].*", r"\1", cell.strip()) for cell in rows[0][1:]]
    assert columns == list(DATA) and len(rows) == 2 + len(FEATURES)
    for row, feature in zip(rows[2:], FEATURES):
        assert feature in row[0]
        yield from (
            (feature, x, cell.strip()) for x, cell in zip(columns, row[1:]) if "–" not in cell
        )


@pytest.mark.parametrize(("feature", "column", "answer"), list(cells()))
def test_each_cell_works_or_is_refused(feature, column, answer, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    if answer == "Yes":
        assert FEATURES[feature](column)
    else:
        assert answer == "No"
        with pytest.raises(ergm.InputError, match=r"\. [A-Z]"):  # A cause, and then a way out.
            FEATURES[feature](column)
    plt.close("all")
