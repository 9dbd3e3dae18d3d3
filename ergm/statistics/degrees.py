"""Statistics that add up a function of each node's degree."""

import attrs
import numpy as np

from ergm.compiling import Floats, Longs
from ergm.network.attributes import as_tuple
from ergm.network.graph import Graph
from ergm.network.network import Network
from ergm.statistics.base import Change, Statistic, Term

__all__ = ["KStar"]


class DegreeChange(Change):
    size: int
    k: Longs

    def change(self, graph: Graph, i: int, j: int, out: Floats) -> None:
        for slot in range(self.size):
            a = b = 1.0
            for m in range(self.k[slot] - 1):
                a = a * (graph.degree(i) - m) / (m + 1)
                b = b * (graph.degree(j) - m) / (m + 1)
            out[slot] += a + b


@attrs.frozen
class KStar(Statistic):
    """The number of stars."""

    kinds = ("undirected", "two-mode")
    k: tuple[int, ...] = attrs.field(converter=as_tuple)
    attr: None = None

    def bind(self, network: Network) -> Term:
        return Term(
            [f"kstar{k}" for k in self.k], DegreeChange(size=len(self.k), k=np.array(self.k))
        )
