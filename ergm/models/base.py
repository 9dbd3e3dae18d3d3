"""The abstract exponential random graph model."""

import math
from abc import ABC, abstractmethod
from collections.abc import Hashable
from contextlib import suppress
from functools import cached_property
from typing import Any

import attrs
import numpy as np
lazy import pandas as pd

from ergm.errors import InputError, finite_number
from ergm.models.mean_field import MeanField
from ergm.models.support import Support
from ergm.models.valued.laws import DyadLaws
from ergm.network.compact import EdgeList
from ergm.network.network import Network
from ergm.network.responses import require_no_gaps
from ergm.network.space import SampleSpace
from ergm.numerics import expit, finite_part
from ergm.statistics.base import Statistic
from ergm.statistics.response import Response
from ergm.statistics.terms import Terms


class ERGM(ABC):
    """The law P(x) = exp(H(x)) / Z, where H(x) sums coefficients times statistics of x.

    Where ties have values, H(x) also holds the log of their reference weight.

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
    def coefficients(self) -> pd.Series:
        """The coefficients by name."""
        return pd.Series(self.parameters, self.terms.names, copy=True)

    @cached_property
    def support(self) -> Support:
        """What the infinite coefficients leave of `space`."""
        return Support.of(self.terms, self.space, self.parameters)

    @property
    def weights(self) -> np.ndarray:
        """The coefficients that weigh the graphs of the `support`: zero for infinite ones."""
        return finite_part(self.parameters)

    def log_odds(self, changes: np.ndarray) -> np.ndarray:
        """What each row of changes in the statistics adds to H. It is infinite off the support."""
        if self.support.is_whole:
            return changes @ self.parameters
        pull = self.support.pull(changes)
        return np.where(pull == 0, changes @ self.weights, np.copysign(np.inf, pull))

    @property
    def dyad_independent(self) -> bool:
        """Whether the terms and constraints leave every dyad independent of the others."""
        return self.terms.dyad_independent and self.space.dyad_independent

    @property
    def is_connected(self) -> bool:
        """Whether single toggles are sure to lead from each of the model's graphs to any other."""
        return self.space.dyad_independent and bool(self.support.connected.all())

    @property
    def typical_edge_count(self) -> float:
        """A guess, made without sampling, at the size of a draw."""
        return len(self.network.edges)

    def ties_of(self, graph: Any) -> EdgeList:
        """The ties of a graph on the model's nodes, by node numbers."""
        network = self.network
        edges = network.edges_of(other := Response.like(network).read(graph, network.directed))
        if changed := network.attributes_changed_in(other):
            self._require_same_terms(attrs.evolve(network, **changed))
        return EdgeList(network, edges, other.values if network.is_valued else None)

    def edges_of(self, graph: Any) -> np.ndarray:
        """The edges of a graph on the model's nodes, as rows of node numbers."""
        return self.ties_of(graph).rows

    def _require_same_terms(self, network: Network) -> None:
        with suppress(InputError):
            theirs = Terms(self.terms.statistics, network)
            has_blocks = len(self.space.open) > 1 + (network.modes is not None)
            if theirs.digest == self.terms.digest and not has_blocks:
                return
        raise InputError(
            "This graph's attributes differ from the model's, and only its ties would be used. "
            "To draw with its attributes, pass it as network= to fit.simulate, or make a "
            "GeneralModel of it. To use only its ties, remove the attributes."
        )

    def hamiltonian(self, graph: Any) -> float:
        """H(x), the log of the graph's unnormalised probability."""
        ties = self.ties_of(graph)
        require_no_gaps(self.space, ties.rows)
        return self._weigh(self.terms.evaluate(ties)) + self.network.log_reference(ties.values())

    def change_statistics(
        self, graph: Any, u: Hashable, v: Hashable, value: float = 1
    ) -> pd.Series:
        """The statistics of `graph` with the edge (u, v), at `value`, less those without it."""
        if finite_number(value, "value") != 1 and not self.network.is_valued:
            raise InputError("The ties of this model are binary. Leave out the value.")
        return pd.Series(self._change(graph, u, v, value), self.terms.names)

    def edge_probability(self, graph: Any, u: Hashable, v: Hashable) -> float:
        """The probability of the edge (u, v), given all other dyads of `graph`."""
        if self.network.is_valued:
            ties, dyad = self.ties_of(graph), self.network.dyads([(u, v)])
            law = DyadLaws(self.terms, ties).at(self.parameters, self.support).describe(dyad)
            is_free = self.space.is_free(dyad)[0]
            return float(
                expit(law.log_odds[0]) if is_free else self.network.among(dyad, ties.rows)[0]
            )
        log_odds = self._weigh(self._change(graph, u, v))
        if self.space.is_whole:
            return float(expit(log_odds))
        edges, dyad = self.edges_of(graph), self.network.dyads([(u, v)])
        self.space.require(edges, "The graph")
        others = edges[(edges != dyad).any(axis=1)]
        present = len(others) < len(edges)
        toggled = others if present else np.concatenate([others, dyad])
        return float(expit(log_odds) if self.space.holds(toggled) else present)

    def _change(self, graph: Any, u: Hashable, v: Hashable, value: float = 1) -> np.ndarray:
        dyad = self.network.dyads([(u, v)])
        values = np.array([value], float) if self.network.is_valued else None
        return self.terms.change_statistics(self.ties_of(graph), dyad, values)[0]

    def _weigh(self, values: np.ndarray) -> float:
        counted = values != 0
        products = self.parameters[counted] * values[counted]
        if {-np.inf, np.inf} <= set(products):
            raise InputError(
                "Infinite coefficients pull in opposite directions here, so the result is "
                "undefined. Make those of one sign finite."
            )
        return math.fsum(products)


def require_model(given: Any, taker: str) -> None:
    """Refuse what is not a model, in the name of the function that was to take it."""
    if not isinstance(given, ERGM):
        raise InputError(
            f"{taker} takes a model, not {type(given).__name__}. Make one with ergm.GeneralModel "
            "or ergm.TwoStarModel, or use fit.model."
        )
