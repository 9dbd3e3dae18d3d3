"""Draws in the forms that other software reads."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
lazy from scipy import sparse

from ergm.errors import InputError, draw_number
from ergm.io.exporting.graphml_writer import GraphMLWriter
from ergm.network.compact import CompactGraph
from ergm.network.layering import each_layer
from ergm.reporting.tables import distinct
from ergm.runtime.files import explained, replacing


def to_graphml(graphs: Sequence[CompactGraph], path: Path, index: int | None) -> list[Path]:
    """Write one draw to a file, or all of them into a folder."""
    parts = each_layer(graphs[0]) or {"": graphs[0]}
    writers = [GraphMLWriter(each.network) for each in parts.values()]
    if index is not None or path.suffix.lower() == ".graphml":
        if index is None and len(graphs) > 1:
            raise InputError(
                f"A GraphML file holds one of the {len(graphs):,} draws. Pass index=0, or the "
                "name of a folder for all of them."
            )
        targets = {path: graphs[draw_number(index or 0, len(graphs))]}
    else:
        with explained(f"{path} cannot be a folder", "Choose another."):
            path.mkdir(parents=True, exist_ok=True)
        digits = len(str(len(graphs) - 1))
        targets = {path / f"draw-{k:0{digits}}.graphml": graph for k, graph in enumerate(graphs)}
    # A layer's name is the user's text, and must not lead to another folder.
    endings, written = distinct(re.sub(r"[^\w-]", "_", name)[:60].lower() for name in parts), []
    for target, graph in targets.items():
        for ending, writer, ties in zip(endings, writers, each_layer(graph).values() or [graph]):
            written.append(target.with_stem(f"{target.stem}-{ending}") if ending else target)
            with replacing(written[-1]) as file:
                writer.write(file, ties.edges(), ties.values())
    return written


def to_sparse(graph: CompactGraph) -> sparse.csr_array:
    """The adjacency matrix, with any values."""
    network, edges = graph.network, graph.edges()
    values = network.typed(graph.values())
    entries = np.ones(len(edges), np.int64) if values is None else values
    if not network.directed:
        edges, entries = np.concatenate([edges, edges[:, ::-1]]), np.tile(entries, 2)
    return sparse.csr_array((entries, tuple(edges.T)), shape=(network.n, network.n))
