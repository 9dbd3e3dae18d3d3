"""Summary, MPLE and goodness of fit beside ergmx; users' statistics; a million nodes.

python tests/benchmarks/other_work.py
"""

import sys
from functools import partial

import ergmx
import numpy as np
from networks import SCHOOL, school
from peers import in_new_process, print_header, print_row, timed

import ergm

MILLION = """
import ergm, networkx as nx, numpy as np
nodes = nx.empty_graph(1_000_000)
nx.set_node_attributes(nodes, {node: node % 10 for node in nodes}, "group")
formula = "edges + nodematch('group') + gwesp(0.25, fixed=TRUE)"
model = ergm.GeneralModel(nodes, formula, [-12.6, 2, 1])
draws = ergm.sample(model, 2, burn_in=40, thin=1, progress=False, rng=0)
assert 5 < draws.degrees.mean() < 7
"""


class MyTriangles(ergm.Statistic):
    def change(self, graph, i, j, out):
        out[0] = graph.shared(i, j)


def compare(name, mine, other, repeats):
    if repeats > 1:
        mine()
    times = np.min([[timed(work)[1] for work in (mine, other)] for _ in range(repeats)], axis=0)
    print_row(name, *times.tolist(), f"{times[1] / times[0]:.1f}×")


def summary():
    graph, formula = school(100_000), f"{SCHOOL} + triangle + degree(0:5)"
    mine, other = (lambda f=f: f(graph, formula) for f in (ergm.summary, ergmx.summary_stats))
    compare("`summary`, n = 100,000", mine, other, 3)


def mple():
    for n in 200, 10_000:
        compare(
            f"MPLE, n = {n:,}",
            partial(ergm.fit, school(n), SCHOOL, method="mple", progress=False),
            partial(ergmx.ergm, school(n), SCHOOL, estimate="MPLE"),
            3,
        )


def gof():
    # At 10,000 nodes ergmx needs too long for the MLE, and for the default 100 draws.
    for n, method, draws, repeats in (
        (200, "mle", 100, 5),
        (200, "mple", 100, 5),
        (10_000, "mple", 20, 1),
    ):
        mine = ergm.fit(school(n), SCHOOL, method=method, progress=False, rng=0)
        other = ergmx.ergm(school(n), SCHOOL, estimate=method.upper(), seed=0)
        compare(
            f"`gof` of the {method.upper()}, n = {n:,}, {draws} draws",
            partial(mine.gof, draws=draws, progress=False, rng=0),
            partial(other.gof, nsim=draws, seed=0),
            repeats,
        )


def own_statistic():
    options = {"chains": 1, "burn_in": 2000, "thin": 1, "workers": 1, "progress": False, "rng": 0}
    models = (
        ergm.GeneralModel(school(1000), ["edges", t], [-5.3, 0.1])
        for t in (MyTriangles(), "triangle")
    )
    mine, built_in = (
        lambda m=m: ergm.sample(m, sampler=ergm.Metropolis(), **options) for m in models
    )
    compare("A user's triangle statistic; second column, the built-in one", mine, built_in, 5)


def million_nodes():
    seconds, megabytes = in_new_process(MILLION)
    print(
        f"\n1,000,000 nodes, two chains of 41 sweeps: {seconds:.0f} s of CPU, {megabytes:,.0f} MB"
    )


if __name__ == "__main__":
    print_header("Work", "ergm", "ergmx", "Over ergmx")
    for part in summary, mple, gof, own_statistic, million_nodes:
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
