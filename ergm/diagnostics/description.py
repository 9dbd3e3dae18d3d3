"""How a graph differs from the observed network, in plain words."""

from collections.abc import Iterator

import numpy as np
lazy import networkx as nx

from ergm.errors import listing
from ergm.models.base import ERGM
from ergm.network.compact import CompactGraph, EdgeList
from ergm.network.network import Network
from ergm.network.space import SampleSpace
from ergm.samplers.phases.blocks import MOST_EDGES
from ergm.samplers.phases.candidate import RandomBlock
from ergm.samplers.phases.regions import Regions, regions_of

# A set that has a name is preferred to one that fits a little better.
_WORTH_OF_A_NAME = 1.3


def describe(model: ERGM, graph: CompactGraph) -> str:
    """A clause such as "the 20 nodes with g = 0 form a clique"."""
    network, regions = model.network, regions_of(model)
    if network.is_valued and not isinstance(graph, RandomBlock):
        return _of_values(regions, graph)
    if isinstance(graph, RandomBlock):
        found = Regions.of(1 - np.isin(np.arange(network.n), graph.nodes))
        named = (pair for each in regions for pair in zip(each.members, each.labels))
        label = next((name for nodes, name in named if np.array_equal(nodes, graph.nodes)), "")
        observed = found.count(network.edges)[0] / found.dyad_counts(SampleSpace.whole(network))[0]
        return _in_words(network, graph.nodes, label, graph.density, observed)
    edges = graph.edges()
    regions += [_core(network, edges)] * (0 < len(edges) <= MOST_EDGES)
    return max([*_of_regions(network, regions, edges), *_of_hubs(network, edges)])[1]


def _of_values(partitions: list[Regions], graph: CompactGraph) -> str:
    """Where the mean value has moved most."""
    network, found = graph.network, []
    both = graph, EdgeList(network, network.edges)
    for regions in [
        Regions.of(np.zeros(network.n, int)),
        *partitions,
        _core(network, graph.edges()),
    ]:
        dyads = regions.dyad_counts(SampleSpace.whole(network)).clip(1)
        means = [
            np.bincount(regions.holding(x.edges()) + 1, x.values(), len(dyads) + 1)[1:] / dyads
            for x in both
        ]
        for nodes, label, count, mean, seen in zip(regions.members, regions.labels, dyads, *means):
            text = f"values average {mean:.3g} among {_subject(network, nodes, label)}"
            found.append((count * (mean - seen) ** 2, f"{text}, against {seen:.3g} in the data"))
    return max(found, default=(0, "the values differ from those in the data"))[1]


def _surprise(density: np.ndarray, observed: np.ndarray) -> np.ndarray:
    """For each dyad, how far one density is from another."""
    p, q = np.clip(density, 1e-9, 1 - 1e-9), np.clip(observed, 1e-3, 1 - 1e-3)
    return p * np.log(p / q) + (1 - p) * np.log((1 - p) / (1 - q))


def _of_regions(
    network: Network, partitions: list[Regions], edges: np.ndarray
) -> Iterator[tuple[float, str]]:
    yield 0.0, f"there are {len(edges):,} ties, against {len(network.edges):,} in the data"
    for regions in (each for each in partitions if each.labels):
        dyads = regions.dyad_counts(SampleSpace.whole(network)).clip(1)
        densities, observed = regions.count(edges) / dyads, regions.count(network.edges) / dyads
        scores = dyads * _surprise(densities, observed)
        k, cliques = int(scores.argmax()), (densities > 0.95) & (observed < 0.8)
        worth = _WORTH_OF_A_NAME if regions.labels[k] else 1.0
        text = _in_words(network, regions.members[k], regions.labels[k], densities[k], observed[k])
        yield worth * scores[k], text
        if (others := cliques.sum() - 1) > 0 and cliques[k]:
            more = f", as do {others:,} other group{'s' * int(others > 1)}"
            yield worth * scores[cliques].sum(), text + more


def _core(network: Network, edges: np.ndarray) -> Regions:
    """The connected parts of the graph's most cohesive nodes."""
    graph = nx.Graph(edges[:MOST_EDGES].tolist() or [(0, 1)])
    cores = nx.core_number(graph)
    inner = graph.subgraph(v for v, core in cores.items() if core >= 0.75 * max(cores.values()))
    codes = np.arange(network.n)
    for part in nx.connected_components(inner):
        codes[list(part)] = min(part)
    return Regions.of(codes)


def _of_hubs(network: Network, edges: np.ndarray) -> Iterator[tuple[float, str]]:
    others = np.full(network.n, network.n - 1)
    if network.modes is not None:
        others = np.bincount(network.modes)[1 - network.modes]
    shares, observed = (
        EdgeList(network, each).degrees().max(axis=0) / others for each in (edges, network.edges)
    )
    hubs = np.flatnonzero((shares > 0.6) & (shares > 3 * np.median(shares)))
    if len(hubs):
        names = listing(network.labels[node] for node in hubs.tolist())
        subject = f"node {names} is a hub" if len(hubs) == 1 else f"nodes {names} are hubs"
        score = others[hubs] @ _surprise(shares[hubs], observed[hubs])
        yield score, f"{subject}, tied to {shares[hubs].mean():.0%} of the others"


def _subject(network: Network, nodes: np.ndarray, label: str) -> str:
    if len(nodes) == network.n:
        return f"all {network.n:,} nodes"
    if label:
        return f"the {len(nodes):,} nodes with {label}"
    return f"{len(nodes):,} nodes ({listing((network.labels[k] for k in nodes), 3)})"


def _in_words(
    network: Network, nodes: np.ndarray, label: str, density: float, observed: float
) -> str:
    subject = _subject(network, nodes, label)
    if density > 0.85:
        return f"{subject} form {'a clique' if density > 0.98 else 'nearly a clique'}"
    return f"{subject} have density {density:.2g} among them, against {observed:.2g} in the data"
