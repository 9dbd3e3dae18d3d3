"""The distributions that goodness of fit compares by default."""

import math
from collections.abc import Callable, Hashable, Mapping
from functools import cached_property, partial
from typing import Any

import attrs
import numpy as np

from ergm.diagnostics import counting
from ergm.network.compact import EdgeList
from ergm.network.graph import Graph
from ergm.network.network import Network
from ergm.statistics import TriadCensus
from ergm.statistics.terms import Terms

type Values = Mapping[Hashable, float]

#: In a larger network, distances are measured from `SOURCES` random nodes.
MOST_NODES_WITH_ALL_DISTANCES = 20_000
SOURCES = 2_000


@attrs.frozen(eq=False, slots=False)
class MeasuredGraph:
    """One graph to be measured, with what several features need from it."""

    network: Network
    edges: np.ndarray
    values: np.ndarray | None = None
    #: Those of its layers that have been measured, by number.
    layers: dict[int, MeasuredGraph] = attrs.field(factory=dict, init=False)

    @cached_property
    def degrees(self) -> np.ndarray:
        """The degrees, as `CompactGraph.degrees` has them."""
        return EdgeList(self.network, self.edges).degrees().astype(np.int64)

    @cached_property
    def edgewise_partners(self) -> np.ndarray:
        """The number of edges with 0, 1, ... shared partners."""
        return self.count(counting.edgewise_partners)

    def evaluate(self, terms: Terms) -> np.ndarray:
        """The statistics. If a graph is built for them, it serves later counts too."""
        ties = EdgeList(terms.network, self.edges, self.values if terms.network.is_valued else None)
        if terms.dyad_independent:
            return terms.evaluate(ties)
        vars(self)["_graph"], _, values = terms.build(ties)
        return values

    def count(self, kernel: Callable[..., None], *arguments: Any) -> np.ndarray:
        """The counts that a kernel of `counting` makes, up to the last that is not zero."""
        counts = np.zeros(self.network.n + 1, np.int64)
        self._graph.run(kernel, self._graph, *arguments, counts)
        return counts[: np.flatnonzero(counts).max(initial=0) + 1].copy()

    @cached_property
    def _graph(self) -> Graph:
        return Graph.holding(self.network.binary, self.edges)


@attrs.frozen(eq=False)
class Feature:
    """Something to measure on the observed and the simulated graphs.

    Attributes
    ----------
    measure
        Gives values by label. A label that it leaves out counts as zero.
    threaded
        Whether `measure` may run on several threads at once.
    note
        What a reader of the values should know.
    """

    title: str
    measure: Callable[[MeasuredGraph], Values]
    threaded: bool = True
    note: str = ""
    terms: Terms | None = None


def structural_features(network: Network, rng: np.random.Generator) -> dict[str, Feature]:
    """The features that this kind of network has. Pairs and triads lie within its blocks."""
    everyone, groups = np.arange(network.n), network.block_of
    features = {}
    if network.modes is not None:
        for mode, ordinal in enumerate(("first", "second")):
            nodes = everyone[network.modes == mode]
            features[f"b{mode + 1}degree"] = Feature(
                f"Nodes of the {ordinal} mode by degree", partial(_degrees, 0, nodes)
            )
            features[f"b{mode + 1}dspartners"] = Feature(
                f"Pairs in the {ordinal} mode by shared partners",
                partial(_dyadwise_partners, nodes, _pair_count(groups[nodes])),
            )
        return {**features, "distance": _distance_feature(network, groups, rng)}
    if network.directed:
        features["idegree"] = Feature("Nodes by in-degree", partial(_degrees, 1, everyone))
        features["odegree"] = Feature("Nodes by out-degree", partial(_degrees, 0, everyone))
    else:
        features["degree"] = Feature("Nodes by degree", partial(_degrees, 0, everyone))
    partners = "shared partners" + " (i -> k -> j)" * network.directed
    return features | {
        "espartners": Feature(
            f"Edges by {partners}", lambda measured: _histogram(measured.edgewise_partners)
        ),
        "dspartners": Feature(
            f"Pairs by {partners}", partial(_dyadwise_partners, everyone, _pair_count(groups))
        ),
        "distance": _distance_feature(network, groups, rng),
        "triadcensus": Feature(
            "Triads by type" if network.directed else "Triads by number of edges",
            _Triads(network, groups).census,
        ),
    }


def _histogram(counts: np.ndarray) -> Values:
    return dict(enumerate(counts.tolist()))


def _pair_count(groups: np.ndarray) -> int:
    """The number of ordered pairs within groups."""
    sizes = np.bincount(groups)
    return int(sizes @ (sizes - 1))


def _degrees(side: int, nodes: np.ndarray, measured: MeasuredGraph) -> Values:
    return _histogram(np.bincount(measured.degrees[side, nodes]))


def _dyadwise_partners(nodes: np.ndarray, pairs: int, measured: MeasuredGraph) -> Values:
    counts = measured.count(counting.dyadwise_partners, nodes)
    counts[0] = pairs - counts.sum()
    return _histogram(counts if measured.network.directed else counts // 2)


def _distance_feature(network: Network, groups: np.ndarray, rng: np.random.Generator) -> Feature:
    sources, note = np.arange(network.n), ""
    if network.n > MOST_NODES_WITH_ALL_DISTANCES:
        sources = np.sort(rng.choice(network.n, SOURCES, replace=False))
        note = (
            f"The network has over {MOST_NODES_WITH_ALL_DISTANCES:,} nodes, so the counts of "
            f"distances are estimated from {SOURCES:,} random source nodes, the same in all graphs."
        )
    pairs = int((np.bincount(groups)[groups[sources]] - 1).sum())
    scale = _pair_count(groups) / max(pairs, 1) / (1 if network.directed else 2)

    def measure(measured: MeasuredGraph) -> Values:
        counts = measured.count(counting.distances, sources)
        counts[0] = pairs - counts.sum()
        unreachable, *reached = np.round(counts * scale).tolist()
        return dict([*enumerate(reached, 1), ("unreachable", unreachable)])

    return Feature("Pairs by geodesic distance", measure, note=note)


@attrs.frozen(eq=False, slots=False)
class _Triads:
    """The census of the triads that lie within a group."""

    network: Network
    groups: np.ndarray

    def census(self, measured: MeasuredGraph) -> Values:
        counts = self._directed(measured) if self.network.directed else self._undirected(measured)
        empty = self._total - sum(counts.values())
        return {"003" if self.network.directed else 0: empty, **counts}

    @cached_property
    def _total(self) -> int:
        return sum(math.comb(size, 3) for size in np.bincount(self.groups).tolist())

    @cached_property
    def _group_sizes(self) -> np.ndarray:
        return np.bincount(self.groups)[self.groups]

    @cached_property
    def _terms(self) -> Terms:
        return Terms([TriadCensus()], self.network.binary)

    def _undirected(self, measured: MeasuredGraph) -> dict[Any, int]:
        # Degrees and shared partners are counted anyway, and they determine this census.
        partners, degrees = measured.edgewise_partners, measured.degrees[0]
        closed = int(partners @ np.arange(len(partners))) // 3
        paths = int(degrees @ (degrees - 1)) // 2 - 3 * closed
        with_edge = int((self._group_sizes[measured.edges[:, 0]] - 2).sum())
        return {1: with_edge - 2 * paths - 3 * closed, 2: paths, 3: closed}

    def _directed(self, measured: MeasuredGraph) -> dict[Any, int]:
        network, edges = self.network, measured.edges
        values = map(int, measured.evaluate(self._terms))
        counts = {name.rpartition(".")[2]: value for name, value in zip(self._terms.names, values)}
        if self.groups.any():
            # Each tied dyad also made a triad with every node of the other groups.
            outsiders = network.n - self._group_sizes[edges[:, 0]]
            mutual = network.among(edges[:, ::-1], edges)
            counts["012"] -= int(outsiders[~mutual].sum())
            counts["102"] -= int(outsiders[mutual].sum()) // 2
        return counts
