"""Exact answers for tiny networks, from a list of all graphs."""

from functools import cached_property
from typing import Any, ClassVar

import attrs
import numpy as np
lazy import pandas as pd

from ergm.errors import TooLargeError
from ergm.models.base import ERGM
from ergm.samplers.base import Batch, Keep, Sampler, Starter, TracingChain
from ergm.samplers.graph_lists import MAX_DYADS, GraphLists, can_list

_AT_ONCE = 2**16


@attrs.frozen
class ExactEnumeration(Sampler):
    """Independent draws from a list of all graphs, for at most 22 free dyads.

    That is 7 nodes undirected, or 5 directed. Of several networks, each may have as many.

    Examples
    --------
    >>> import ergm
    >>> law = ergm.ExactEnumeration().law(ergm.TwoStarModel(6, 0.25, 0.25))
    >>> round(law.log_partition, 6)
    11.958419
    """

    exact: ClassVar[bool] = True

    def objection(self, model: ERGM) -> str | None:
        if objection := super().objection(model):
            return objection
        return None if can_list(model) else _too_many(model)

    def law(self, model: ERGM) -> ExactLaw:
        """The model's log Z, probabilities and moments."""
        is_small = model.space.free_count <= MAX_DYADS
        if objection := self.objection(model) or (None if is_small else _too_many(model)):
            raise TooLargeError(f"No exact law: {objection}. Use ergm.sample to estimate it.")
        lists = GraphLists.of_model(model, whole=True)
        codes = np.flatnonzero(lists.kinds >= 0)
        return ExactLaw(model, lists.dyads, codes, _absolute(model, lists.rows(codes)))

    def prepare(self, model: ERGM) -> Starter:
        lists = GraphLists.of_model(model).within(model.support)
        cumulative = np.cumsum(lists.law(model.weights)[0])
        return lambda initial, rng: _EnumerationChain(model, lists, cumulative, rng)


def _too_many(model: ERGM) -> str:
    return (
        f"the model has {model.space.free_count:,} free dyads, and listing all graphs is limited "
        f"to {MAX_DYADS} (7 nodes undirected, 5 directed)"
    )


@attrs.frozen(eq=False, slots=False)
class ExactLaw:
    """Every graph of a model, with its statistics.

    Attributes
    ----------
    dyads
        The free dyads.
    codes
        A number for each graph, in rising order, whose bit k is set if it has ``dyads[k]``.
    statistics
        A row for each graph.
    """

    model: ERGM
    dyads: np.ndarray
    codes: np.ndarray
    statistics: np.ndarray

    @cached_property
    def _log_weights(self) -> np.ndarray:
        held = self.model.support.holds(self.statistics)
        return np.where(held, self.statistics @ self.model.weights, -np.inf)

    @cached_property
    def log_partition(self) -> float:
        """log Z. Infinite coefficients only limit the graphs that it sums over."""
        top = self._log_weights.max()
        return float(top + np.log(np.exp(self._log_weights - top).sum()))

    @cached_property
    def probabilities(self) -> np.ndarray:
        """The probability of each graph."""
        return np.exp(self._log_weights - self.log_partition)

    @property
    def mean(self) -> pd.Series:
        """The expected statistics."""
        return pd.Series(self.probabilities @ self.statistics, index=self.model.terms.names)

    @property
    def covariance(self) -> pd.DataFrame:
        """The covariance of the statistics."""
        centered, names = self.statistics - self.mean.to_numpy(), self.model.terms.names
        return pd.DataFrame((centered.T * self.probabilities) @ centered, names, names)

    def probability(self, graph: Any) -> float:
        """The probability of one graph."""
        edges, network = self.model.edges_of(graph), self.model.network
        if not self.model.space.holds(edges):
            return 0.0
        present = np.flatnonzero(network.among(self.dyads, edges))
        return float(self.probabilities[np.searchsorted(self.codes, (1 << present).sum())])

    def edges(self, index: int) -> np.ndarray:
        """The edges of the graph at `index`."""
        present = self.codes[index] >> np.arange(len(self.dyads)) & 1 == 1
        return np.concatenate([self.model.space.fixed_edges, self.dyads[present]])


class _EnumerationChain(TracingChain):
    def __init__(
        self, model: ERGM, lists: GraphLists, cumulative: np.ndarray, rng: np.random.Generator
    ) -> None:
        super().__init__(model)
        self._lists, self._cumulative, self._rng = lists, cumulative, rng
        self._places = lists.starts[:-1] + lists.observed

    @property
    def sweep_cost(self) -> float:
        return 10.0 * len(self._places)

    def edges(self) -> np.ndarray:
        return np.concatenate([self.model.space.fixed_edges, self._lists.edges(self._places)])

    def trace(self, draws: int, thin: int) -> Batch:
        return self.run(draws, thin, "statistics")

    def run(self, draws: int, thin: int, keep: Keep) -> Batch:
        size = max(1, _AT_ONCE // len(self._places))
        return Batch.joined([self._draw(k, keep) for k in np.diff([*range(0, draws, size), draws])])

    def _draw(self, count: int, keep: Keep) -> Batch:
        lists, ends = self._lists, np.append(0, self._cumulative[self._lists.starts[1:] - 1])
        levels = ends[:-1] + self._rng.random((count, len(ends) - 1)) * np.diff(ends)
        levels = np.minimum(levels, np.nextafter(ends[1:], 0))
        places = np.searchsorted(self._cumulative, levels, side="right")
        rows = lists.rows(places.ravel()).reshape(*places.shape, -1).sum(axis=1)
        counts = np.bitwise_count(places - lists.starts[:-1]).sum(axis=1, dtype=float)
        batch = Batch(_absolute(self.model, rows), counts + len(self.model.space.fixed_edges))
        graphs = []
        for own in () if keep == "statistics" else places:
            self._places = own
            graphs.append(self.snapshot())
        self._places = places[-1]
        if keep == "degrees":
            return attrs.evolve(batch, degrees=np.array([graph.degrees() for graph in graphs]))
        return attrs.evolve(batch, graphs=graphs or None)


def _absolute(model: ERGM, rows: np.ndarray) -> np.ndarray:
    """Statistics from their gaps to the network's, with zero where only rounding is left."""
    rows = rows + (observed := model.terms.observed)
    return np.where(np.abs(rows) > 1e-13 * np.abs(observed), rows, 0.0)
