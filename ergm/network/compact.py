"""Graphs stored in little memory until someone asks for their edges."""

from abc import ABC, abstractmethod
from typing import Any

import attrs
import numpy as np

from ergm.network.network import Network


class CompactGraph(ABC):
    """A graph on the nodes of a network: a start for a chain, or a draw."""

    network: Network

    @abstractmethod
    def edges(self) -> np.ndarray:
        """The edges as rows (i, j) of node numbers, oriented as in `Network.edges`."""

    def arrays(self) -> dict[str, Any]:
        """The numbers from which `Chain.graph_from` makes the graph again."""
        return {"rows": self.edges()}

    def degrees(self) -> np.ndarray:
        """One row of degrees; for a directed graph, out-degrees and then in-degrees."""
        edges = self.edges()
        ends = edges.T if self.network.directed else edges.reshape(1, -1)
        return np.array([np.bincount(end, minlength=self.network.n) for end in ends], np.int32)


@attrs.frozen(eq=False)
class EdgeList(CompactGraph):
    """Eight bytes for each edge."""

    network: Network
    rows: np.ndarray

    def edges(self) -> np.ndarray:
        return self.rows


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


def packed_bytes(network: Network, edge_count: float) -> float:
    """The memory that `pack` takes for a graph of this many edges."""
    return min(8 * edge_count, network.n**2 / 8)


def pack(network: Network, edges: np.ndarray) -> CompactGraph:
    """Store edges in whichever form is smaller."""
    if len(edges) < 500 or packed_bytes(network, len(edges)) == 8 * len(edges):
        return EdgeList(network, edges)
    present = np.zeros(network.n**2, bool)
    present[network.keys(edges)] = True
    return DyadBits(network, np.packbits(present))
