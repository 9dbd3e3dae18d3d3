"""Draws in the forms that other software reads."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ergm.arviz_export import to_inference_data
from ergm.errors import InputError, draw_number
from ergm.files import as_path, replacing
from ergm.io.draw_records import kept
from ergm.io.graphml_writer import GraphMLWriter
from ergm.samplers.draws import Draws

if TYPE_CHECKING:
    import scipy.sparse


def to_graphml(draws: Draws, path: str | Path, index: int | None) -> list[Path]:
    """Write one draw to a file, or all of them into a folder."""
    path, graphs = as_path(path), draws.compact_graphs
    writer = GraphMLWriter(draws.model.network)
    if index is not None or path.suffix.lower() == ".graphml":
        if index is None and len(draws) > 1:
            raise InputError(
                f"A GraphML file holds one of the {len(draws):,} draws. Pass index=0, or the "
                "name of a folder for all of them."
            )
        targets = {path: graphs[draw_number(index or 0, len(draws))]}
    else:
        try:
            path.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(
                f"{path} cannot be a folder: {error.strerror}. Choose another."
            ) from error
        digits = len(str(len(draws) - 1))
        targets = {path / f"draw-{k:0{digits}}.graphml": graph for k, graph in enumerate(graphs)}
    for target, graph in targets.items():
        with replacing(target) as file:
            writer.write(file, graph.edges())
    return list(targets)


def to_sparse(draws: Draws, index: int) -> "scipy.sparse.csr_array":
    """The adjacency matrix of one draw."""
    import scipy.sparse

    network, edges = (
        draws.model.network,
        draws.compact_graphs[draw_number(index, len(draws))].edges(),
    )
    if not network.directed:
        edges = np.concatenate([edges, edges[:, ::-1]])
    entries = np.ones(len(edges), np.int64), tuple(edges.T)
    return scipy.sparse.csr_array(entries, shape=(network.n, network.n))


def to_arviz(draws: Draws) -> Any:
    """The statistics, densities and φ, by chain and draw."""
    lengths = np.array([length for length in draws.chain_lengths if length])
    rows = (np.cumsum(lengths) - lengths)[:, None] + np.arange(lengths.min())
    posterior = {"statistics": draws.statistics.to_numpy()[rows], "density": draws.densities[rows]}
    if (phi := kept(draws, "phi")) is not None:
        posterior["phi"] = phi[rows]
    dims = {"statistics": ["statistic"], "phi": ["node"]}
    return to_inference_data(posterior, {"statistic": list(draws.statistics.columns)}, dims)
