"""From the user's graph, matrix or table to a `Network`. Inputs are only read."""

import numbers
import sys
from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import chain, compress
from typing import Any

import attrs
import numpy as np

from ergm.errors import InputError, TooLargeError, listing, repeats, whole_number
from ergm.network.network import ABSENT, MAX_NODES, Network, in_networkx_order
from ergm.network.responses import no_such_response
from ergm.runtime.imports import is_a
lazy from ergm.reading.checking import CheckedTies
lazy from ergm.reading.networks import read_ties
lazy from ergm.reading.sources import is_array, is_path


def as_network(source: Any, directed: bool | None = None, response: str | None = None) -> Network:
    """Read a node count, a NetworkX or igraph graph, a series, layers, or a file or table.

    `directed` is the kind that the caller needs, which an array does not state. With a
    `response`, the ties have the values of that edge attribute.
    """
    if hasattr(type(source), "joined"):
        if response is not None:
            what = "layers" if isinstance(source, Mapping) else "a series"
            raise InputError(f"The ties of {what} are binary. Leave out response and reference.")
        return source.joined
    if isinstance(source, Network):
        if response is not None and not source.is_valued:
            if len(source.edges):
                raise no_such_response(response, [])
            return attrs.evolve(source, response=response, values=np.empty(0))
        return source
    if isinstance(source, numbers.Real):
        n = whole_number(source, "The number of nodes", 1)
        if n > MAX_NODES:
            raise TooLargeError(f"A network can have at most {MAX_NODES:,} nodes, not {n:,}.")
        return as_network(Network(range(n)), response=response)
    if is_a(source, "networkx", "Graph"):
        return _from_networkx(source, response)
    if is_a(source, "igraph", "Graph"):
        return _from_igraph(source, response)
    try:
        ties = read_ties(source, directed=directed if is_array(source) else None, response=response)
    except InputError as error:
        if "=" in str(error):
            error.args = (
                f"{error} Such options belong to ergm.read_network; pass its result here.",
            )
        raise
    if is_path(source):
        print(ties.description, file=sys.stderr)
    return from_ties(ties)


def several(source: Any) -> Mapping[Any, Any] | None:
    """The networks of a list by their numbers, or of a dict by their names; None for one."""
    if isinstance(source, list | tuple):
        return dict(enumerate(source))
    return source if isinstance(source, Mapping) and not hasattr(type(source), "joined") else None


def as_networks(graphs: Sequence[Any], response: str | None = None) -> list[Network]:
    """Read each of several networks."""
    if not graphs or any(isinstance(graph, list | tuple | int) for graph in graphs):
        raise InputError(
            "A list must hold one or more networks. For a list of edges pass nx.Graph(edges), and "
            "for rows of an adjacency matrix np.array(rows)."
        )
    return [as_network(graph, response=response) for graph in graphs]


def from_ties(checked: CheckedTies) -> Network:
    """What `as_network` makes of the graph that `read_network` gives, without building that."""
    ties, directed = checked.ties, checked.kind == "directed"
    pairs, order = in_networkx_order(ties.pairs.astype(np.int32), directed)
    firsts = {
        name: next((k for k, value in enumerate(column) if value is not None), -1)
        for name, column in ties.node_attributes.items()
    }
    attributes: dict[Hashable, list[Any]] = {
        name: [ABSENT if value is None else value for value in ties.node_attributes[name]]
        for name in sorted(firsts, key=firsts.__getitem__)
        if firsts[name] >= 0
    }
    nodes = Network(
        ties.labels,
        directed=directed,
        attributes=attributes,
        graph_attributes=ties.graph_attributes,
        ordered=ties.order != "mentioned",
    )
    data = {
        checked.response or "weight": np.nan_to_num(ties.weights[order], nan=1),
        "missing": checked.unobserved[order],
    }
    return _with_ties(nodes, pairs, data, checked.response, may_repeat=False)


def _from_networkx(graph: Any, response: str | None) -> Network:
    labels = list(graph)
    nodes = Network(
        labels,
        directed=graph.is_directed(),
        attributes=_columns([data for _, data in graph.nodes(data=True)]),
        graph_attributes=dict(graph.graph),
    )
    number = dict(zip(labels, range(nodes.n)))
    if graph.is_multigraph():
        rows = list(graph.edges(data=True))
        pairs = np.array([(number[u], number[v]) for u, v, _ in rows], np.int32).reshape(-1, 2)
        data = [row[2] for row in rows]
    else:
        # Iterators that run in C: several times faster than graph.edges.
        by_label = dict(graph.adjacency())
        neighbors = list(map(by_label.__getitem__, labels))
        degrees = np.fromiter(map(len, neighbors), np.int64, nodes.n)
        heads = map(number.__getitem__, chain.from_iterable(neighbors))
        pairs = np.empty((degrees.sum(), 2), np.int32)
        pairs[:, 0] = np.repeat(np.arange(nodes.n, dtype=np.int32), degrees)
        pairs[:, 1] = np.fromiter(heads, np.int32, len(pairs))
        once = nodes.directed | (pairs[:, 0] <= pairs[:, 1])
        pairs = pairs[once]
        every_data = chain.from_iterable(row.values() for row in neighbors)
        data = list(compress(every_data, once.tolist()))
    ties = _columns(data, [response or "weight", "missing"]) if any(data) else {}
    if response is not None and response not in ties:
        ties = _columns(data)  # For the message.
    return _with_ties(nodes, pairs, ties, response, may_repeat=graph.is_multigraph())


def _from_igraph(graph: Any, response: str | None) -> Network:
    attributes = {name: graph.vs[name] for name in graph.vs.attributes()}
    labels = attributes.get("name", range(graph.vcount()))
    # igraph marks the second mode with type=True.
    if all(isinstance(value, bool) for value in attributes.get("type", [None])):
        attributes.setdefault("bipartite", [int(value) for value in attributes["type"]])
    nodes = Network(
        _distinct(labels),
        directed=graph.is_directed(),
        attributes=attributes,
        graph_attributes={name: graph[name] for name in graph.attributes()},
    )
    ties = {name: graph.es[name] for name in graph.es.attributes()}
    pairs = np.array(graph.get_edgelist(), np.int32).reshape(-1, 2)
    return _with_ties(nodes, pairs, ties, response)


def _columns(
    records: list[Mapping[Hashable, Any]], only: Iterable[Hashable] | None = None
) -> dict[Any, list[Any]]:
    names = dict.fromkeys(chain.from_iterable(records))
    wanted = names if only is None else [name for name in only if name in names]
    return {name: [record.get(name, ABSENT) for record in records] for name in wanted}


def _distinct(labels: Sequence[Hashable]) -> Sequence[Hashable]:
    if len(set(labels)) < len(labels):
        raise InputError(
            f"Several nodes are named {listing(repeats(labels))}. Give each its own name."
        )
    return labels


def _with_ties(
    nodes: Network,
    pairs: np.ndarray,
    ties: Mapping[str, Any],
    response: str | None,
    may_repeat: bool = True,
) -> Network:
    """Check the ties, whatever they were read from, and attach them to the nodes."""

    def refuse(faulty: np.ndarray, message: str) -> None:
        if faulty.any():
            raise InputError(message.format(listing(nodes.labelled(pairs[faulty][:6]))))

    if nodes.n == 0:
        raise InputError("The network has no nodes.")
    nodes = attrs.evolve(nodes, modes=_modes(nodes))
    refuse(
        pairs[:, 0] == pairs[:, 1],
        "The network has self-loops: {}. Remove them, for example with "
        "graph.remove_edges_from(list(nx.selfloop_edges(graph))).",
    )
    if nodes.modes is not None:
        refuse(
            nodes.modes[pairs].sum(axis=1) != 1,
            "Every node has a 'bipartite' mode, but {} join nodes of one mode. Remove these "
            "ties, or delete the attribute to model a one-mode network.",
        )
    pairs = nodes.oriented(pairs)
    if may_repeat:
        repeated = np.ones(len(pairs), bool)
        repeated[np.unique(nodes.keys(pairs), return_index=True)[1]] = False
        refuse(
            repeated,
            "The network has parallel edges: {}. "
            + (
                "Ties are binary, so merge them, for example with nx.Graph(graph) or "
                "nx.DiGraph(graph)."
                if response is None
                else "Merge their values, for example with ergm.read_network(graph, response=..., "
                "repeats='sum')."
            ),
        )
    unobserved = np.zeros(len(pairs), bool)
    if "missing" in ties:
        marks = _numbers(ties["missing"], default=0.0)
        refuse(~np.isin(marks, (0, 1)), "'missing' must be True or False, but is not on {}.")
        unobserved = marks == 1
    if response is not None:
        if response not in ties and not unobserved.all():
            raise no_such_response(response, ties)
        values = _numbers(ties.get(response, [None] * len(pairs)), default=np.nan)
        refuse(
            ~np.isfinite(values) & ~unobserved,
            "The edges {} have no finite number as their response. Give them one, or mark them "
            "with missing=True if they were not observed.",
        )
        tied = ~unobserved & (values != 0)
        nodes = attrs.evolve(nodes, response=response, values=values[tied])
        return attrs.evolve(nodes, edges=pairs[tied], missing=pairs[unobserved])
    weights = _numbers(ties["weight"], default=1.0) if "weight" in ties else np.ones(len(pairs))
    refuse(
        ~(weights > 0) & ~unobserved,
        "The edges {} have weights that are not positive numbers, so it is not clear whether "
        "they are ties. Remove these edges, or delete their weights. To model the weights, pass "
        "response='weight'.",
    )
    return attrs.evolve(
        nodes,
        edges=pairs[~unobserved],
        missing=pairs[unobserved],
        weighted=bool((weights[~unobserved] != 1).any()),
    )


def _numbers(values: Any, default: float) -> np.ndarray:
    """Read a column of edge data, with NaN for what is no number."""
    if isinstance(values, np.ndarray) and values.dtype != object:
        return values.astype(float)

    def number(value: Any) -> float:
        try:
            return default if value is None or value is ABSENT else float(value)
        except TypeError, ValueError:
            return np.nan

    return np.fromiter(map(number, values), float, len(values))


def _modes(nodes: Network) -> np.ndarray | None:
    if "bipartite" not in nodes.attributes:
        return None
    modes = _numbers(nodes.attributes["bipartite"], default=np.nan)
    if (unclear := ~np.isin(modes, (0, 1))).any():
        raise InputError(
            f"The attribute 'bipartite' is not 0 or 1 on nodes "
            f"{listing(compress(nodes.labels, unclear))}. Set it on every node of a two-mode "
            "network, or on none."
        )
    if nodes.directed:
        raise InputError(
            "Two-mode networks are undirected. Pass graph.to_undirected(), or delete the "
            "attribute 'bipartite' to model a directed one-mode network."
        )
    return modes.astype(np.int8)
