"""Dyad-independent terms as one table, so that a chain's move costs the same however many."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from ergm.network.network import no_edges
from ergm.network.past import DyadSet
from ergm.numerics import joint_codes
from ergm.runtime.compiling import Floats, Ints, Struct
from ergm.runtime.compiling.machine import wide
from ergm.statistics.terms import Terms

# The table has a place for each pair of classes. A term with many values is worth a larger one.
_MOST_CLASSES, _MOST_CLASSES_IF_WIDE, _WIDE = 100, 600, 12
_VALUES_PER_CHUNK = 2**21


class Table(Struct):
    """For each pair of node classes, `width` statistics and what an edge adds to each."""

    class_count: int
    codes: Ints
    #: 0 if there is one class, so that large networks need not read `codes`.
    stride: int
    starts: Ints
    width: int
    slots: Ints
    amounts: Floats
    #: How much further on the `starts` of the `earlier` ties are, or 0 if there is no wave before.
    if_earlier: int
    earlier: DyadSet

    @classmethod
    def of(cls, terms: Terms, codes: np.ndarray) -> Self:
        """The table of dyad-independent terms that cannot tell nodes with one code apart."""
        network, members = terms.network, np.unique(codes, return_index=True)[1].astype(np.int32)
        pairs = members[np.indices((len(members),) * 2).reshape(2, -1).T]
        chunks = np.array_split(pairs, 1 + len(pairs) * len(terms) // _VALUES_PER_CHUNK)
        packed = [
            _packed(layer.change_statistics(no_edges(), network.oriented(each)))
            for layer in terms.by_past
            for each in chunks
        ]
        past = {}
        if network.past is not None and len(terms.by_past) > 1:
            past = {"if_earlier": len(pairs), "earlier": network.past.compiled(network)}
        width = max(each.shape[1] for each in packed)
        entries = np.concatenate(
            [np.pad(each, [(0, 0), (0, width - each.shape[1]), (0, 0)]) for each in packed]
        )
        kinds = joint_codes(entries.reshape(len(entries), -1).T, len(entries))
        first = np.unique(kinds, return_index=True)[1]
        return cls(
            **past,
            class_count=len(members),
            codes=codes,
            stride=len(members) > 1,
            starts=kinds * width,
            width=width,
            slots=entries[first, :, 0],
            amounts=entries[first, :, 1],
        )

    @Struct.method
    def start(self, i: int, j: int) -> int:
        """Where the entries of a dyad begin."""
        tail, head = self.codes[i * self.stride], self.codes[j * self.stride]
        place = tail * self.class_count + head
        if self.if_earlier:
            place += self.if_earlier * self.earlier.holds(i, j)
        return wide(self.starts[place])


def _packed(rows: np.ndarray) -> np.ndarray:
    """The nonzero entries of each row as (column, value), filled up with zeros."""
    # Pairs that are no dyads, such as a node with itself, may have no finite change.
    row, column = np.nonzero((rows != 0) & np.isfinite(rows))
    place = np.arange(len(row)) - np.searchsorted(row, row)
    packed = np.zeros((len(rows), place.max(initial=-1) + 1, 2))
    packed[row, place] = np.column_stack([column, rows[row, column]])
    return packed


def tabulated(terms: Terms, wanted: bool = True) -> tuple[Table, Sequence[int]]:
    """A table of as many terms as fit into one, and the numbers of the other terms."""
    if wanted not in terms.tables:
        network, columns = terms.network, np.zeros(len(terms), bool)
        codes = joint_codes([] if network.modes is None else [network.modes], network.n)
        for part, place in sorted(zip(terms.parts, terms.slices), key=lambda x: -len(x[0].names)):
            classes = [x.classes for x in part.by_past or [part] if x.classes is not None]
            if wanted and part.dyad_independent and len(classes) == 1 + bool(part.by_past):
                most = _MOST_CLASSES_IF_WIDE if len(part.names) >= _WIDE else _MOST_CLASSES
                joint = joint_codes([codes, *classes], network.n)
                if joint.max() < max(most, codes.max() + 1):
                    codes, columns[place] = joint, True
        others = [k for k, place in enumerate(terms.slices) if not columns[place].any()]
        terms.tables[wanted] = Table.of(terms.keeping(columns), codes), others
    return terms.tables[wanted]
