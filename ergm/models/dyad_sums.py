"""The likelihood of independent dyads, summed in one pass that stores no row of the design."""

import math
from typing import Self

import attrs
import numpy as np

from ergm.models.base import ERGM
from ergm.models.design import impossible_offsets
from ergm.models.support import ROUNDING
from ergm.network.compiled_space import Space
from ergm.network.graph import Graph
from ergm.runtime import memory, threads
from ergm.runtime.compiling import Floats, Longs, Struct, Words, compiled, helper, isolated
from ergm.runtime.compiling.machine import keep_scalar
from ergm.runtime.resources import Resources
from ergm.statistics.terms import Changes

# Constants, so that the rounding does not depend on the number of threads.
_SHARDS, _SHARDS_IF_WIDE, _WIDE = 8, 2, 1000
_STRETCH = 32


@attrs.frozen(eq=False)
class DyadSums:
    """Sums over the free dyads that infinite coefficients do not decide.

    Attributes
    ----------
    value, gradient, information
        The log-likelihood and its derivatives in all coefficients.
    expected
        The mean statistics of those dyads.
    can_rise, can_fall
        For each statistic, whether some toggle would move it that way.
    reach
        The most that the given `step` moves a dyad's log-odds.
    """

    value: float
    gradient: np.ndarray
    information: np.ndarray
    expected: np.ndarray
    can_rise: np.ndarray
    can_fall: np.ndarray
    reach: float

    @classmethod
    def of(
        cls, model: ERGM, edges: np.ndarray, resources: Resources, step: np.ndarray | None = None
    ) -> Self:
        """The sums for the graph with these edges, in a model of dyad-independent terms."""
        size, space = len(model.terms), model.space
        shards = _SHARDS if size < _WIDE else _SHARDS_IF_WIDE
        memory.require(
            8.0 * size**2 * (shards + 4), f"The covariance of {size:,} statistics", "Use fewer."
        )
        graph = Graph.holding(space.network, edges)
        changes = model.terms.changes_on(graph)

        def add_up(shard: int) -> _Sums:
            sums = _Sums.of(model, np.zeros(size) if step is None else step)
            graph.run(_add_dyads, sums, changes, graph, space.compiled, shard, shards)
            return sums

        first, *others = parts = threads.run_each(add_up, range(shards), resources.workers)
        if any(part.impossible for part in parts):
            raise impossible_offsets()
        for part in others:
            for name in "gradient", "information", "expected", "moves":
                getattr(first, name)[:] += getattr(part, name)
        return cls(
            math.fsum(part.value for part in parts),
            first.gradient,
            first.information.reshape(size, size),
            first.expected,
            first.moves[::2] > 0,
            first.moves[1::2] > 0,
            max(part.reach for part in parts),
        )


class _Sums(Struct):
    weights: Floats
    signs: Floats
    step: Floats
    #: A dyad's changes, also as bits, and the columns in which they are not zero.
    row: Floats
    bits: Words
    columns: Longs
    value: float
    gradient: Floats
    information: Floats
    expected: Floats
    moves: Floats
    reach: float
    impossible: int

    @classmethod
    def of(cls, model: ERGM, step: np.ndarray) -> Self:
        size = len(step)
        sums = cls(weights=model.weights, signs=model.support.signs[0], step=step)
        sums.row = row = isolated(size + _STRETCH, float)
        sums.bits, sums.columns = row.view(np.uint64), isolated(size + 1, np.int64)
        sums.gradient, sums.expected = isolated(size, float), isolated(size, float)
        sums.information, sums.moves = isolated(size * size, float), isolated(2 * size, float)
        return sums


@helper
def _list_columns(sums: _Sums, size: int) -> int:
    """A term with many values changes few of them, so skip stretches of zeros."""
    count, bits = 0, sums.bits
    for start in range(0, size, _STRETCH):
        found = np.uint64(0)
        for k in range(_STRETCH):
            found |= bits[start + k]
        for column in range(start, min(start + _STRETCH, size) if found else 0):
            keep_scalar()
            sums.columns[count] = column
            count += bits[column] != 0
    return count


@helper
def _add_row(sums: _Sums, size: int, count: int, present: bool) -> None:
    row, columns = sums.row, sums.columns
    log_odds = move = pull = scale = 0.0
    for k in range(count):
        keep_scalar()
        column = columns[k]
        log_odds += sums.weights[column] * row[column]
        move += sums.step[column] * row[column]
        pull += sums.signs[column] * row[column]
        scale += abs(sums.signs[column] * row[column])
    if abs(pull) > ROUNDING * scale:
        sums.impossible |= (pull > 0) != present
        return
    # The chance of the less likely state loses no digits to cancellation.
    small = math.exp(-abs(log_odds))
    rare, surprises = small / (1 + small), (log_odds > 0) != present
    sums.value -= math.log1p(small) + surprises * abs(log_odds)
    sums.reach = max(sums.reach, abs(move))
    residual = (1 - rare if surprises else rare) * (1 if present else -1)
    for k in range(count):
        keep_scalar()
        column = columns[k]
        sums.gradient[column] += residual * row[column]
        sums.expected[column] += (present - residual) * row[column]
        sums.moves[2 * column + ((row[column] > 0) == present)] += row[column] != 0
        weight = rare * (1 - rare) * row[column]
        for other in range(count):
            keep_scalar()
            sums.information[column * size + columns[other]] += weight * row[columns[other]]


@compiled
def _add_dyads(
    sums: _Sums, changes: Changes, graph: Graph, space: Space, start: int, step: int
) -> None:
    for first in range(start, graph.n, step):
        if graph.halted():
            return
        low, high = space.partners(first)
        for second in range(low, high):
            i, j = space.orient(first, second)
            if space.frees(i, j):
                changes.add(graph, i, j, sums.row)
                count = _list_columns(sums, changes.size)
                _add_row(sums, changes.size, count, graph.has_edge(i, j))
                for k in range(count):
                    keep_scalar()
                    sums.row[sums.columns[k]] = 0.0
