"""The inputs and the cases of `every_feature.py`.

A case is a function from a number of nodes to jobs: ours under "ergm", and the peers' under their
names. Only the jobs are timed. They run in a scratch folder.
"""

import multiprocessing
import random
from collections.abc import Callable
from functools import cache, partial
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

import ergmx
import igraph
import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
import pandas as pd
from peers import for_ergmx

import ergm
from ergm.samplers.convergence import effective_size

SEEDED = {"progress": False, "rng": 0}
DRAWS = 100

CATEGORICAL = "edges + nodematch('team') + nodefactor('team')"
CONTINUOUS = "edges + nodecov('age') + absdiff('age')"
CLUSTERED = "edges + nodematch('team') + gwesp(0.3, fixed=TRUE)"
DIRECTED = "edges + mutual + nodematch('team') + gwesp(0.3, fixed=TRUE)"
TWO_MODE = "edges + b1cov('age') + gwb2degree(0.7, fixed=TRUE)"
COMMON = f"{CLUSTERED} + absdiff('age') + triangle + degree(0:5)"
HOMES = "N(~edges, lm=~log(n)) + N(~triangle + absdiff('age'))"
LAYERS = "L(~edges, ~p) + L(~edges, ~q) + L(~edges, ~p & q) + L(~nodematch('team'), ~p)"
WAVES = "Form(~edges + nodematch('team')) + Persist(~edges + nodematch('team'))"


class Case(NamedTuple):
    name: str
    size: int
    jobs: Callable


class After(NamedTuple):
    """A peer's job on something that the peer must first make, off the clock."""

    prepare: Callable
    work: Callable


# Networks


def with_attributes(graph):
    ages = np.random.default_rng(1).uniform(20, 60, len(graph)).round(2).tolist()
    for node, data in graph.nodes(data=True):
        data.update(team="abcd"[4 * node // len(graph)], age=ages[node])
    return graph


@cache
def small_world(n, seed=2):
    """Teams are arcs of the ring, so ties are both clustered and mostly within teams."""
    return with_attributes(nx.watts_strogatz_graph(n, 6, 0.45, seed=seed))


@cache
def directed(n):
    graph, rng = nx.empty_graph(n, nx.DiGraph), random.Random(3)
    for u, v in small_world(n).edges:
        graph.add_edges_from(rng.choice([[(u, v)], [(v, u)], [(u, v), (v, u)]]))
    return with_attributes(graph)


def two_mode(n):
    return with_attributes(nx.bipartite.gnmk_random_graph(n // 2, n // 2, 2 * n, seed=4))


def partly_observed(n):
    graph = small_world(n).copy()
    graph.add_edges_from(nx.fast_gnp_random_graph(n, 0.03, seed=5).edges, missing=True)
    return graph


def write_tables(graph):
    nx.to_pandas_edgelist(graph).to_csv("edges.csv", index=False)
    pd.DataFrame(dict(graph.nodes(data=True))).T.to_csv("nodes.csv", index_label="id")


@cache
def homes(count):
    sizes = np.random.default_rng(6).integers(3, 7, count).tolist()
    return [with_attributes(nx.gnp_random_graph(n, 0.6, seed=k)) for k, n in enumerate(sizes)]


def rewired(n, share, seed):
    """The small world with some of its ties placed anew: another wave, or another relation."""
    graph, rng = small_world(n).copy(), random.Random(seed)
    gone = rng.sample(list(graph.edges), int(share * graph.number_of_edges()))
    graph.remove_edges_from(gone)
    graph.add_edges_from(rng.sample(range(n), 2) for _ in gone)
    return graph


def two_graphs(n):
    return {"p": small_world(n), "q": rewired(n, 0.4, 7)}


def write_parts(graphs, column):
    parts = [nx.to_pandas_edgelist(graph).assign(**{column: key}) for key, graph in graphs.items()]
    pd.concat(parts).to_csv("edges.csv", index=False)


# Models and results


@cache
def fitted(n, method="mle"):
    return ergm.fit(small_world(n), CLUSTERED, method=method, **SEEDED)


def peer_mple(n):
    return partial(ergmx.ergm, small_world(n), CLUSTERED, estimate="MPLE")


def blocks(n):
    return ergm.GeneralModel(small_world(n), "edges + nodematch('team')", [np.log(2 / n), 2])


@cache
def block_draws(n):
    return ergm.sample(blocks(n), 10, **SEEDED)


def two_star(n):
    return ergm.TwoStarModel(n, -0.15, 0.3)


def triangles(n):
    return ergm.GeneralModel(n, "edges + triangle", [-1.5, 2 / n])


def two_phases(n):
    return ergm.GeneralModel(n, "edges + kstar(2)", ergm.TwoStarModel(n, 0, 0.6).parameters)


class OwnTriangles(ergm.Statistic):
    kinds = ("undirected",)

    def change(self, graph, i, j, out):
        out[0] = graph.shared(i, j)


# Settings under which ergmx's draws are worth as much as ours


def peer_correlation_time(graph, formula, coefficients):
    """In proposals. Under exponential decay, draws h apart are worth tanh(h / time) each."""
    interval, draws = graph.number_of_edges() // 4, 400
    while True:
        statistics = ergmx.simulate(
            graph, formula, coefficients, draws, output="stats", interval=interval, seed=0
        )
        kept = np.asarray(statistics)[None, draws // 4 :]
        worth = min(effective_size(kept).min() / kept.shape[1], 0.9)
        if worth > 0.15:
            return interval / np.arctanh(worth)
        interval *= 3


@cache
def spacing(graph, formula, coefficients):
    model = ergm.GeneralModel(graph, formula, coefficients)
    worth = ergm.sample(model, 2 * DRAWS, keep="statistics", **SEEDED).ess.min() / (2 * DRAWS)
    # ergmx never runs in this process: its threads would not survive a later fork.
    with multiprocessing.get_context("fork").Pool(1) as pool:
        time = pool.apply_async(peer_correlation_time, (graph, formula, coefficients)).get(60)
    # Estimates near 1 are noisy, and would ask for an endless interval.
    interval = round(time * np.arctanh(min(worth, 0.8)))
    return {"interval": interval, "burnin": 3 * interval}


def peer_model(n, method="mle"):
    return small_world(n), CLUSTERED, tuple(fitted(n, method).coefficients)


def peer_sample(model, output="stats"):
    return partial(ergmx.simulate, *model, DRAWS, output=output, seed=0, **spacing(*model))


# Cases


def only(work, make=lambda n: n):
    """A case that no peer has: `work` on what `make` makes of the size."""
    return lambda n: {"ergm": partial(work, make(n))}


def summary(formula, network=small_world, **peers):
    def jobs(n):
        graph = network(n)
        return {
            "ergm": lambda: ergm.summary(graph, formula),
            "ergmx": lambda: ergmx.summary_stats(graph, formula),
        } | {name: partial(work, graph) for name, work in peers.items()}

    return jobs


def fit_jobs(graph, formula, for_peer, method="mle", **options):
    """Both sides go as far as the table of results, which has the log-likelihood."""

    def ours():
        return ergm.fit(graph, formula, method=method, **options, **SEEDED).summary()

    def theirs():
        result = for_peer(estimate=method.upper(), seed=0, **options)
        if not result.converged:
            raise RuntimeError("did not converge")
        return result.summary()

    return {"ergm": ours, "ergmx": theirs}


def fit(formula, network=small_world, **options):
    def jobs(n):
        graph = network(n)
        # Renaming the mark of a missing dyad is not a user's cost: they would write it that way.
        marked, kind = for_ergmx(graph)
        peer_graph = marked if nx.get_edge_attributes(graph, "missing") else graph
        return fit_jobs(graph, formula, partial(ergmx.ergm, peer_graph, formula, **kind), **options)

    return jobs


def fit_bounded(n):
    most = max(degree for _, degree in directed(n).out_degree)
    return fit(DIRECTED, directed, constraints=f"bd(maxout={most})")(n)


def fit_several(n):
    graphs = [small_world(n // 4, seed) for seed in range(4)]

    def for_peer(**options):
        return ergmx.ergm(ergmx.Networks(graphs), f"N(~{CLUSTERED})", **options)

    return fit_jobs(graphs, CLUSTERED, for_peer)


def fit_joined(make, formula, ours, theirs):
    def jobs(n):
        graphs = make(n)
        return fit_jobs(
            ours(graphs), formula, lambda **options: ergmx.ergm(theirs(graphs), formula, **options)
        )

    return jobs


def read_parts(make, column, read):
    def with_pandas():
        parts = pd.read_csv("edges.csv").groupby(column)
        return {key: nx.from_pandas_edgelist(part) for key, part in parts}

    def jobs(n):
        write_parts(make(n), column)
        ours = partial(read, "edges.csv", directed=False, two_mode=False, quiet=True)
        return {"ergm": ours, "pandas + NetworkX": with_pandas}

    return jobs


def sandwich(graph):
    return ergm.fit(graph, CLUSTERED, method="mple", sandwich=True, **SEEDED)


def sample_general(n):
    model = ergm.GeneralModel(*peer_model(n))
    return {
        "ergm": lambda: ergm.sample(model, DRAWS, **SEEDED).statistics,
        "ergmx": peer_sample(peer_model(n)),
    }


def sample_dense(make, formula, sampler=None):
    def jobs(n):
        model = make(n)
        start = ergm.sample(model, **SEEDED).graph()
        return {
            "ergm": lambda: ergm.sample(model, DRAWS, sampler=sampler, **SEEDED).statistics,
            "ergmx": peer_sample((start, formula, tuple(model.coefficients))),
        }

    return jobs


def sample_blocks(n):
    model, sizes = blocks(n), [n // 4] * 4
    odds = 2 / n * np.exp(2 * np.eye(4))
    chances = (odds / (1 + odds)).tolist()
    return {
        "ergm": lambda: list(ergm.sample(model, 10, **SEEDED).graphs()),
        "igraph": lambda: [igraph.Graph.SBM(chances, sizes).to_networkx() for _ in range(10)],
    }


def sample_with(sampler, make):
    return only(lambda model: ergm.sample(model, DRAWS, sampler=sampler, **SEEDED), make)


def sweeps_with(statistic):
    def model(n):
        return ergm.GeneralModel(n, ["edges", statistic], [np.log(5 / n), 0.1])

    options = {"sampler": ergm.Metropolis(), "chains": 1, "burn_in": 2000, "thin": 1}
    return only(partial(ergm.sample, **options, **SEEDED), model)


def simulate(n):
    result = fitted(n)
    return {
        "ergm": lambda: list(result.simulate(DRAWS, **SEEDED).graphs()),
        "ergmx": peer_sample(peer_model(n), output="network"),
    }


def gof(method, draws=DRAWS):
    def jobs(n):
        # A pilot run beyond 1,000 nodes takes too long. The interval grows at least as n does.
        pilot = min(n, 1000)
        settings = {k: v * n // pilot for k, v in spacing(*peer_model(pilot, method)).items()}
        return {
            "ergm": partial(fitted(n, method).gof, draws=draws, **SEEDED),
            "ergmx": partial(ergmx.gof, *peer_model(n, method), nsim=draws, seed=0, **settings),
        }

    return jobs


def on_fit(ours, theirs):
    """Work on a fit. It is an MPLE, which ergmx reaches in time at every size."""
    return lambda n: {
        "ergm": partial(ours, fitted(n, "mple")),
        "ergmx": After(peer_mple(n), theirs),
    }


def compare(n):
    graph, formulas = small_world(n), ("edges", "edges + nodematch('team')", CATEGORICAL)
    fits = [ergm.fit(graph, formula) for formula in formulas]
    return {
        "ergm": lambda: str(ergm.compare(*fits)),
        "ergmx": After(
            lambda: [ergmx.ergm(graph, formula) for formula in formulas],
            lambda fits: str(ergmx.compare(*fits)),
        ),
    }


def check_statistic(graph):
    ergm.check_statistic(OwnTriangles(), lambda g: sum(nx.triangles(g).values()) / 3, graph)


def read_tables(n):
    def with_pandas():
        graph = nx.from_pandas_edgelist(pd.read_csv("edges.csv"))
        graph.add_nodes_from(pd.read_csv("nodes.csv", index_col="id").to_dict("index").items())
        return graph

    write_tables(small_world(n))
    ours = partial(ergm.read_network, "edges.csv", nodes="nodes.csv", directed=False, quiet=True)
    return {"ergm": ours, "pandas + NetworkX": with_pandas}


def read_file(path, write, read):
    def jobs(n):
        write(small_world(n), path)
        return {
            "ergm": lambda: ergm.read_network(path, quiet=True),
            "NetworkX": lambda: read(path),
            "igraph": lambda: igraph.read(path).to_networkx(),
        }

    return jobs


def write_pajek(graph, path):
    # NetworkX cannot read what igraph writes, so this is the plainest form.
    nodes = [f'{node + 1} "v{node}"' for node in graph]
    edges = [f"{u + 1} {v + 1}" for u, v in graph.edges]
    Path(path).write_text("\n".join([f"*Vertices {len(graph)}", *nodes, "*Edges", *edges, ""]))


def read_matrix(n):
    graph = nx.relabel_nodes(small_world(n), "v{}".format)
    nx.to_pandas_adjacency(graph, dtype=int).to_csv("matrix.csv")
    return {
        "ergm": lambda: ergm.read_network("matrix.csv", directed=False, quiet=True),
        "pandas + NetworkX": lambda: nx.from_pandas_adjacency(
            pd.read_csv("matrix.csv", index_col=0)
        ),
    }


def load_fit(n):
    fitted(n, "mple").save("fit.ergm")
    return {
        "ergm": lambda: ergm.load("fit.ergm"),
        "ergmx": After(
            lambda: peer_mple(n)().save("fit.pickle"), lambda _: ergmx.load_fit("fit.pickle")
        ),
    }


def saved_draws(n):
    block_draws(n).save("draws.ergm")
    return Path("draws.ergm")


def export(ours, with_igraph):
    """igraph starts from its own form of the same draw."""

    def jobs(n):
        draws = block_draws(n)
        stored = igraph.Graph.from_networkx(draws.graph())
        del stored.vs["_nx_name"]  # It makes igraph's conversions far slower.
        return {"ergm": partial(ours, draws), "igraph": partial(with_igraph, stored)}

    return jobs


def rendered(plot):
    """Most of a plot's cost comes only when it is drawn."""

    def work(subject):
        plot(subject)
        plt.savefig(BytesIO(), format="png")
        plt.close("all")

    return work


def plot_gof(n):
    return {
        "ergm": partial(rendered(ergm.plots.gof), fitted(n).gof(**SEEDED)),
        "ergmx": After(partial(ergmx.gof, *peer_model(n)), rendered(ergmx.GofResult.plot)),
    }


CASES = [
    Case("`summary`, common terms", 10_000, summary(COMMON)),
    Case("`summary`, `gwdsp`", 10_000, summary("gwdsp(0.5, fixed=TRUE)")),
    Case(
        "`summary`, directed `triadcensus`",
        1000,
        summary(
            "triadcensus", directed, igraph=lambda g: igraph.Graph.from_networkx(g).triad_census()
        ),
    ),
    Case("Exact fit, categorical", 500, fit(CATEGORICAL)),
    Case("Exact fit, continuous", 200, fit(CONTINUOUS)),
    Case("MPLE", 1000, fit(CLUSTERED, method="mple")),
    Case("MPLE, sandwich errors", 100, only(sandwich, small_world)),
    Case("MLE, undirected", 100, fit(CLUSTERED)),
    Case("MLE, directed", 100, fit(DIRECTED, directed)),
    Case("MLE, two-mode", 100, fit(TWO_MODE, two_mode)),
    Case("MLE, 3% of dyads missing", 100, fit(CLUSTERED, partly_observed)),
    Case("MLE, bounded out-degrees", 40, fit_bounded),
    Case("MLE, four networks", 100, fit_several),
    Case("`N`, households; size in networks", 100, fit_joined(homes, HOMES, list, ergmx.Networks)),
    Case("`L`, two layers", 50, fit_joined(two_graphs, LAYERS, ergm.Layers, ergmx.Layer)),
    Case(
        "`NetSeries`, two waves",
        200,
        fit_joined(lambda n: [*two_graphs(n).values()], WAVES, ergm.NetSeries, ergmx.NetSeries),
    ),
    Case("`sample`, general model", 100, sample_general),
    Case("`sample`, dyad-independent, 10 NetworkX graphs", 1000, sample_blocks),
    Case("`sample`, two-star", 30, sample_dense(two_star, "edges + kstar(2)")),
    Case("`Glauber`", 20, sample_dense(triangles, "edges + triangle", ergm.Glauber())),
    Case("`Perfect`", 20, sample_with(ergm.Perfect(), triangles)),
    Case("`Tempering`, two phases", 20, sample_with(ergm.Tempering(), two_phases)),
    # Ten times the nodes is out of reach, so the size is the number of draws.
    Case(
        "`ExactEnumeration`, 7 nodes; size in draws",
        1000,
        only(partial(ergm.sample, triangles(7), sampler=ergm.ExactEnumeration(), **SEEDED)),
    ),
    Case("`Metropolis`, 2,000 sweeps, `triangle`", 100, sweeps_with("triangle")),
    Case("`Metropolis`, 2,000 sweeps, a user's triangle", 100, sweeps_with(OwnTriangles())),
    Case("`simulate`, NetworkX graphs", 100, simulate),
    Case("`gof` of the MLE", 100, gof("mle")),
    Case("`gof` of the MPLE", 100, gof("mple")),
    Case("`gof` of the MPLE, 20 draws", 1000, gof("mple", 20)),
    Case("`tie_probabilities`", 100, on_fit(ergm.Fit.tie_probabilities, ergmx.ErgmFit.predict)),
    Case(
        "`marginal_effects`", 100, on_fit(ergm.Fit.marginal_effects, ergmx.ErgmFit.marginal_effects)
    ),
    Case("`compare`", 100, compare),
    Case(
        "`log_partition`",
        100,
        only(partial(ergm.log_partition, **SEEDED), lambda n: fitted(n).model),
    ),
    Case("`two_star_moments`", 30, only(partial(ergm.two_star_moments, **SEEDED), two_star)),
    Case("`mean_field`", 100, only(lambda n: triangles(n).mean_field)),
    Case("`phase_diagram`", 100, only(lambda n: ergm.phase_diagram(triangles(n)))),
    Case("`check_statistic`", 4, only(check_statistic, nx.empty_graph)),
    Case("`read_network`, CSV edges and nodes", 10_000, read_tables),
    Case(
        "`read_network`, GraphML", 3000, read_file("g.graphml", nx.write_graphml, nx.read_graphml)
    ),
    Case("`read_network`, Pajek", 3000, read_file("g.net", write_pajek, nx.read_pajek)),
    Case("`read_network`, matrix", 200, read_matrix),
    Case(
        "`read_networks`; size in networks",
        300,
        read_parts(
            lambda n: dict(enumerate(homes(n))), "home", partial(ergm.read_networks, by="home")
        ),
    ),
    Case("`read_layers`", 10_000, read_parts(two_graphs, "relation", ergm.read_layers)),
    Case("`Fit.save`", 1000, on_fit(lambda f: f.save("fit.ergm"), lambda f: f.save("fit.pickle"))),
    Case("`load`, a fit", 1000, load_fit),
    Case("`Draws.save`, 10 draws", 10_000, only(lambda d: d.save("draws.ergm"), block_draws)),
    Case("`load`, 10 draws", 10_000, only(ergm.load, saved_draws)),
    Case("`Draws.graph`", 10_000, export(ergm.Draws.graph, igraph.Graph.to_networkx)),
    Case(
        "`Draws.to_sparse`",
        10_000,
        export(ergm.Draws.to_sparse, igraph.Graph.get_adjacency_sparse),
    ),
    Case(
        "`Draws.to_graphml`",
        10_000,
        export(lambda d: d.to_graphml("draw.graphml", 0), lambda g: g.write("peer.graphml")),
    ),
    Case("`Draws.to_arviz`", 10_000, only(ergm.Draws.to_arviz, block_draws)),
    Case("`plots.gof`", 100, plot_gof),
    Case("`plots.degrees`", 1000, only(rendered(ergm.plots.degrees), block_draws)),
]


# Commands. Their jobs are Python programs, as text.

READ = """
import ergmx, igraph, pandas as pd
graph = igraph.Graph.DataFrame(
    pd.read_csv("edges.csv"), directed=False, vertices=pd.read_csv("nodes.csv", index_col="id")
)
"""
READ_PARTS = """
import ergmx, igraph, pandas as pd
nodes = pd.read_csv("nodes.csv", index_col="id")
parts = {{
    key: igraph.Graph.DataFrame(part, directed=False, vertices=nodes)
    for key, part in pd.read_csv("edges.csv").groupby({!r})
}}
"""
TABLES = "edges.csv", "--nodes", "nodes.csv", "--undirected"


def command(*words):
    """What `python -m ergm` runs, but staying alive to report its memory."""
    return f"""
import runpy, sys
sys.argv = {["ergm", *map(str, words)]}
try:
    runpy.run_module("ergm", run_name="__main__")
except SystemExit as stop:
    if stop.code:
        raise
"""


def summary_command(n):
    write_tables(small_world(n))
    return {
        "ergm": command("summary", *TABLES, COMMON),
        "ergmx": READ + f"print(ergmx.summary_stats(graph, {COMMON!r}))",
    }


def fit_command(n):
    write_tables(small_world(n))
    return {
        "ergm": command("fit", *TABLES, CLUSTERED, "--seed", 0),
        "ergmx": READ + f"print(ergmx.ergm(graph, {CLUSTERED!r}, seed=0).summary())",
    }


def joined_command(column, formula, for_peer):
    """A fit to a list with several waves or relations."""

    def jobs(n):
        write_tables(small_world(n))
        write_parts(
            dict(
                zip("pq" if column == "relation" else (1, 2), two_graphs(n).values(), strict=True)
            ),
            column,
        )
        return {
            "ergm": command("fit", *TABLES, formula, "--seed", 0),
            "ergmx": READ_PARTS.format(column)
            + f"print(ergmx.ergm({for_peer}, {formula!r}, seed=0).summary())",
        }

    return jobs


def homes_command(count):
    graphs = dict(enumerate(homes(count)))
    write_parts(graphs, "home")
    rows = [{"home": k, "id": u, **g.nodes[u]} for k, g in graphs.items() for u in g]
    pd.DataFrame(rows).to_csv("nodes.csv", index=False)
    return {"ergm": command("fit", *TABLES, HOMES, "--by", "home", "--seed", 0)}


def command_on_fit(name, peer_call):
    def jobs(n):
        write_tables(small_world(n))
        fitted(n).save("fit.ergm")
        model = f"graph, {CLUSTERED!r}, {fitted(n).coefficients.tolist()}"
        arguments = f"{model}, nsim={DRAWS}, seed=0, **{spacing(*peer_model(n))}"
        return {
            "ergm": command(name, "fit.ergm", "--draws", DRAWS, "--seed", 0),
            "ergmx": READ + f"print(ergmx.{peer_call.format(arguments)})",
        }

    return jobs


def phase_command(n):
    return {"ergm": command("phase", n, "edges + triangle", "--coefficients", -1.5, 2 / n)}


COMMANDS = [
    Case("`ergm summary`", 10_000, summary_command),
    Case("`ergm fit`", 100, fit_command),
    Case("`ergm fit`, layers", 50, joined_command("relation", LAYERS, "ergmx.Layer(parts)")),
    Case(
        "`ergm fit`, waves",
        200,
        joined_command("wave", WAVES, "ergmx.NetSeries([*parts.values()])"),
    ),
    Case("`ergm fit --by`; size in networks", 100, homes_command),
    Case("`ergm gof`", 100, command_on_fit("gof", "gof({})")),
    Case("`ergm sample`", 100, command_on_fit("sample", "simulate({}, output='stats')")),
    Case("`ergm phase`", 100, phase_command),
]
