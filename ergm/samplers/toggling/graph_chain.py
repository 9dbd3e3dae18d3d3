"""What chains on the compiled graph have in common."""

import math
from abc import abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba import types

from ergm.models.base import ERGM
from ergm.network.compact import CompactGraph, EdgeList, as_graph
from ergm.network.compiled_space import Space
from ergm.network.graph import Graph
from ergm.runtime.checkpoint import Arrays
from ergm.runtime.compiling import Address, helper
from ergm.runtime.compiling.machine import caller, keep_scalar, pointer_to, shifted
from ergm.runtime.streams import Random
from ergm.samplers.base import Batch, Keep, TracingChain
from ergm.samplers.toggling.running_statistics import RunningStatistics
from ergm.statistics.tabulation import tabulated
from ergm.statistics.terms import Changes

# In units of `Chain.sweep_cost`.
_WORK_PER_CLIMB = 2000
#: The control variates that follow those of the statistics.
FURTHER = 6
_call = caller(types.none)


class ChainState(NamedTuple):
    """What every kernel of a `GraphChain` works on."""

    running: RunningStatistics
    changes: Changes
    graph: Graph
    space: Space
    random: Random


# Otherwise Numba works this out at every call of a kernel.
CHAIN_TYPE = ChainState._numba_type_ = types.BaseTuple.from_types(  # type: ignore[attr-defined]
    [part._numba_type_ for part in ChainState.__annotations__.values()], ChainState
)


@helper
def record(chain: ChainState, trace: np.ndarray, draw: int) -> None:
    """Write the statistics, the edge count and, if there is room, controls to a row of `trace`."""
    running, width = chain.running, trace.shape[1]
    row = shifted(pointer_to(trace), draw * width)
    for k in range(running.size):
        keep_scalar()
        row[k] = running.values[k]
    row[running.size] = chain.graph.edge_count
    if width > running.size + 1:
        out = shifted(row, running.size + 1)
        _call(running.control_function, (running.controls, chain, out))


class GraphChain(TracingChain):
    """A chain that toggles dyads of a `Graph` and keeps its statistics up to date."""

    def __init__(
        self, model: ERGM, initial: CompactGraph, rng: np.random.Generator, most_toggles: int = 1
    ) -> None:
        super().__init__(model)
        edges = (ties := as_graph(model.network, initial)).edges()
        if len(model.space.fixed_edges):
            ties = ties.taken(np.argsort(model.space.is_free(edges), kind="stable"))
        # A long move sums the changes of any number of toggles, so it needs them as plain rows.
        has_long_moves = model.space.needs_trails or model.space.distributions
        table, self._evaluated = tabulated(
            model.terms, wanted=not (has_long_moves or model.network.is_valued)
        )
        columns = [range(len(model.terms))[model.terms.slices[k]] for k in self._evaluated]
        self.graph, changes, values = model.terms.build(ties)
        self.changes = changes.only(self._evaluated)
        self.laid_out_for, self.graph.fixed_count = len(edges), len(model.space.fixed_edges)
        self.random = Random.seeded_by(rng)
        self.running = RunningStatistics.of(
            values, table, np.concatenate([[], *columns]), most_toggles
        )
        self.running.aim_at(model, len(edges))

    @abstractmethod
    def fill(self, trace: np.ndarray, thin: int) -> None:
        """For each row of `trace`, advance by `thin` sweeps and record the result."""

    @property
    def kernel_arguments(self) -> tuple[Any, ...]:
        """What the chain's kernel takes first."""
        space = self.model.space.compiled
        return (ChainState(self.running, self.changes, self.graph, space, self.random),)

    @property
    def edge_count(self) -> float:
        return self.graph.edge_count

    def edges(self) -> np.ndarray:
        return self.graph.copy_edges()

    def values_of(self, edges: np.ndarray) -> np.ndarray | None:
        return self.graph.values_of(edges)

    @property
    def controls(self) -> Any:
        """The struct that can `write` the control variates, if `control_cost` is finite."""
        raise NotImplementedError

    def run(self, draws: int, thin: int, keep: Keep) -> Batch:
        if keep != "controls":
            return super().run(draws, thin, keep)
        running, controls = self.running, self.controls
        running.control_function = Address(type(controls).addresses()["write"])
        running.controls = Address(controls.address)
        return self.trace(draws, thin, running.size + FURTHER)

    def trace(self, draws: int, thin: int, controls: int = 0) -> Batch:
        size = len(self.model.terms)
        trace = np.empty((draws, size + 1 + controls))
        self.repeat_if_lost(lambda: self.fill(trace, thin))
        # A sum of changes loses digits once a statistic has been huge.
        for place, values in self.changes.known_values() if self.model.terms.has_state else ():
            self.running.values[self.running.columns[place]] = values
        found = trace[:, size + 1 :] if controls else None
        return Batch(trace[:, :size], trace[:, size], controls=found)

    def repeat_if_lost(self, run: Callable[[], None]) -> None:
        """Run a kernel. If it strays for good, go back and run it under a higher penalty."""
        before = None if self.model.support.connected.all() else self.state()
        run()
        while before and self.running.is_lost():
            stream, tiers = self.random.numbers(), self.running.away > before["away"]
            self.restore(before | stream)
            self.running.raise_penalties(tiers)
            before = self.state()
            run()

    def state(self) -> Arrays:
        numbers = self.random.numbers() | {"laid_out_for": self.laid_out_for}
        return self.graph.state() | self.running.state() | numbers

    def restore(self, state: Arrays) -> None:
        self._adopt(Graph.restored(self.model.network, state), int(state["laid_out_for"]))
        self.running.restore(state)
        self.random.set_numbers(state)

    def retarget(self, model: ERGM) -> bool:
        if model.terms is not self.model.terms or model.is_connected < self.model.is_connected:
            return False
        self.model = model
        self.running.aim_at(model, self.graph.edge_count)
        return True

    def tune(self) -> None:
        if not self.model.support.connected.all():
            self.running.tune_penalties()
            self._climb()
        if not 0.5 <= (self.graph.edge_count + 16) / (self.laid_out_for + 16) <= 2:
            ties = EdgeList(self.model.network, edges := self.edges(), self.values_of(edges))
            del self.graph  # Free the old graph first: both may be large.
            self._adopt(Graph.holding(self.model.network, ties), len(edges))

    def _adopt(self, graph: Graph, laid_out_for: int) -> None:
        self.graph, self.laid_out_for = graph, laid_out_for
        graph.fixed_count = len(self.model.space.fixed_edges)
        self.changes = self.model.terms.changes_on(graph).only(self._evaluated)

    def _climb(self) -> None:
        """Seek the support with no step back, as finite coefficients may outweigh a penalty."""
        running, before = self.running, np.full(2, np.inf)
        penalties, running.penalties = running.penalties, np.full(2, np.inf)
        while not np.allclose(before, running.extremes, rtol=1e-9):
            before = running.extremes.copy()
            self.trace(1, math.ceil(_WORK_PER_CLIMB / self.sweep_cost))
        running.penalties, running.counted = penalties, 0
