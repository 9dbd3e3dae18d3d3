"""Exact answers for tiny networks, from a list of all graphs."""

from functools import cached_property
from typing import Any, ClassVar

import attrs
import numpy as np
lazy import pandas as pd

from ergm.errors import TooLargeError
from ergm.models.base import ERGM
from ergm.network.graph import Graph
from ergm.network.space import SampleSpace
from ergm.runtime import memory, threads
from ergm.runtime.compiling import compiled
from ergm.runtime.compiling.machine import lowest_bit, pointer_to, wide
from ergm.samplers.base import Batch, Sampler, Starter, TracingChain
from ergm.statistics.terms import Changes, Terms

MAX_DYADS = 22


def can_list(space: SampleSpace) -> bool:
    """Whether all graphs can be listed."""
    return space.free_count <= MAX_DYADS and not space.network.is_valued


@attrs.frozen
class ExactEnumeration(Sampler):
    """Independent draws from a list of all graphs, for at most 22 free dyads.

    That is 7 nodes undirected, or 5 directed.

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
        if not can_list(model.space):
            return (
                f"the model has {model.space.free_count:,} free dyads, and listing all graphs is "
                f"limited to {MAX_DYADS} (7 nodes undirected, 5 directed)"
            )
        return None

    def law(self, model: ERGM) -> ExactLaw:
        """The model's log Z, probabilities and moments."""
        if objection := self.objection(model):
            raise TooLargeError(f"No exact law: {objection}. Use ergm.sample to estimate it.")
        return ExactLaw(model, *list_graphs(model.terms, model.space))

    def prepare(self, model: ERGM) -> Starter:
        law = self.law(model)
        cumulative = np.cumsum(law.probabilities)
        return lambda initial, rng: _EnumerationChain(law, cumulative, rng)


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


def list_graphs(terms: Terms, space: SampleSpace) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The `dyads`, `codes` and `statistics` of an `ExactLaw`."""
    dyads = space.free_dyads()
    count = 2 ** len(dyads)
    memory.require(
        8 * count * (2 * len(terms) + 4), f"Listing {count:,} graphs", "Use fewer statistics."
    )
    table = np.empty((count, len(terms)))
    graph, changes, table[0] = terms.build(space.fixed_edges)
    threads.interruptibly(lambda: graph.run(_count_up, table, changes, graph, dyads))
    codes = np.arange(count)
    if space.dyad_independent:
        return dyads, codes, table
    codes = _within_limits(space, dyads, codes)
    return dyads, codes, table[codes]


def _within_limits(space: SampleSpace, dyads: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """The graphs that meet the space's edge count and degree bounds."""
    network, fixed = space.network, space.fixed_edges
    if space.keeps_edge_count:
        codes = codes[np.bitwise_count(codes) == len(network.edges) - len(fixed)]
    row_of_end = np.array([0, network.n * network.directed])
    for row in np.unique(dyads + row_of_end):
        mask = (1 << np.flatnonzero((dyads + row_of_end == row).any(axis=1))).sum()
        degrees = np.bitwise_count(codes & mask) + (fixed + row_of_end == row).sum()
        lower = 0 if space.lower is None else space.lower.flat[row]
        upper = network.n if space.upper is None else space.upper.flat[row]
        codes = codes[(lower <= degrees) & (degrees <= upper)]
    for rule in space.rules:
        codes = codes[rule.keeps(network, dyads, codes, fixed)]
    return codes


@compiled
def _count_up(table: np.ndarray, changes: Changes, graph: Graph, dyads: np.ndarray) -> None:
    """Visit graphs in binary order. Each is an earlier one plus its lowest dyad."""
    for code in range(1, 1 << len(dyads)):
        if graph.halted():
            return
        lowest = lowest_bit(code)
        for _ in range(lowest):
            graph.pop()
        i, j = wide(dyads[lowest, 0]), wide(dyads[lowest, 1])
        row = pointer_to(table[code])
        changes.write(graph, i, j, row)
        for k in range(changes.size):
            row[k] += table[code & (code - 1), k]
        graph.add(i, j)


class _EnumerationChain(TracingChain):
    def __init__(self, law: ExactLaw, cumulative: np.ndarray, rng: np.random.Generator) -> None:
        super().__init__(law.model)
        self._law, self._cumulative, self._rng, self._index = law, cumulative, rng, 0

    @property
    def sweep_cost(self) -> float:
        return 10.0

    def edges(self) -> np.ndarray:
        return self._law.edges(self._index)

    def trace(self, draws: int, thin: int) -> Batch:
        levels = self._rng.random(draws) * self._cumulative[-1]
        indices = np.searchsorted(self._cumulative, levels, side="right")
        self._index = indices[-1]
        free = np.bitwise_count(self._law.codes[indices]).astype(float)
        return Batch(self._law.statistics[indices], free + len(self.model.space.fixed_edges))
