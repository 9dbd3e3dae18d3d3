"""Graphs stored in little memory until someone asks for their edges."""

from abc import ABC, abstractmethod
from typing import Any

import attrs
import numpy as np
lazy import networkx as nx

from ergm.network.network import Network


class CompactGraph(ABC):
    """A graph on the nodes of a network: a start for a chain, or a draw."""

    network: Network

    @abstractmethod
    def edges(self) -> np.ndarray:
        """The edges as rows (i, j) of node numbers, oriented as in `Network.edges`."""

    def values(self) -> Any:
        """The value of each edge, or None if ties are binary."""
        return self.network.values_of(self.edges()) if self.network.is_valued else None

    def taken(self, which: Any) -> EdgeList:
        """The graph of some of its edges, picked by a mask or by their places."""
        values = self.values()
        return EdgeList(
            self.network, self.edges()[which], None if values is None else values[which]
        )

    def plus(self, edges: np.ndarray, values: Any) -> EdgeList:
        """The valued graph with more ties, less those whose value is 0."""
        values = np.broadcast_to(values, len(edges))
        joined = np.concatenate([self.edges(), edges[values != 0]])
        return EdgeList(self.network, joined, np.append(self.values(), values[values != 0]))

    def to_networkx(self) -> nx.Graph:
        """With every node's label and attributes, and any values as an edge attribute."""
        return self.network.to_networkx(self.edges(), self.values())

    def arrays(self) -> dict[str, Any]:
        """The numbers from which `Chain.graph_from` makes the graph again."""
        values = self.values()
        return {"rows": self.edges()} | ({} if values is None else {"values": values})

    def degrees(self) -> np.ndarray:
        """One row of degrees; for a directed graph, out-degrees and then in-degrees."""
        edges = self.edges()
        ends = edges.T if self.network.directed else edges.reshape(1, -1)
        return np.array([np.bincount(end, minlength=self.network.n) for end in ends], np.int32)


@attrs.frozen(eq=False)
class EdgeList(CompactGraph):
    """Eight bytes for each edge, and as many for its value. See `Network.values_of` for none."""

    network: Network
    rows: np.ndarray
    given_values: np.ndarray | None = None

    def edges(self) -> np.ndarray:
        return self.rows

    def values(self) -> Any:
        return super().values() if self.given_values is None else self.given_values


@attrs.frozen(eq=False)
class DyadBits(CompactGraph):
    """A bit for each ordered pair of nodes."""

    network: Network
    bits: np.ndarray

    def edges(self) -> np.ndarray:
        return self.network.from_keys(np.flatnonzero(np.unpackbits(self.bits)))

    def arrays(self) -> dict[str, Any]:
        return {"bits": self.bits}


@attrs.frozen(eq=False)
class Complete(CompactGraph):
    """The complete undirected graph."""

    network: Network

    def edges(self) -> np.ndarray:
        return np.column_stack(np.triu_indices(self.network.n, 1)).astype(np.int32)

    def degrees(self) -> np.ndarray:
        return np.full((1, self.network.n), self.network.n - 1, np.int32)


#: A graph, or just its edges.
type Ties = CompactGraph | np.ndarray


def as_graph(network: Network, ties: Ties) -> CompactGraph:
    """The graph of these ties, with its edges at hand."""
    if isinstance(ties, np.ndarray):
        return EdgeList(network, ties)
    return EdgeList(network, ties.edges(), ties.values() if network.is_valued else None)


def packed_bytes(network: Network, edge_count: float) -> float:
    """The memory that `pack` takes for a graph of this many edges."""
    return 16 * edge_count if network.is_valued else min(8 * edge_count, network.n**2 / 8)


def pack(network: Network, edges: np.ndarray, values: np.ndarray | None = None) -> CompactGraph:
    """Store edges in whichever form is smaller."""
    if len(edges) < 500 or packed_bytes(network, len(edges)) >= 8 * len(edges):
        return EdgeList(network, edges, values)
    present = np.zeros(network.n**2, bool)
    present[network.keys(edges)] = True
    return DyadBits(network, np.packbits(present))
