"""Many short runs from the observed network, each under other coefficients."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ergm.models.base import ERGM
from ergm.models.bound import at_parameters, on_space
from ergm.models.valued.existence import lawless
from ergm.network.compact import CompactGraph, EdgeList, as_graph
from ergm.network.compiled_space import relist
from ergm.network.space import SampleSpace
from ergm.numerics import finite_part
from ergm.runtime.checkpoint import Arrays
from ergm.runtime.compiling import Floats, Ints, Longs, Struct, compiled, helper
from ergm.runtime.compiling.machine import wide
from ergm.samplers.base import Starter
from ergm.samplers.toggling.glauber import Glauber, GlauberChain, scan
from ergm.samplers.toggling.graph_chain import ChainState
from ergm.samplers.toggling.metropolis import Metropolis, MetropolisChain, Moves, fill_trace
from ergm.samplers.toggling.removal_order import shuffle
from ergm.samplers.valued.chain import ValuedChain, ValueMoves, fill_values


class ShortRuns:
    """A chain that is reset before each run. A second one fills in any unobserved dyads.

    Attributes
    ----------
    chain
        It stands at the end of the last run.
    """

    def __init__(
        self, start: Starter, fill_in: Starter | None, home: CompactGraph, rng: np.random.Generator
    ) -> None:
        chain, filler = start(home, rng), fill_in and fill_in(home, rng)
        assert isinstance(chain, MetropolisChain | GlauberChain | ValuedChain)
        self.chain, self._filler = chain, filler
        self._chains = [chain, filler] if filler else [chain]
        self._set_home(
            chain.snapshot() if chain.graph.is_valued else home, chain.running.values.copy()
        )

    @classmethod
    def prepare(
        cls, model: ERGM, sampler: Metropolis | Glauber, matching: SampleSpace
    ) -> Callable[[CompactGraph, np.random.Generator], ShortRuns]:
        """Return ``start(home, rng)``. Proposals are made for the coefficients of `model`."""
        fill_in = sampler.prepare(on_space(model, matching)) if matching.free_count else None
        return partial(cls, sampler.prepare(model), fill_in)

    def impute(self, parameters: np.ndarray, sweeps: int) -> np.ndarray:
        """Draw the unobserved dyads again. Returns the statistics of the network with them."""
        if self._filler is not None:
            self._filler.retarget(at_parameters(self._filler.model, parameters))
            values = self._filler.trace(1, sweeps).statistics[0]
            self._set_home(self._filler.snapshot(), values)
        return self._values

    def make(self, parameters: np.ndarray, sweeps: np.ndarray) -> np.ndarray:
        """For each row of parameters, the statistics after its number of sweeps from home.

        They are NaN for parameters that leave no law.
        """
        table = finite_part(parameters)
        trace = np.empty((len(table), table.shape[1] + 1))
        chain, (edges, ties) = self.chain, (self._movable.rows, self._movable.values())
        plan = _Plan(home=edges, edges=len(edges), values=self._values)
        plan.ties = np.ones(len(edges)) if ties is None else ties
        plan.table, plan.sweeps = (
            table,
            np.where(lost := lawless(chain.model, parameters), 0, sweeps),
        )
        kernel: Any = _make_by_scans if isinstance(chain, GlauberChain) else _make_by_moves
        kernel = _make_with_values if isinstance(chain, ValuedChain) else kernel
        chain.repeat_if_lost(lambda: chain.graph.run(kernel, *chain.kernel_arguments, plan, trace))
        trace[lost] = np.nan
        return trace[:, :-1]

    @property
    def sweep_cost(self) -> float:
        """As `Chain.sweep_cost`."""
        return self.chain.sweep_cost

    def tune(self) -> None:
        """As `Chain.tune`."""
        for chain in self._chains:
            chain.tune()

    def state(self) -> Arrays:
        """As `Chain.state`."""
        state = {"edges": self._home.edges(), "values": self._values}
        if (ties := self._home.values()) is not None:
            state["ties"] = ties
        for k, chain in enumerate(self._chains):
            state |= {f"{k}:{key}": value for key, value in chain.state().items()}
        return state

    def restore(self, state: Arrays) -> None:
        """As `Chain.restore`."""
        home = EdgeList(self.chain.model.network, state["edges"], state.get("ties"))
        self._set_home(home, state["values"])
        for k, chain in enumerate(self._chains):
            chain.restore({key[2:]: state[key] for key in state if key.startswith(f"{k}:")})

    def _set_home(self, home: CompactGraph, values: np.ndarray) -> None:
        self._home, self._values = as_graph(home.network, home), values
        self._movable = self._home.taken(self.chain.model.space.is_free(self._home.edges()))


class _Plan(Struct):
    home: Ints
    ties: Floats
    edges: int
    values: Floats
    table: Floats
    sweeps: Longs


@helper
def _go_home(chain: ChainState, plan: _Plan, row: int) -> None:
    running, graph = chain.running, chain.graph
    while graph.free_count():
        graph.pop()
    for index in range(plan.edges):
        graph.tie = plan.ties[index]
        graph.add(wide(plan.home[2 * index]), wide(plan.home[2 * index + 1]))
    for k in range(running.size):
        running.values[k] = plan.values[k]
        running.coefficients[k] = plan.table[row * running.size + k]


@compiled
def _make_by_scans(chain: ChainState, plan: _Plan, trace: np.ndarray) -> None:
    for row in range(len(trace)):
        relist(chain.graph, chain.space)
        _go_home(chain, plan, row)
        scan(chain, trace[row : row + 1], plan.sweeps[row], False)
        if chain.graph.halted() or chain.running.is_lost():
            return


@compiled
def _make_with_values(chain: ChainState, moves: ValueMoves, plan: _Plan, trace: np.ndarray) -> None:
    for row in range(len(trace)):
        _go_home(chain, plan, row)
        if moves.deaths.length:
            shuffle(chain.graph, chain.random)
        fill_values(chain, moves, trace[row : row + 1], plan.sweeps[row])
        if chain.graph.halted() or chain.running.is_lost():
            return


@compiled
def _make_by_moves(
    chain: ChainState,
    moves: Moves,
    rewiring: Any,
    prefetcher: Any,
    trails: Any,
    exchanges: Any,
    plan: _Plan,
    trace: np.ndarray,
) -> None:
    for row in range(len(trace)):
        _go_home(chain, plan, row)
        if moves.order.length:
            shuffle(chain.graph, chain.random)
        rows, sweeps = trace[row : row + 1], plan.sweeps[row]
        fill_trace(chain, moves, rewiring, prefetcher, trails, exchanges, rows, sweeps)
        if chain.graph.halted() or chain.running.is_lost():
            return
