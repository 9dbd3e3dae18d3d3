"""The statistics of a model, bound to its network and callable as one function."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any, Self

import attrs
import numpy as np

from ergm.errors import InputError
from ergm.network.compact import CompactGraph, Ties, as_graph
from ergm.network.graph import Graph, as_values
from ergm.network.network import Network, no_edges
from ergm.reporting.tables import distinct
from ergm.runtime import threads
from ergm.runtime.checkpoint import digest_of
from ergm.runtime.compiling import Addresses, Floats, Longs, Struct, compiled
from ergm.runtime.compiling.machine import keep_scalar, shifted, wide
from ergm.statistics.base import Change, Statistic, Term, call_change, joint_breaks, term_name
from ergm.statistics.weighting import by_value, with_form

# Fewer dyads than this take less time than handing them to a thread.
_FEW_DYADS = 25
#: A row of more changes than this is mostly zeros, and is best handled in vectors.
WIDE = 24


class Changes(Struct):
    """The change functions of several terms. They are called by address, so that a new
    combination of terms compiles nothing."""

    term_count: int
    size: int
    functions: Addresses
    data: Addresses
    offsets: Longs

    @classmethod
    def of(cls, changes: Sequence[Change], slices: Sequence[slice]) -> Self:
        """These change functions, each writing to its slice."""
        table = cls(
            term_count=len(changes),
            size=slices[-1].stop if slices else 0,
            functions=[type(change).addresses()["change"] for change in changes],
            data=[change._address_ for change in changes],
            offsets=[place.start for place in slices],
        )
        vars(table).update(owners=changes, slices=slices)  # Their addresses must stay valid.
        return table

    def only(self, numbers: Sequence[int]) -> Self:
        """The change functions with these numbers, writing side by side."""
        owners, slices = ([vars(self)[key][k] for k in numbers] for key in ("owners", "slices"))
        return self.of(owners, _side_by_side([place.stop - place.start for place in slices]))

    def known_values(self) -> Iterator[tuple[slice, np.ndarray]]:
        """Those of each change function that has them, with their place."""
        for owner, place in zip(vars(self)["owners"], vars(self)["slices"]):
            if (values := type(owner).known_values(owner)) is not None:
                yield place, values

    @Struct.method
    def write(self, graph: Graph, i: int, j: int, out: Floats) -> None:
        """Write to `out` what the absent edge (i, j) would add to every statistic."""
        if self.size > WIDE:
            for k in range(self.size):
                out[k] = 0.0
        else:
            for k in range(self.size):
                keep_scalar()
                out[k] = 0.0
        self.add(graph, i, j, out)

    @Struct.method
    def add(self, graph: Graph, i: int, j: int, out: Floats) -> None:
        """As `write`, where `out` is zero already."""
        for term in range(self.term_count):
            target = shifted(out, self.offsets[term])
            call_change(self.functions[term], (self.data[term], graph, i, j, target))


class Terms:
    """Statistics bound to a network.

    Attributes
    ----------
    names
        The name of every value, term after term.
    slices
        Where each term's values lie.
    """

    def __init__(
        self, statistics: Sequence[Statistic], network: Network, bound: Sequence[Term] = ()
    ) -> None:
        """Bind `statistics`; the first few may come already `bound`."""
        self.statistics, self.network = tuple(statistics), network
        self.parts = [*bound, *(bind(each, network) for each in statistics[len(bound) :])]
        self.names = tuple(distinct(name for part in self.parts for name in part.names))
        sizes = [len(part.names) for part in self.parts]
        self.slices = _side_by_side(sizes)
        self.independent_columns = np.repeat([part.dyad_independent for part in self.parts], sizes)
        self.monotone_columns = np.repeat([part.monotone for part in self.parts], sizes)
        self.dyad_independent = bool(self.independent_columns.all())
        self.has_state = any(part.state is not None for part in self.parts)
        #: What other modules have made of them, and keep for the next time.
        self.tables: dict[Any, Any] = {}

    def __len__(self) -> int:
        return len(self.names)

    def __reduce__(self) -> tuple[Any, ...]:
        return Terms, (self.statistics, self.network)

    def extended(self, statistics: Sequence[Statistic]) -> Terms:
        """These terms followed by more."""
        return Terms([*self.statistics, *statistics], self.network, self.parts)

    @cached_property
    def independent_part(self) -> Terms:
        """These terms with the dyad-dependent ones always zero."""
        return self.keeping(self.independent_columns)

    @cached_property
    def by_past(self) -> tuple[Terms, ...]:
        """These terms as they are on dyads without a tie in the wave before, and then on those
        with one. If none has `Term.by_past`, that is only these terms themselves."""
        if not any(part.by_past for part in self.parts):
            return (self,)
        pairs = zip(*(part.by_past or (part, part) for part in self.parts))
        return tuple(Terms(self.statistics, self.network, parts) for parts in pairs)

    def independent_changes(self, dyads: np.ndarray) -> np.ndarray:
        """The change statistics of the dyad-independent terms; zero for the others."""
        return self.independent_part.change_statistics(self.network.edges[:0], dyads)

    def keeping(self, columns: np.ndarray) -> Terms:
        """These terms, with those that have none of the marked `columns` always zero."""
        if columns.all():
            return self
        statistics, parts = list(self.statistics), list(self.parts)
        for k, place in enumerate(self.slices):
            if not columns[place].any():
                statistics[k] = Zeros(self.names[place])
                parts[k] = statistics[k].bind(self.network)
        return Terms(statistics, self.network, parts)

    def changes_on(self, graph: Graph) -> Changes:
        """The compiled change functions for one graph."""
        if not self.has_state:
            return self.stateless
        return Changes.of([part.on(graph) for part in self.parts], self.slices)

    @cached_property
    def stateless(self) -> Changes:
        """The change functions without any state, which serve only terms that keep none."""
        return Changes.of([part.change for part in self.parts], self.slices)

    @cached_property
    def digest(self) -> str:
        """A name for the data that the change functions read."""
        return digest_of([self.names, [part.change for part in self.parts]])

    @property
    def identity(self) -> int:
        """The `digest` as a number, for a struct."""
        return int(self.digest[:15], 16)

    @property
    def hints(self) -> dict[str, Any]:
        """What a term that is made of these says of its breaks, totals and suitable proposals."""
        names = "triadic", "reciprocal", "of_totals"
        hints = {name: any(getattr(part, name) for part in self.parts) for name in names}
        return hints | {"breaks": joint_breaks(*self.parts)}

    @property
    def empty(self) -> np.ndarray:
        """The statistics of the graph without edges."""
        values = np.zeros(len(self))
        for part, place in zip(self.parts, self.slices):
            values[place] = part.empty
        return values

    @cached_property
    def observed(self) -> np.ndarray:
        """The statistics of the network itself."""
        return self.evaluate(self.network.edges)

    def build(
        self, ties: Ties, coming: np.ndarray | None = None
    ) -> tuple[Graph, Changes, np.ndarray]:
        """The compiled graph with these ties, its change functions and its statistics.

        It is laid out for the edges that are `coming` too.
        """
        edges = (given := as_graph(self.network, ties)).edges()
        room = edges if coming is None else np.concatenate([edges, coming])
        changes = self.changes_on(graph := Graph.empty(self.network, room))
        return graph, changes, self._sum_changes(changes, graph, given, adding=True)

    def evaluate(self, ties: Ties) -> np.ndarray:
        """The statistics of the graph with these ties."""
        if not self.dyad_independent:
            return self.build(ties)[2]
        graph, given = Graph.empty(self.network, no_edges()), as_graph(self.network, ties)
        return self._sum_changes(self.changes_on(graph), graph, given, adding=False)

    def gains_by(self, groups: np.ndarray, ties: Ties) -> np.ndarray:
        """For each group of nodes, what the ties that start in it add to the statistics."""
        edges = (given := as_graph(self.network, ties)).edges()
        graph = Graph.empty(self.network, edges)
        gains = np.zeros((groups.max() + 1, len(self)))
        totals = _Totals(values=gains, change=np.empty(len(self)), adding=True)
        totals.starts, totals.is_grouped = groups * len(self), True
        _run(_add_edges, self.changes_on(graph), graph, edges, given.values(), totals)
        return gains

    def _sum_changes(
        self, changes: Changes, graph: Graph, given: CompactGraph, adding: bool
    ) -> np.ndarray:
        totals = _Totals(values=(values := self.empty), change=np.empty(len(self)), adding=adding)
        _run(_add_edges, changes, graph, given.edges(), given.values(), totals)
        for place, known in changes.known_values() if self.has_state else ():
            values[place] = known
        return values

    def change_statistics(
        self, given: Graph | Ties, dyads: np.ndarray, values: np.ndarray | None = None
    ) -> np.ndarray:
        """For each dyad, the statistics of a graph with that edge less those without it.

        The graph is `given` by its ties, or compiled; its edge list is then left out of order.
        Valued edges are tried at these `values`, by default at those of `Network.values_of`.
        """
        graph = given if isinstance(given, Graph) else Graph.holding(self.network, given)
        table = np.zeros((len(dyads), len(self)))
        values = self.network.values_of(dyads) if values is None else values
        _run(_write_rows, self.changes_on(graph), graph, dyads, values, _Totals(values=table))
        return table


def _side_by_side(sizes: Sequence[int]) -> list[slice]:
    return [slice(*pair) for pair in pairwise(accumulate(sizes, initial=0))]


def bind(statistic: Statistic, network: Network) -> Term:
    """Bind one statistic, if it is defined on this kind of network."""
    statistic = statistic.valued() if network.is_valued else statistic
    if network.kind not in statistic.kinds:
        raise InputError(
            f"{term_name(type(statistic))} is defined only on "
            f"{' and '.join(statistic.kinds)} networks, and this one is {network.kind}."
        )
    if network.is_valued and not statistic.takes_values:
        term = by_value(statistic.bind(network.binary))
        return attrs.evolve(term, names=[with_form(name, "sum") for name in term.names])
    term = statistic.bind(network)
    return attrs.evolve(term, monotone=not network.is_valued) if statistic.monotone else term


@attrs.frozen
class Zeros(Statistic, takes_values=True):
    """Statistics of these names that are always zero."""

    labels: Sequence[str]

    def bind(self, network: Network) -> Term:
        return Term(self.labels, _NoChange(), dyad_independent=True, features=np.zeros(network.n))


class _NoChange(Change):
    def change(self, graph: Graph, i: int, j: int, out: Floats) -> None:
        pass


class _Totals(Struct):
    values: Floats
    change: Floats
    adding: int
    #: Where each node's row of `values` starts, if there are several rows.
    is_grouped: int
    starts: Longs


def _run(
    kernel: Any, changes: Changes, graph: Graph, dyads: np.ndarray, values: Any, totals: _Totals
) -> None:
    arguments = changes, graph, np.ascontiguousarray(dyads, np.int32), as_values(values), totals
    threads.interruptibly(lambda: graph.run(kernel, *arguments), brief=len(dyads) < _FEW_DYADS)


@compiled
def _add_edges(
    changes: Changes, graph: Graph, edges: np.ndarray, values: np.ndarray | None, totals: _Totals
) -> None:
    for index in range(len(edges)):
        if graph.halted():
            return
        i, j = wide(edges[index, 0]), wide(edges[index, 1])
        if values is not None:
            graph.tie = values[index]
        changes.write(graph, i, j, totals.change)
        row = shifted(totals.values, totals.starts[i] if totals.is_grouped else 0)
        for k in range(changes.size):
            keep_scalar()
            row[k] += totals.change[k]
        if totals.adding:
            graph.add(i, j)


@compiled
def _write_rows(
    changes: Changes, graph: Graph, dyads: np.ndarray, values: np.ndarray | None, table: _Totals
) -> None:
    for index in range(len(dyads)):
        if graph.halted():
            return
        i, j = wide(dyads[index, 0]), wide(dyads[index, 1])
        present = graph.has_edge(i, j)
        if present:
            graph.remove(i, j)
        row, held = shifted(table.values, index * changes.size), graph.tie
        if values is not None:
            graph.tie = values[index]
        if graph.tie:
            changes.write(graph, i, j, row)
        graph.tie = held
        if present:
            graph.add(i, j)
