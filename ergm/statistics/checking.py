"""Checking a statistic's compiled change function against its definition."""

from collections.abc import Callable
from typing import Any

import attrs
import numpy as np

from ergm.errors import InputError, TooLargeError, listing, whole_number
from ergm.network.convert import as_network
from ergm.network.graph import Graph
from ergm.network.network import Kind, Network, no_edges
from ergm.network.space import SampleSpace
from ergm.statistics.base import Statistic
from ergm.statistics.terms import Terms, Zeros
from ergm.statistics.valued import ValuedStatistic
from ergm.statistics.vocabulary import as_statistics

MAX_NODES = 200
_DEFAULT_NODES = 7
_DYADS_PER_GRAPH = 20
_MARGIN = 256


def check_statistic(
    statistic: Statistic | str,
    definition: Callable[[Any], Any],
    graph: Any = None,
    *,
    trials: int = 10,
    rng: Any = 0,
) -> None:
    """Check a statistic against a slow, obvious definition, on random graphs.

    It checks the value without edges, the change statistics, any claim to be
    dyad-independent, and that `change` writes only where it may.

    Parameters
    ----------
    statistic
        One statistic.
    definition
        A function from a NetworkX graph to the statistic's value or values. For a
        `ValuedStatistic`, the edges have a `weight` of 1, 2 or 3.
    graph
        A small network whose nodes and attributes the random graphs get. By default every
        kind of network in ``statistic.kinds`` is tried, with seven bare nodes.
    trials
        The number of random graphs of each kind, from sparse to dense.
    rng
        A seed or a NumPy generator.

    Raises
    ------
    InputError
        With the graph and the dyad on which the check fails.

    Examples
    --------
    >>> import ergm
    >>> class Squares(ergm.Statistic):
    ...     kinds = ("undirected",)
    ...     def change(self, graph, i, j, out):
    ...         out[0] = 2 * (graph.degree(i) + graph.degree(j) + 1)
    >>> ergm.check_statistic(Squares(), lambda graph: sum(d**2 for _, d in graph.degree))
    """
    subject, *others = as_statistics(statistic)
    if others:
        raise InputError("check_statistic takes one statistic. Call it for each.")
    generator = np.random.default_rng(rng)
    count = whole_number(trials, "trials", 1)
    for network in map(_bare_network, subject.kinds) if graph is None else [as_network(graph)]:
        if isinstance(subject, ValuedStatistic):
            network = attrs.evolve(network, response="weight", values=np.ones(len(network.edges)))
            network = network.having(no_edges())
        if network.n > MAX_NODES:
            raise TooLargeError(f"A check can use at most {MAX_NODES} nodes. Pass a subgraph.")
        check = _Check(subject, definition, network)
        check.empty_graph()
        if check.term.dyad_independent:
            check.interchangeable_nodes()
        for density in np.arange(1, count + 1) / (count + 1):
            edges = check.dyads[generator.random(len(check.dyads)) < density]
            check.changes(edges, generator.permutation(check.dyads)[:_DYADS_PER_GRAPH])


def _bare_network(kind: Kind) -> Network:
    network = Network(range(_DEFAULT_NODES), directed=kind == "directed")
    if kind != "two-mode":
        return network
    modes = np.arange(_DEFAULT_NODES, dtype=np.int8) % 2
    return attrs.evolve(network, modes=modes, attributes={"bipartite": modes.tolist()})


class _Check:
    """The checks of one statistic on one set of nodes."""

    def __init__(
        self, statistic: Statistic, definition: Callable[[Any], Any], network: Network
    ) -> None:
        self.name, self.definition, self.network = type(statistic).__name__, definition, network
        # Room beside the statistic's values, where a stray write is seen and harms nothing.
        margin = Zeros([""] * _MARGIN)
        self.terms = Terms([margin, statistic, margin], network)
        self.term = self.terms.parts[1]
        self.size = len(self.term.names)
        self.dyads = SampleSpace.whole(network).free_dyads()

    def failure(self, fault: str) -> InputError:
        return InputError(f"On {self.network.kind} networks, {self.name} {fault}")

    def defined(self, edges: np.ndarray) -> np.ndarray:
        values = np.array(
            self.definition(self.network.to_networkx(edges, self.network.values_of(edges))), float
        ).ravel()
        if len(values) != self.size:
            raise self.failure(
                f"has {self.size} names, but the definition gives {len(values)} values. "
                "Make the method names agree with it."
            )
        return values

    def compiled(self, edges: np.ndarray, dyads: np.ndarray, values: Any = None) -> np.ndarray:
        graph = Graph.holding(self.network, edges)
        rows = self.terms.change_statistics(graph, dyads, values)
        written = np.flatnonzero(rows.any(axis=0)) - _MARGIN
        if len(stray := written[(written < 0) | (written >= self.size)]):
            raise self.failure(
                f"writes to out[{stray[0]}], but has only {self.size} names. Give the method "
                "names one for each value."
            )
        if graph.marks.any():
            raise self.failure("leaves graph.marks changed. Set the marks back to zero.")
        return rows[:, _MARGIN:-_MARGIN]

    def empty_graph(self) -> None:
        expected = self.defined(no_edges())
        if not _agree(self.term.empty, expected):
            raise self.failure(
                f"is {self.term.empty} without edges, but the definition gives {expected}. "
                "Return that from the method empty."
            )

    def interchangeable_nodes(self) -> None:
        network, dyads, features = self.network, self.dyads, self.term.features
        values = np.full(len(dyads), 2.0) if network.is_valued else None
        rows = self.compiled(no_edges(), dyads, values)
        if network.kind == "undirected" and not _agree(
            rows, self.compiled(no_edges(), dyads[:, ::-1], values)
        ):
            raise self.failure("depends on the order of i and j. Make change symmetric in them.")
        if features is not None and len(dyads):
            pairs = features[dyads].reshape(len(dyads), -1)
            _, first, group = np.unique(pairs, axis=0, return_index=True, return_inverse=True)
            if not _agree(rows, rows[first][group.ravel()]):
                raise self.failure("tells apart nodes with equal features. Add to the features.")

    def changes(self, edges: np.ndarray, dyads: np.ndarray) -> None:
        rows = self.compiled(edges, dyads)
        if self.term.dyad_independent and not _agree(rows, self.compiled(no_edges(), dyads)):
            raise self.failure(
                "claims to be dyad-independent, but its change depends on other edges. "
                "Remove dyad_independent = True."
            )
        for dyad, row in zip(dyads, rows):
            others = edges[(edges != dyad).any(axis=1)]
            before, after = self.defined(others), self.defined(np.vstack([others, dyad]))
            if not _agree(row, after - before, scale=np.abs(after)):
                raise self.failure(
                    f"changes by {row} where the definition changes by {after - before}: on adding "
                    f"{self.network.labelled(dyad[None])[0]} to the edges "
                    f"[{listing(self.network.labelled(others), 50)}]. Correct change, or set "
                    "kinds to leave out such networks."
                )


def _agree(found: Any, expected: Any, scale: Any = 0.0) -> bool:
    return bool(np.all(np.abs(found - expected) <= 1e-9 * (np.abs(expected) + scale) + 1e-12))
