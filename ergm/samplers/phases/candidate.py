"""Guesses at a phase: laws on graphs that bound log Z from below."""

import attrs
import numpy as np

from ergm.models.base import ERGM
from ergm.network.compact import CompactGraph, EdgeList
from ergm.network.network import Network
from ergm.network.space import SampleSpace

_MANY_EDGES = 20_000


@attrs.frozen(eq=False)
class Candidate:
    """A law on graphs. Its mean Hamiltonian plus its entropy is at most log Z.

    Attributes
    ----------
    graph, statistics
        A typical graph, and the mean statistics.
    doubt
        How far the bound may be too high, where the statistics are extrapolated.
    places
        The log of the number of other places in the network where the same structure could stand.
    replaced
        If it changes only some dyads of a typical graph, the entropy that those had.
    allowed
        Whether the graph is in the space. If not, it only shows chains where to go.
    """

    graph: CompactGraph
    statistics: np.ndarray
    entropy: float = 0.0
    doubt: float = 0.0
    places: float = 0.0
    replaced: float = np.inf
    allowed: bool = True

    @property
    def is_large(self) -> bool:
        """Whether a chain from it would be costly. Its bound then misses little but `slack`."""
        return not isinstance(self.graph, EdgeList) or len(self.graph.rows) > _MANY_EDGES

    @property
    def slack(self) -> float:
        """How far the weight of a large phase may pass the bound. It is nearly a random graph."""
        return 2 * self.doubt + 0.2 * abs(self.entropy) + self.graph.network.n + self.places

    def lead(self, model: ERGM, statistics: np.ndarray) -> float:
        """At least the log of its weight over that of one graph with these statistics."""
        gain = float(model.log_odds(self.statistics - statistics))
        return gain + self.entropy - self.doubt if self.allowed else -np.inf


@attrs.frozen(eq=False)
class RandomBlock(CompactGraph):
    """Random ties among some nodes. They are drawn only when asked for, since they may be many."""

    network: Network
    space: SampleSpace
    nodes: np.ndarray
    density: float
    seed: int
    #: That of every tie, if they are valued.
    value: float = 1.0

    def values(self) -> np.ndarray | None:
        if (fixed := self.network.values_of(self.space.fixed_edges)) is None:
            return None
        return np.append(fixed, np.full(len(self.edges()) - len(fixed), self.value))

    def edges(self) -> np.ndarray:
        ties = self.space.random_dyads(self.density, np.random.default_rng(self.seed), self.nodes)
        return np.concatenate([self.space.fixed_edges, ties])
