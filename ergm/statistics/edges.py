"""The number of edges, on three scales."""

import attrs
import numpy as np

from ergm.errors import InputError
from ergm.network.network import Network
from ergm.statistics.base import Statistic, Term, counting
from ergm.statistics.values import EdgeChange, NonZero


@attrs.frozen
class _EdgeCount(Statistic, dyad_independent=True):
    def term(self, network: Network, amount: float) -> Term:
        names, features = self.names(network), np.zeros(network.n)
        return Term(names, EdgeChange(amount=amount), dyad_independent=True, features=features)


class Edges(_EdgeCount):
    """The number of edges."""

    def valued(self) -> Statistic:
        return NonZero()

    def bind(self, network: Network) -> Term:
        return attrs.evolve(self.term(network, 1.0), patterns=counting("path", [2], network))


class Density(_EdgeCount):
    """The number of edges over the number of dyads."""

    def bind(self, network: Network) -> Term:
        if not network.dyad_count:
            raise InputError("A network without dyads has no density. Use edges instead.")
        return self.term(network, 1 / network.dyad_count)


class MeanDeg(_EdgeCount):
    """The mean degree; in a directed network, the mean out-degree."""

    def bind(self, network: Network) -> Term:
        return self.term(network, (1 if network.directed else 2) / network.n)
