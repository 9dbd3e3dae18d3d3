"""Control variates: sums over a graph whose mean under the model is known to be zero.

Let p be a dyad's probability given the rest of the graph, and h any function of that rest. Then
the sum of (x - p) h over the dyads has mean zero. With change statistics for h, it follows the
statistics closely, and so tells how far a sample's mean has strayed (Assaraf and Caffarel, 1999).

In a sparse graph the sum runs over every edge, and over absent dyads that the proposals draw.
"""

import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numba import types

from ergm.network.graph import IN, OUT, Graph
from ergm.network.past import DyadSet
from ergm.network.space import SampleSpace
from ergm.runtime.compiling import Floats, Ints, Longs, Pluggable, helper, isolated
from ergm.runtime.compiling.machine import shifted, wide
from ergm.samplers.toggling.graph_chain import CHAIN_TYPE, FURTHER, ChainState
from ergm.samplers.toggling.mixture import Mixture, draw_from, probability
from ergm.samplers.toggling.prefetcher import BLOCK, Prefetcher, fetch_nodes
from ergm.samplers.toggling.proposals import Births, SomeDyads
from ergm.samplers.toggling.running_statistics import RunningStatistics

_MOST_LISTED_PER_EDGE = 14
# For each edge: the draws of the first proposal, and of all the others together.
_DRAWS = 0.7, 1.0
# The sources of dyads that come before the proposals.
_LIST, _EDGES = -2, -1


class Controls(Pluggable):
    """The dyads to sum over: a `count` of listed `dyads`.

    Unless those are all, the sum goes on over the edges and some `draws` that are not `listed`.
    """

    count: int
    dyads: Ints
    lists_all: int
    listed: DyadSet
    mixture: Mixture
    draws: Longs
    draw_count: int
    prefetcher: Prefetcher
    block: Longs
    #: The work of one sum, in units of `Chain.sweep_cost`.
    cost: float

    @classmethod
    def of(
        cls, space: SampleSpace, edges: int, births: Sequence[Births], prefetcher: Prefetcher
    ) -> Self:
        """The sums that suit graphs with about this many free edges."""
        controls = cls(prefetcher=prefetcher, block=isolated(2 * BLOCK, np.int64))
        if space.free_count <= _MOST_LISTED_PER_EDGE * (edges := max(edges, 16)):
            controls.dyads, controls.count = space.listed_dyads, space.free_count
            controls.cost, controls.lists_all = 0.6 * space.free_count, True
            return controls
        if space.network.past is not None:
            dyads = _likely_changes(space, _MOST_LISTED_PER_EDGE * edges)
            controls.dyads, controls.count = dyads, len(dyads)
            controls.listed = DyadSet.of(space.network, dyads)
            births = [each for each in births if not isinstance(each, SomeDyads)]
        others = len(births) - 1
        shares = np.array([_DRAWS[0], *[_DRAWS[1] / max(others, 1)] * others])
        controls.draws = draws = np.ceil(edges * shares)
        controls.mixture, controls.draw_count = Mixture.of(births, draws), draws.sum()
        controls.cost = edges + (0.85 + 0.15 * others) * draws.sum() + 0.6 * controls.count
        return controls

    @classmethod
    def signatures(cls) -> dict[str, Any]:
        return {"write": types.void(cls._numba_type_, CHAIN_TYPE, types.CPointer(types.float64))}

    def write(self, chain: ChainState, out: Floats) -> None:
        """Write a control for each statistic, then the `FURTHER` ones."""
        running, changes, graph, space, random = chain
        for k in range(running.size + FURTHER):
            out[k] = 0.0
        block, last = self.block, max(graph.edge_count - 1, 0)
        tail, head = graph.edge(last)
        for source in range(_LIST, _EDGES if self.lists_all else self.mixture.count):
            total = self.count if source == _LIST else graph.free_count()
            total = self.draws[source] if source >= 0 else total
            edges = shifted(graph.edge_list, 2 * graph.fixed_count)
            dyads = self.dyads if source == _LIST else edges
            for first in range(0, total, BLOCK):
                size = min(BLOCK, total - first)
                for k in range(size):
                    if source < 0:
                        i, j = wide(dyads[2 * (first + k)]), wide(dyads[2 * (first + k) + 1])
                    else:
                        i, j = draw_from(self.mixture, source, graph, random)
                    block[2 * k], block[2 * k + 1] = space.orient(i, j)
                if graph.halted():
                    return
                if not graph.words:
                    fetch_nodes(self.prefetcher, graph, block, 2 * size)
                for k in range(size):
                    i, j, weight = block[2 * k], block[2 * k + 1], 1.0
                    if source != _LIST and self.count and self.listed.holds(i, j):
                        continue
                    present = source == _EDGES or graph.has_edge(i, j)
                    if source >= 0:
                        if present or not space.frees(i, j):
                            continue
                        weight = 1 / (self.draw_count * probability(self.mixture, graph, i, j))
                    if present:
                        graph.remove(i, j)
                    if space.has_room(graph, i, j) and space.has_enough(graph, i, j):
                        running.evaluate(changes, graph, i, j, 0)
                        _add(running, graph, i, j, present, weight, out)
                    if present:
                        graph.add(i, j)
                        # That overwrote the end of the edge list.
                        graph.edge_list[2 * last], graph.edge_list[2 * last + 1] = tail, head


def _likely_changes(space: SampleSpace, most: int) -> np.ndarray:
    """The ties of the wave before, and if they are few enough the dyads that they nearly join.

    Most of a wave's randomness lies there, whichever graph the chain is at.
    """
    network, past = space.network, space.network.past
    assert past is not None
    dyads, ends = past.edges, np.concatenate([past.edges, past.edges[:, ::-1]])
    ends = ends[np.argsort(ends[:, 0], kind="stable")]
    degrees = np.bincount(ends[:, 0], minlength=network.n)
    if network.modes is None and degrees @ degrees <= 2 * most:
        counts, starts = degrees[ends[:, 0]], (np.cumsum(degrees) - degrees)[ends[:, 0]]
        others = np.repeat(starts - np.cumsum(counts) + counts, counts) + np.arange(counts.sum())
        closing = np.column_stack([np.repeat(ends[:, 1], counts), ends[others, 1]])
        dyads = np.concatenate([dyads, network.oriented(closing)])
    dyads = network.from_keys(np.unique(network.keys(dyads)))
    return dyads[space.is_free(dyads)]


@helper
def _add(
    running: RunningStatistics,
    graph: Graph,
    i: int,
    j: int,
    present: bool,
    weight: float,
    out: Floats,
) -> None:
    """Add the part of the dyad whose changes are in hand."""
    if running.has_signs and running.leaves_support():
        return
    dependent = running.evaluated_gain(0)
    log_odds = dependent + running.tabulated_gain(running.starts[0])
    p = 1 / (1 + math.exp(-log_odds))
    residual = weight * (present - p)
    running.add_to(out, 0, residual)
    # How a tie sways the statistics for long also depends on the graph around it.
    degrees = float(graph.degree(i, OUT) + graph.degree(j, IN))
    further = shifted(out, running.size)
    further[0] += residual
    further[1] += residual * degrees
    further[2] += residual * dependent * degrees
    further[3] += residual * dependent * dependent
    further[4] += residual * p
    if graph.words:
        further[5] += residual * graph.shared(i, j, OUT, IN)
