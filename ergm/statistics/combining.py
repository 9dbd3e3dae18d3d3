"""Terms from the changes of other terms: their linear combinations and their products."""

from collections.abc import Sequence
from typing import Any, Self

import attrs
import numpy as np

from ergm.errors import TooLargeError
from ergm.network.graph import Graph
from ergm.runtime.compiling import Address, Floats, Longs, helper
from ergm.runtime.compiling.machine import keep_scalar, stack_floats
from ergm.statistics.base import Change, Term, call_change, called, joint_breaks
from ergm.statistics.terms import Changes, Terms

#: An operator keeps the changes of its terms on the stack.
MAX_INNER_VALUES = 10_000


@attrs.frozen(eq=False)
class Entries:
    """The entries of a matrix that are not zero."""

    rows: np.ndarray
    columns: np.ndarray
    weights: np.ndarray
    height: int

    @classmethod
    def of(cls, matrix: Any) -> Self:
        """Those of a dense matrix."""
        rows, columns = np.nonzero(matrix := np.asarray(matrix, float))
        return cls(rows, columns, matrix[rows, columns], len(matrix))

    @classmethod
    def scaling(cls, factors: np.ndarray) -> Self:
        """Those of a diagonal matrix."""
        places = np.flatnonzero(factors)
        return cls(places, places, factors[places], len(factors))

    @property
    def fields(self) -> dict[str, Any]:
        """As the fields of a struct."""
        return {"count": len(self.rows), **attrs.asdict(self, recurse=False)}


def require_narrow(size: int) -> None:
    """Refuse terms with too many values to stand within an operator."""
    if size > MAX_INNER_VALUES:
        raise TooLargeError(
            f"The terms in this operator have {size:,} values, and the limit is "
            f"{MAX_INNER_VALUES:,}. Use fewer levels."
        )


@helper
def zeroed(room: Floats, size: int) -> Floats:
    """The room, with so many zeros at its start."""
    for k in range(size):
        keep_scalar()
        room[k] = 0.0
    return room


class LinearChange(Change):
    """A matrix, given as `Entries`, times the `inner` changes."""

    inner: Changes
    #: Tells apart the terms behind `inner`, which holds only their addresses.
    identity: int
    count: int
    rows: Longs
    columns: Longs
    weights: Floats
    height: int

    def change(self, graph: Graph, i: int, j: int, out: Floats) -> None:
        steps = stack_floats(self.inner.size)
        self.inner.write(graph, i, j, steps)
        for k in range(self.count):
            keep_scalar()
            out[self.rows[k]] += self.weights[k] * steps[self.columns[k]]


def combined(terms: Terms, entries: Entries, names: Sequence[str]) -> Term:
    """The term whose values are a matrix times those of `terms`."""
    require_narrow(len(terms))

    def change(inner: Changes) -> LinearChange:
        return LinearChange(inner=inner, identity=terms.identity, **entries.fields)

    return Term(
        names,
        change(terms.stateless),
        np.bincount(entries.rows, entries.weights * terms.empty[entries.columns], entries.height),
        dyad_independent=terms.dyad_independent,
        pairwise=all(part.is_pairwise for part in terms.parts),
        features=joint_features(*terms.parts),
        **terms.hints,
        state=(lambda graph: change(terms.changes_on(graph))) if terms.has_state else None,
    )


class ProductChange(Change):
    """Each change of `left` times each change of `right`; those of `left` vary fastest."""

    left: Change
    left_function: Address
    left_size: int
    right: Change
    right_function: Address
    right_size: int

    def change(self, graph: Graph, i: int, j: int, out: Floats) -> None:
        # Each right change waits at the start of its block, while the first block holds the left.
        call_change(self.right_function, (self.right, graph, i, j, out))
        first, out[0] = out[0], 0.0
        for block in range(self.right_size - 1, 0, -1):
            factor, out[block] = out[block], 0.0
            out[block * self.left_size] = factor
        call_change(self.left_function, (self.left, graph, i, j, out))
        for block in range(self.right_size - 1, -1, -1):
            start, k = block * self.left_size, 0
            factor = out[start] if block else first
            while k < self.left_size:
                out[start + k] = factor * out[k]
                k += 1


def product(left: Term, right: Term, names: Sequence[str]) -> Term:
    """The term whose changes are the products of the changes of two terms without state."""
    change = ProductChange(
        **called("left", left.change),
        left_size=len(left.names),
        **called("right", right.change),
        right_size=len(right.names),
    )
    return Term(
        names,
        change,
        dyad_independent=left.dyad_independent and right.dyad_independent,
        pairwise=left.is_pairwise and right.is_pairwise,
        features=joint_features(left, right),
        reciprocal=left.reciprocal or right.reciprocal,
        breaks=joint_breaks(left, right),
    )


def joint_features(*terms: Term) -> np.ndarray | None:
    """What tells nodes apart in any of the terms."""
    features = [term.features for term in terms if term.features is not None]
    return np.column_stack(features) if len(features) == len(terms) else None
