"""Glauber dynamics: each dyad in turn is drawn given all the others."""

from functools import partial

import attrs
import numpy as np

from ergm.models.base import ERGM
from ergm.network.compiled_space import relist
from ergm.runtime.checkpoint import Arrays
from ergm.runtime.compiling import Ints, Struct, compiled, helper
from ergm.runtime.compiling.machine import wide
from ergm.samplers.base import Sampler, Starter
from ergm.samplers.toggling.graph_chain import ChainState, GraphChain, record
from ergm.samplers.toggling.running_statistics import is_below_exp


@attrs.frozen
class Glauber(Sampler):
    """Single-site Gibbs sampling. A sweep updates every dyad once, so it costs O(n²)."""

    def objection(self, model: ERGM) -> str | None:
        if model.space.keeps_edge_count or model.space.lower is not None:
            return "it changes one dyad at a time, which cannot cross this constrained space"
        return super().objection(model)

    def prepare(self, model: ERGM) -> Starter:
        return partial(GlauberChain, model)


class GlauberChain(GraphChain):
    """A chain that visits the dyads in a fixed order."""

    #: Whether to visit them in the opposite order, which runs the chain backward in time.
    backward = False

    @property
    def sweep_cost(self) -> float:
        return self.model.network.dyad_count + 1

    def fill(self, trace: np.ndarray, thin: int) -> None:
        self.graph.run(scan, *self.kernel_arguments, trace, thin, self.backward)

    def edges(self) -> np.ndarray:
        relist(self.graph, self.model.space.compiled)
        return super().edges()

    def state(self) -> Arrays:
        relist(self.graph, self.model.space.compiled)
        return super().state()


@helper
def _update(chain: ChainState, i: int, j: int) -> None:
    running, changes, graph, space, random = chain
    was_present = graph.has_edge(i, j)
    if was_present:
        graph.remove(i, j)
    running.evaluate(changes, graph, i, j, 0)
    level, gain = random.uniform(), running.gain(0, 1)
    present = is_below_exp(level, 1 - level, gain) and space.has_room(graph, i, j)
    if present:
        graph.add(i, j)
    if present != was_present:
        running.apply(wide(was_present), 1)


@compiled
def scan(chain: ChainState, trace: np.ndarray, thin: int, backward: bool) -> None:
    """For each row of `trace`, make `thin` sweeps and record the result."""
    running, graph, space = chain.running, chain.graph, chain.space
    for draw in range(len(trace)):
        sweeps = 0
        while sweeps < thin:
            for row in range(graph.n):
                first = graph.n - 1 - row if backward else row
                start = 0 if graph.directed else first
                for column in range(graph.n - start):
                    if graph.halted():
                        return
                    i, j = space.orient(first, graph.n - 1 - column if backward else start + column)
                    if space.frees(i, j):
                        _update(chain, i, j)
            sweeps += running.sweep_counts()
            if running.is_lost():
                return
        record(chain, trace, draw)


class Scan(Struct):
    """A list of `count` free dyads, of which each sweep updates `per_sweep` from `place` on."""

    dyads: Ints
    count: int
    per_sweep: int
    place: int


@compiled
def scan_list(chain: ChainState, listed: Scan, trace: np.ndarray, thin: int) -> None:
    """As `scan`, along a list."""
    for draw in range(len(trace)):
        sweeps = 0
        while sweeps < thin:
            for _ in range(listed.per_sweep):
                if chain.graph.halted():
                    return
                place = listed.place = listed.place + 1 if listed.place + 1 < listed.count else 0
                _update(chain, wide(listed.dyads[2 * place]), wide(listed.dyads[2 * place + 1]))
            sweeps += chain.running.sweep_counts()
            if chain.running.is_lost():
                return
        record(chain, trace, draw)
