"""Series, forward simulation, targets and surveys: times beside ergmx and R, size, and coverage.

Times are wall seconds on all cores, as medians over seeds. A peer stops at --limit seconds. An
error is the spread over seeds: of coefficients in standard errors, then of the log-likelihood.

    python tests/benchmarks/over_time.py series | forward | targets | large | coverage
"""

import argparse
import json
from functools import partial
from statistics import median

import networkx as nx
import numpy as np
import pandas as pd
from peers import (
    REFERENCE,
    compare_fits,
    ergmx_runs,
    print_header,
    print_row,
    r_vector,
    reference_network,
    run_r,
    timed,
)

import ergm

QUIET = {"progress": False}
PROCESS = "Form(~edges + nodematch('a') + concurrent) + Persist(~edges + nodematch('a'))"
SURVEY = "edges + nodematch('a') + nodefactor('b') + concurrent"


def cases(name, part):
    return json.loads((REFERENCE / f"{name}.json").read_text())[part]


def nodes(n):
    graph = nx.empty_graph(n)
    for name, levels in ("a", 3), ("b", 2):
        nx.set_node_attributes(graph, {node: node % levels for node in graph}, name)
    return graph


def process(n, duration=5):
    """A process near its equilibrium, which played no part in tuning."""
    formation = -np.log(n * duration) + 0.1
    start = ergm.anneal(nodes(n), "edges", [n // 2], rng=1, **QUIET)
    return ergm.TemporalModel(start, PROCESS, [formation, 0.8, -0.4, np.log(duration - 1), 0.3])


def waves_of(model, count, seed=1):
    run = ergm.evolve(model, count + 10, rng=seed, **QUIET)
    return [run.graph(0, step) for step in range(11, count + 11)]


def survey_of(graph, egos):
    alters = [{"ego": ego, **graph.nodes[alter]} for ego in egos for alter in graph[ego]]
    return pd.DataFrame([{"ego": ego, **graph.nodes[ego]} for ego in egos]), pd.DataFrame(alters)


def _in_ergmx(name, arguments, options, seed):
    import ergmx

    if name == "ergm_ego":
        arguments = arguments[0], ergmx.EgoData(*arguments[1], ego_id="ego")
    return getattr(ergmx, name)(*arguments, seed=seed, **options)


def in_ergmx(name, *arguments, **options):
    seeds = 1 if name == "simulate_dynamic" else SEEDS
    return ergmx_runs(_in_ergmx, (name, arguments, options), seeds, LIMIT)


def in_r(graph, call, setup="", is_fit=True):
    result = "c(s, na.omit(c(x$mle.lik, Inf))[1], coef(x))" if is_fit else "s"
    seeds = SEEDS if is_fit else 1
    script = f"""suppressMessages(library(tergm)); {setup}
    out <- t(sapply(1:{seeds}, function(seed) {{
      set.seed(seed); s <- system.time(x <- {call})[[3]]; {result} }}))"""
    out = run_r(graph, script, limit=LIMIT * seeds)
    return f"over {LIMIT}, or fails" if out is None else out


def r_waves(waves):
    number = {node: k + 1 for k, node in enumerate(waves[0])}
    ends = ([r_vector(number[u] for u in end) for end in zip(*wave.edges)] for wave in waves)
    each = (f"{{w <- network.copy(net); w[,] <- 0; add.edges(w, {a}, {b}); w}}" for a, b in ends)
    return f"waves <- list({', '.join(each)})"


def plain(name):
    graph = reference_network(name)
    graph.graph.clear()
    return graph


def series():
    print_header("Waves and model", "ergm", "ergmx", "R", "Our errors", "ergmx's", "R's")
    found = [
        (x["networks"][0], [*map(plain, x["networks"])], x["formula"])
        for x in cases("temporal", "fits")
    ]
    for name, waves, formula in [*found, ("new, 300 nodes", waves_of(process(300), 3), PROCESS)]:
        compare_fits(
            f"{name}, {len(waves)} waves: `{formula}`",
            lambda waves=waves, formula=formula, **x: ergm.fit(ergm.NetSeries(waves), formula, **x),
            in_ergmx("tergm", waves, formula, estimate="CMLE"),
            in_r(waves[0], f"tergm(waves ~ {formula}, estimate = 'CMLE')", r_waves(waves)),
        )


def forward():
    print_header("Start and model", "Runs × steps", "ergm", "ergmx", "R")
    jobs = [
        (x["network"], plain(x["network"]), x["formula"], x["coef"], 100)
        for x in cases("temporal", "simulations")
    ]
    model = process(5000, duration=40)
    start = model.network.to_networkx(model.network.edges)
    for name, graph, formula, values, runs in [
        *jobs,
        ("new, 5,000 nodes", start, PROCESS, model.parameters.tolist(), 4),
    ]:

        def ours(seed, graph=graph, formula=formula, values=values, runs=runs):
            return ergm.evolve(
                ergm.TemporalModel(graph, formula, values),
                50,
                runs,
                monitor="edges",
                rng=seed,
                **QUIET,
            )

        ours(0)
        seconds = median(timed(ours, seed)[1] for seed in (1, 2, 3))
        call = f"""simulate(net ~ {formula}, coef = {r_vector(values)}, dynamic = TRUE,
          time.slices = 50, nsim = {runs}, monitor = ~edges, output = 'stats')"""
        options = {"time_slices": 50, "nsim": runs, "monitor": "edges"}
        peers = (
            in_ergmx("simulate_dynamic", graph, formula, values, **options),
            in_r(graph, call, is_fit=False),
        )
        cells = (x if isinstance(x, str) else float(x[0, 0]) for x in peers)
        print_row(f"{name}: `{formula}`", f"{runs} × 50", seconds, *cells)


def targets():
    print_header("Nodes and model", "ergm", "ergmx", "R", "Our errors", "ergmx's", "R's")
    found = [
        (x["network"], plain(x["network"]), x["formula"], x["targets"])
        for x in cases("targets", "fits")
    ]
    for name, graph, formula, values in [
        *found,
        ("new, 2,000", nodes(2000), SURVEY, [800, 450, 700, 330]),
    ]:
        compare_fits(
            f"{name}: `{formula}`",
            partial(ergm.fit, graph, formula, targets=values),
            in_ergmx(
                "ergm", graph, formula.replace("from=", ""), target_stats=values, eval_loglik=False
            ),
            in_r(
                graph,
                f"ergm(net ~ {formula}, target.stats = {r_vector(values)}, eval.loglik = FALSE)",
            ),
            likelihood=False,
        )
    for name, graph, inner, values, duration in [
        ("karate", plain("karate"), "edges", [78], 10),
        ("new, 300", ergm.anneal(300, "edges", [120], rng=1), "edges + concurrent", [120, 45], 20),
    ]:
        formula, aims = f"Form(~{inner}) + Persist(~edges)", [*values, duration]
        call = f"""tergm(net ~ {formula}, estimate = 'EGMME', targets = ~{inner} + mean.age,
          target.stats = {r_vector(aims)},
          control = control.tergm(init = {r_vector([-6, *[0] * (len(values) - 1), 2])}))"""
        compare_fits(
            f"{name}: `{formula}`, duration {duration}",
            partial(ergm.fit, graph, formula, targets=values, duration=duration),
            in_ergmx(
                "tergm",
                graph,
                formula,
                estimate="EGMME",
                targets=f"{inner} + mean.age",
                target_stats=aims,
            ),
            in_r(graph, call),
            likelihood=False,
        )
    mesa, town = (
        plain("faux.mesa.high"),
        ergm.anneal(nodes(3000), SURVEY, [1200, 700, 1050, 500], rng=1),
    )
    for name, graph, egos, formula in [
        (
            "faux.mesa.high",
            mesa,
            list(mesa),
            "edges + degree(0:3) + nodefactor('Sex') + nodematch('Grade')",
        ),
        ("new, 3,000", town, range(500), SURVEY),
    ]:
        tables = survey_of(graph, egos)
        compare_fits(
            f"{len(egos)} egos of {name}: `{formula}`",
            partial(ergm.fit, ergm.EgoSample(*tables), formula, population=len(graph)),
            in_ergmx("ergm_ego", formula, tables, popsize=len(graph)),
            "–",
            likelihood=False,
        )


def large():
    print_header("Job on 100,000 nodes", "Seconds")
    ergm.evolve(process(1000), 2, **QUIET)
    model = process(100_000, duration=50)
    run, seconds = timed(
        partial(ergm.evolve, model, 1000, monitor="edges + mean.age", rng=1, **QUIET)
    )
    print_row(
        f"1,000 steps of `{PROCESS}`, {run.changes.sum(axis=1).mean():,.0f} changes each", seconds
    )
    waves, formula = (
        [run.graph(0, k) for k in (900, 901, 902)],
        PROCESS.replace(" + concurrent", ""),
    )
    print_row(
        f"3 waves, `{formula}`", timed(lambda: ergm.fit(ergm.NetSeries(waves), formula, **QUIET))[1]
    )
    values = [40_000, 22_500, 35_000, 16_500]
    print_row(
        f"`anneal` to `{SURVEY}`",
        timed(partial(ergm.anneal, nodes(100_000), SURVEY, values, rng=1, **QUIET))[1],
    )


def coverage():
    print_header("Data", "Fitted", "Coverage of each 95% interval")

    def report(label, truth, fits):
        ends = [fit.conf_int().iloc[: len(truth)] for fit in fits]
        shares = np.mean([(x.lower <= truth) & (x.upper >= truth) for x in ends], axis=0)
        print_row(label, len(ends), ", ".join(f"{share:.2f}" for share in shares))

    model = process(100)
    panels = (ergm.NetSeries(waves_of(model, 3, seed)) for seed in range(SAMPLES))
    report(
        "3 waves of 100 nodes",
        model.parameters,
        (ergm.fit(x, PROCESS, rng=1, **QUIET) for x in panels),
    )
    rng, n, truth = np.random.default_rng(1), 3000, [-8.0, 1.0, 0.3, -0.8]
    towns = ergm.sample(
        ergm.GeneralModel(nodes(n), SURVEY, truth), SAMPLES, rng=1, **QUIET
    ).graphs()
    for label, size, chances in (
        ("equal", 300, [1, 1]),
        ("unequal", 300, [1, 3]),
        ("unequal", 1500, [1, 3]),
    ):
        inclusion = np.resize(chances, n) * size / np.resize(chances, n).sum()

        def fit(town, inclusion=inclusion):
            egos = np.flatnonzero(rng.random(n) < inclusion)
            sample = ergm.EgoSample(*survey_of(town, egos.tolist()), weights=1 / inclusion[egos])
            return ergm.fit(sample, SURVEY, population=n, rng=1, **QUIET)

        report(f"About {size:,} egos of {n:,}, {label} weights", truth, map(fit, towns))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (series, forward, targets, large, coverage)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--limit", type=int, default=60)
    parser.add_argument("--seeds", type=int, default=3, help="for each peer")
    parser.add_argument("--samples", type=int, default=200)
    options = parser.parse_args()
    LIMIT, SEEDS, SAMPLES = options.limit, options.seeds, options.samples
    parts[options.part]()
