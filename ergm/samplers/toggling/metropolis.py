"""Metropolis–Hastings sampling for any model: one acceptance loop over pluggable moves."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, ClassVar

import attrs
import numpy as np

from ergm.errors import InputError
from ergm.models.base import ERGM
from ergm.network.compact import EdgeList
from ergm.network.compiled_space import relist
from ergm.runtime.compiling import Longs, Struct, compiled, helper, isolated
from ergm.runtime.compiling.machine import wide
from ergm.samplers.base import Sampler, Starter
from ergm.samplers.toggling.controls import Controls
from ergm.samplers.toggling.degree_exchanges import DegreeExchanges, exchange_degrees
from ergm.samplers.toggling.glauber import Scan, scan_list
from ergm.samplers.toggling.graph_chain import ChainState, record
from ergm.samplers.toggling.mixture import Mixture, draw, probability
from ergm.samplers.toggling.prefetcher import LEAST_EDGES, Prefetcher, for_birth, for_death
from ergm.samplers.toggling.proposals import Proposal, TieNoTie, proposals_for
from ergm.samplers.toggling.proposing_chain import DENSE, MANY_DYADS, SHORTEST_SWEEP, ProposingChain
from ergm.samplers.toggling.removal_order import RemovalOrder
from ergm.samplers.toggling.rewiring import MAX_TOGGLES, Rewiring, plan, plan_swap
from ergm.samplers.toggling.running_statistics import is_below_exp
from ergm.samplers.toggling.trails import Trails, follow_trails
from ergm.samplers.valued.chain import ValuedChain

# Persisting suits graphs with this share of dyads absent.
_SPARSE = 0.7
_MANY_FULL = 0.8


def _as_proposals(given: Sequence[Proposal] | None) -> tuple[Proposal, ...] | None:
    if given is None:
        return None
    if not isinstance(given, list | tuple) or not all(isinstance(p, Proposal) for p in given):
        raise InputError(f"proposals must be a list of Proposal instances, not {given!r}.")
    return tuple(given)


@attrs.frozen
class Metropolis(Sampler):
    """Removes an edge, or adds one that a proposal picks. It serves every model.

    Valued ties also have their values revised.

    A sweep makes about as many proposals as the graph has edges. Its length and the weights
    of the proposals are set during burn-in, and then stay fixed.

    Parameters
    ----------
    proposals
        The ways to pick a new edge; by default, those that suit the model's terms.
        `TieNoTie` is added if none of them can reach every dyad.
    scan
        Where over a quarter of the dyads are ties, update them in turn as `Glauber` does, which
        is then faster. By default it is on, unless `proposals` are given.
    """

    takes_values: ClassVar[bool] = True

    proposals: tuple[Proposal, ...] | None = attrs.field(default=None, converter=_as_proposals)
    scan: bool = attrs.Factory(lambda self: self.proposals is None, takes_self=True)

    def prepare(self, model: ERGM) -> Starter:
        proposals = sorted(self.proposals or proposals_for(model), key=lambda p: not p.reaches_all)
        if not proposals[0].reaches_all:
            proposals.insert(0, TieNoTie())
        births = [proposal.bind(model) for proposal in proposals]
        kind = ValuedChain if model.network.is_valued else MetropolisChain
        return partial(kind, model, births, self.proposals is None, self.scan)


class Moves(Struct):
    """How often each kind of move is tried, and the dyads of the one in hand.

    A uniform number picks, in this order: a swap, another rewiring, a birth, a birth with a death,
    a death.

    If the chain `persists`, births follow births and deaths follow deaths until one is turned
    down. Such a lifted chain (Turitsyn, Chertkov and Vucelja, 2011) keeps the law, and the
    processor can foresee its next move.
    """

    swaps_end: float
    rewirings_end: float
    deaths_start: float
    births_end: float
    deaths_per_birth: float
    persists: int
    shrinking: int
    per_sweep: int
    removed: Longs
    added: Longs
    mixture: Mixture
    rewiring: Rewiring
    order: RemovalOrder
    prefetcher: Prefetcher
    trails: Trails
    exchanges: DegreeExchanges
    scan: Scan


class MetropolisChain(ProposingChain):
    """The chain of `Metropolis`."""

    _controls_for: tuple[int, Any] = 0, None

    def _most_toggles(self, model: ERGM) -> int:
        return 1 if model.is_connected else MAX_TOGGLES

    def _new_moves(self) -> Moves:
        space = self.model.space
        readers = [*self._births, self.running.table, *vars(self.changes)["owners"]]
        return Moves(
            rewiring=Rewiring.of(space),
            order=RemovalOrder(),
            scan=Scan(),
            trails=Trails.of(space),
            exchanges=DegreeExchanges.of(space),
            prefetcher=Prefetcher.of(self.model.n, readers, self.random),
            removed=isolated(2 * MAX_TOGGLES, np.int64),
            added=isolated(2 * MAX_TOGGLES, np.int64),
        )

    @property
    def sweep_cost(self) -> float:
        return self._moves.per_sweep

    @property
    def control_cost(self) -> float:
        return math.inf if self.model.space.has_one_size else self.controls.cost

    @property
    def has_exact_controls(self) -> bool:
        return self.control_cost < math.inf and self.controls.lists_all > 0

    @property
    def kernel_arguments(self) -> tuple[Any, ...]:
        # Numba compiles no code for a part that is None.
        moves = self._moves
        rewires = moves.rewirings_end or self.model.space.has_one_size or moves.trails.per_sweep
        return (
            *super().kernel_arguments,
            moves,
            moves.rewiring if rewires else None,
            moves.prefetcher if moves.prefetcher.active else None,
            moves.trails if moves.trails.per_sweep else None,
            moves.exchanges if moves.exchanges.per_sweep else None,
        )

    def fill(self, trace: np.ndarray, thin: int) -> None:
        space, scan = self.model.space, self._moves.scan
        if not scan.per_sweep:
            return self.graph.run(fill_trace, *self.kernel_arguments, trace, thin)
        scan.dyads = space.listed_dyads
        self.graph.run(scan_list, *super().kernel_arguments, scan, trace, thin)
        return relist(self.graph, space.compiled)

    @property
    def controls(self) -> Controls:
        edges = self._moves.per_sweep
        if self._controls_for[0] != edges:
            controls = Controls.of(self.model.space, edges, self._births, self._moves.prefetcher)
            self._controls_for = edges, controls
        return self._controls_for[1]

    @property
    def _has_births(self) -> bool:
        return self._moves.rewirings_end < 1 and not self._moves.scan.per_sweep

    def _fit_moves_to_graph(self) -> None:
        space, moves = self.model.space, self._moves
        fewest = max(SHORTEST_SWEEP, min(self.model.n // 2, space.free_count))
        moves.per_sweep = max(self.graph.free_count(), fewest)
        moves.prefetcher.active = self.graph.free_count() >= LEAST_EDGES and not self.graph.words
        rewirings = self._rewiring_share()
        moves.rewirings_end, only_swaps = rewirings, not any(map(len, space.movable_ends))
        # Without direction, swaps join all graphs with equal degrees, unless some are forbidden.
        enough = self.model.support.is_whole and not space.network.directed
        moves.swaps_end = only_swaps * rewirings * (0.97 if enough else 0.75)
        moves.trails.fit(moves.per_sweep)
        moves.exchanges.fit(moves.per_sweep)
        plain = not (rewirings or space.needs_trails)
        scans = self._may_scan and plain and not space.has_one_size
        scans &= self.graph.free_count() > DENSE * space.free_count
        # Such a sweep renews about as much, and takes as long, as one of proposals.
        moves.scan.per_sweep = scans * min(2 * moves.per_sweep, space.free_count)
        moves.scan.count = space.free_count
        # Rewirings and scans move edges in the list by where they lie, which spoils the order.
        moves.order.fit(self.graph, self.random, wanted=plain and not scans)
        if space.has_one_size:
            moves.deaths_start, moves.births_end = rewirings, 1.0
            return
        # Births that hit an existing edge are wasted, so dense graphs need more of them.
        absent = 1 - self.graph.free_count() / (space.free_count + 1)
        moves.persists = not rewirings and absent > _SPARSE and space.free_count > MANY_DYADS
        moves.deaths_per_birth = 1.0 if moves.persists else max(absent, 0.1)
        births = (1 - rewirings) / (1 + moves.deaths_per_birth)
        moves.deaths_start = moves.births_end = rewirings + births

    def _rewiring_share(self) -> float:
        space = self.model.space
        # Infinite coefficients may hold degrees as bounds do.
        if not self.model.support.connected[1] and all(map(len, space.movable_ends)):
            return 0.2
        if not all(map(len, space.movable_ends)):
            return 1.0
        if space.lower is None and space.upper is None:
            return 0.0
        if space.group_bounds and space.has_one_size:
            return 0.2
        # Under upper bounds alone, births and deaths do well until many nodes are full.
        full = (EdgeList(space.network, self.edges()).degrees() == space.upper).any(axis=0)
        # In a tiny space, a few full nodes can bar the way between whole kinds of graph.
        many = _MANY_FULL if space.free_count > MANY_DYADS else _MANY_FULL / 2
        return 0.0 if space.lower is None and full.mean() < many else 0.2


@helper
def _step(
    chain: ChainState, moves: Moves, rewiring: Rewiring | None, prefetcher: Prefetcher | None
) -> bool:
    """Propose a move, and keep it or undo it. Says whether it was kept."""
    choice = 0.75 * moves.shrinking if moves.persists else chain.random.uniform()
    # With constants, each kind of move gets short code of its own.
    none, one, two = wide(0), wide(1), wide(2)
    if rewiring is not None:
        if choice < moves.swaps_end:
            return plan_swap(chain.graph, chain.space, chain.random, moves.added) and _rewire(
                chain, moves, two, two, 1.0
            )
        if choice < moves.rewirings_end:
            removals, additions, ratio = plan(
                rewiring, chain.graph, chain.space, chain.random, moves.added
            )
            return ratio > 0 and _rewire(chain, moves, removals, additions, ratio)
        if moves.deaths_start <= choice < moves.births_end:
            return _birth_or_death(chain, moves, prefetcher, one, one)
    if choice >= moves.deaths_start:
        return _birth_or_death(chain, moves, prefetcher, one, none)
    return _birth_or_death(chain, moves, prefetcher, none, one)


@helper
def _birth_or_death(
    chain: ChainState, moves: Moves, prefetcher: Prefetcher | None, removals: int, additions: int
) -> bool:
    running, changes, graph, space, random = chain
    free, mixture = graph.free_count(), moves.mixture
    if removals > free:
        return False
    # Births and deaths undo each other, and both see the graph without the edge.
    forward = backward = moves.deaths_per_birth / (free + 1 - removals)
    i = j = tail = head = 0
    if removals:
        victim = moves.order.pick(free, for_death(prefetcher, graph, moves.order, random), 0)
        moves.order.advance()
        graph.swap_edges(graph.fixed_count + victim, graph.edge_count - 1)
        moves.removed[0], moves.removed[1] = tail, head = graph.pop()
    if additions:
        i, j = draw(mixture, graph, for_birth(prefetcher, graph, mixture, random))
        moves.added[0], moves.added[1] = i, j = space.orient(i, j)
        if not space.frees(i, j) or graph.has_edge(i, j):
            if removals:
                graph.add(tail, head)
            return False
    if removals:
        running.evaluate(changes, graph, tail, head, 0)
        backward = probability(mixture, graph, tail, head)
    if additions:
        forward = probability(mixture, graph, i, j)
    return _decide(chain, moves, removals, additions, backward / forward, 0.0)


@helper
def _rewire(chain: ChainState, moves: Moves, removals: int, additions: int, ratio: float) -> bool:
    """The table alone may turn it down first, which is cheap (Christen and Fox, 2005)."""
    running, changes, graph, _, random = chain
    gain = 0.0
    for t in range(removals):
        i, j = graph.edge(graph.edge_count - 1 - t)
        gain -= running.tabulated_gain(running.table.start(i, j))
    for t in range(additions):
        i, j = moves.added[2 * t], moves.added[2 * t + 1]
        gain += running.tabulated_gain(running.table.start(i, j))
    # A change of size is for all terms together to decide.
    gain = gain if removals == additions else 0.0
    if gain < 0 and not is_below_exp(random.uniform(), 1.0, gain):
        return False
    for t in range(removals):
        moves.removed[2 * t], moves.removed[2 * t + 1] = i, j = graph.pop()
        running.evaluate(changes, graph, i, j, t)
    return _decide(chain, moves, removals, additions, ratio, gain)


@helper
def _decide(
    chain: ChainState, moves: Moves, removals: int, additions: int, ratio: float, settled: float
) -> bool:
    """Finish a move whose removals are made, or undo it. Part of its gain is `settled` already."""
    running, changes, graph, space, random = chain
    # The last edge is added only once the move is accepted.
    added = i = j = 0
    for t in range(additions if ratio else 0):
        if t:
            graph.add(i, j)
            added += 1
        i, j = moves.added[2 * t], moves.added[2 * t + 1]
        if (t and graph.has_edge(i, j)) or not space.has_room(graph, i, j):
            ratio = 0.0
            break
        running.evaluate(changes, graph, i, j, removals + t)

    toggles = removals + additions
    accepted = ratio > 0 and is_below_exp(
        random.uniform(), ratio, running.gain(removals, toggles) - settled
    )
    if accepted and additions:
        graph.add(i, j)
        added += 1
    for t in range(removals if space.has_lower else 0):
        accepted &= space.has_enough(graph, moves.removed[2 * t], moves.removed[2 * t + 1])
    if accepted:
        running.apply(removals, toggles)
    else:
        for _ in range(added):
            graph.pop()
        for t in range(removals):
            graph.add(moves.removed[2 * t], moves.removed[2 * t + 1])
    return accepted


@compiled
def fill_trace(
    chain: ChainState,
    moves: Moves,
    rewiring: Rewiring | None,
    prefetcher: Prefetcher | None,
    trails: Trails | None,
    exchanges: DegreeExchanges | None,
    trace: np.ndarray,
    thin: int,
) -> None:
    """For each row of `trace`, make `thin` sweeps and record the result."""
    for row in range(len(trace)):
        sweeps = 0
        while sweeps < thin:
            for _ in range(moves.per_sweep):
                if chain.graph.halted():
                    return
                if not _step(chain, moves, rewiring, prefetcher):
                    moves.shrinking ^= 1
            if trails is not None:
                follow_trails(trails, chain)
            if exchanges is not None:
                exchange_degrees(exchanges, chain)
            sweeps += chain.running.sweep_counts()
            if chain.running.is_lost():
                return
        record(chain, trace, row)
