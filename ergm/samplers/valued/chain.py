"""The chain of `Metropolis` on valued ties.

In a sparse graph it adds ties, removes them and revises their values, so that a sweep costs in
proportion to the ties. In a dense one it takes the dyads in turn. A new value comes from a
histogram of likely ones, which suits counts with many zeros. Where values range widely, half the
revisions are by slice sampling (Neal, 2003), which finds each tie's own scale.
"""

import math
from typing import Any

import numpy as np

from ergm.errors import ConvergenceError
from ergm.models.base import ERGM
from ergm.models.valued.existence import divergence
from ergm.models.valued.laws import ROUGH, DyadLaws
from ergm.network.compact import CompactGraph, as_graph
from ergm.network.compiled_space import relist
from ergm.network.references import LARGEST_VALUE, Measure, Reference
from ergm.runtime.checkpoint import Arrays
from ergm.runtime.compiling import Ints, Struct, compiled, helper, subroutine
from ergm.runtime.compiling.machine import wide
from ergm.samplers.running.runner import Runaway
from ergm.samplers.toggling.graph_chain import ChainState, record
from ergm.samplers.toggling.mixture import Mixture, draw, probability
from ergm.samplers.toggling.proposing_chain import DENSE, MANY_DYADS, SHORTEST_SWEEP, ProposingChain
from ergm.samplers.toggling.removal_order import RemovalOrder
from ergm.samplers.toggling.running_statistics import is_below_exp
from ergm.samplers.valued.controls import MOST_VALUES, ValueControls
from ergm.samplers.valued.histogram import Histogram

_SURVEYED_DYADS, _SURVEYED_VALUES = 48, 384
_COST_OF_A_MOVE, _COST_OF_A_SLICE = 1.7, 8
# In a scan, the chance that a tie is offered 0 and not another value.
_TO_ZERO = 0.6


class Diverging(Runaway, ConvergenceError):
    """A chain whose values run off to infinity."""


class ValueMoves(Struct):
    """A sweep is `per_sweep` moves, or else a scan of so many listed `dyads` as are `scanned`."""

    measure: Measure
    per_sweep: int
    scanned: int
    dyads: Ints
    mixture: Mixture
    histogram: Histogram
    deaths: RemovalOrder
    revisions: RemovalOrder
    #: The share of moves that are revisions. The others are lifted as in `metropolis.Moves`.
    revising: float
    persists: int
    shrinking: int
    #: The share of revisions that are by slices, and the width that those start from.
    slices: float
    width: float


class ValuedChain(ProposingChain):
    """The chain of `Metropolis` on valued ties."""

    _lawful: ERGM | None = None

    def _start_at(self, model: ERGM, initial: CompactGraph) -> CompactGraph:
        return _without_gaps(model, initial)

    def _most_toggles(self, model: ERGM) -> int:
        return MOST_VALUES

    def _new_moves(self) -> ValueMoves:
        measure = self._reference.compiled
        return ValueMoves(measure=measure, deaths=RemovalOrder(), revisions=RemovalOrder())

    @property
    def _reference(self) -> Reference:
        assert self.model.network.reference is not None
        return self.model.network.reference

    @property
    def sweep_cost(self) -> float:
        moves = self._moves
        return max(moves.scanned or moves.per_sweep, 1) * (
            _COST_OF_A_MOVE + _COST_OF_A_SLICE * moves.slices
        )

    @property
    def control_cost(self) -> float:
        # Infinite coefficients would rule out some of the values that the controls sum over.
        return self._controls.cost if self.model.support.is_whole else math.inf

    @property
    def controls(self) -> ValueControls:
        return self._controls

    @property
    def has_exact_controls(self) -> bool:
        return self.control_cost < math.inf

    @property
    def kernel_arguments(self) -> tuple[Any, ...]:
        moves = self._moves
        if moves.scanned:
            moves.dyads = self.model.space.listed_dyads
        return *super().kernel_arguments, moves

    def fill(self, trace: np.ndarray, thin: int) -> None:
        if self._lawful is not self.model and (cause := divergence(self.model)):
            raise Diverging(f"The model has no law: {cause}")
        self._lawful = self.model
        self.graph.run(fill_values, *self.kernel_arguments, trace, thin)

    @property
    def _has_births(self) -> bool:
        return not self._moves.scanned

    def state(self) -> Arrays:
        histogram = self._moves.histogram
        return super().state() | {"ends": histogram.ends, "levels": histogram.levels} | self._common

    def restore(self, state: Arrays) -> None:
        super().restore(state)
        discrete = self._reference.discrete
        self._moves.histogram = Histogram.of(state["ends"], state["levels"], discrete)
        self._sum_over(state["common"], int(state["controlled_ties"]))

    def _sum_over(self, values: np.ndarray, ties: int) -> None:
        self._common = {"common": values, "controlled_ties": ties}
        self._controls = ValueControls.of(self.model.space, ties, values, self._reference)

    def _fit_moves_to_graph(self) -> None:
        space, moves, reference = self.model.space, self._moves, self._reference
        ties = self.graph.free_count()
        dense = ties > (DENSE if self._may_scan else 2 * DENSE) * space.free_count
        moves.scanned = space.free_count * (dense or not reference.has_zeros)
        moves.per_sweep = max(4 * ties // 3, SHORTEST_SWEEP, min(self.model.n, space.free_count))
        values = self._likely_values()
        for order in moves.deaths, moves.revisions:
            order.length = 0  # The list has just been rewritten, so it must be shuffled again.
            order.fit(self.graph, self.random, wanted=not moves.scanned)
        moves.histogram = histogram = Histogram.fitted(values, reference)
        covered = histogram.ends[0] == reference.low and histogram.ends[-1] > reference.high
        distinct, counts = np.unique(values, return_counts=True)
        is_wide = len(distinct) > MOST_VALUES
        self._sum_over(distinct[(counts > 1) & (not is_wide)], ties)
        moves.revising, moves.persists = 0.4 if is_wide else 0.25, space.free_count > MANY_DYADS
        moves.slices = 0.5 if is_wide else 0.0 if covered else 0.02
        moves.width = 2 * np.ptp(values) + (4 if reference.discrete else 0) or np.abs(values).max()

    def _likely_values(self) -> np.ndarray:
        """Draws from the laws of some ties, or of any dyads, given that they are not 0."""
        model, rng = self.model, np.random.default_rng(self.random.counter % 2**64)
        network, space, graph = model.network, model.space, self.graph
        edges = self.edges()
        largest = np.abs(graph.values_of(edges)).max(initial=0)
        if largest > LARGEST_VALUE / 64 and not self._reference.is_bounded:
            raise Diverging(
                f"The values run off to infinity: a chain has reached {largest:.2g}. The model "
                "seems to have no law. Weaken the terms that reward large values."
            )
        dyads = edges[graph.fixed_count :]
        if len(dyads) < _SURVEYED_DYADS / 4:
            share = min(1.0, _SURVEYED_DYADS / max(space.free_count, 1))
            dyads = np.concatenate([dyads, space.random_dyads(share, rng)])
        if len(dyads) > _SURVEYED_DYADS:
            dyads = dyads[rng.integers(len(dyads), size=_SURVEYED_DYADS)]
        kinds = np.arange(len(dyads)).repeat(_SURVEYED_VALUES // max(len(dyads), 1))
        laws = DyadLaws(model.terms, graph, ROUGH).at(model.parameters, model.support)
        values = laws.draw_ties(dyads[kinds], self.random, kinds)[0]
        relist(graph, space.compiled)
        return values[values != 0] if values.any() else network.typical_values


def _without_gaps(model: ERGM, graph: CompactGraph) -> CompactGraph:
    """Where no dyad can be without a tie, the graph with some value on each that is."""
    network, space, graph = model.network, model.space, as_graph(model.network, graph)
    if network.has_zeros or space.is_free(edges := graph.edges()).sum() == space.free_count:
        return graph
    gaps = space.listed_dyads[~network.among(space.listed_dyads, edges)]
    return graph.plus(gaps, network.values_of(gaps))


@helper
def _gain(chain: ChainState, moves: ValueMoves, i: int, j: int, old: float, new: float) -> float:
    """The change in log-weight as the absent dyad takes a `new` value, once `old` is evaluated."""
    running, removals = chain.running, wide(old != 0)
    if new:
        chain.graph.tie = new
        running.evaluate(chain.changes, chain.graph, i, j, removals)
    gain = running.gain(removals, removals + (new != 0))
    return gain + moves.measure.log(new) - moves.measure.log(old)


@subroutine
def _slice(chain: ChainState, moves: ValueMoves, i: int, j: int, old: float) -> float:
    """A nonzero value that is at least about as likely as `old`."""
    measure, random = moves.measure, chain.random
    level, here = math.log(random.uniform()), old + measure.discrete * random.uniform()
    start = here - moves.width * random.uniform()
    low, high = max(start, measure.low), min(start + moves.width, measure.high + measure.discrete)
    while True:
        point = low + random.uniform() * (high - low)
        new = np.floor(point) if measure.discrete else point
        if new == old or high - low <= 1e-15 * abs(here):
            return old
        if new and new <= measure.high and _gain(chain, moves, i, j, old, new) > level:
            return new
        low, high = (point, high) if point < here else (low, point)


@subroutine
def _offer(
    chain: ChainState, moves: ValueMoves, i: int, j: int, old: float, new: float, ratio: float
) -> bool:
    """Leave the absent dyad at its `old` value or at a `new` one; if that is NaN, by a slice.
    Says whether it has changed."""
    running, changes, graph, _, random = chain
    if old:
        graph.tie = old
        running.evaluate(changes, graph, i, j, 0)
    if math.isnan(new):
        new = _slice(chain, moves, i, j, old)
    elif not is_below_exp(random.uniform(), ratio, _gain(chain, moves, i, j, old, new)):
        new = old
    if new != old:
        running.apply(wide(old != 0), wide(old != 0) + (new != 0))
    if new:
        graph.tie = new
        graph.add(i, j)
    return new != old


@helper
def _revision(chain: ChainState, moves: ValueMoves, old: float) -> tuple[float, float]:
    """Another nonzero value to offer a tie, and the Hastings ratio."""
    if moves.slices and chain.random.uniform() < moves.slices:
        return math.nan, 1.0
    new, density = moves.histogram.draw(chain.random)
    return (new, moves.histogram.density(old) / density) if new else (old, 0.0)


@helper
def _birth(chain: ChainState, moves: ValueMoves) -> bool:
    _, _, graph, space, random = chain
    i, j = draw(moves.mixture, graph, random)
    i, j = space.orient(i, j)
    if not space.frees(i, j) or graph.has_edge(i, j):
        return False
    new, density = moves.histogram.draw(random)
    forward = probability(moves.mixture, graph, i, j) * density
    return _offer(chain, moves, i, j, 0.0, new, 1 / ((graph.free_count() + 1) * forward))


@helper
def _next_tie(chain: ChainState, order: RemovalOrder) -> int:
    """A place in the edge list."""
    place = chain.graph.fixed_count + order.pick(chain.graph.free_count(), chain.random, 0)
    order.advance()
    return place


@helper
def _death(chain: ChainState, moves: ValueMoves) -> bool:
    graph, free = chain.graph, chain.graph.free_count()
    if not free:
        return False
    graph.swap_edges(_next_tie(chain, moves.deaths), graph.edge_count - 1)
    i, j = graph.pop()
    backward = probability(moves.mixture, graph, i, j) * moves.histogram.density(graph.tie)
    return _offer(chain, moves, i, j, graph.tie, 0.0, free * backward)


@helper
def _revise(chain: ChainState, moves: ValueMoves) -> None:
    graph, place = chain.graph, _next_tie(chain, moves.revisions)
    i, j = graph.edge(place)
    old = graph.value(i, j)
    new, ratio = _revision(chain, moves, old)
    if new != old:
        graph.swap_edges(place, graph.edge_count - 1)
        graph.pop()
        _offer(chain, moves, i, j, old, new, ratio)
        graph.swap_edges(place, graph.edge_count - 1)


@helper
def _step(chain: ChainState, moves: ValueMoves) -> None:
    """A revision; or else a birth or a death, as the last one was unless that was turned down."""
    if chain.random.uniform() < moves.revising:
        if chain.graph.free_count():
            _revise(chain, moves)
        return
    moves.shrinking = moves.shrinking if moves.persists else chain.random.below(2)
    if not (_death(chain, moves) if moves.shrinking else _birth(chain, moves)):
        moves.shrinking ^= 1


@helper
def _visit(chain: ChainState, moves: ValueMoves, i: int, j: int) -> None:
    old = chain.graph.value(i, j)
    if not old:
        new, density = moves.histogram.draw(chain.random)
        ratio = _TO_ZERO / density
    elif moves.measure.has_zeros and chain.random.uniform() < _TO_ZERO:
        new, ratio = 0.0, moves.histogram.density(old) / _TO_ZERO
    else:
        new, ratio = _revision(chain, moves, old)
    if new != old:
        if old:
            chain.graph.remove(i, j)
        _offer(chain, moves, i, j, old, new, ratio)


@compiled
def fill_values(chain: ChainState, moves: ValueMoves, trace: np.ndarray, thin: int) -> None:
    """For each row of `trace`, make `thin` sweeps and record the result."""
    for row in range(len(trace)):
        sweeps = 0
        while sweeps < thin and not chain.running.is_lost():
            for index in range(moves.scanned or moves.per_sweep):
                if chain.graph.halted():
                    return
                if moves.scanned:
                    i, j = wide(moves.dyads[2 * index]), wide(moves.dyads[2 * index + 1])
                    _visit(chain, moves, i, j)
                else:
                    _step(chain, moves)
            sweeps += chain.running.sweep_counts()
        record(chain, trace, row)
    if moves.scanned:
        relist(chain.graph, chain.space)
