"""Triangles."""

import attrs

from ergm.compiling import Floats
from ergm.network.graph import Graph
from ergm.network.network import Network
from ergm.statistics.base import Change, Statistic, Term

__all__ = ["Triangle"]


class TriangleChange(Change):
    def change(self, graph: Graph, i: int, j: int, out: Floats) -> None:
        out[0] += graph.shared(i, j)


@attrs.frozen
class Triangle(Statistic):
    """The number of triangles."""

    kinds = ("undirected",)

    def bind(self, network: Network) -> Term:
        return Term(["triangle"], TriangleChange(), triadic=True)
