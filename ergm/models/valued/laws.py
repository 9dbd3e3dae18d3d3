"""The laws of dyads, each given the rest of one graph: their moments, and draws from them."""

import math
from typing import Any

import attrs
import numpy as np
from numba import types

from ergm.errors import TooLargeError
from ergm.models.support import Support
from ergm.models.valued.quadrature import DEPTH, DyadLaw, first_panels, gauss_rules
from ergm.network.compact import Ties
from ergm.network.graph import Graph
from ergm.network.references import LARGEST_VALUE
from ergm.numerics import finite_part
from ergm.runtime import threads
from ergm.runtime.compiling import Address, Floats, Longs, Struct, compiled, helper
from ergm.runtime.compiling.machine import caller, keep_scalar, shifted, wide
from ergm.runtime.streams import Random
from ergm.statistics.terms import Changes, Terms

#: The error allowed in a law that must be exact, and in one that only guides a search or a chain.
EXACT, ROUGH = 1e-9, 1e-3
_ROOM, _ROOM_IF_NOT_SMOOTH = 4096, 2**18
_FEW_DYADS = 25
_call_tabulate, _call_draw = caller(types.none), caller(types.float64)


@attrs.frozen(eq=False)
class Moments:
    """Sums over dyads of the log of their total weight, of the mean and the covariance of their
    change statistics, and of the most that the infinite coefficients can pull."""

    log_total: float
    mean: np.ndarray
    covariance: np.ndarray
    pull: float


@attrs.frozen(eq=False)
class Description:
    """For each dyad: the log-odds of a tie, the mean value, and the log-probability, or the log
    density, of the value that it has."""

    log_odds: np.ndarray
    means: np.ndarray
    log_probabilities: np.ndarray


class DyadLaws:
    """The laws under some terms. It serves one thread, and spoils its graph's edge list."""

    def __init__(self, terms: Terms, given: Graph | Ties, tolerance: float = EXACT) -> None:
        network, size = terms.network, len(terms)
        assert network.reference is not None
        self.terms, self.reference = terms, network.reference
        self.graph = given if isinstance(given, Graph) else Graph.holding(network, given)
        self._changes, breaks = terms.changes_on(self.graph), terms.hints["breaks"]
        self._breaks = breaks or ()
        room = max(_ROOM, _ROOM_IF_NOT_SMOOTH * (breaks is None) // (1 + size // 16))
        #: Values up to this size are always looked at.
        self.reach = float(np.abs([*network.typical_values, *self._breaks]).max())
        self.law = DyadLaw(
            measure=self.reference.compiled,
            size=size,
            smooth=breaks is not None,
            tolerance=tolerance,
            depth=9 - math.log(tolerance),
            rules=gauss_rules(),
            reach=self.reach,
            room=room,
            pending=np.empty(2 * DEPTH),
            values=np.empty(room),
            rows=np.empty(room * size),
            shares=np.empty(room),
            spans=np.empty(3 * room),
        )
        functions = DyadLaw.addresses()
        self._work = _Work(
            law=self.law,
            tabulate_function=functions["tabulate"],
            draw_function=functions["draw"],
            columns=np.empty(size, np.int64),
            center=np.empty(size),
        )

    def at(
        self, parameters: np.ndarray, support: Support, limit: float = LARGEST_VALUE
    ) -> DyadLaws:
        """Take these coefficients, and leave out any unbounded values beyond ±`limit`."""
        law, panels = self.law, first_panels(self.reference, self._breaks, limit)
        law.coefficients, law.pulls = finite_part(parameters), pulls_of(support)
        law.stops_early = limit == LARGEST_VALUE
        law.has_pulls, law.spills = not support.is_whole, False
        law.panels, law.panel_count, law.bounds = panels, len(panels), np.empty(len(panels))
        return self

    @property
    def spills(self) -> bool:
        """Whether some law has had weight at the limit."""
        return bool(self.law.spills)

    def moments(self, dyads: np.ndarray, totals: np.ndarray) -> Moments:
        """The sums, with each dyad counted so many times."""
        size = len(self.terms)
        sums = np.zeros(2 + size + size * size)
        self._run(_add_moments, dyads, np.ascontiguousarray(totals, float), sums)
        mean, covariance = sums[2 : 2 + size], sums[2 + size :].reshape(size, size)
        return Moments(sums[0], mean, covariance + np.triu(covariance, 1).T, sums[1])

    def describe(self, dyads: np.ndarray) -> Description:
        """A few numbers for each dyad."""
        self._run(_describe, dyads, table := np.empty((3, len(dyads))))
        return Description(*table)

    def draw_ties(
        self, dyads: np.ndarray, random: Random, kinds: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """For each dyad a value that is not 0, if it can have one; and their summed changes.

        Neighbouring dyads of one of the `kinds` share a law.
        """
        values, sums = np.zeros(len(dyads)), np.zeros(len(self.terms))
        self._run(_draw_ties, dyads, kinds.astype(np.int64), random, values, sums)
        return values, sums

    def redraw(self, dyads: np.ndarray, random: Random) -> float:
        """Give each dyad in turn a value from its law. Returns log h less the log-probability of
        those values, whose mean is the entropy that they add to a bound on log Z."""
        self._run(_redraw, dyads, random, entropy := np.zeros(1))
        return float(entropy[0])

    def _run(self, kernel: Any, dyads: np.ndarray, *rest: Any) -> None:
        given = self._work, self._changes, self.graph, np.ascontiguousarray(dyads, np.int32), *rest
        threads.interruptibly(lambda: self.graph.run(kernel, *given), brief=len(dyads) < _FEW_DYADS)
        if self.law.overflows and self.law.tolerance == EXACT and not self.spills:
            raise TooLargeError(
                f"The law of one tie spreads over more than {self.law.room:,} values that must be "
                "summed one by one. If a statistic of your own is smooth in the value, set its "
                "attribute breaks = ()."
            )


def pulls_of(support: Support) -> np.ndarray:
    """The infinite coefficients as finite ones, of which the first tier outweighs the second."""
    return np.array([2.0**20, 1]) @ support.signs


class _Work(Struct):
    law: DyadLaw
    tabulate_function: Address
    draw_function: Address
    columns: Longs
    center: Floats


@helper
def _vacate(work: _Work, changes: Changes, graph: Graph, i: int, j: int) -> float:
    """Take away any tie of the dyad, and find its law. Returns the value that it had."""
    held = graph.value(i, j)
    if held:
        graph.remove(i, j)
    _call_tabulate(work.tabulate_function, (work.law, changes, graph, i, j))
    return held


@helper
def _put(graph: Graph, i: int, j: int, value: float) -> None:
    if value:
        graph.tie = value
        graph.add(i, j)


@helper
def _gain(law: DyadLaw) -> float:
    """What the statistics in the spare row add to the log-weight."""
    total = 0.0
    for k in range(law.size):
        keep_scalar()
        total += law.coefficients[k] * law.rows[law.count * law.size + k]
    return total


@compiled
def _add_moments(
    work: _Work,
    changes: Changes,
    graph: Graph,
    dyads: np.ndarray,
    totals: np.ndarray,
    sums: np.ndarray,
) -> None:
    law, columns, center = work.law, work.columns, work.center
    size = law.size
    for index in range(len(dyads)):
        if graph.halted():
            return
        i, j, total = wide(dyads[index, 0]), wide(dyads[index, 1]), totals[index]
        _put(graph, i, j, _vacate(work, changes, graph, i, j))
        sums[0] += total * law.log_total
        sums[1] += total * law.best_pull if law.has_pulls else 0.0
        if law.count == 0:
            continue
        tied, untied = (
            math.exp(law.log_ties - law.log_total),
            math.exp(law.log_zero - law.log_total),
        )
        # With many statistics, a dyad changes few.
        used = 0
        for k in range(size):
            mean = extent = 0.0
            for node in range(law.count):
                keep_scalar()
                mean += law.shares[node] * law.rows[node * size + k]
                extent += abs(law.rows[node * size + k])
            sums[2 + k] += total * tied * mean
            columns[used], center[used] = k, mean
            used += extent != 0
        for a in range(used):
            for b in range(a, used):
                product = untied * center[a] * center[b]
                for node in range(law.count):
                    keep_scalar()
                    row = shifted(law.rows, node * size)
                    gaps = (row[columns[a]] - center[a]) * (row[columns[b]] - center[b])
                    product += law.shares[node] * gaps
                sums[2 + size * (1 + columns[a]) + columns[b]] += total * tied * product


@compiled
def _describe(
    work: _Work, changes: Changes, graph: Graph, dyads: np.ndarray, table: np.ndarray
) -> None:
    law = work.law
    for index in range(len(dyads)):
        if graph.halted():
            return
        i, j = wide(dyads[index, 0]), wide(dyads[index, 1])
        held, mean, log_weight = _vacate(work, changes, graph, i, j), 0.0, 0.0
        for node in range(law.count):
            mean += law.shares[node] * law.values[node]
        if held:
            graph.tie = held
            changes.write(graph, i, j, shifted(law.rows, law.count * law.size))
            log_weight = _gain(law) + law.measure.log(held)
        table[0, index] = law.log_ties - law.log_zero
        table[1, index] = mean * math.exp(law.log_ties - law.log_total)
        table[2, index] = log_weight - law.log_total
        _put(graph, i, j, held)


@compiled
def _draw_ties(
    work: _Work,
    changes: Changes,
    graph: Graph,
    dyads: np.ndarray,
    kinds: np.ndarray,
    random: Random,
    values: np.ndarray,
    sums: np.ndarray,
) -> None:
    law, start = work.law, 0
    while start < len(dyads) and not graph.halted():
        i, j, kind = wide(dyads[start, 0]), wide(dyads[start, 1]), kinds[start]
        held = _vacate(work, changes, graph, i, j)
        while start < len(dyads) and kinds[start] == kind:
            if law.count:
                values[start] = _call_draw(work.draw_function, (law, changes, graph, i, j, random))
                for k in range(law.size):
                    keep_scalar()
                    sums[k] += law.rows[law.count * law.size + k]
            start += 1
        _put(graph, i, j, held)


@compiled
def _redraw(
    work: _Work,
    changes: Changes,
    graph: Graph,
    dyads: np.ndarray,
    random: Random,
    entropy: np.ndarray,
) -> None:
    law = work.law
    for index in range(len(dyads)):
        if graph.halted():
            return
        i, j = wide(dyads[index, 0]), wide(dyads[index, 1])
        _vacate(work, changes, graph, i, j)
        entropy[0] += law.log_total
        if law.count and random.uniform() < math.exp(law.log_ties - law.log_total):
            value = _call_draw(work.draw_function, (law, changes, graph, i, j, random))
            entropy[0] -= _gain(law)
            _put(graph, i, j, value)
