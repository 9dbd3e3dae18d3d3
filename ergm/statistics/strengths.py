"""How the values of ties at one node go together."""

import math
from typing import ClassVar

import attrs
import numpy as np

from ergm.errors import InputError
from ergm.network.graph import IN, OUT, Graph
from ergm.network.network import Network
from ergm.runtime.compiling import Floats, Struct, isolated
from ergm.statistics.arguments import among, flag
from ergm.statistics.base import StatefulChange, Term
from ergm.statistics.valued import ValuedStatistic, require_values, require_within
from ergm.statistics.views import replay


class CovarianceChange(StatefulChange):
    """It keeps the `strengths` of the nodes, and the `total` of all values."""

    roots: int
    #: Whether the tail and the head of a tie count.
    tails: int
    heads: int
    scale: float
    #: 1 over the number of dyads if values are centred, or else 0.
    centring: float
    strengths: Floats
    total: float

    @Struct.method
    def amount(self, graph: Graph) -> float:
        """What the tie in hand counts."""
        return math.sqrt(graph.tie) if self.roots else graph.tie

    def change(self, graph: Graph, i: int, j: int, out: Floats) -> None:
        amount, others = self.amount(graph), 0.0
        if self.tails and graph.degree(i, OUT):
            others += self.strengths[i]
        if self.heads and graph.degree(j, IN):
            others += self.strengths[j]
        out[0] += amount * (self.scale * others - self.centring * (2 * self.total + amount))

    def update(self, graph: Graph, i: int, j: int, added: int) -> None:
        amount = self.amount(graph) if added else -self.amount(graph)
        self.total += amount
        self.strengths[i] += self.tails * amount
        self.strengths[j] += self.heads * amount


@attrs.frozen
class _Covariance(ValuedStatistic):
    """The products of the values of two ties at one node, summed and divided by n − 2.

    Parameters
    ----------
    center
        Whether the mean over all dyads is taken from each value first.
    transform
        "sqrt" takes the roots of the values first. Counts need that, or else a positive
        coefficient leaves no law.
    """

    ends: ClassVar[tuple[bool, bool]]

    center: bool = attrs.field(default=False, validator=flag)
    transform: str = attrs.field(default="identity", validator=among("identity", "sqrt"))

    def bind(self, network: Network) -> Term:
        require_values(self, network)
        names = self.names(network)
        if self.transform == "sqrt":
            require_within(f"{names[0]} with transform='sqrt'", network, 0)
        if network.n < 3 or (self.center and network.modes is not None):
            raise InputError(f"{names[0]} needs three nodes, and to be centred, a single mode.")

        def resting() -> CovarianceChange:
            return CovarianceChange(
                roots=self.transform == "sqrt",
                tails=self.ends[0],
                heads=self.ends[1],
                scale=(1 + network.directed) / (network.n - 2),
                centring=self.center / network.dyad_count,
                strengths=isolated(network.n, np.float64),
            )

        def state(graph: Graph) -> CovarianceChange:
            replay(graph.ties_on(network), change := resting())
            return change

        return Term(names, resting(), state=state)


class NodeCovar(_Covariance, kinds=("undirected", "two-mode"), ends=(True, True)):
    """The products of the values of two ties at one node, summed and divided by n − 2."""


class NodeICovar(_Covariance, kinds=("directed",), ends=(False, True)):
    """As `nodecovar`, for ties into a node. Each pair of them counts in both orders."""


class NodeOCovar(_Covariance, kinds=("directed",), ends=(True, False)):
    """As `nodecovar`, for ties out of a node. Each pair of them counts in both orders."""
