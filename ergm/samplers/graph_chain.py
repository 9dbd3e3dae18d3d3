"""What chains on the compiled graph have in common."""

import math
from abc import abstractmethod

import numpy as np

from ergm.compiling import Floats, Struct, helper, isolated
from ergm.compiling.machine import float_from_bits, keep_scalar, wide
from ergm.models.base import ERGM
from ergm.network.compact import CompactGraph
from ergm.network.graph import Graph
from ergm.samplers.base import Batch, Chain
from ergm.statistics.terms import Changes
from ergm.streams import Random


class Tally(Struct):
    """The running statistics of a chain, and room for the changes of one move."""

    coefficients: Floats
    values: Floats
    changes: Floats


@helper
def log_odds(tally: Tally, changes: Changes, change: Floats) -> float:
    """What a row of change statistics adds to the Hamiltonian."""
    total = 0.0
    for k in range(changes.size):
        keep_scalar()
        total += tally.coefficients[k] * change[k]
    return total


@helper
def is_below_exp(level: float, scale: float, exponent: float) -> bool:
    """Whether ``level < scale * exp(exponent)``. Mostly, a rough exponential settles it."""
    # Linear between powers of two, so too high by a factor of 1 to 1.062.
    power = min(max(exponent * (1 / math.log(2)), -1000.0), 1000.0)
    rough = scale * float_from_bits(wide((power + 1023) * 2.0**52))
    if abs(level - 0.97 * rough) > 0.031 * rough:
        return level < rough
    return level < scale * math.exp(exponent)


@helper
def apply(tally: Tally, changes: Changes, change: Floats, sign: float) -> None:
    """Count an edge as added (`sign` 1) or removed (-1)."""
    for k in range(changes.size):
        keep_scalar()
        tally.values[k] += sign * change[k]


@helper
def record(tally: Tally, changes: Changes, graph: Graph, trace: np.ndarray, draw: int) -> None:
    """Write the statistics and the edge count to a row of `trace`."""
    for k in range(changes.size):
        trace[draw, k] = tally.values[k]
    trace[draw, changes.size] = graph.edge_count


class GraphChain(Chain):
    """A chain that toggles dyads of a `Graph` and keeps its statistics up to date."""

    def __init__(
        self, model: ERGM, initial: CompactGraph, rng: np.random.Generator, most_toggles: int = 1
    ) -> None:
        super().__init__(model)
        edges = initial.edges()
        if len(model.space.fixed_edges):
            # Fixed edges lead the edge list and never move.
            edges = edges[np.argsort(model.space.is_free(edges), kind="stable")]
        self.graph, values = model.terms.build(edges)
        self.laid_out_for = len(edges)
        self.random = Random.seeded_by(rng)
        self.tally = Tally(
            coefficients=model.finite_parameters,
            values=isolated(len(values), float),
            changes=isolated(most_toggles * len(values), float),
        )
        self.tally.values[:] = values

    @abstractmethod
    def fill(self, trace: np.ndarray, thin: int) -> None:
        """For each row of `trace`, advance by `thin` sweeps and `record` the result."""

    @property
    def edge_count(self) -> float:
        return self.graph.edge_count

    def sweep(self) -> None:
        self.trace(1, 1)

    def edges(self) -> np.ndarray:
        return self.graph.copy_edges()

    def trace(self, draws: int, thin: int) -> Batch:
        trace = np.empty((draws, len(self.model.terms) + 1))
        self.fill(trace, thin)
        return Batch(trace[:, :-1], trace[:, -1])

    def retarget(self, model: ERGM) -> bool:
        if model.terms is not self.model.terms:
            return False
        self.model, self.tally.coefficients = model, model.finite_parameters
        return True

    def tune(self) -> None:
        if not 0.5 <= (self.graph.edge_count + 16) / (self.laid_out_for + 16) <= 2:
            edges = self.edges()
            del self.graph  # Free the old graph first: both may be large.
            self.graph = Graph.holding(self.model.network, edges)
            self.laid_out_for = len(edges)
