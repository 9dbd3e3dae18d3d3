"""Many networks and layers: the time of a fit with its log-likelihood beside ergmx, and at size.

Times are wall seconds on all cores, as medians over seeds. An error is the spread over seeds: of
coefficients in standard errors, then of the log-likelihood.

    python tests/benchmarks/several.py peers | large
"""

import argparse
import json
import sys
from pathlib import Path

import networkx as nx
import numpy as np
from peers import REFERENCE, compare_fits, ergmx_runs, print_header, print_row, timed

import ergm

sys.path.insert(0, str(Path(__file__).parents[1]))

import reference

QUIET = {"progress": False}
HOMES = "N(~edges, lm=~log(n)) + N(~kstar(2) + triangle + nodematch('a'))", [5, -3, -0.6, 2, 0.3]
CLASSES = (
    "N(~edges, lm=~log(n)) + N(~mutual + nodematch('a') + gwesp(0.25, fixed=TRUE))",
    [0, -1.2, 1.5, 0.8, 0.4],
)
WITHIN = "L(~edges, ~p) + L(~edges, ~q) + L(~edges, ~p & q) + L(~nodematch('a'), c(~p, ~q))"
CLOSURE = " + L(~gwesp(0.25, fixed=TRUE), ~p) + gwespL(0.25, fixed=TRUE, L.base=~q, Ls.path=~p)"


def nodes(n, directed=False):
    graph = nx.empty_graph(n, nx.DiGraph if directed else nx.Graph)
    nx.set_node_attributes(graph, {node: node % 3 for node in graph}, "a")
    return graph


def simulated(sizes, model, directed=False):
    """Networks from a model, which played no part in tuning."""
    empty = [nodes(n, directed) for n in sizes]
    whole = ergm.sample(ergm.GeneralModel(empty, *model), rng=1, **QUIET).graph()
    for (k, u), (_, v) in whole.edges:
        empty[k].add_edge(u, v)
    return empty


def households(count, largest=6):
    rng = np.random.default_rng(1)
    return simulated(rng.choice([2, 3, 4, 5, largest], count, p=[0.1, 0.2, 0.5, 0.17, 0.03]), HOMES)


def layers(n, formula):
    sparse = np.log(2 / n)
    coefficients = [sparse, sparse, -sparse - 1, 0.6, 0.5, 0.3][: 4 + 2 * (formula != WITHIN)]
    model = ergm.GeneralModel(ergm.Layers(p=nodes(n), q=nodes(n)), formula, coefficients)
    return ergm.sample(model, rng=1, **QUIET).graph()


def fit_in_ergmx(data, formula, seed):
    import ergmx

    joined = ergmx.Layer(data) if isinstance(data, dict) else ergmx.Networks(data)
    return ergmx.ergm(joined, formula, seed=seed)


def peers(options):
    jobs = []
    for case in json.loads((REFERENCE / "multi.json").read_text())["fits"]:
        names = case.get("layers") or dict(enumerate(case["networks"]))
        data = {key: reference.network(name).copy() for key, name in names.items()}
        for graph in data.values():
            graph.graph = {"weekday": graph.graph["weekday"]} if "weekday" in graph.graph else {}
        label = ", ".join([*names.values()][:3])
        jobs.append((label, data if "layers" in case else [*data.values()], case["formula"]))
    jobs += [
        ("300 households", households(300), HOMES[0]),
        ("12 classes", simulated(range(18, 30), CLASSES, True), CLASSES[0]),
        ("150 nodes", dict(layers(150, WITHIN)), WITHIN),
        ("600 nodes", dict(layers(600, WITHIN)), WITHIN),
        ("100 nodes", dict(layers(100, WITHIN + CLOSURE)), WITHIN + CLOSURE),
    ]
    print_header("Data and model", "ergm", "ergmx", "Our errors", "ergmx's")
    for label, data, formula in jobs[options.first : options.last]:

        def fit(data=data, formula=formula, **more):
            return ergm.fit(ergm.Layers(data) if isinstance(data, dict) else data, formula, **more)

        theirs = ergmx_runs(fit_in_ergmx, (data, formula), options.seeds, options.limit)
        compare_fits(f"{label}: `{formula}`", fit, theirs)


def large(options):
    print_header("Data", "Method", "Fit", "gof")
    for label, data, formula in [
        ("300 households, up to 7 nodes", households(300, 7), HOMES[0]),
        ("3,000 households", households(3000), HOMES[0]),
        ("200 classes", simulated(np.resize(range(18, 30), 200), CLASSES, True), CLASSES[0]),
        ("Two layers of 10,000 nodes", layers(10_000, WITHIN), WITHIN),
        ("The same, with closure", layers(10_000, WITHIN + CLOSURE), WITHIN + CLOSURE),
    ][options.first : options.last]:
        fit, seconds = timed(lambda x=data, y=formula: ergm.fit(x, y, rng=1, **QUIET))
        print_row(label, fit.method, seconds, timed(lambda x=fit: x.gof(rng=1, **QUIET))[1])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["peers", "large"])
    parser.add_argument("--seeds", type=int, default=3, help="of ergmx")
    parser.add_argument("--limit", type=int, default=60, help="seconds for each of its fits")
    parser.add_argument("--first", type=int)
    parser.add_argument("--last", type=int)
    arguments = parser.parse_args()
    globals()[arguments.part](arguments)
