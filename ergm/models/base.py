"""The abstract exponential random graph model."""

import math
from abc import ABC, abstractmethod
from collections.abc import Hashable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ergm.errors import InputError
from ergm.models.mean_field import MeanField
from ergm.network.convert import as_network
from ergm.network.graph import Graph
from ergm.network.network import Network
from ergm.network.space import SampleSpace
from ergm.numerics import expit
from ergm.statistics.base import Statistic
from ergm.statistics.terms import Terms

if TYPE_CHECKING:
    import pandas as pd

# Stands in for an infinite coefficient, so that a change of zero gives zero and not NaN.
OVERWHELMING = 1e100


class ERGM(ABC):
    """The law P(x) = exp(H(x)) / Z, where H(x) sums coefficients times statistics of x.

    A subclass supplies `network`, `statistics` and `parameters`.
    """

    @property
    @abstractmethod
    def network(self) -> Network:
        """The nodes, with their labels and attributes."""

    @property
    @abstractmethod
    def statistics(self) -> tuple[Statistic, ...]:
        """The sufficient statistics."""

    @property
    @abstractmethod
    def parameters(self) -> np.ndarray:
        """The coefficient of each value of the statistics."""

    @cached_property
    def terms(self) -> Terms:
        """The statistics bound to the network."""
        return Terms(self.statistics, self.network)

    @cached_property
    def space(self) -> SampleSpace:
        """The graphs that the model ranges over."""
        return SampleSpace.whole(self.network)

    @cached_property
    def mean_field(self) -> MeanField:
        """The phases of a subgraph-count model. Other models raise an error that says why."""
        return MeanField.of(self.terms, self.space, self.parameters)

    @property
    def has_mean_field(self) -> bool:
        """Whether `mean_field` is defined."""
        return MeanField.objection(self.terms, self.space, self.parameters) is None

    @property
    def n(self) -> int:
        """The number of nodes."""
        return self.network.n

    @property
    def coefficients(self) -> "pd.Series":
        """The coefficients by name."""
        return _series(self.parameters, self.terms.names)

    @property
    def finite_parameters(self) -> np.ndarray:
        """`parameters` with infinities replaced by numbers large enough to act like them."""
        return np.clip(self.parameters, -OVERWHELMING, OVERWHELMING)

    @property
    def typical_edge_count(self) -> float:
        """A guess, made without sampling, at the size of a draw."""
        return len(self.network.edges)

    def edges_of(self, graph: Any) -> np.ndarray:
        """The edges of a graph on the model's nodes, as rows of node numbers."""
        return self.network.edges_of(as_network(graph))

    def hamiltonian(self, graph: Any) -> float:
        """H(x), the log of the graph's unnormalised probability."""
        return self._weigh(self.terms.evaluate(self.edges_of(graph)))

    def change_statistics(self, graph: Any, u: Hashable, v: Hashable) -> "pd.Series":
        """The statistics of `graph` with the edge (u, v), less those without it."""
        return _series(self._change(graph, u, v), self.terms.names)

    def edge_probability(self, graph: Any, u: Hashable, v: Hashable) -> float:
        """The probability of the edge (u, v), given all other dyads of `graph`."""
        log_odds = self._weigh(self._change(graph, u, v))
        if self.space.is_whole:
            return float(expit(log_odds))
        edges, dyad = self.edges_of(graph), self.network.dyads([(u, v)])
        self.space.require(edges, "The graph")
        others = edges[(edges != dyad).any(axis=1)]
        present = len(others) < len(edges)
        toggled = others if present else np.concatenate([others, dyad])
        return float(expit(log_odds) if self.space.holds(toggled) else present)

    def _change(self, graph: Any, u: Hashable, v: Hashable) -> np.ndarray:
        state = Graph.holding(self.network, self.edges_of(graph))
        return self.terms.change_statistics(state, self.network.dyads([(u, v)]))[0]

    def _weigh(self, values: np.ndarray) -> float:
        counted = values != 0
        products = self.parameters[counted] * values[counted]
        if {-np.inf, np.inf} <= set(products):
            raise InputError(
                "Infinite coefficients pull in opposite directions here, so the result is "
                "undefined. Make those of one sign finite."
            )
        return math.fsum(products)


def _series(values: np.ndarray, names: tuple[str, ...]) -> "pd.Series":
    import pandas as pd

    return pd.Series(values, index=names, copy=True)
