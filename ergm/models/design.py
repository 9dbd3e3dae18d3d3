"""The change statistics of all observed dyads, with equal rows merged."""

from typing import Self

import attrs
import numpy as np

from ergm.models.bound import BoundModel
from ergm.models.dyad_classes import DyadClasses, by_past
from ergm.models.objective import Logistic
from ergm.models.support import impossible_offsets
from ergm.models.valued.design import ValuedDesign, ValuedLikelihood, distinct_dyads
from ergm.network.compact import CompactGraph, Ties, as_graph
from ergm.network.compiled_space import Space
from ergm.network.graph import Graph
from ergm.network.network import no_edges
from ergm.network.space import SampleSpace
from ergm.numerics import distinct_rows
from ergm.runtime import memory, threads
from ergm.runtime.compiling import Floats, Longs, Struct, Words, compiled, helper
from ergm.runtime.compiling.machine import shifted
from ergm.runtime.resources import Resources
from ergm.runtime.streams import scramble
from ergm.statistics.terms import Changes, Terms

_DYADS_PER_SHARD = 100_000
# A constant, so that the order of the rows does not depend on the number of threads.
_MOST_SHARDS = 8
_MOST_CLASSES = 1000
_MOST_ROWS, _MOST_DYADS = 2e7, 2e9
_MOST_VALUED_DYADS = 5e6
#: A design of more bytes than this is not worth storing.
SMALL_DESIGN = 2e7
_WAY_OUT = "Use fewer statistics, or round continuous covariates so that more dyads are alike."


@attrs.frozen(eq=False)
class Design:
    """Rows of change statistics, each for `totals` dyads of which `ties` are edges."""

    rows: np.ndarray
    ties: np.ndarray
    totals: np.ndarray

    @classmethod
    def of(cls, terms: Terms, space: SampleSpace, edges: np.ndarray, resources: Resources) -> Self:
        """The design of the graph with these edges, over the dyads that `space` lets change."""
        if terms.dyad_independent and space.dyad_independent and len(terms.by_past) > 1:
            parts = (cls.of(*part, edges, resources) for part in by_past(terms, space))
            return cls(*map(np.concatenate, zip(*map(attrs.astuple, parts))))
        if space.only is not None and space.dyad_independent:
            return cls.sampled(terms, space, edges, space.free_count, resources.rng)
        if terms.dyad_independent and space.dyad_independent:
            classes = DyadClasses.of(terms, space)
            if len(classes.sizes) <= _MOST_CLASSES:
                return cls.by_class(classes, edges)
        shards = int(np.clip(space.free_count // _DYADS_PER_SHARD, 1, _MOST_SHARDS))
        resources.progress.stage("Computing change statistics", shards)

        def tabulate(shard: int) -> np.ndarray:
            table = _tabulate(terms, space, edges, shard, shards)
            resources.progress.advance()
            return table

        table = np.concatenate(threads.run_each(tabulate, range(shards), resources.workers))
        return cls(table[:, :-2], table[:, -2], table[:, -1])

    @classmethod
    def by_class(cls, classes: DyadClasses, edges: np.ndarray) -> Self:
        """The design of dyad-independent terms, with a row for each pair of classes."""
        space = classes.space
        memory.require(40.0 * len(classes.pairs) * len(classes.terms), "The design", _WAY_OUT)
        totals = classes.dyad_counts - classes.count(space.network.from_keys(space.fixed))
        ties = classes.count(edges[space.is_free(edges)])
        rows = classes.changes(classes.examples().compress(totals > 0, axis=0))
        return cls(rows, 1.0 * ties[totals > 0], 1.0 * totals[totals > 0])

    @classmethod
    def sampled(
        cls,
        terms: Terms,
        space: SampleSpace,
        edges: np.ndarray,
        size: int,
        rng: np.random.Generator,
    ) -> Self:
        """The design of about `size` edges and as many other dyads, weighted to stand for all."""
        ties, others, totals = sample_of_dyads(space, as_graph(space.network, edges), size, rng)
        rows = terms.change_statistics(edges, np.concatenate([ties.edges(), others]))
        return cls(rows, totals * (np.arange(len(rows)) < len(ties.edges())), totals)

    def objective(self, model: BoundModel) -> Logistic:
        """The pseudo-likelihood near the coefficients of `model`."""
        rows, ties, totals = self.rows, self.ties, self.totals
        log_odds, pull = rows @ model.weights, model.support.pull(rows)
        if not ((pull > 0) & (ties < totals) | (pull < 0) & (ties > 0)).any():
            kept = pull == 0 if pull.any() else slice(None)
            rows, log_odds, ties, totals = (x[kept] for x in (rows, log_odds, ties, totals))
        elif not model.space.has_one_size:  # There a dyad cannot change alone, so it may resist.
            raise impossible_offsets()
        return Logistic(model.select(rows), log_odds, ties, totals)


type AnyDesign = Design | ValuedDesign
#: What the `objective` of either gives.
type PseudoLikelihood = Logistic | ValuedLikelihood


def design_of(terms: Terms, space: SampleSpace, ties: Ties, resources: Resources) -> AnyDesign:
    """The design that suits the network's ties, binary or valued."""
    if space.network.is_valued:
        return ValuedDesign.of(terms, space, ties, resources.workers)
    return Design.of(terms, space, as_graph(space.network, ties).edges(), resources)


def sample_of_dyads(
    space: SampleSpace, graph: CompactGraph, size: int, rng: np.random.Generator
) -> tuple[CompactGraph, np.ndarray, np.ndarray]:
    """About `size` free ties and as many other dyads, and for how many each of them stands."""
    ties = graph.taken(space.is_free(graph.edges()))
    others = space.random_dyads(min(1.0, size / max(space.free_count, 1)), rng)
    others = others[~space.network.among(others, ties.rows)]
    counts = np.array([len(ties.rows), space.free_count - len(ties.rows)])
    ties = ties if counts[0] <= size else ties.taken(rng.choice(counts[0], size, replace=False))
    sizes = np.array([len(ties.rows), len(others)])
    return ties, others, np.repeat(counts / sizes.clip(1), sizes)


def has_few_classes(terms: Terms, space: SampleSpace) -> bool:
    """Whether the design of the dyad-independent terms can be made without visiting each dyad."""
    return len(DyadClasses.of(terms.by_past[0], space).sizes) <= _MOST_CLASSES


def is_affordable(terms: Terms, space: SampleSpace) -> bool:
    """Whether the whole design of dyad-independent terms takes at most a minute or so."""
    if space.network.is_valued:
        return distinct_dyads(terms, space) <= _MOST_VALUED_DYADS
    if space.free_count <= _MOST_ROWS or has_few_classes(terms, space):
        return True
    if space.free_count > _MOST_DYADS:
        return False
    rows = Design.sampled(terms, space, no_edges(), 20_000, np.random.default_rng(0)).rows
    return len(distinct_rows(rows)[0]) < 0.99 * len(rows)


def stored_bytes(terms: Terms, space: SampleSpace) -> float:
    """About the size of the whole design of dyad-independent terms."""
    width = 8.0 * (len(terms) + 2)
    if width * space.free_count < SMALL_DESIGN:
        return width * space.free_count
    if len((classes := DyadClasses.of(terms.by_past[0], space)).sizes) <= _MOST_CLASSES:
        return width * len(classes.pairs)
    rows = Design.sampled(terms, space, no_edges(), 2000, np.random.default_rng(0)).rows
    distinct = len(distinct_rows(rows)[0])
    return width * (space.free_count if distinct > 0.95 * len(rows) else 10 * distinct)


class _Table(Struct):
    """A hash table. Each entry is a row of change statistics, then ties, then dyads."""

    width: int
    used: int
    room: int
    entries: Floats
    entry_bits: Words
    #: Twice `room` places, each 0 or one more than the number of an entry.
    slots: Longs

    @classmethod
    def of(cls, entries: np.ndarray, room: int) -> Self:
        width = entries.shape[1]
        memory.require(8.0 * room * (4 * width + 2), "The table of change statistics", _WAY_OUT)
        storage = np.zeros((room, width))
        storage[: len(entries)] = entries
        slots = np.zeros(2 * room, np.int64)
        table = cls(width=width, room=room, entries=storage, slots=slots)
        table.entry_bits = storage.view(np.uint64)
        _index(table, len(entries))
        return table


def _tabulate(
    terms: Terms, space: SampleSpace, edges: np.ndarray, shard: int, shards: int
) -> np.ndarray:
    """The entries for the dyads of every `shards`-th node."""
    graph, n = Graph.holding(space.network, edges), space.network.n
    changes = terms.changes_on(graph)
    entries, node, room = np.empty((0, len(terms) + 2)), shard, 1 << n.bit_length()
    while node < n:
        room *= 2 if node == shard else 4
        table = _Table.of(entries, room)
        node = graph.run(_fill, table, changes, graph, space.compiled, node, shards)
        entries = table.entries.reshape(room, -1)[: table.used]
    # Column after column, which is how they will be read.
    return entries.copy(order="F")


@helper
def _entry_like_next(table: _Table) -> int:
    """The entry equal to the first unused one, which is taken into use if there is none."""
    size = table.width - 2
    bits = shifted(table.entry_bits, table.used * table.width)
    digest = np.uint64(0)
    for k in range(size):
        digest = (digest ^ bits[k] ^ (bits[k] >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
    slot = np.int64(scramble(digest) >> np.uint64(1)) & (2 * table.room - 1)
    while table.slots[slot]:
        entry, equal = table.slots[slot] - 1, True
        for k in range(size):
            equal &= table.entry_bits[entry * table.width + k] == bits[k]
        if equal:
            return entry
        slot = (slot + 1) & (2 * table.room - 1)
    table.used += 1
    table.slots[slot] = table.used
    return table.used - 1


@compiled
def _index(table: _Table, count: int) -> None:
    for _ in range(count):
        _entry_like_next(table)


@compiled
def _fill(
    table: _Table, changes: Changes, graph: Graph, space: Space, start: int, step: int
) -> int:
    """Enter dyads node by node. Returns the node at which the table had no more room."""
    for first in range(start, graph.n, step):
        if table.used + graph.n >= table.room or graph.halted():
            return first
        low, high = space.partners(first)
        for second in range(low, high):
            i, j = space.orient(first, second)
            if not space.frees(i, j):
                continue
            present = graph.has_edge(i, j)
            if present:
                graph.remove(i, j)
            # Where a degree bound pins the dyad, its state says nothing.
            if space.has_room(graph, i, j) and space.has_enough(graph, i, j):
                changes.write(graph, i, j, shifted(table.entries, table.used * table.width))
                end = (_entry_like_next(table) + 1) * table.width
                table.entries[end - 2] += present
                table.entries[end - 1] += 1
            if present:
                graph.add(i, j)
    return graph.n
