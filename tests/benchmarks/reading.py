"""A million-edge CSV: `ergm.read_network` against pandas with NetworkX. The aim is within 2x."""

import tempfile
from functools import partial
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
from peers import print_header, print_row, timed

import ergm

NODES, EDGES, REPEATS = 200_000, 1_000_000, 3


def tables():
    rng = np.random.default_rng(1)
    pairs = np.sort(rng.integers(NODES, size=(EDGES + 1000, 2)), axis=1)
    pairs = rng.permutation(np.unique(pairs[pairs[:, 0] != pairs[:, 1]], axis=0))[:EDGES]
    numbered = pd.DataFrame(pairs, columns=["source", "target"])
    named = "person" + numbered.astype(str)
    weighted = named.assign(weight=rng.uniform(0.1, 9, EDGES).round(2))
    return {"numbers": numbered, "names": named, "names and weights": weighted}


def with_pandas(path):
    table = pd.read_csv(path)
    return nx.from_pandas_edgelist(table, edge_attr="weight" if "weight" in table else None)


def seconds(read):
    graph, taken = timed(read)
    assert graph.number_of_edges() == EDGES
    return taken


def main():
    print_header("Columns", "pandas + NetworkX, s", "ergm, s", "Ratio")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "edges.csv"
        readers = partial(with_pandas, path), partial(ergm.read_network, path, quiet=True)
        for name, table in tables().items():
            table.to_csv(path, index=False)
            theirs, ours = np.min([list(map(seconds, readers)) for _ in range(REPEATS)], axis=0)
            print_row(name, theirs, ours, ours / theirs)


if __name__ == "__main__":
    main()
