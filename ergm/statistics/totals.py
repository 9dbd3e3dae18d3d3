"""Terms that are a nonlinear function of the values of other terms, which they keep up to date."""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np
from numba import types

from ergm.network.graph import Graph
from ergm.runtime.compiling import Address, Floats, Longs, Pluggable, Struct, isolated
from ergm.runtime.compiling.machine import caller, keep_scalar
from ergm.statistics.base import StatefulChange, Term
from ergm.statistics.combining import require_narrow
from ergm.statistics.terms import Changes, Terms

_call = caller(types.none)


class Transform(Pluggable):
    """A function of a vector. Python can call it as well as compiled code."""

    def apply(self, totals: Floats, out: Floats) -> None:
        """Write its values to `out`."""
        raise NotImplementedError

    @classmethod
    def signatures(cls) -> dict[str, Any]:
        return {"apply": types.void(cls._numba_type_, *[types.CPointer(types.float64)] * 2)}


class PowerProduct(Transform):
    """For each row of powers, the product of the totals to them; 0 unless all are positive."""

    count: int
    rows: Longs
    columns: Longs
    weights: Floats
    height: int

    def apply(self, totals: Floats, out: Floats) -> None:
        for row in range(self.height):
            out[row] = 1.0
        for k in range(self.count):
            total, power = totals[self.columns[k]], self.weights[k]
            if total <= 0:
                out[self.rows[k]] = 0.0
            elif power == -1:
                out[self.rows[k]] /= total
            else:
                out[self.rows[k]] *= total if power == 1 else total**power


class TotalsChange(StatefulChange):
    """It knows the `inner` statistics and their transform, for the graph and for one neighbour.

    That neighbour also has the dyad `last`, of value `last_tie`. It is -1 after any other change.
    """

    inner: Changes
    #: Tells apart the terms behind `inner`, which holds only their addresses.
    identity: int
    transform: Transform
    transform_function: Address
    size: int
    totals: Floats
    values: Floats
    last: int
    last_tie: float
    next_totals: Floats
    next_values: Floats

    @Struct.method
    def move(self, graph: Graph, i: int, j: int, sign: float) -> None:
        """Find the next totals and values, for a toggle of the absent dyad."""
        moved, self.last_tie = self.next_totals, graph.tie
        self.inner.write(graph, i, j, moved)
        for k in range(self.inner.size):
            keep_scalar()
            total = self.totals[k] + sign * moved[k]
            # What rounding leaves of a zero must not reach a logarithm.
            moved[k] = total if abs(total) > min(1e-8 * abs(moved[k]), 1e-6) else 0.0
        _call(self.transform_function, (self.transform, moved, self.next_values))

    def change(self, graph: Graph, i: int, j: int, out: Floats) -> None:
        if self.last != i * graph.n + j or self.last_tie != graph.tie:
            self.move(graph, i, j, 1.0)
            self.last = i * graph.n + j
        for k in range(self.size):
            keep_scalar()
            out[k] = self.next_values[k] - self.values[k]

    def update(self, graph: Graph, i: int, j: int, added: int) -> None:
        if not added or self.last != i * graph.n + j or self.last_tie != graph.tie:
            self.move(graph, i, j, 1.0 if added else -1.0)
        self.totals, self.next_totals = self.next_totals, self.totals
        self.values, self.next_values = self.next_values, self.values
        self.last = -1 if added else i * graph.n + j

    def known_values(self) -> np.ndarray:
        # Compiled code swaps the two.
        is_first = self.pointer("values") == self.values.ctypes.data
        return self.values if is_first else self.next_values


def transformed(terms: Terms, transform: Transform, names: Sequence[str]) -> Term:
    """The term whose values are a transform of those of `terms`."""
    require_narrow(len(terms))

    def following(inner: Changes, totals: np.ndarray) -> TotalsChange:
        change = TotalsChange(
            inner=inner,
            identity=terms.identity,
            transform=transform,
            transform_function=type(transform).addresses()["apply"],
            size=len(names),
            last=-1,
            **{field: isolated(len(terms), float) for field in ("totals", "next_totals")},
            **{field: isolated(len(names), float) for field in ("values", "next_values")},
        )
        change.totals[:] = totals
        transform.apply(totals, change.values)
        return change

    def state(graph: Graph) -> TotalsChange:
        totals = terms.evaluate(graph.ties_on(terms.network)) if graph.edge_count else terms.empty
        return following(terms.changes_on(graph), totals)

    resting = following(terms.stateless, terms.empty)
    term = Term(names, resting, resting.values, **terms.hints, state=state)
    return attrs.evolve(term, of_totals=True)
