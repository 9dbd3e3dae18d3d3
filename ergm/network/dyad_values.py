"""A covariate of pairs as a matrix in the order of a network's nodes."""

import numbers
from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from itertools import compress
from typing import Any

import attrs
import numpy as np
lazy import networkx as nx
lazy import pandas as pd
lazy from scipy import sparse

from ergm.errors import InputError, listing, suggestion
from ergm.network.joining import is_of_pairs, members
from ergm.network.network import Network, no_edges
from ergm.reading.ties import Ties
from ergm.runtime.imports import is_a
from ergm.spelling import places_among
lazy from ergm.reading.cells.frames import is_default
lazy from ergm.reading.networks import read_covariate

_CELLS_AT_ONCE = 2**18


def dyad_values(
    network: Network, source: Any, name: Any, attrname: str | bool | None = None
) -> tuple[Any, np.ndarray]:
    """A checked matrix, dense or in compressed sparse rows, and each node's row and column in it.

    `attrname` is the edge attribute of a graph that holds the values, or False for ones.
    """
    if isinstance(source, list | tuple) and source and all(map(is_of_pairs, source)):
        source = dict(enumerate(source))
    if isinstance(source, Mapping):
        return _joined(network, source, name, attrname), np.arange(network.n)
    if is_a(source, "pandas", "DataFrame") and _has_labels_in_columns(network, source):
        source = _interpreted(network, source, str(name))
    if is_a(source, "networkx", "Graph"):
        matrix = _from_graph(network, source, _attribute_of(network, source, attrname))
    elif is_a(source, "pandas", "DataFrame"):
        matrix = _as_floats(_from_table(network, source))
    elif network.ordered:
        matrix = _as_floats(source)
    else:
        raise InputError(
            "A list of ties gives its nodes no order, so a covariate without labels cannot be "
            "matched to them. Pass it as a DataFrame, labelled with the nodes."
        )
    return matrix, _checked_places(network, matrix)


def _joined(network: Network, sources: Mapping[Any, Any], name: Any, attrname: Any) -> Any:
    """One sparse matrix from the covariate of each network in a union."""
    blocks, parts = [], members(network)
    if sources.keys() != set(range(len(parts))):
        raise InputError(
            f"The covariate is given for the networks {listing(sources, 10)}, but there are "
            f"{len(parts)}, numbered from 0. Give one for each."
        )
    for k, part in enumerate(parts):
        try:
            matrix, _ = dyad_values(part, sources[k], name, attrname)
        except InputError as error:
            raise InputError(f"In network {k}: {error}") from error
        entries = sparse.coo_array(matrix)
        tails, heads = (nodes[axis] for nodes, axis in zip(_axes(part, matrix), entries.coords))
        block = sparse.coo_array((entries.data, (tails, heads)), (part.n, part.n))
        blocks.append(block if matrix.shape == block.shape else block + block.T)
    return sparse.block_diag(blocks, "csr")


def _has_labels_in_columns(network: Network, table: Any) -> bool:
    if not is_default(table.index) or is_default(table.columns):
        return False
    return -1 in _matched(network.labels, table.index) + _matched(network.labels, table.columns)


def _interpreted(network: Network, table: Any, name: str) -> Any:
    """A table whose labels are in its columns, such as a list of pairs."""
    nodes = Ties("the network", network.labels, no_edges(), np.empty(0))
    nodes.order = "stated" if network.ordered else "mentioned"
    if network.modes is not None:
        nodes.node_attributes["bipartite"] = network.modes.tolist()
    return read_covariate(table, name, nodes, network.directed)


def _as_floats(source: Any) -> Any:
    """A copy of a dense or sparse matrix, unless it is a model's own already."""
    is_frozen = type(source) is np.ndarray and source.base is None and not source.flags.writeable
    if is_frozen and source.dtype == float and source.flags.c_contiguous:
        return source
    if is_a(source, "scipy.sparse", "sparray", "spmatrix"):
        return sparse.csr_array(source, dtype=float, copy=True)
    try:
        return np.ma.filled(np.ma.array(source, float, copy=True, order="C"), np.nan)
    except TypeError, ValueError:
        raise InputError(
            f"edgecov cannot read numbers from this {type(source).__name__}. Pass a numeric "
            "array, sparse matrix or DataFrame, or a NetworkX graph."
        ) from None


def _attribute_of(network: Network, graph: Any, attrname: Any) -> Any:
    """The edge attribute that holds a graph's values, or None if each edge is 1."""
    if attrname is not None:
        return attrname or None
    if "covariate" in graph.graph:  # read_network says which it is.
        return graph.graph["covariate"]
    records = (data for _, _, data in graph.edges(data=True))
    found = (
        key for data in records for key, x in data.items() if isinstance(x, numbers.Real) and x != 1
    )
    if not network.was_saved and (key := next(found, None)) is not None:
        raise InputError(
            f"The covariate's edges carry numbers, such as {key!r}. Pass attrname={key!r} to use "
            "them, or attrname=False to count each edge as 1."
        )
    return None


def _from_graph(network: Network, graph: Any, attrname: str | None) -> Any:
    if graph.is_multigraph():
        raise InputError("edgecov cannot use a multigraph. Merge its parallel edges first.")
    rows = [(u, v, data) for u, v, data in graph.edges(data=True) if u != v]
    if unobserved := [(u, v) for u, v, data in rows if data.get("missing")]:
        raise InputError(f"The covariate is unobserved at {listing(unobserved)}. Fill these in.")
    values = [1.0 if attrname is None else data.get(attrname) for _, _, data in rows]
    if lacking := [row[:2] for row, x in zip(rows, values) if not isinstance(x, numbers.Real)]:
        raise InputError(
            f"The covariate's edges {listing(lacking)} have no number for {attrname!r}. "
            "Give them one, or remove them. If rows of a file repeat them, read it with repeats=."
        )
    tied = list(dict.fromkeys(end for row in rows for end in row[:2]))
    number = dict(zip(tied, _matched(tied, network.labels)))
    for label in (label for label, place in number.items() if place < 0):
        network.number(label)  # It says which node is lacking.
    ends = np.array([(number[u], number[v]) for u, v, _ in rows], int)
    entries = np.array(values, float), tuple(ends.reshape(-1, 2).T)
    matrix = sparse.csr_array(entries, shape=(network.n, network.n))
    return matrix if graph.is_directed() else matrix + matrix.T


def _from_table(network: Network, table: Any) -> np.ndarray:
    rows = columns = network.labels
    if network.modes is not None:
        rows, columns = (list(compress(rows, network.modes == m)) for m in (0, 1))
        if -1 in _matched(rows, table.index) and -1 not in _matched(rows, table.columns):
            table = table.T
    places = _places(rows, table.index, "row"), _places(columns, table.columns, "column")
    return table.to_numpy(na_value=np.nan)[np.ix_(*places)]


def _places(labels: Sequence[Hashable], axis: Any, what: str) -> list[int]:
    if axis.has_duplicates:
        repeated = listing(axis[axis.duplicated()])
        raise InputError(f"The covariate has more than one {what} for {repeated}. Keep one.")
    places = _matched(labels, axis)
    if absent := [label for label, place in zip(labels, places) if place < 0]:
        raise InputError(
            f"The covariate has no {what} for the nodes {listing(absent)}; it has "
            f"{listing(axis)}. Label it with the nodes, or pass an array in the nodes' order."
        )
    return places


def _matched(labels: Sequence[Hashable], others: Any) -> list[int]:
    """Where each label is among others, or -1. Numbers match their text, if nothing else does."""
    number = {label: k for k, label in enumerate(others)}
    places = [number.get(label, -1) for label in labels]
    return places_among(labels, list(others)) if -1 in places else places


def _asymmetries(matrix: Any) -> tuple[np.ndarray, np.ndarray]:
    """Some rows and columns where a matrix differs from its transpose by more than rounding."""
    size, found = matrix.shape[0], [np.empty((2, 0), int)]
    height = _CELLS_AT_ONCE // max(size, 1) + 1 if isinstance(matrix, np.ndarray) else size
    for start in range(0, size, height):
        part, mirrored = matrix[start : start + height], matrix.T[start : start + height]
        with np.errstate(invalid="ignore"):
            rows, columns = (abs(part - mirrored) > 1e-12 * abs(part)).nonzero()
        found.append(np.array([rows + start, columns]))
    rows, columns = np.hstack(found)
    return rows, columns


def _axes(network: Network, matrix: Any) -> tuple[np.ndarray, np.ndarray]:
    """The node of each row, and of each column."""
    choices = [(np.arange(network.n),) * 2]
    if network.modes is not None:
        choices.append((np.flatnonzero(network.modes == 0), np.flatnonzero(network.modes == 1)))
    shapes = [(len(tails), len(heads)) for tails, heads in choices]
    if matrix.shape not in shapes:
        raise InputError(
            f"The covariate has shape {matrix.shape}, but this network needs "
            f"{' or '.join(map(str, shapes))}. Give it a row and a column for the right nodes."
        )
    return choices[shapes.index(matrix.shape)]


def _checked_places(network: Network, matrix: Any) -> np.ndarray:
    tails, heads = _axes(network, matrix)

    def refuse(rows: np.ndarray, columns: np.ndarray, message: str) -> None:
        dyads = np.column_stack([tails[rows], heads[columns]])
        # The diagonal and pairs within a mode are never read.
        sides = dyads if network.modes is None else network.modes[dyads]
        if len(dyads := dyads[sides[:, 0] != sides[:, 1]]):
            raise InputError(message.format(listing(network.labelled(dyads[:6]))))

    if isinstance(matrix, np.ndarray):
        rows, columns = np.nonzero(~np.isfinite(matrix))
    else:
        matrix.sum_duplicates()
        entries = matrix.tocoo()
        rows, columns = (axis[~np.isfinite(entries.data)] for axis in entries.coords)
    refuse(rows, columns, "The covariate is missing or infinite at {}. Fill in these entries.")
    if not network.directed and matrix.shape == (network.n, network.n):
        refuse(
            *_asymmetries(matrix),
            "The network is undirected, but the covariate is not symmetric at {}. Make it so, "
            "for example with (x + x.T) / 2.",
        )
    places = np.empty(network.n, np.int64)
    places[tails], places[heads] = np.arange(len(tails)), np.arange(len(heads))
    return places


def graph_attribute(network: Network, name: str) -> Any:
    """The covariate of this name."""
    if name not in network.graph_attributes:
        raise InputError(
            f"There is no graph attribute {name!r}.{suggestion(name, network.graph_attributes)} "
            f"Read the covariate with covariates={{{name!r}: ...}}, or store it as "
            f"graph.graph[{name!r}]."
        )
    return network.graph_attributes[name]


def dyads_in(network: Network, source: Any) -> np.ndarray:
    """The dyads at which a covariate, or the graph attribute of that name, is not 0."""
    source = graph_attribute(network, source) if isinstance(source, str) else source
    is_plain = is_a(source, "networkx", "Graph") and "covariate" not in source.graph
    matrix, _ = dyad_values(network, source, "ties", False if is_plain else None)
    pairs = np.column_stack([ends[k] for ends, k in zip(_axes(network, matrix), matrix.nonzero())])
    tails, heads = (pairs if network.modes is None else network.modes[pairs]).T
    return pairs[tails != heads if network.directed else tails < heads].astype(np.int32)


def labelled(network: Network, value: Any) -> Any:
    """A matrix in the order of the nodes as a covariate that is aligned by label."""
    if not is_of_pairs(value) or is_a(value, "networkx", "Graph") or hasattr(value, "columns"):
        return value
    axes = [[network.labels[k] for k in axis.tolist()] for axis in _axes(network, value)]
    if isinstance(value, np.ndarray):
        return pd.DataFrame(value, *(pd.Index(axis, tupleize_cols=False) for axis in axes))
    entries = sparse.coo_array(value)
    graph = (nx.DiGraph if network.directed else nx.Graph)(covariate="weight")
    tails, heads = (map(axis.__getitem__, ends) for axis, ends in zip(axes, entries.coords))
    graph.add_weighted_edges_from(zip(tails, heads, entries.data.tolist()))
    return graph


def induced(network: Network, nodes: np.ndarray) -> Network:
    """These nodes, in order, with their attributes and covariates but without ties."""
    places, modes = nodes.tolist(), network.modes
    labels = [network.labels[k] for k in places]

    def part_of(value: Any) -> Any:
        if is_a(value, "networkx", "Graph"):
            return value.subgraph(compress(value, np.array(_matched(list(value), labels)) >= 0))
        if is_of_pairs(value) and not is_a(value, "pandas", "DataFrame"):
            with suppress(InputError):
                rows, columns = (np.isin(axis, nodes) for axis in _axes(network, value))
                return (value if isinstance(value, np.ndarray) else value.tocsr())[rows][:, columns]
        return value

    return attrs.evolve(
        network.having(no_edges()),
        past=None,
        layers=(),
        labels=labels,
        modes=None if modes is None else modes[nodes],
        attributes={key: [column[k] for k in places] for key, column in network.attributes.items()},
        graph_attributes={key: part_of(value) for key, value in network.graph_attributes.items()},
        sizes=tuple(np.diff(np.searchsorted(nodes, np.cumsum(network.sizes)), prepend=0).tolist()),
    )
