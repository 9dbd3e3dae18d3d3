"""Running the peers. ergmx comes from PyPI; R's ergm needs `Rscript` on the path."""

import multiprocessing
import os
import shutil
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path
from statistics import median

import networkx as nx
import numpy as np
import pandas as pd

REFERENCE = Path(__file__).parents[3] / "shared" / "reference"

# Short calibration runs are meant to be too short.
warnings.simplefilter("ignore")

READ_NETWORK = """
suppressMessages(library(ergm))
nodes <- read.csv("nodes.csv"); edges <- read.csv("edges.csv")
first <- if (is.null(nodes$bipartite)) FALSE else sum(nodes$bipartite == 0)
net <- network.initialize(nrow(nodes), directed = DIRECTED, bipartite = first)
add.edges(net, edges$tail, edges$head)
if (any(edges$missing == 1)) set.edge.attribute(net, "na", edges$missing == 1)
for (name in setdiff(names(nodes), "bipartite")) set.vertex.attribute(net, name, nodes[[name]])
"""


def reference_network(name):
    path = REFERENCE / "networks" / f"{name}.graphml"
    if not path.exists():
        sys.exit(f"This benchmark needs {path}.")
    return nx.read_graphml(path)


def for_ergmx(graph):
    """The graph and the keyword arguments by which ergmx learns its kind."""
    graph = graph.copy()
    for *_, data in graph.edges(data=True):
        data["na"] = data.pop("missing", False)
    return graph, {"bipartite": True} if nx.get_node_attributes(graph, "bipartite") else {}


def run_r(graph, script, limit=900):
    """Run `script` with the graph as `net`. Returns the matrix it leaves in `out`, or None."""
    if not shutil.which("Rscript"):
        return None
    number = {node: k + 1 for k, node in enumerate(graph)}
    edges = [(number[u], number[v], int(m)) for u, v, m in graph.edges(data="missing", default=0)]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        nodes = pd.DataFrame([data for _, data in graph.nodes(data=True)]).assign(row=1)
        nodes.to_csv(folder / "nodes.csv", index=False)
        pd.DataFrame(edges, columns=["tail", "head", "missing"]).to_csv(folder / "edges.csv")
        (folder / "run.R").write_text(
            READ_NETWORK.replace("DIRECTED", str(graph.is_directed()).upper())
            + script
            + '\nwrite.table(out, "out.txt", row.names = FALSE, col.names = FALSE)'
        )
        try:
            subprocess.run(
                ["Rscript", "run.R"], cwd=folder, check=True, capture_output=True, timeout=limit
            )
        except subprocess.SubprocessError:
            return None
        return np.loadtxt(folder / "out.txt", ndmin=2)


def r_vector(values):
    return f"c({', '.join(repr(float(value)) for value in values)})"


def timed(work, *arguments, clock=time.perf_counter):
    """The result of `work` and the seconds it took."""
    start = clock()
    result = work(*arguments)
    return result, clock() - start


def print_row(*cells):
    def text(cell):
        if cell is None:
            return "–"
        if isinstance(cell, float):
            return f"{cell:,.0f}" if abs(cell) >= 100 else f"{cell:.3g}"
        return str(cell)

    print("|", " | ".join(map(text, cells)), "|", flush=True)


def print_header(*names):
    print_row(*names)
    print_row(*["---"] * len(names))


def _timed_row(work, arguments):
    import ergmx  # noqa: F401 - its start-up is not timed

    result, seconds = timed(work, *arguments)
    coefficients = [
        x for key, x in dict(getattr(result, "coef", {})).items() if "offset" not in key
    ]
    return [seconds, getattr(result, "loglik", None) or np.nan, *coefficients]


def ergmx_runs(work, arguments, seeds, limit):
    """For ``work(*arguments, seed)``: the seconds, and a fit's log-likelihood and coefficients."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        calls = [(work, (*arguments, seed)) for seed in range(1, seeds + 1)]
        try:
            return np.array([pool.apply_async(_timed_row, x).get(limit) for x in calls])
        except multiprocessing.TimeoutError:
            return f"over {limit}"
        except Exception as error:
            return f"fails: {error!r:.60}"


def compare_fits(label, fit, *peers, likelihood=True):
    """Print the times and errors of our fit, and of those that the peers' rows hold."""

    def ours(seed):
        result = fit(rng=seed, progress=False)
        return result, result.compute_log_likelihood(progress=False).value if likelihood else np.nan

    scale = ours(0)[0].standard_errors.dropna().to_numpy()
    runs = [timed(ours, seed) for seed in range(1, 6)]
    rows = [[t, value, *x.coefficients[x.standard_errors.notna()]] for (x, value), t in runs]
    times, errors = [], []
    for table in np.array(rows), *peers:
        if isinstance(table, str):
            times, errors = [*times, table], [*errors, "–"]
            continue
        values = table[:, 2:][:, np.isfinite(table[0, 2:])]
        spread = np.sqrt(np.mean((values.std(axis=0, ddof=1) / scale) ** 2))
        times.append(float(median(table[:, 0])))
        errors.append(f"{spread:.3f}, {table[:, 1].std(ddof=1):.2f}".replace("nan", "–"))
    print_row(label, *times, *errors)


def in_new_process(code, **environment):
    """The CPU seconds and peak megabytes of running `code`, on Linux."""
    report = """
import time
peak = next(line for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(time.process_time(), int(peak.split()[1]) / 1024)"""
    result = subprocess.run(
        [sys.executable, "-c", code + report],
        env=os.environ | environment,
        capture_output=True,
        text=True,
        check=True,
    )
    return [float(word) for word in result.stdout.split()[-2:]]
