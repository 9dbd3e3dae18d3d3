"""The compiled chain that draws one wave from the one before, and then goes on to the next.

It moves among sets of changes, starting from none. A move adds a change or takes one back, so a
step takes time in proportion to the ties that form or end, and not to those that stay.

The graph holds the ties of both waves. Its edge list has, in this order: the fixed ties, those that
persist, those that have ended, and those that have formed.
"""

import math

import numpy as np

from ergm.network.compiled_space import Space
from ergm.network.graph import Graph
from ergm.runtime.compiling import Struct, compiled, helper, subroutine
from ergm.runtime.compiling.machine import keep_scalar, wide
from ergm.runtime.streams import Random
from ergm.samplers.toggling.mixture import Mixture, draw, probability
from ergm.samplers.toggling.running_statistics import RunningStatistics, is_below_exp
from ergm.statistics.terms import Changes

#: Why `advance` stopped early.
NEEDS_ROOM, NEEDS_TUNING = 1, 2


class Side(Struct):
    """The terms that look at one network, such as that of the ties which persist.

    The effects are what that network gains, 1, 0 or -1: when a tie forms or ends, and when the
    wave in which it did so becomes the past.
    """

    running: RunningStatistics
    changes: Changes
    #: Without `has_graph`, that of the chain stands in.
    graph: Graph
    has_graph: int
    is_bounded: int
    forming: int
    ending: int
    after_forming: int
    after_ending: int


class Transition(Struct):
    """The state of the chain."""

    graph: Graph
    space: Space
    random: Random
    mixture: Mixture
    side_count: int
    side0: Side
    side1: Side
    side2: Side
    side3: Side
    has_signs: int
    #: The numbers of edges of the first three kinds. The graph counts all three as fixed.
    fixed: int
    persisting: int
    ended: int
    #: The proposals of each kind in a sweep, and the sweeps in a step.
    formations: int
    dissolutions: int
    sweeps: int
    #: Changes that depend on no others are drawn exactly instead, by thinning a Poisson process.
    #: Its rate is in all for formation, and for each tie for dissolution; or else it is negative.
    formation_rate: float
    dissolution_rate: float
    #: Those lengths hold for so many changes and edges.
    most_formed: int
    most_ended: int
    fewest_edges: int
    most_edges: int
    is_begun: int
    is_drawn: int
    stopped_for: int


@helper
def _side(chain: Transition, k: int) -> Side:
    return (
        chain.side0 if k == 0 else chain.side1 if k == 1 else chain.side2 if k == 2 else chain.side3
    )


@helper
def _decide(chain: Transition, i: int, j: int, is_new: int, sign: int, ratio: float) -> bool:
    """Whether to make a change (`sign` 1) or take it back (-1). The sides follow.

    The `ratio` is that of Metropolis and Hastings. Where the change is drawn exactly, it is one
    over the rate at which this dyad comes up.
    """
    gain = 0.0
    for k in range(chain.side_count):
        side = _side(chain, k)
        effect = sign * (side.forming if is_new else side.ending)
        if effect:
            if effect < 0 and side.has_graph:
                side.graph.remove(i, j)
            if effect > 0 and side.is_bounded and not chain.space.has_room(side.graph, i, j):
                ratio = 0.0
            side.running.evaluate(side.changes, side.graph, i, j, 0)
            gain += side.running.gain(wide(effect < 0), 1)
    level = chain.random.uniform()
    if (chain.formation_rate if is_new else chain.dissolution_rate) < 0:
        accepted = ratio > 0 and gain == gain and is_below_exp(level, ratio, gain)
    else:
        accepted = level < ratio * math.log1p(math.exp(gain))
    for k in range(chain.side_count):
        side = _side(chain, k)
        effect = sign * (side.forming if is_new else side.ending)
        if effect:
            if accepted:
                side.running.apply(wide(effect < 0), 1)
            if side.has_graph and (effect > 0) == accepted:
                side.graph.add(i, j)
    return accepted


@helper
def _try_formation(chain: Transition, is_birth: bool) -> None:
    graph, random, formed = chain.graph, chain.random, chain.graph.free_count()
    if is_birth:
        i, j = draw(chain.mixture, graph, random)
        i, j = chain.space.orient(i, j)
        if not chain.space.frees(i, j) or graph.has_edge(i, j):
            return
    elif formed:
        graph.swap_edges(graph.fixed_count + random.below(formed), graph.edge_count - 1)
        i, j = graph.pop()
    else:
        return
    rate = chain.formation_rate if chain.formation_rate >= 0 else formed + is_birth
    odds = probability(chain.mixture, graph, i, j) * rate
    sign, ratio = (wide(1), 1 / odds) if is_birth else (wide(-1), odds)
    if _decide(chain, i, j, wide(1), sign, ratio) == is_birth:
        graph.add(i, j)


@helper
def _try_dissolution(chain: Transition) -> None:
    graph, random, border = chain.graph, chain.random, chain.fixed + chain.persisting
    is_exact = chain.dissolution_rate >= 0
    ends = is_exact or random.below(2) == 0
    count, others = (chain.persisting, chain.ended) if ends else (chain.ended, chain.persisting)
    pick = random.below(count + others if is_exact else count)
    if pick < count:
        place = (chain.fixed if ends else border) + pick
        i, j = graph.edge(place)
        sign = wide(1) if ends else wide(-1)
        ratio = 1 / chain.dissolution_rate if is_exact else count / (others + 1)
        if _decide(chain, i, j, wide(0), sign, ratio):
            graph.swap_edges(place, border - ends)
            chain.persisting -= sign
            chain.ended += sign


@helper
def _tries(rate: float, proposals: int, is_first: int, random: Random) -> int:
    """The moves of one kind in a sweep. An exact draw takes a Poisson number, once in a step."""
    if rate < 0:
        return proposals
    count, wait = 0, -math.log(random.uniform())
    while is_first and wait < rate:
        count += 1
        wait -= math.log(random.uniform())
    return count


@subroutine
def _sweep(chain: Transition) -> None:
    """Sweep until the wave is one that infinite coefficients allow."""
    while not chain.graph.halted():
        random, is_first, chain.is_begun = chain.random, wide(1 - chain.is_begun), 1
        rate = chain.dissolution_rate * max(chain.persisting, 1)
        for _ in range(_tries(rate, chain.dissolutions, is_first, random)):
            _try_dissolution(chain)
        for _ in range(_tries(chain.formation_rate, chain.formations, is_first, random)):
            _try_formation(chain, chain.formation_rate >= 0 or random.below(2) == 0)
        counts = True
        for k in range(chain.side_count if chain.has_signs else 0):
            running = _side(chain, k).running
            counts &= running.sweep_counts()
            for tier in range(2 if running.is_lost() else 0):
                running.penalties[tier] *= 1.5
                running.away_in_a_row = 0
        if counts:
            return


@helper
def _extremes(chain: Transition) -> float:
    """A sum that changes when the chain comes nearer to what infinite coefficients ask for."""
    total = 0.0
    for k in range(chain.side_count if chain.has_signs else 0):
        total += math.pi * _side(chain, k).running.extremes[0] + _side(chain, k).running.extremes[1]
    return total


@subroutine
def _settle(chain: Transition, keeps: int) -> None:
    """Make the wave the past if it `keeps` the changes, or else undo them. None is then left."""
    graph, border = chain.graph, chain.fixed + chain.persisting
    for k in range(chain.side_count):
        side = _side(chain, k)
        for column in range(side.running.size):
            keep_scalar()
            side.running.values[column] = 0.0
        side.running.extremes[0] = side.running.extremes[1] = 0.0
        for place in range(border, graph.edge_count if side.has_graph else 0):
            i, j = graph.edge(place)
            if place < graph.fixed_count:
                effect = side.after_ending if keeps else -side.ending
            else:
                effect = side.after_forming if keeps else -side.forming
            if effect:
                side.graph.add(i, j) if effect > 0 else side.graph.remove(i, j)
    for k in range(chain.ended if keeps else graph.free_count()):
        if keeps:
            graph.swap_edges(graph.fixed_count - 1 - k, graph.edge_count - 1)
        graph.pop()
    graph.fixed_count = graph.edge_count
    chain.persisting = graph.edge_count - chain.fixed
    chain.ended = chain.is_begun = chain.is_drawn = 0


@compiled
def advance(chain: Transition, dyads: np.ndarray, counts: np.ndarray) -> int:
    """Take a step for each row of `counts`, and write its `Toggles`. Returns the steps taken."""
    graph, used, chain.stopped_for = chain.graph, 0, 0
    for step in range(len(counts)):
        left = 0 if chain.is_drawn else chain.sweeps
        while left and not graph.halted():
            before = _extremes(chain)
            _sweep(chain)
            # Infinite coefficients may forbid the start, so the count begins anew at each gain.
            left = left - 1 if _extremes(chain) == before else chain.sweeps
        chain.is_drawn, border = 1, chain.fixed + chain.persisting
        suits = chain.fewest_edges <= graph.fixed_count <= chain.most_edges
        if not suits or graph.free_count() > chain.most_formed or chain.ended > chain.most_ended:
            chain.stopped_for = NEEDS_TUNING
        elif used + graph.edge_count - border > len(dyads):
            chain.stopped_for = NEEDS_ROOM
        if chain.stopped_for or graph.halted():
            return step
        for place in range(border, graph.edge_count):
            dyads[used, 0], dyads[used, 1] = graph.edge(place)
            used += 1
        counts[step, 0], counts[step, 1] = chain.ended, graph.free_count()
        _settle(chain, wide(1))
    return len(counts)


@compiled
def rehearse(chain: Transition, trace: np.ndarray, anew: bool, whole: bool) -> None:
    """Draw the next wave several times over, each time `anew` or else going on.

    Only for the `whole` wave are the exact draws made, which would hide how the chain moves.
    After each sweep, write how many ties have ended and formed, and how the statistics have moved.
    """
    for trial in range(len(trace)):
        if anew:
            _settle(chain, wide(0))
        for sweep in range(trace.shape[1]):
            chain.is_begun |= not whole
            _sweep(chain)
            trace[trial, sweep, 0], trace[trial, sweep, 1] = chain.ended, chain.graph.free_count()
            column = 2
            for k in range(chain.side_count):
                running = _side(chain, k).running
                for value in range(running.size):
                    keep_scalar()
                    trace[trial, sweep, column] = running.values[value]
                    column += 1
