"""Valued fits: their time beside ergmx and R, large networks, and the coverage of their intervals.

Times are wall seconds of a default fit with its log-likelihood, on all cores. Ours are medians.
A peer runs once, for at most --limit seconds. Errors are spreads over seeds, as in fitting.py.

    python tests/benchmarks/valued.py peers | large | coverage
"""

import argparse
import json
import multiprocessing
from statistics import median

import networkx as nx
import numpy as np
from peers import REFERENCE, print_header, print_row, reference_network, run_r, timed

import ergm

QUIET = {"progress": False}
GWESP = "B(~gwesp(0.25, fixed=TRUE), 'nonzero')"
#: Nodes, whether directed, reference, formula and coefficients.
SIMULATED = [
    (20, True, "Poisson", "sum + nonzero + nodematch('a') + mutual", [-0.2, -1.2, 0.3, 0.5]),
    (25, False, "Binomial(4)", "sum + nonzero + transitiveweights", [-0.9, -1.5, 0.3]),
    (40, False, "Geometric", f"sum + nonzero + {GWESP}", [-0.4, -3.9, 0.5]),
    (14, True, "StdNormal", "sum + sum(pow=2) + mutual('product')", [0.3, -0.3, 0.6]),
    (20, False, "Unif(0, 1)", "sum + nodematch('a')", [-2, 1.5]),
]
LARGE = [
    (10_000, False, "Poisson", "sum + nonzero + nodematch('a')", [0.3, -9.7, 0.2]),
    (10_000, True, "Poisson", "sum + nonzero + nodematch('a') + mutual", [0.3, -9.9, 0.3, 1.5]),
    (
        10_000,
        False,
        "Poisson",
        f"sum + nonzero + {GWESP} + transitiveweights",
        [0.3, -9.2, 1.2, 0.2],
    ),
]


def model_of(n, directed, reference, formula, coefficients):
    nodes = nx.empty_graph(n, nx.DiGraph if directed else nx.Graph)
    nx.set_node_attributes(nodes, {node: node % 4 for node in nodes}, "a")
    return ergm.GeneralModel(nodes, formula, coefficients, reference=reference)


def ours(graph, case, seed):
    options = {key: case[key] for key in ("response", "reference")}
    return ergm.fit(graph, case["formula"], rng=seed, **options, **QUIET)


def with_ergmx(case):
    import ergmx

    graph, options = reference_network(case["network"]), {"seed": 1}
    options |= {key: case[key] for key in ("response", "reference")}
    fit, seconds = timed(lambda: ergmx.ergm(graph, case["formula"], **options))
    return seconds, list(dict(fit.coef).values())


def in_ergmx(case, limit):
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        try:
            return pool.apply_async(with_ergmx, [case]).get(limit)
        except multiprocessing.TimeoutError:
            return f"over {limit}", None
        except Exception:
            return "fails", None


def in_r(graph, case, limit):
    values = ", ".join(repr(value) for *_, value in graph.edges(data=case["response"]))
    out = run_r(
        graph,
        f"""library(ergm.count); set.edge.attribute(net, "value", c({values}))
        seconds <- system.time(fit <- ergm(net ~ {case["formula"]}, response = "value",
          reference = ~{case["reference"]}, control = control.ergm(seed = 1)))[[3]]
        out <- c(seconds, coef(fit))""",
        limit=limit,
    )
    return (f"over {limit}, or fails", None) if out is None else (float(out[0, 0]), out[1:, 0])


def beside_peers(limit):
    print_header("Network", "Reference", "Model", "ergm", "ergmx", "R", "Errors", "The peers' gaps")
    for case in json.loads((REFERENCE / "valued.json").read_text())["fits"]:
        graph = reference_network(case["network"])
        ours(graph, case, 0)
        fits, times = zip(*(timed(ours, graph, case, seed) for seed in range(1, 8)))
        table, scale = np.array([fit.coefficients for fit in fits]), np.array(case["se"])
        spread = np.sqrt(np.mean((table.std(axis=0, ddof=1) / scale) ** 2))
        peers = in_ergmx(case, limit), in_r(graph, case, limit)
        gaps = (
            "–"
            if found is None
            else f"{np.sqrt(np.mean(((found - table.mean(0)) / scale) ** 2)):.2f}"
            for _, found in peers
        )
        errors = f"{spread:.3f}, {np.std([fit.log_likelihood for fit in fits], ddof=1):.2f}"
        subject = case["network"], case["reference"], f"`{case['formula']}`"
        print_row(*subject, median(times), *(each for each, _ in peers), errors, ", ".join(gaps))


def large():
    print_header("Model", "Ties", "Seconds", "Furthest from the truth, in standard errors")
    for case in LARGE:
        model = model_of(*case)
        start = model.network.to_networkx(model.network.edges)
        tuning = {} if model.dyad_independent else {"burn_in": 200, "thin": 1, "initial": start}
        graph = ergm.sample(model, rng=1, **tuning, **QUIET).graph()
        fit, seconds = timed(
            ours, graph, {"formula": case[3], "response": None, "reference": case[2]}, 1
        )
        miss = np.abs((fit.coefficients - case[4]) / fit.standard_errors).max()
        print_row(f"`{case[3]}`", graph.size(), seconds, float(miss))


def coverage(networks):
    print_header("Reference", "Model", "Fitted", "Coverage of each 95% interval")
    for case in SIMULATED:
        covered, request = [], {"formula": case[3], "response": None, "reference": case[2]}
        for seed, graph in enumerate(
            ergm.sample(model_of(*case), networks, rng=1, **QUIET).graphs()
        ):
            try:
                ends = ours(graph, request, seed).conf_int()
                covered.append((ends.lower <= case[4]) & (ends.upper >= case[4]))
            except ergm.ErgmError as error:
                print(error)
        shares = ", ".join(f"{share:.2f}" for share in np.mean(covered, axis=0))
        print_row(case[2], f"`{case[3]}`", f"{len(covered)} of {networks}", shares)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["peers", "large", "coverage"])
    parser.add_argument("--limit", type=int, default=60)
    parser.add_argument("--networks", type=int, default=100)
    options = parser.parse_args()
    if options.part == "peers":
        beside_peers(options.limit)
    else:
        large() if options.part == "large" else coverage(options.networks)
