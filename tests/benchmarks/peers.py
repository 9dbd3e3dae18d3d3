"""Running the peers. ergmx comes from PyPI; R's ergm needs `Rscript` on the path."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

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
