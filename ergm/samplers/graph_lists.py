"""Lists of all graphs, with one list for each part of a model that is independent of the rest.

A graph is a code with a bit for each dyad of its part. Its statistics are a sum: a row of changes
for each dyad that is tied, and one row for the dyad-dependent terms, which few graphs tell apart.
"""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any, Self

import attrs
import numpy as np

from ergm.models.base import ERGM
from ergm.models.support import ROUNDING, Support
from ergm.network.graph import Graph
from ergm.network.layering import Layout
from ergm.network.space import SampleSpace
from ergm.runtime import memory, threads
from ergm.runtime.compiling import Floats, Ints, compiled, helper
from ergm.runtime.compiling.machine import keep_scalar, lowest_bit, pointer_to, shifted, wide
from ergm.statistics.taper import taper_of
from ergm.statistics.terms import Changes, Terms, Zeros

#: The limits: on the free dyads of one part, on the graphs of all, and on the number of parts.
MAX_DYADS, MAX_GRAPHS, MAX_PARTS = 22, 2**25, 20_000
_SLOTS, _PROBES = 2**16, 4
_BYTES_PER_GRAPH, _GRAPHS_PER_BATCH = 30, 2**19


def parts_of(model: ERGM, dyads: np.ndarray) -> np.ndarray:
    """For each free dyad, a number that it shares with all the dyads on which it may depend."""
    network = model.network
    if is_pairwise(model):
        return network.keys(np.sort(Layout(network).places()[dyads], axis=1))
    if taper_of(model.terms.statistics):
        return np.zeros(len(dyads), int)  # A taper ties all the networks together.
    return network.network_of[dyads[:, 0]]


def can_list(model: ERGM) -> bool:
    """Whether all graphs of each part can be listed."""
    network, space = model.network, model.space
    if network.is_valued or space.free_count > MAX_DYADS * (MAX_PARTS if network.blocks[1:] else 1):
        return False
    if space.free_count <= MAX_DYADS:
        return True
    if not is_pairwise(model) and max(network.blocks) > 2 * MAX_DYADS and space.only is None:
        return False
    counts = np.unique(parts_of(model, space.listed_dyads), return_counts=True)[1]
    is_small = len(counts) <= MAX_PARTS and counts.max() <= MAX_DYADS
    return bool(is_small and (2**counts).sum() <= MAX_GRAPHS)


def is_pairwise(model: ERGM) -> bool:
    """Whether the model has layers, and leaves pairs of nodes independent of each other."""
    is_apart = bool(model.network.layers) and model.space.dyad_independent
    return is_apart and all(part.is_pairwise for part in model.terms.parts)


@attrs.frozen(eq=False, slots=False)
class GraphLists:
    """The graphs of each part, one list after another. Statistics are less the network's own.

    Attributes
    ----------
    dyads, changes
        The free dyads, part after part, and what each adds to the dyad-independent statistics.
    sizes
        The number of dyads in each part.
    observed
        The code of each part in the network.
    kinds
        For each graph, its row in `table`, or -1 if it is ruled out.
    table
        Values of the dyad-dependent statistics, part after part; `table_sizes` counts the rows.
    copies
        For how many equal parts each stands in a likelihood.
    """

    dyads: np.ndarray
    changes: np.ndarray
    sizes: np.ndarray
    observed: np.ndarray
    kinds: np.ndarray
    table: np.ndarray
    table_sizes: np.ndarray
    copies: np.ndarray

    @classmethod
    def of(
        cls, terms: Terms, space: SampleSpace, dyads: np.ndarray, parts: np.ndarray, workers: int
    ) -> Self:
        """The graphs of a space whose free `dyads` lie in these `parts`."""
        order = np.argsort(parts, kind="stable")
        dyads = np.ascontiguousarray(dyads[order], np.int32)
        sizes = np.unique(parts, return_counts=True)[1] if len(dyads) else np.zeros(1, int)
        starts, owners = _starts(sizes), np.repeat(np.arange(len(sizes)), sizes)
        is_tied = space.network.among(dyads, space.network.edges)
        bits = is_tied << (np.arange(len(dyads)) - starts[owners])
        observed = np.bincount(owners, bits, len(sizes)).astype(np.int64)
        kinds, table, table_sizes = _dependent_rows(terms, space, dyads, sizes, workers)
        table -= np.repeat(table[kinds[_starts(2**sizes)[:-1] + observed]], table_sizes, axis=0)
        changes = terms.independent_changes(dyads)
        lists = cls(dyads, changes, sizes, observed, kinds, table, table_sizes, np.ones_like(sizes))
        for part in () if space.dyad_independent else range(len(sizes)):
            own = kinds[lists.starts[part] : lists.starts[part + 1]]
            own[~_within_limits(space, dyads[starts[part] : starts[part + 1]])] = -1
        return lists

    @classmethod
    def of_model(
        cls, model: ERGM, space: SampleSpace | None = None, whole: bool = False, workers: int = 1
    ) -> Self:
        """Those of the model's space or of a narrower one; if `whole`, as one part."""
        space = model.space if space is None else space
        if (key := (cls, space, whole)) not in (known := model.terms.tables):
            parts = parts_of(model, dyads := space.free_dyads())
            known[key] = cls.of(model.terms, space, dyads, parts * (not whole), workers)
        return known[key]

    def mapped(self, matrix: Callable[[np.ndarray], np.ndarray]) -> Self:
        """The same graphs with other statistics, which are linear in these."""
        table, changes = (np.ascontiguousarray(matrix(x)) for x in (self.table, self.changes))
        return attrs.evolve(self, table=table, changes=changes)

    @cached_property
    def bounds(self) -> np.ndarray:
        """For each part: its first graph, the ends of its dyads and rows, its code and copies."""
        dyads, rows = _starts(self.sizes), _starts(self.table_sizes)
        ends = dyads[:-1], dyads[1:], rows[:-1], rows[1:]
        return np.column_stack([self.starts[:-1], *ends, self.observed, self.copies])

    @cached_property
    def starts(self) -> np.ndarray:
        """Where each part's graphs begin, and where the last one's end."""
        return _starts(2**self.sizes)

    @property
    def log_count(self) -> float:
        """The logarithm of the number of graphs of all the parts together."""
        return float(np.log(np.add.reduceat(self.kinds >= 0, self.starts[:-1], dtype=int)).sum())

    def parts_at(self, places: np.ndarray) -> np.ndarray:
        """The part that each of some graphs belongs to."""
        return np.searchsorted(self.starts, places, "right") - 1

    def rows(self, places: np.ndarray) -> np.ndarray:
        """The statistics of the graphs at these places."""
        rows, parts = self.table[self.kinds[places]], self.parts_at(places)
        codes = np.column_stack([places - self.starts[parts], self.observed[parts]])
        _add_changes(rows, self.changes, _starts(self.sizes)[parts], codes)
        return rows

    def edges(self, places: np.ndarray) -> np.ndarray:
        """The free edges of a graph that is given by a place in each part."""
        parts, bits = self._bits
        return self.dyads[(places - self.starts[:-1])[parts] >> bits & 1 == 1]

    @cached_property
    def _bits(self) -> tuple[np.ndarray, np.ndarray]:
        """The part of each dyad, and its bit in the codes of that part."""
        parts = np.repeat(np.arange(len(self.sizes)), self.sizes)
        return parts, np.arange(len(parts)) - _starts(self.sizes)[parts]

    def heights(self, direction: np.ndarray) -> np.ndarray:
        """The statistics of each graph times a vector; -inf where it is ruled out."""
        heights, steps = np.empty(len(self.kinds)), self.changes @ direction
        _write_heights(
            heights, self.kinds, self.table @ direction, steps, self.sizes, self.observed
        )
        return heights

    def highest(self, heights: np.ndarray) -> np.ndarray:
        """The largest of some heights in each part."""
        return np.maximum.reduceat(heights, self.starts[:-1])

    def for_each_graph(self, values: np.ndarray) -> np.ndarray:
        """A value of each part, repeated for its graphs."""
        return np.repeat(values, 2**self.sizes)

    def above(self, direction: np.ndarray, floors: np.ndarray | None = None) -> Self:
        """Only the graphs that reach a height in each part; by default, the highest there."""
        heights = self.heights(direction)
        floors = self.highest(heights) if floors is None else floors
        slack = ROUNDING * np.abs(heights).max(where=self.kinds >= 0, initial=0)
        kept = heights >= self.for_each_graph(floors - slack)
        return attrs.evolve(self, kinds=np.where(kept, self.kinds, np.int32(-1)))

    def within(self, support: Support) -> Self:
        """Only the graphs that infinite coefficients leave."""
        lists = self
        for signs in support.signs[support.signs.any(axis=1)]:
            lists = lists.above(signs)
        return lists

    def law(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The probability of each graph in its part, and the log of each part's total weight."""
        tops = self.highest(heights := self.heights(weights))
        heights -= self.for_each_graph(tops)
        totals = np.add.reduceat(probabilities := np.exp(heights, out=heights), self.starts[:-1])
        probabilities /= self.for_each_graph(totals)
        return probabilities, tops + np.log(totals)


def _starts(sizes: Any) -> np.ndarray:
    return np.append(0, np.cumsum(sizes))


def _dependent_rows(
    terms: Terms, space: SampleSpace, dyads: np.ndarray, sizes: np.ndarray, workers: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The `kinds`, `table` and `table_sizes` of `GraphLists`."""
    pairs = [pair for pair in zip(terms.statistics, terms.parts) if not pair[1].dyad_independent]
    statistics, parts = zip(*pairs) if pairs else ([Zeros([""])], ())
    dependent, starts, firsts = (
        Terms(statistics, terms.network, parts),
        *map(_starts, (2**sizes, sizes)),
    )
    memory.require(
        _BYTES_PER_GRAPH * starts[-1], f"Listing {starts[-1]:,} graphs", "Use fewer nodes."
    )
    kinds, table_sizes = np.empty(starts[-1], np.int32), np.zeros(len(sizes), np.int64)
    mixing = np.random.default_rng(0).uniform(1, 2, len(dependent))

    def rows_of(batch: np.ndarray, room: int = 4 * _SLOTS) -> np.ndarray:
        first, last = batch[0], batch[-1] + 1
        own, room = dyads[firsts[first] : firsts[last]], min(room, starts[last] - starts[first])
        memory.require(
            40.0 * room * len(terms), f"Listing {room:,} graphs", "Use fewer statistics."
        )
        graph, changes, _ = dependent.build(space.fixed_edges, own)
        rows, counts = np.empty((room + 1, len(dependent))), table_sizes[first:last]
        arguments = changes, graph, own, sizes[first:last], mixing, kinds[starts[first] :], rows
        if graph.run(_list_parts, *arguments, counts):
            return rows[: counts.sum()].copy()
        return rows_of(batch, starts[-1])

    tables = threads.run_each(rows_of, batches := in_batches(sizes), workers)
    for batch, first_row in zip(batches, _starts([len(each) for each in tables])):
        kinds[starts[batch[0]] : starts[batch[-1] + 1]] += first_row
    table = np.zeros((table_sizes.sum(), len(terms)))
    table[:, ~terms.independent_columns] = np.concatenate(tables)[:, : len(dependent) * bool(pairs)]
    return kinds, table, table_sizes


def in_batches(sizes: np.ndarray, most: float = math.inf) -> list[np.ndarray]:
    """The parts of at `most` so many dyads, in runs that are each worth a thread."""
    parts = np.flatnonzero(sizes <= most)
    turns = np.cumsum(2 ** sizes[parts]) // _GRAPHS_PER_BATCH
    return np.split(parts, np.flatnonzero(np.diff(turns)) + 1)


def _within_limits(space: SampleSpace, dyads: np.ndarray) -> np.ndarray:
    """Which graphs on some dyads meet the edge count and degree bounds, with the rest observed."""
    network, codes = space.network, np.arange(2 ** len(dyads))
    rest = network.edges[~network.among(network.edges, dyads)]
    if space.keeps_edge_count:
        codes = codes[np.bitwise_count(codes) == len(network.edges) - len(rest)]
    row_of_end = np.array([0, network.n * network.directed])
    for row in np.unique(dyads + row_of_end):
        mask = (1 << np.flatnonzero((dyads + row_of_end == row).any(axis=1))).sum()
        degrees = np.bitwise_count(codes & mask) + (rest + row_of_end == row).sum()
        lower = 0 if space.lower is None else space.lower.flat[row]
        upper = network.n if space.upper is None else space.upper.flat[row]
        codes = codes[(lower <= degrees) & (degrees <= upper)]
    for rule in space.rules:
        codes = codes[rule.keeps(network, dyads, codes, rest)]
    return np.bincount(codes, minlength=2 ** len(dyads)) > 0


@compiled
def _list_parts(
    changes: Changes,
    graph: Graph,
    dyads: np.ndarray,
    sizes: np.ndarray,
    mixing: np.ndarray,
    kinds: np.ndarray,
    rows: np.ndarray,
    counts: np.ndarray,
) -> bool:
    """Visit graphs in binary order: each is an earlier one plus its lowest dyad.

    Says whether `rows` had room. A hash table finds most of the rows that recur.
    """
    slots, width, table = np.full(_SLOTS + _PROBES, -1, np.int32), changes.size, pointer_to(rows)
    start = first_dyad = used = 0
    for part in range(len(sizes)):
        first_row = kinds[start] = used
        if used >= len(rows) - 1:
            return False
        for k in range(width):
            table[used * width + k] = 0.0
        used += 1
        for code in range(1, 1 << sizes[part]):
            if graph.halted() or used == len(rows):
                return False
            lowest = lowest_bit(code)
            i, j = wide(dyads[first_dyad + lowest, 0]), wide(dyads[first_dyad + lowest, 1])
            # No graph is built on one that has the lowest dyad, so that is never added.
            for _ in range(lowest - 1):
                graph.pop()
            row, kind = shifted(table, used * width), wide(kinds[start + (code & (code - 1))])
            changes.write(graph, i, j, row)
            if lowest:
                graph.add(i, j)
            kind = _kind_of(
                row, kind, table, width, pointer_to(mixing), pointer_to(slots), first_row, used
            )
            kinds[start + code] = kind
            used += kind == used
        for _ in range(sizes[part] - 1):
            graph.pop()
        start, first_dyad = start + (1 << sizes[part]), first_dyad + sizes[part]
        counts[part] = used - first_row
    return True


@helper
def _kind_of(
    row: Floats,
    parent: int,
    table: Floats,
    width: int,
    mixing: Floats,
    slots: Ints,
    first: int,
    new: int,
) -> int:
    """Add the `parent` row to the `new` one, and find an equal one from the `first` on."""
    key = size = 0.0
    for k in range(width):
        keep_scalar()
        row[k] += table[parent * width + k]
        key, size = key + row[k] * mixing[k], size + abs(row[k])
    slot = (int(key / (size + 1e-300) * 2**24) + int(size / (1 + size) * 2**30)) * 0x9E3779B1 >> 16
    for probe in range(_PROBES):
        other, differs = wide(slots[slot % _SLOTS + probe]), False
        if other < first:
            slots[slot % _SLOTS + probe] = new
            return new
        for k in range(width):
            keep_scalar()
            differs |= abs(table[other * width + k] - row[k]) > 1e-14 * abs(row[k])
        if not differs:
            return other
    return new


@compiled
def _write_heights(
    heights: np.ndarray,
    kinds: np.ndarray,
    levels: np.ndarray,
    steps: np.ndarray,
    sizes: np.ndarray,
    observed: np.ndarray,
) -> None:
    start = dyad = 0
    for part in range(len(sizes)):
        own = heights[start : start + (1 << sizes[part])]
        own[0] = 0.0
        for bit in range(sizes[part]):
            lower, upper, step = own[: 1 << bit], own[1 << bit :], steps[dyad + bit]
            for code in range(1 << bit):
                upper[code] = lower[code] + step
        origin = own[observed[part]]
        for code in range(len(own)):
            kind = kinds[start + code]
            own[code] = own[code] - origin + levels[kind] if kind >= 0 else -np.inf
        start, dyad = start + len(own), dyad + sizes[part]


@compiled
def _add_changes(
    rows: np.ndarray, changes: np.ndarray, firsts: np.ndarray, codes: np.ndarray
) -> None:
    """To each row, add the changes from the second of its `codes` to the first."""
    for row in range(len(rows)):
        differing = codes[row, 0] ^ codes[row, 1]
        while differing:
            bit = lowest_bit(differing)
            sign = 1.0 if codes[row, 0] >> bit & 1 else -1.0
            for k in range(rows.shape[1]):
                rows[row, k] += sign * changes[firsts[row] + bit, k]
            differing &= differing - 1
